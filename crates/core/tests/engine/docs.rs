//! The tables that the manual shows. The command's tests follow the designer's guide.

use std::{fs, path::Path};

use bevy_loot_core::{
    Library,
    analysis::PlanFile,
    format::{Syntax, TableFile},
};

/// `sheet` is the page's last block of plain text, which a mapping file reads.
fn assert_loads(page: &Path, path: &str, block: &str, sheet: &str) {
    let mut library = Library::default();
    library.insert_bytes(path, block);
    library.insert_bytes("loot/common.loot.ron", r#"(facts: {"level": 1})"#);
    let mapped = TableFile::parse(path, block)
        .ok()
        .and_then(|file| file.needed_sheet());
    if let Some(mapped) = mapped {
        library.insert_bytes(mapped, sheet);
    }
    // A page may name a file that it does not show.
    library.fetch(|path| crate::support::read_asset(path).or(Ok(b"()".to_vec())));
    let report = library.link();
    assert_eq!(
        report
            .diagnostics
            .iter()
            .find(|found| found.file.as_str() == path || Some(found.file) == mapped),
        None,
        "{page:?}"
    );
    for goal in report.published.iter().flat_map(|live| live.table.goals()) {
        assert!(goal.is_met, "{page:?}: {goal}");
    }
}

#[test]
fn every_table_in_the_docs_loads_cleanly() {
    let root = Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."));
    let pages = fs::read_dir(root.join("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let pages = pages
        .filter(|page| page.extension().unwrap() == "md" && !page.ends_with("designers-guide.md"));
    let mut loaded = 0;
    for page in pages.chain([root.join("README.md"), root.join("src/lib.rs")]) {
        let text = fs::read_to_string(&page)
            .unwrap()
            .replace('\r', "")
            .replace("//! ", "");
        let mut sheet = "";
        for (language, block) in text
            .split("```")
            .skip(1)
            .step_by(2)
            .filter_map(|block| block.split_once('\n'))
        {
            if language == "text" {
                sheet = block;
            }
            let path = format!("loot/page.loot.{language}");
            let is_settings =
                block.starts_with("[dependencies]") || block.starts_with("[language-server.");
            if block
                .lines()
                .next()
                .is_some_and(|line| line.starts_with("// ") && line.contains(".plan."))
            {
                PlanFile::parse(format!("page.plan.{language}").as_str(), block).unwrap();
            } else if Syntax::of(path.as_str().into()).is_some() && !is_settings {
                assert_loads(&page, &path, block, sheet);
                loaded += 1;
            }
        }
    }
    assert!(loaded >= 8);
}
