//! Compares the seeded drops with the pinned ones, on `wasm32-unknown-unknown`.

#[path = "../cases.rs"]
mod cases;
#[path = "../drops.rs"]
mod drops;
#[expect(dead_code, reason = "the other pinned tests use the rest")]
#[path = "../sections.rs"]
mod sections;

use std::{hint::black_box, panic};

/// This target has no standard output, so `run.mjs` finds the text in memory, between two marks.
fn report(text: &str) {
    // Made at run time, so that the program's constants do not contain it.
    let mark = black_box("report").to_uppercase().repeat(2);
    black_box(format!("<{mark}>{text}</{mark}>").leak());
}

fn main() {
    panic::set_hook(Box::new(|panic| report(&panic.to_string())));
    let differences = drops::differences(false);
    assert!(
        differences.is_empty(),
        "{}",
        sections::summary(&differences)
    );
    report(&format!(
        "{} tables on {} generators give the released drops, with {}-bit pointers",
        cases::all().count(),
        drops::GENERATORS.len(),
        usize::BITS
    ));
}
