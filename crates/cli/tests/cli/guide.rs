//! The designer's guide, followed step by step.

use crate::support::{Folder, run};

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
            let (line, shown) = block
                .strip_prefix("console\n$ loot ")
                .unwrap()
                .split_once('\n')
                .unwrap();
            let mut command = folder.command(line);
            if line.contains("assets/") {
                command.current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."));
            }
            let output = run(&mut command);
            assert_eq!(output.err + &output.out, shown, "loot {line}");
            commands += 1;
        }
    }
    assert!(commands >= 5);
}
