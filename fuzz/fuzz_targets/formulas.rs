//! Conditions and formulas.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| bevy_loot_fuzz::try_as(
    &["when", "weight", "amount"],
    &format!("={text}")
));
