//! Loading a workbook of 500 monsters and 10,000 rows, which LibreOffice saved.

use bevy_loot::Library;
use divan::Bencher;

fn main() {
    divan::main();
}

/// `big_tabs` has a tab for each monster, and `big_column` has one tab with a column of monsters.
#[divan::bench(args = ["big_column.loot.xlsx", "big_tabs.loot.ods"], sample_count = 10)]
fn load(bencher: Bencher<'_, '_>, name: &str) {
    let root = env!("CARGO_MANIFEST_DIR");
    let bytes = std::fs::read(format!("{root}/benches/workbooks/{name}")).unwrap();
    bencher.bench(|| {
        let mut library = Library::default();
        library.insert_bytes(name, &bytes);
        assert_eq!(library.link().published.len(), 500);
    });
}
