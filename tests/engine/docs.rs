//! The tables that the manual shows.

use std::{fs, path::Path};

use bevy_loot::Library;

/// A whole file opens with a bracket on a line of its own, or with one of a file's keys. Other blocks are single rules.
fn is_whole_file(block: &str) -> bool {
    let first = block.lines().find(|line| !line.starts_with("//")).unwrap_or_default();
    first == "(" || ["(drops:", "(name:", "(facts:", "(global:", "(patches:"].iter().any(|key| first.starts_with(key))
}

#[test]
fn every_whole_ron_file_in_the_docs_loads_cleanly() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let pages = fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let mut loaded = 0;
    for page in pages.chain([root.join("README.md")]).filter(|page| page.extension().is_some_and(|kind| kind == "md")) {
        let text = fs::read_to_string(&page).unwrap().replace('\r', "");
        let blocks = text.split("```ron\n").skip(1).map(|rest| rest.split_once("```").unwrap().0);
        for block in blocks.filter(|block| is_whole_file(block)) {
            let mut library = Library::default();
            library.skip_unknown_rules();
            library.insert_bytes("loot/page.loot.ron", block);
            // A page may name a file that it does not show.
            library.fetch(|path| crate::support::read_asset(path).or(Ok(b"()".to_vec())));
            let report = library.link();
            let mut complaints = report.diagnostics.iter().filter(|found| found.file.as_str() == "loot/page.loot.ron");
            assert_eq!(complaints.find(|found| !found.message.contains("game's own code")), None, "{page:?}");
            for goal in report.published.iter().flat_map(|(table, _)| table.goals()) {
                assert!(goal.is_met, "{page:?}: {goal}");
            }
            loaded += 1;
        }
    }
    assert!(loaded >= 5);
}
