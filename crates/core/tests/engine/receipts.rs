//! The step-by-step record of a roll.

use bevy_loot_core::{Encounter, Roller};

use crate::support::{Scripted, kills, shipped, table};

#[test]
fn a_receipt_tells_each_condition_chance_and_draw() {
    let table = table(
        r#"(facts: {"expert": false}, pity: {"p": (hard: 9)}, drops: [
            (item: "bag", when: "expert", on_failed_condition: [(item: "gold", amount: 5)]),
            (id: "rare", item: "gem", chance: "1/50", pity: "p"),
            (item: "wand", chance: "1/3"),
            (rolls: 2, unique_items: true, pick: [(item: "hat", weight: 3), (item: "shirt")]),
        ])"#,
    );
    let mut roller = Roller::new(1);
    assert!(
        roller
            .roll(&table, &mut Encounter::solo())
            .receipt
            .is_none()
    );
    roller.set_receipts(true);
    let receipt = roller
        .roll_with(&table, &mut Encounter::solo(), &mut Scripted(|| u64::MAX))
        .receipt
        .as_ref()
        .unwrap();
    let expected = "\
item bag (test.loot.ron:2)
  when expert: false
  on failed condition:
  item gold (test.loot.ron:2)
    dropped gold x5
rare: item gem (test.loot.ron:3)
  pity p, draw 1 at 2%: miss (counter 0 -> 1)
item wand (test.loot.ron:4)
  chance 33.33%: failed
pick of 2 (test.loot.ron:5)
  rolls: 2
  chose entry 2 (25%)
  item shirt (test.loot.ron:5)
    dropped shirt x1
  chose entry 1 (100%)
  item hat (test.loot.ron:5)
    dropped hat x1
";
    assert_eq!(receipt.to_string(), expected);
}

#[test]
fn receipts_change_no_drop() {
    for file in [
        "banner.loot.ron",
        "boss.loot.ron",
        "festival.loot.ron",
        "gear.loot.ron",
    ] {
        let [without, with] = [false, true].map(|receipts| {
            let mut roller = Roller::new(1);
            roller.set_receipts(receipts);
            kills(&mut roller, &shipped(file), &mut Encounter::solo(), 100)
        });
        assert_eq!(without, with);
    }
}
