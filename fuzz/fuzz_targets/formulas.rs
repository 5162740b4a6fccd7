//! Conditions and formulas.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    let formula = format!("={text}");
    bevy_loot_fuzz::try_as(&["when", "weight", "amount", "rolls"], &formula);
    bevy_loot_fuzz::try_in_maps(&formula);
});
