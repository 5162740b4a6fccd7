//! Loading a workbook of 500 monsters and 10,000 rows, which LibreOffice saved.

use bevy_loot::Library;
use divan::Bencher;

fn main() {
    divan::main();
}

/// The same workbook, read by a mapping file.
#[divan::bench(sample_count = 10)]
fn load_mapped(bencher: Bencher<'_, '_>) {
    let mapping = r#"(sheet: (path: "big.xlsx", columns: {
        "A": "source", "B": "item", "C": "chance", "D": "min", "E": "max", "F": "rarity",
    }))"#;
    let bytes = include_bytes!("workbooks/big_column.loot.xlsx");
    bencher.bench(|| {
        let mut library = Library::default();
        library.insert_bytes("big.loot.ron", mapping);
        library.insert_bytes("big.xlsx", bytes);
        assert_eq!(library.link().published.len(), 500);
    });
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
