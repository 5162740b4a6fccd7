//! Pity, variables and decks in a sheet.

use bevy_loot_core::{Encounter, Roller, Table};

use crate::support::*;

const ELITE_CAMP: &str = "\
# file: id=elite-camp, name=Elite camp
# pity: elite-camp.legendary, rarity=legendary, base=3%, soft_start=40, step=6%, hard=60
# goal: pity=elite-camp.legendary, p50_max=25, p90_max=55, p99_max=60
# group: rolls=3, pity=elite-camp.legendary
item,rarity,weight,min,max
wood,common,500,200,400
iron,common,300,80,160
speedup,rare,150,1,3
blueprint,epic,45,1,1
heroShard,legendary,5,1,1
";

#[test]
fn the_elite_camp_as_a_sheet_rolls_like_its_json() {
    let json = include_str!("../../../../assets/loot/elite_camp.loot.json");
    let json = Table::parse("camp.loot.json", json).unwrap();
    let drops = |table: &Table| {
        let mut roller = Roller::new(7u64);
        let mut encounter = Encounter::solo();
        let mut stacks = Vec::new();
        for _ in 0..300 {
            let rolled = roller.roll(table, &mut encounter);
            stacks.extend(rolled.stacks.iter().map(|stack| (stack.item, stack.amount)));
        }
        stacks
    };
    // A spreadsheet saves the directives as cells, and pads them.
    for sheet in [
        ELITE_CAMP.to_owned(),
        ELITE_CAMP
            .replace(", ", ",")
            .replace(',', ";")
            .replace('\n', ";;\n"),
    ] {
        let sheet = Table::parse("camp.loot.csv", sheet).unwrap();
        assert_eq!(drops(&sheet), drops(&json));
        assert_eq!(figures_of(&sheet), figures_of(&json));
        assert_eq!(sheet.name(), "Elite camp");
        assert_eq!(sheet.goals().len(), json.goals().len());
    }
}

#[test]
fn pity_goes_to_a_row_with_a_chance_and_to_the_pick_of_a_weighted_row() {
    assert_reads_as(
        "# pity: mount, hard=90, step=0,5%\n# pity: five, items=hero, knight, featured=50%\n\
         # stock: relics, total=100, carry_over=TRUE\n\
         item,chance,weight,pity,featured,stock\nmount,1%,,mount,,relics\nhero,,1,five,yes,\nknight,,9,,no,\n",
        r#"(
            pity: {"mount": (hard: 90, step: "0.5%"), "five": (items: ["hero", "knight"], featured: "50%")},
            stock: {"relics": (total: 100, carry_over: true)},
            drops: [
                (item: "mount", chance: "1%", pity: "mount", stock: "relics"),
                (pity: "five", pick: [(item: "hero", weight: 1, featured: true), (item: "knight", weight: 9)]),
            ],
        )"#,
    );
}

#[test]
fn variables_decks_and_guarantees_can_be_written() {
    let sheet = "\
# file: rarities=common, epic
# facts: needed=3, biome='bog', hard=false
# variable: pelts, max=20, reset_seconds=604800
# variable: seen, max=1, per=world
# deck: box, refill_on=grand
# group: pull, rolls=10, at_least.rarity=epic, when=max(needed, 1) >= 2
item,group,weight,amount,when,update,exclusive,deck,scale,round,rarity
pelt,,always,2d6+1,pelts < needed,pelts = pelts + 1; seen = 1,hide,,1.5,random,
grand,Box,1,,,,,box,,,
coin,box,9,,,,,,,,
coin,box,5,10,,,,,,,
nothing,box,85,,,,,,,,
hero,pull,1,,,,,,,,epic
dust,pull,9,,,,,,,,common
";
    assert_reads_as(
        sheet,
        r#"(
            rarities: ["common", "epic"],
            facts: {"needed": 3, "biome": "bog", "hard": false},
            variables: {"pelts": (max: 20, reset_seconds: 604800), "seen": (max: 1, per: "world")},
            decks: {"box": (refill_on: ["grand"])},
            drops: [
                (item: "pelt", amount: "2d6+1", when: "pelts < needed", exclusive: "hide", scale: 1.5,
                    round: "random", update: {"pelts": "pelts + 1", "seen": "1"}),
                (deck: "box", pick: [
                    (item: "grand", weight: 1), (item: "coin", weight: 9),
                    (id: "coin 2", item: "coin", weight: 5, amount: 10), (id: "nothing", nothing: true, weight: 85),
                ]),
                (rolls: 10, at_least: (rarity: "epic"), when: "max(needed,1) >= 2", pick: [
                    (item: "hero", weight: 1, rarity: "epic"), (item: "dust", weight: 9, rarity: "common"),
                ]),
            ],
        )"#,
    );
    load("csv", sheet).0.unwrap();
}

