//! The shipped boss and gear tables, as a game would write them by hand.

use bevy_loot::rng::Keyed;
use rand::RngExt;

/// An item, its amount and its player.
pub type BossDrop = (&'static str, u32, usize);

pub struct BossFight {
    pub players: usize,
    pub is_expert: bool,
    pub is_twin_alive: bool,
    pub value: u32,
    pub kills: u64,
}

pub fn boss(fight: &mut BossFight, rng: &mut Keyed, drops: &mut Vec<BossDrop>) {
    fight.kills += 1;
    if rng.random_ratio(1, 10) {
        drops.push(("twin_trophy", 1, 0));
    }
    if fight.is_twin_alive {
        return;
    }
    drops.push(("potion", rng.random_range(5..=15), 0));
    let coins = rng.random_range(fight.value * 8 / 10..=fight.value * 12 / 10);
    let coins = if fight.is_expert {
        coins * 5 / 2
    } else {
        coins
    };
    drops.push(("coin", coins, 0));
    for _ in 0..rng.random_range(12..=20) {
        drops.push(("ember_fragment", rng.random_range(1..=3), 0));
    }
    if fight.kills <= 2 || rng.random_ratio(1, 20) {
        drops.push(("flame_lance", 1, 0));
    }
    if fight.is_expert {
        drops.extend((0..fight.players).map(|player| ("treasure_bag", 1, player)));
        return;
    }
    drops.push((["cinder_bow", "ash_staff"][rng.random_range(0..2)], 1, 0));
    if rng.random_ratio(1, 7) {
        drops.push(("twin_mask", 1, 0));
    }
}

#[derive(Default)]
#[expect(dead_code, reason = "the benchmark only makes it")]
pub struct Gear {
    base: &'static str,
    rarity: &'static str,
    item_level: u32,
    quality: u32,
    damage_or_armour: Option<u32>,
    prefixes: Vec<&'static str>,
    suffix: Option<&'static str>,
    is_bound: bool,
}

pub fn gear(level: u32, rng: &mut Keyed) -> Gear {
    let (base, damage_or_armour) = match rng.random_range(0..10) {
        0..5 => ("sword", Some(rng.random_range(4 + level..=8 + 2 * level))),
        5..8 => ("shield", Some(rng.random_range(5..=9))),
        _ => ("ring", None),
    };
    let (rarity, min_quality, prefixes) = match rng.random_range(0..100) {
        0..70 => ("common", 1, 0),
        70..95 => ("rare", 1, 1),
        _ => ("epic", 15, rng.random_range(2..=3)),
    };
    let suffix = (rarity == "rare" && rng.random()).then(|| {
        if rng.random_ratio(3, 4) {
            "of the fox"
        } else {
            "of the bear"
        }
    });
    Gear {
        base,
        rarity,
        item_level: level,
        quality: rng.random_range(min_quality..=20),
        damage_or_armour,
        prefixes: unique_prefixes(prefixes, level, rng),
        suffix,
        is_bound: rarity == "epic",
    }
}

fn unique_prefixes(count: usize, level: u32, rng: &mut Keyed) -> Vec<&'static str> {
    let total = if level >= 10 { 11 } else { 10 };
    let mut prefixes = Vec::new();
    while prefixes.len() < count {
        let prefix = match rng.random_range(0..total) {
            0..4 => "keen",
            4..8 => "sturdy",
            8..10 => "flaming",
            _ => "vampiric",
        };
        if !prefixes.contains(&prefix) {
            prefixes.push(prefix);
        }
    }
    prefixes
}
