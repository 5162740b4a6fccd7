//! The spellings of chances, weights and amounts.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| bevy_loot_fuzz::try_as(
    &["chance", "weight", "amount", "scale"],
    text
));
