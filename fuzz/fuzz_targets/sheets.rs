//! Spreadsheets, in any encoding.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| drop(bevy_loot_fuzz::load_and_roll(
    "fuzz.loot.csv",
    bytes
)));
