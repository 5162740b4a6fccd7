//! The time of `loot diff`, `loot rename` and `loot multiply` on many tables, from the start of the process to its end.

use std::{fs, path::Path, process::Command};

use divan::Bencher;

fn main() {
    divan::main();
}

/// Monsters with 15 rules and three facts, which share a list of 2,000 items and a pick of 100.
fn write_monsters(folder: &Path, monsters: u32, gold: u32, ruby: u32) {
    fs::create_dir(folder).unwrap();
    let write = |name: &str, text: String| {
        fs::write(folder.join(format!("{name}.loot.ron")), text).unwrap()
    };
    let items: String = (0..2000)
        .map(|item| format!("\"i{item}\": (),\n"))
        .collect();
    write(
        "items",
        format!(r#"(facts: {{"level": 1, "expert": false}}, items: {{"gold": (), {items}}})"#),
    );
    let gems: String = (1..100)
        .map(|item| format!("(item: \"i{item}\"),\n"))
        .collect();
    write(
        "gems",
        format!(r#"(drops: [(pick: [(item: "i0", weight: {ruby}), {gems}])])"#),
    );
    for monster in 0..monsters {
        let item = |rule: u32| 100 + (monster * 13 + rule * 101) % 1900;
        let rule = |rule| {
            format!(
                "(item: \"i{}\", chance: \"1/{}\", luck: \"linear\"),\n",
                item(rule),
                rule + 2
            )
        };
        let rules: String = (0..12).map(rule).collect();
        let (gold, level, late) = (gold * (1 + monster % 9), 2 + monster % 59, item(12));
        let text = format!(
            r#"(include: ["items.loot.ron"], drops: [
                (item: "gold", amount: {gold}), {rules}
                (item: "i{late}", when: "expert && level >= {level}"),
                (table: "gems.loot.ron", chance: "10%"),
            ])"#
        );
        write(&format!("monster{monster}"), text);
    }
}

fn bench_command(bencher: Bencher<'_, '_>, folder: &Path, line: &str) {
    bencher.bench(|| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_bevy_loot_cli"));
        let output = command.args(line.split(' ')).current_dir(folder).output();
        assert!(output.unwrap().status.success());
    });
}

fn bench_monsters(bencher: Bencher<'_, '_>, monsters: u32, [gold, ruby]: [u32; 2], line: &str) {
    let folder = tempfile::tempdir().unwrap();
    write_monsters(&folder.path().join("old"), monsters, 10, 1);
    write_monsters(&folder.path().join("new"), monsters, gold, ruby);
    bench_command(bencher, folder.path(), line);
}

#[divan::bench(args = [20, 2000], sample_count = 5)]
fn diff_of_every_file(bencher: Bencher<'_, '_>, monsters: u32) {
    bench_monsters(bencher, monsters, [12, 1], "diff old new");
}

#[divan::bench(args = [20, 2000], sample_count = 5)]
fn diff_of_a_shared_table(bencher: Bencher<'_, '_>, monsters: u32) {
    bench_monsters(bencher, monsters, [10, 9], "diff old new");
}

#[divan::bench(args = [20, 2000], sample_count = 5)]
fn rename(bencher: Bencher<'_, '_>, monsters: u32) {
    bench_monsters(bencher, monsters, [10, 1], "rename gold coin old");
}

#[divan::bench(args = [20, 2000], sample_count = 5)]
fn multiply(bencher: Bencher<'_, '_>, monsters: u32) {
    bench_monsters(bencher, monsters, [10, 1], "multiply gold old --amount 1.2");
}

/// 500 edits in one file of 10,000 rows.
#[divan::bench(sample_count = 5)]
fn multiply_in_one_sheet(bencher: Bencher<'_, '_>) {
    let folder = tempfile::tempdir().unwrap();
    let rows = (0..10_000).map(|row| format!("m{},i{},5%,5\n", row / 20, row % 20));
    let text = format!("monster,item,chance,amount\n{}", String::from_iter(rows));
    fs::write(folder.path().join("all.loot.csv"), text).unwrap();
    bench_command(bencher, folder.path(), "multiply i0 . --amount 1.2");
}
