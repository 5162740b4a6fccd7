//! What the releases gave: seeded drops, exact odds, saves, logs, and the command's flags and JSON
//! fields.
//!
//! Commit f68856c wrote the files in `fixtures` that have `_2` in their names, and commit 3aabeba
//! the others. Never record them again from later code: a difference means that the code broke a
//! promise. To correct a result that was wrong, edit only its lines, and give the reason in the
//! commit.

mod cases;
#[cfg(feature = "cli")]
mod command;
mod drops;
mod keys;
mod logs;
mod odds;
mod saves;
mod saves_2;
mod sections;

/// Fails with the first few differences, and their count.
#[track_caller]
fn assert_none(differences: &[String]) {
    assert!(differences.is_empty(), "{}", sections::summary(differences));
}

#[test]
fn seeded_drops_are_the_released_ones() {
    assert_none(&drops::differences(false));
}

#[test]
fn seeded_drops_are_the_same_with_receipts() {
    assert_none(&drops::differences(true));
}