#[test]
fn a_deck_in_a_sheet_gives_each_copy_once() {
    let sheet = "# deck: bag\nmonster,item,weight,deck\nwolf,gem,1,bag\nwolf,coin,3,\n";
    let table = load("csv", sheet).0.unwrap();
    let mut roller = Roller::new(1u64);
    let mut encounter = Encounter::solo();
    for _ in 0..20 {
        let round = [(); 4].map(|()| roller.roll(&table, &mut encounter).stacks[0].item.as_str());
        assert_eq!(round.iter().filter(|item| **item == "gem").count(), 1);
    }
}

#[test]
fn a_comment_without_a_key_stays_a_comment() {
    assert_reads_as(
        "# goal: more gold\n# pity: none yet\n# columns: item, weight\n# id: 5\n# note: x=1\nitem\ngold\n",
        r#"(drops: [(item: "gold")])"#,
    );
    for (comment, help) in [
        ("# pitty: p, hard=3", "`# pity:`"),
        ("# colums: Prize=item", "`# columns:`"),
        ("# pity: p hard=3", "comma"),
        ("# props: seal=red", "RON"),
    ] {
        assert_warns("csv", &format!("{comment}\nitem\ngold\n"), &[":1:1:", help]);
    }
    assert_warns("csv", "item,props\ngold,x\n", &["a sheet cannot hold this"]);
    assert_warns("csv", "item,at_least\ngold,x\n", &["at_least.rarity"]);
}

#[test]
fn a_mistake_in_a_directive_is_reported_at_its_cell() {
    assert_refusals(
        "csv",
        &[
            (
                "# pity: p,hardPity=3\nitem\na\n",
                &[":1:11:", "did you mean `hard`?"],
            ),
            (
                "# pity: p,hard=soon\nitem\na\n",
                &[":1:11:", "whole number"],
            ),
            ("# pity: hard=3\nitem\na\n", &[":1:1:", "no name"]),
            (
                "# pity: p,hard=3\n# pity: p,hard=4\nitem\na\n",
                &[":2:1:", "twice"],
            ),
            (
                "# pity: p,hard=3\nitem,chance,pity\na,1%,q\n",
                &[":3:6:", "`q`"],
            ),
            (
                "# pity: p,hard=3\nitem,weight,pity\na,1,p\nb,1,q\n",
                &[":4:5:", "tiers"],
            ),
            (
                "# group: bag,rolls=2\nitem,weight\na,1\n",
                &[":1:1:", "no row is in the group `bag`"],
            ),
            (
                "# group: rolls=2,uniqe=true\nitem,weight\na,1\n",
                &[":1:18:", "`unique`"],
            ),
            (
                "# group: unique=true,rolls=x\nitem,weight\na,1\n",
                &[":1:22:", "`x`"],
            ),
            ("# file: drops=1\nitem\na\n", &["no key `drops`"]),
            (
                "# variable: v,max=1\nitem,update\na,v + 1\n",
                &[":3:3:", "does not give a variable"],
            ),
            (
                "# variable: v,max=1\nitem,update\na,w = 1\n",
                &[":3:3:", "`w`"],
            ),
            (
                "# columns: Prize=thing\nPrize\na\n",
                &[":1:1:", "`thing` is not a column"],
            ),
            (
                "# columns: Prise=item\nPrize,Weight\na,1\n",
                &[":1:1:", "`Prize`?"],
            ),
            (
                "# columns: Prize=item,Luck\nPrize,Luck\na,1\n",
                &[":1:23:", "not mapped"],
            ),
        ],
    );
}
