//! Seeded drops of each pinned table, on each generator. `wasm/main.rs` runs this file too.
//!
//! A section of `fixtures/drops.txt` or `fixtures/drops_2.txt` has the first kills in full, a digest
//! of each later group of kills, and the state at the end.

use std::fmt::Write;

use bevy_loot::{
    Encounter, Generator, LootMemory, LootState, Roller, Table,
    rand_core::Rng,
    rng::Mulberry32,
    roll::{PityDraw, PropValue, Props, Rolled, Stack},
};

use crate::{
    cases::{self, Case},
    sections,
};

const PINS: &str = concat!(
    include_str!("fixtures/drops.txt"),
    include_str!("fixtures/drops_2.txt")
);

/// `own` is a game's own generator, given to `roll_with`.
pub const GENERATORS: [&str; 4] = ["keyed", "mulberry32", "balatro", "own"];

const KILLS: usize = 62;
const KILLS_IN_FULL: usize = 2;
const KILLS_PER_DIGEST: usize = 15;

/// One line of a section, and the kills that it is a digest of, if it is one.
pub struct Line {
    pub text: String,
    kills: String,
}

/// Describes the first difference of each table and generator that has one.
pub fn differences(receipts: bool) -> Vec<String> {
    let mut pins = sections::parse(PINS).into_iter();
    let mut differences = Vec::new();
    for case in cases::all() {
        for generator in GENERATORS {
            let (title, released) = pins.next().expect("a section for each run");
            let lines = play(&case, generator, receipts);
            assert_eq!(title, format!("{} {generator}", case.name));
            assert_eq!(released.len(), lines.len(), "{title}");
            let mut pairs = released.iter().zip(&lines);
            if let Some((released, line)) = pairs.find(|(released, line)| **released != line.text) {
                differences.push(format!(
                    "table {}, generator {generator}\n  released: {released}\n  found:    {}\n{}",
                    case.name, line.text, line.kills
                ));
            }
        }
    }
    assert!(pins.next().is_none(), "a pinned table is missing");
    differences
}

pub fn play(case: &Case, generator: &str, receipts: bool) -> Vec<Line> {
    let mut own = (generator == "own").then(|| Mulberry32::new(case.seed.len() as u32));
    let built_in = match own {
        Some(_) => Generator::Keyed,
        None => generator.parse().unwrap(),
    };
    let mut roller = Roller::from(LootState::new(case.seed.as_str(), built_in));
    roller.set_receipts(receipts);
    let mut encounter = case.encounter.clone();

    let mut kills = Vec::new();
    for kill in 0..KILLS {
        roller.state_mut().set_clock(kill as f64 * 1.5);
        encounter.world.set("level", kill / 8);
        // Without this, `skip_owned` would soon have nothing left to drop.
        if kill % 6 == 0 {
            for (player, start) in encounter.players.iter_mut().zip(&case.encounter.players) {
                player.owned.clone_from(&start.owned);
            }
        }
        let table = match &case.side_table {
            Some(side_table) if kill % 7 == 6 => side_table,
            _ => &case.table,
        };
        let rolled = match &mut own {
            Some(own) => roller.roll_with(table, &mut encounter, own),
            None => roller.roll(table, &mut encounter),
        };
        encounter.collect(&rolled.stacks);
        kills.push(describe_kill(rolled));
    }

    let mut end = describe_state(case, roller.state(), &encounter);
    if let Some(own) = &mut own {
        write!(end, " next={}", own.next_u32()).unwrap();
    }
    let in_full = |text: &String| Line {
        text: text.clone(),
        kills: String::new(),
    };
    let mut lines: Vec<_> = kills[..KILLS_IN_FULL].iter().map(in_full).collect();
    for (index, group) in kills[KILLS_IN_FULL..].chunks(KILLS_PER_DIGEST).enumerate() {
        let first = KILLS_IN_FULL + index * KILLS_PER_DIGEST;
        let kills = group.join("\n");
        let text = format!(
            "{first}-{}: {:08x}",
            first + group.len() - 1,
            digest(&kills)
        );
        lines.push(Line { text, kills });
    }
    lines.push(in_full(&end));
    lines
}

