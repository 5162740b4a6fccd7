//! Drops that the game has promised.

use bevy_loot_core::{Actor, Encounter, Roller, Table, state::ForcedDrop};

use crate::support::{kills, rules, stacks};

fn rat() -> Table {
    rules(
        r#"id: "rat", pity: {"p": (hard: 9)}, tables: {"gems": [(item: "gem", chance: 0, pity: "p")]},"#,
        r##"(pick: [(item: "tail"), (item: "fur")]), (rarity: "rare", table: "#gems")"##,
    )
}

fn promised(drops: impl IntoIterator<Item = ForcedDrop>) -> Encounter {
    let mut encounter = Encounter::solo();
    encounter.players[0].forced = drops.into_iter().collect();
    encounter
}

#[test]
fn forced_drops_come_one_a_kill_and_leave_the_rolls_as_they_were() {
    let mut plain = kills(&mut Roller::new(1), &rat(), &mut Encounter::solo(), 9);
    plain[0].insert(0, "key");
    plain[1].insert(0, "map");
    let mut encounter = promised([ForcedDrop::new("key"), ForcedDrop::new("map")]);
    assert_eq!(rat().odds(&encounter).chance("key"), 0.0);
    assert_eq!(kills(&mut Roller::new(1), &rat(), &mut encounter, 9), plain);
}

#[test]
fn a_drop_in_place_of_the_roll_moves_no_counter() {
    let mut encounter = promised([ForcedDrop::new("key").instead()]);
    assert_eq!(
        kills(&mut Roller::new(1), &rat(), &mut encounter, 1),
        [["key"]]
    );
    assert_eq!(encounter, Encounter::solo());
}

#[test]
fn a_drop_waits_for_its_table() {
    let mut encounter = promised([
        ForcedDrop::new("key").only_from("bat"),
        ForcedDrop::new("map").instead(),
    ]);
    assert_eq!(
        kills(&mut Roller::new(1), &rat(), &mut encounter, 1),
        [["map"]]
    );
    assert_eq!(
        kills(
            &mut Roller::new(1),
            &rules(r#"id: "bat","#, ""),
            &mut encounter,
            2
        ),
        [&["key"][..], &[]]
    );
}

#[test]
fn a_drop_has_the_rarity_that_the_table_gives_its_item() {
    let rarity = |drop: ForcedDrop| {
        stacks(&rat(), &promised([drop]))[0]
            .rarity
            .map(|rarity| rarity.as_str())
    };
    let drops = [
        ForcedDrop::new("gem"),
        ForcedDrop::new("gem").with_rarity("epic"),
        ForcedDrop::new("key"),
    ];
    assert_eq!(drops.map(rarity), [Some("rare"), Some("epic"), None]);
}

#[test]
fn a_sources_drop_goes_to_the_killer_and_a_helpers_to_the_helper() {
    let mut encounter = Encounter::solo().with_player(Actor::player());
    encounter
        .source
        .forced
        .push(ForcedDrop::new("key").with_amount(2));
    encounter.players[1]
        .forced
        .push(ForcedDrop::new("map").instead());
    let shares: Vec<_> = stacks(&rat(), &encounter)
        .iter()
        .map(|stack| (stack.player, stack.amount))
        .collect();
    assert_eq!(shares, [(0, 2), (1, 1), (0, 1)]);
}
