//! The keys of a mapping on the first line, and its sheet below them.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (keys, sheet) = text.split_once('\n').unwrap_or((text, ""));
    let mapping = format!("(sheet: (path: \"sheet.csv\", {keys}))");
    bevy_loot_fuzz::load_with_sheet("fuzz.loot.ron", mapping.as_bytes(), sheet.as_bytes());
});
