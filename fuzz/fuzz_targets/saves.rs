//! Saves: one that reads must write back the same, and roll on.

#![no_main]

use std::sync::LazyLock;

use bevy_loot::{Encounter, LootSave, Roller, Table};

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let text = r#"(
        id: "t",
        pity: {"p": (soft_start: 2, step: "10%", hard: 9)},
        stock: {"s": (total: 9, slices: 3, slice_seconds: 10, repeat_seconds: 60, carry_over: true)},
        drops: [(item: "a", chance: "1/9", pity: "p"), (item: "b", amount: "=kills + 1", stock: "s")],
    )"#;
    Table::parse("t.loot.ron", text).unwrap()
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(save) = LootSave::from_json(bytes) else {
        return;
    };
    assert_eq!(LootSave::from_json(save.to_json()).as_ref(), Ok(&save));

    let mut roller = Roller::new(1u64);
    *roller.state_mut() = save.state;
    let waiting = save.waiting.into_iter().map(|roll| roll.encounter);
    for mut encounter in waiting.chain([Encounter::default()]) {
        roller.roll(&TABLE, &mut encounter);
    }
});