/// 32-bit FNV-1a.
fn digest(text: &str) -> u32 {
    let mut hash: u32 = 0x811c_9dc5;
    for byte in text.bytes() {
        hash = (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
    }
    hash
}

/// For example `3: a*2 g/gold@1 | top:4!`. After the bar come the pity draws.
pub fn describe_kill(rolled: &Rolled) -> String {
    let mut text = format!("{}:", rolled.id);
    for stack in &rolled.stacks {
        write_stack(&mut text, stack);
    }
    if !rolled.draws.is_empty() {
        text.push_str(" |");
    }
    for draw in &rolled.draws {
        text.push(' ');
        write_draw(&mut text, draw);
    }
    if rolled.lacked_pity {
        text.push_str(" no-pity");
    }
    if let Some(fact) = rolled.mistyped_fact {
        write!(text, " mistyped={fact}").unwrap();
    }
    if rolled.cut_short.is_some() {
        text.push_str(" cut-short");
    }
    text
}

/// `item*amount/rarity@player{props}(pity draw)`, without the parts that have their default.
pub fn write_stack(text: &mut String, stack: &Stack) {
    write!(text, " {}", stack.item).unwrap();
    if stack.amount != 1 {
        write!(text, "*{}", stack.amount).unwrap();
    }
    if let Some(rarity) = stack.rarity {
        write!(text, "/{rarity}").unwrap();
    }
    if stack.player != 0 {
        write!(text, "@{}", stack.player).unwrap();
    }
    write_props(text, &stack.props);
    if let Some(draw) = &stack.pity {
        text.push('(');
        write_draw(text, draw);
        text.push(')');
    }
    if stack.hidden {
        text.push_str("+hidden");
    }
    if stack.global {
        text.push_str("+global");
    }
}

fn write_props(text: &mut String, props: &Props) {
    for (name, value) in props.iter() {
        write!(text, "{{{name}=").unwrap();
        match value {
            PropValue::Single(value) => write!(text, "{value}").unwrap(),
            PropValue::Stacks(affixes) => {
                for affix in affixes {
                    let rarity = affix.rarity.map_or("", |rarity| rarity.as_str());
                    write!(text, "<{}*{}/{rarity}", affix.item, affix.amount).unwrap();
                    write_props(text, &affix.props);
                    text.push('>');
                }
            }
            _ => {
                let items = props.list(name).iter().map(|item| item.as_str());
                write!(text, "[{}]", items.collect::<Vec<_>>().join(",")).unwrap();
            }
        }
        text.push('}');
    }
}

/// `counter:draw@player`, then `!` for a hit and another for a featured one.
fn write_draw(text: &mut String, draw: &PityDraw) {
    write!(text, "{}:{}", draw.counter, draw.draw).unwrap();
    if draw.player != 0 {
        write!(text, "@{}", draw.player).unwrap();
    }
    if draw.hit {
        text.push('!');
    }
    if draw.featured {
        text.push('!');
    }
}

/// The stock left, then for the source and each player: kills, counters, owned and forced items,
/// variables and decks.
fn describe_state(case: &Case, state: &LootState, encounter: &Encounter) -> String {
    let mut text = "end:".to_owned();
    let mut pools = case.table.pools();
    pools.sort_by_key(|pool| pool.as_str());
    for pool in pools {
        let left = state.stock(&case.table, pool).unwrap().left;
        write!(text, " {pool}={left}").unwrap();
    }
    for actor in [&encounter.source].into_iter().chain(&encounter.players) {
        let kills = state.kills(case.table.id(), actor.id.as_ref());
        write!(text, " [{kills}").unwrap();
        if let Some(pity) = &actor.pity {
            for (counter, misses) in pity.iter() {
                let owed = if pity.owes_featured(counter) { "!" } else { "" };
                write!(text, " {counter}:{misses}{owed}").unwrap();
            }
        }
        for item in actor.owned.iter().flat_map(|owned| owned.iter()) {
            write!(text, " {item}").unwrap();
        }
        for forced in actor.forced.iter() {
            write!(text, " forced={}", forced.item).unwrap();
        }
        text += &describe_memory(&case.table, state, &actor.memory);
        text.push(']');
    }
    text
}

/// Each variable of `table`, and the copies that are left of each entry of its decks.
pub fn describe_memory(table: &Table, state: &LootState, own: &LootMemory) -> String {
    let mut text = String::new();
    for &name in &table.dependencies().variables {
        let value = state.variable(table, name, own).unwrap();
        write!(text, " {name}={value}").unwrap();
    }
    for &name in &table.dependencies().decks {
        let entries = state.deck(table, name, own).unwrap().entries;
        let left: Vec<_> = entries.iter().map(|entry| entry.left).collect();
        write!(text, " {name}={left:?}").unwrap();
    }
    text
}
