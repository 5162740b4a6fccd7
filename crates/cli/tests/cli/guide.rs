//! The designer's guide and the examples of the reference pages, followed step by step.

use std::{fs, path::Path};

use crate::support::{Folder, run};

const REPOSITORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

/// Runs the command of a `console` block. Returns its output, and the output that the block shows.
fn follow<'a>(folder: &Folder, block: &'a str) -> (String, &'a str) {
    let block = block.strip_prefix("console\n$ loot ").unwrap();
    let (line, shown) = block.split_once('\n').unwrap();
    let mut command = folder.command(line);
    if line.contains("assets/") {
        command.current_dir(REPOSITORY);
    }
    let output = run(&mut command);
    (output.err + &output.out, shown)
}

#[test]
fn each_table_in_the_guide_gives_the_output_shown() {
    let guide = include_str!("../../../../docs/designers-guide.md").replace('\r', "");
    let (folder, mut commands) = (Folder::with(&[]), 0);
    for block in guide.split("```").skip(1).step_by(2) {
        if let Some(table) = block.strip_prefix("ron\n") {
            let name = table.lines().next().unwrap().strip_prefix("// ").unwrap();
            folder.write(name, table);
            folder
                .run(&format!("check {name} --deny-warnings"))
                .exits_with(i32::from(name == "typo.loot.ron"));
        } else {
            let (output, shown) = follow(&folder, block);
            assert_eq!(output, shown);
            commands += 1;
        }
    }
    assert!(commands >= 5);
}

/// A file is named in its first line, or at the end of the sentence above it.
fn file_name<'a>(above: &'a str, text: &'a str) -> Option<&'a str> {
    let in_comment = text.lines().next()?.strip_prefix("// ");
    in_comment.or_else(|| above.trim_end().strip_suffix("`:")?.rsplit('`').next())
}

#[test]
fn each_example_in_the_reference_gives_the_output_shown() {
    let read = |path: &str| fs::read_to_string(Path::new(REPOSITORY).join(path)).unwrap();
    let log = read("tests/pinned/fixtures/project/playtest.jsonl");
    for page in "command format spreadsheets mapping-files pity-and-odds plans".split(' ') {
        let text = read(&format!("docs/{page}.md")).replace('\r', "");
        let parts: Vec<_> = text.split("```").collect();
        let (folder, mut commands) = (Folder::with(&[("playtest.jsonl", &log)]), 0);
        for pair in parts.chunks_exact(2) {
            let (language, text) = pair[1].split_once('\n').unwrap();
            if language == "console" {
                let (output, shown) = follow(&folder, pair[1]);
                // A line of three dots stands for lines that are left out.
                let mut pieces = shown.split("...\n");
                let mut rest = output.strip_prefix(pieces.next().unwrap());
                for piece in pieces {
                    rest = rest.and_then(|rest| Some(rest.split_once(piece)?.1));
                }
                let is_shown = rest.is_some_and(|rest| rest.is_empty() || shown.ends_with("...\n"));
                assert!(is_shown, "{page} shows:\n{text}\nThe output is:\n{output}");
                commands += 1;
            } else if let Some(name) = file_name(pair[0], text) {
                folder.write(name, text);
            }
        }
        assert!(commands > 0, "{page}");
    }
}
