//! RON, JSON and TOML: the hints for slips, and the search for a key in the text.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for path in ["fuzz.loot.ron", "fuzz.loot.json", "fuzz.loot.toml"] {
        bevy_loot_fuzz::load_and_roll(path, bytes);
    }
});
