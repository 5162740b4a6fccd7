//! What players are told: the words, and each figure against seeded play.

use bevy_loot_core::{
    Encounter, Roller, Stack, Table,
    analysis::{
        self, DisclosedChance, Disclosure, DisclosureError, DisclosurePart, DisclosureTemplate,
        SharedProgress, Situation, StackFilter,
    },
    internal::DisclosureTemplateExt,
    state::{Occasion, OwnedItems},
};

use crate::support::{assert_near, library, shipped, table};

fn disclose(table: &Table) -> Disclosure {
    analysis::disclosure(table, &Encounter::solo()).unwrap()
}

/// The page as lines. The cells of a row are joined with ` | `.
fn text(disclosure: &Disclosure) -> String {
    let mut lines = vec![disclosure.name.clone()];
    for part in &disclosure.page {
        match part {
            DisclosurePart::Heading(line) | DisclosurePart::Text(line) => lines.push(line.clone()),
            DisclosurePart::Table { columns, rows } => {
                lines.extend([columns].into_iter().chain(rows).map(|row| row.join(" | ")));
            }
        }
    }
    lines.join("\n") + "\n"
}

/// Checks the words, and every figure against play.
#[track_caller]
fn says(table: &Table, parts: &[&str]) -> String {
    let disclosure = disclose(table);
    let text = text(&disclosure);
    for part in parts {
        assert!(text.contains(part), "`{part}` is not in:\n{text}");
    }
    for word in ["always", "never", "_", "{", "=="] {
        assert!(!text.contains(word), "`{word}` is in:\n{text}");
    }
    agrees_with_play(table, &disclosure);
    text
}

fn recipes() -> Vec<(String, Table)> {
    let page = include_str!("../../../../docs/recipes.md").replace('\r', "");
    let recipe = |section: &str| {
        let ron = section.split("```").nth(1).unwrap().strip_prefix("ron");
        let title = section.lines().next().unwrap();
        (title.to_owned(), table(ron.unwrap()))
    };
    page.split("\n## ").skip(1).map(recipe).collect()
}

/// The stacks of many rolls, each from the same situation.
fn rolls_from(table: &Table, situation: &Situation) -> Vec<Vec<Stack>> {
    let mut roller = Roller::new(7);
    roller.set_full_stock(true);
    let mut roll = || {
        let mut encounter = situation.encounter.clone();
        let id = encounter.players[0].id.as_ref();
        roller
            .state_mut()
            .set_kills(table.id(), id, situation.kills);
        roller.roll(table, &mut encounter).stacks.to_vec()
    };
    (0..3000).map(|_| roll()).collect()
}

/// Within 4.5 standard deviations. A chance of 0 or 1 allows no miss.
#[track_caller]
fn is_likely(what: &str, chance: f64, hits: usize, tries: usize) {
    let expected = chance * tries as f64;
    let deviation = (expected * (1.0 - chance)).sqrt();
    let slack = if deviation > 0.0 { 2.0 } else { 0.0 };
    assert!(
        (hits as f64 - expected).abs() <= 4.5 * deviation + slack,
        "{what}: {hits} of {tries}, and the disclosure says {chance}"
    );
}

fn check_figure(figure: &DisclosedChance, when: &str, rolls: &[Vec<Stack>]) {
    let what = format!("{} {when}", figure.name);
    let fits = |stack: &Stack| {
        let mut amounts = figure.amount.iter();
        let is_hit = |name| stack.pity.is_some_and(|draw| draw.counter == name);
        figure.stacks.matches(stack)
            && amounts.all(|range| range.contains(&stack.amount))
            && figure.counter.is_none_or(is_hit)
    };
    if let Some(among) = &figure.among {
        let stacks = || rolls.iter().flatten().filter(|own| among.matches(own));
        let hits = stacks().filter(|own| fits(own)).count();
        return is_likely(&what, figure.chance, hits, stacks().count());
    }
    let hits = rolls.iter().filter(|roll| roll.iter().any(fits));
    is_likely(&what, figure.chance, hits.count(), rolls.len());
}

fn agrees_with_play(table: &Table, disclosure: &Disclosure) {
    let cases = disclosure.sections.iter().flat_map(|own| &own.cases);
    for case in cases.filter(|case| case.situation.sold_out.is_empty()) {
        let rolls = rolls_from(table, &case.situation);
        for figure in &case.chances {
            check_figure(figure, &case.when, &rolls);
        }
    }

    let mut start = Situation::default();
    start.encounter = Encounter::solo();
    let first = rolls_from(table, &start);
    // One player plays on. The first rolls do not count, since an average is for the long run.
    let mut roller = Roller::new(8);
    roller.set_full_stock(true);
    let mut player = Encounter::solo();
    player.players[0].owned = Some(OwnedItems::default());
    let mut roll = |_| {
        let stacks = roller.roll(table, &mut player).stacks.to_vec();
        player.collect(&stacks);
        stacks
    };
    let later: Vec<_> = (0..14_000).map(&mut roll).collect();
    let rewards = disclosure.outcomes.iter().map(|own| {
        let rows = disclosure.outcomes.iter();
        let is_split = rows.filter(|other| other.stacks == own.stacks).count() > 1;
        let amount = is_split.then_some(&own.amount);
        (own.stacks.clone(), amount, own.first_chance, own.chance)
    });
    let rarities = disclosure.rarities.iter();
    let rarities = rarities.map(|own| {
        (
            StackFilter::rarity(own.rarity),
            None,
            own.first_chance,
            own.chance,
        )
    });
    for (stacks, amount, first_chance, average) in rewards.chain(rarities) {
        let fits = |own: &Stack| {
            stacks.matches(own) && amount.is_none_or(|range| range.contains(&own.amount))
        };
        for (chance, rolls) in [(first_chance, &first[..]), (average, &later[2000..])] {
            if let Some(chance) = chance {
                let hits = rolls.iter().filter(|roll| roll.iter().any(fits)).count();
                is_likely(&stacks.to_string(), chance, hits, rolls.len());
            }
        }
    }
}

/// The figures here are worked out by hand from each recipe's numbers.
#[test]
fn every_recipe_is_put_into_words_and_agrees_with_play() {
    for (title, table) in recipes() {
        let parts: &[&str] = match title.as_str() {
            "Monster" => &[
                "Moon blade is guaranteed within 50 kills.",
                "One kill gives at most one of these: Pelt or Fang.",
                "On kills 1 to 49 | 2%\nOn kill 50 | 100%",
            ],
            "Quest drop" => &[
                "Once you have got Pelt 5 times, it stops dropping from the next kill on. This holds when pelts needed is 5.",
                "After getting Pelt 0 to 4 times | 40%\nAfter getting Pelt 5 or more times | 0%",
            ],
            "Weekly lockout" => &[
                "Once you get Raid chest, it stops dropping. The count starts again every 7 days, at the same moment for all players.",
            ],
            "Daily cap" => &[
                "Once you have got 100 Token, it stops dropping from the next kill on. The count starts again every day,",
                "After getting 90 Token | 100% (amount: 10)",
            ],
            "Box gacha" => &[
                "holds 1 × Grand, 9 × Gem and 90 × Coin.",
                "When you draw Grand, a new full box replaces the old one.",
                "Grand is guaranteed within 100 pulls.",
                "With 50 of 100 left in the box, including 1 × Grand | 2%",
            ],
            "Shuffle bag" => &[
                "With 3 of 4 left in the box, including 1 × Potion | 33.33%",
                "the next one can take up to 7 kills.",
            ],
            "Rotation" => &["On wave 4 of every 4 | 0% | 0% | 10%"],
            "Spark" => &[
                "Hero is guaranteed on pull 200 of every 200. It comes on top of the usual chance,",
                "On pulls 1 to 199 of every 200 | 0.7%",
                "Hero | 0.7% | 1.197%",
            ],
            "Step-up banner" => &["On pull 3 of every 5 | 6%\nOn pull 4 of every 5 | 3%"],
            "Fate points" => &[
                "At stage 1, Other moves you to stage 2 and Standard moves you to stage 3.",
                "At stage 1 | 37.5% | 37.5% | 25%",
                "At stage 3 | 50% | 50% | 0%",
                "At stage 4, your next top prize is sure to be Chosen.",
                // Three hits of at most 77 pulls each.
                "Chosen is guaranteed within 231 pulls.",
            ],
            "Sure win" => &[
                "Featured is guaranteed after getting Standard 2 or more times since your last Featured.",
            ],
            "Ten-pull guarantee" => {
                &["At least 1 of the 10 draws in one ten-pull gives Knight or Dragon"]
            }
            "Duplicates become shards" => {
                &["If you already own Mage, you get Mage shard × 20 in its place."]
            }
            "Card rewards" => {
                &["After getting Common 3 times since your last Rare | 1% | 37% | 62%"]
            }
            "Gear with affixes" => &[
                "Suffixes: Speed 5 to 10 | 50%",
                "When item level is at least 30",
                // The leech prefix, on 5 swords of 12, leaves only speed: 5/12 + 7/12 × 1/2.
                "Suffixes: Speed 5 to 10 | 70.83%",
                "cannot have Life, Damage, Leech or Speed twice.",
            ],
            "Magic find" => &["When magic find is 100 | 0.4286%"],
            "Mining" => &["The numbers apply when fortune is 0 and when blast is 1."],
            "Chest by tag" => &[
                "for an average total of 1) | 81.25%",
                "Wand cannot drop then, but it can when level is 11.",
            ],
            _ => panic!("the recipe `{title}` needs its expected words"),
        };
        says(&table, parts);
    }
}

#[test]
fn the_shipped_tables_agree_with_play() {
    let banner = says(
        &shipped("banner.loot.ron"),
        &[
            "A legendary is guaranteed within 90 pulls.",
            "An epic or a legendary is guaranteed within 10 pulls.",
            "it is Moon Empress with a chance of 50%. If it is not, your next legendary is sure to be Moon Empress. So Moon Empress is guaranteed within 180 pulls.",
            "On pulls 1 to 73 | 0.6%\nOn pull 74 | 6.6%",
        ],
    );
    assert!(!banner.contains("kill"), "{banner}");
    says(
        &shipped("boss.loot.ron"),
        &[
            "on kills 1 to 2 (your first victory) | 100%",
            "from kill 3 on | 5%",
        ],
    );
    says(
        &shipped("gear.loot.ron"),
        &["Quality: each of 15 to 20 | 16.67%"],
    );
    says(&shipped("mmo_monster.loot.ron"), &[]);
    says(
        &shipped("elite_camp.loot.json"),
        &["within 56 draws. Each kill makes 3 draws."],
    );
}

#[test]
fn a_first_pull_is_told_apart_from_later_ones() {
    let text = r#"(drops: [(item: "hero", chance: "if(first_kill, 100%, 1%)"),
        (item: "skin", chance: "if(kills < 10, 20%, 0.5%)"), (item: "key", when: "mod(kills, 3) == 2")])"#;
    let without_key = text.replace("mod(kills, 3) == 2", "true");
    says(
        &table(&without_key),
        &[
            "Hero | 100% | 1%",
            "On kill 1 | 100% | 20%\nOn kills 2 to 10 | 1% | 20%\nFrom kill 11 on | 1% | 0.5%",
        ],
    );
    says(
        &table(r#"(drops: [(item: "key", chance: "if(mod(kills, 4) == 2, 1, 20%)")])"#),
        &["Key is guaranteed on kill 3 of every 4.", "Key | 20% | 40%"],
    );
    says(&table(text), &["On kill 3 of every 3 | 100%"]);
}

#[test]
fn duplicates_and_sets_are_shown_before_and_after_owning() {
    says(
        &table(
            r#"(drops: [(pick: [(weight: 2, first: [(item: "archer", skip_owned: true), (item: "archer_shard", amount: 20)]),
                (weight: 98, item: "dust")])])"#,
        ),
        &[
            "Archer shard × 20 | 0% | 2%",
            "Archer shard cannot drop on that first kill, but it can if you own Archer.",
            "If you do not own Archer | 2% | 0%\nIf you own Archer | 0% | 2%",
        ],
    );
    says(
        &table(
            r#"(drops: [(chance: "40%", skip_owned: true, pick: [(item: "a"), (item: "b"), (item: "c"), (item: "d")],
                on_failed_condition: [(item: "gold")])])"#,
        ),
        &[
            "If you own 2 of these 4, but not D | 20% | 0%",
            "If you own all of these | 0% | 100%",
        ],
    );
}

#[test]
fn an_empty_box_says_what_it_gives() {
    says(
        &table(
            r#"(decks: {"d": (refill: false)}, drops: [(deck: "d", pick: [(item: "grand"), (item: "gem", weight: 9),
                (item: "coin", weight: 90)], on_failed_condition: [(item: "dust")])])"#,
        ),
        &[
            "and gives Dust.",
            "When the box is empty | 0% | 100%",
            "Grand | 1% | stops",
        ],
    );
}

#[test]
fn a_sold_out_pool_has_its_own_chances() {
    // 19 and 80 of the 99 that are left.
    says(
        &shipped("festival.loot.ron"),
        &[
            "Festival crown: there are only 3 for all players together.",
            "While Festival crown is sold out | 0% | 19.19% | 80.81%",
            "While Lantern is sold out | 0% | 25%",
        ],
    );
}

#[test]
fn props_are_listed_under_their_item_and_their_table_is_a_helper() {
    let text = r##"(drops: [(item: "card", props: {"grade": (choose: [("S", 1), ("A", 99)]), "affix": (table: "#affix"),
        "size": (formula: "real(1, 2)"), "power": (range: "1-100", chance: "50%")})],
        tables: {"affix": [(pick: [(item: "life"), (item: "dmg")])]})"##;
    says(
        &table(text),
        &[
            "Properties of Card",
            "Grade: S | 1%",
            "Affix: Life | 50%",
            "Size: over 1.2, up to 1.4 | 20%",
            "Power: 21 to 40 | 10%",
            "Power: none | 50%",
        ],
    );
    let helpers = analysis::helper_tables(&library(&[("t.loot.ron", text)]));
    let helpers: Vec<_> = helpers.iter().map(ToString::to_string).collect();
    assert_eq!(helpers, ["t.loot.ron#affix"]);
}

#[test]
fn a_counter_of_misses_made_from_a_variable_reads_like_pity() {
    says(
        &table(
            r#"(variables: {"n": (max: 9)}, drops: [(item: "hero", chance: "if(n >= 4, 1, 10%)", update: {"n": "0"},
                on_failed_roll: [(nothing: true, update: {"n": "n + 1"})])])"#,
        ),
        &["Hero is guaranteed on kill 5 after your last Hero."],
    );
}

#[test]
fn a_counter_behind_a_fact_is_found_and_says_so() {
    says(
        &table(
            r#"(facts: {"hard_mode": false, "level": 1, "biome": "cave"}, pity: {"p": (hard: 20)}, drops: [
                (item: "pet", when: "hard_mode", chance: "1%", pity: "p"),
                (item: "gem", chance: "if(level >= 10 && level < 30, 50%, 10%)"),
                (item: "ice", when: "biome == 'snow'")])"#,
        ),
        &[
            "Pet is guaranteed within 20 kills. This holds when “hard mode” applies.",
            "When level is at least 10 and below 30 | 50%",
            "When biome is snow | 100%",
        ],
    );
}

#[test]
fn a_box_behind_a_fact_still_has_its_steps() {
    says(
        &table(
            r#"(facts: {"event": false}, decks: {"d": ()},
                drops: [(when: "event", deck: "d", pick: [(item: "hat"), (item: "rock", weight: 2)])])"#,
        ),
        &["When “event” applies and with 2 of 3 left in the box, including 1 × Hat | 50%"],
    );
}

#[test]
fn a_rule_that_has_no_words_needs_a_label() {
    for (rules, with_label) in [
        (
            r#"facts: {"day": 1}, drops: [(item: "fang", when: "mod(day, 28) == 14" LABEL)]"#,
            "When “in luck” applies | 100%",
        ),
        // The game sets this variable.
        (
            r#"variables: {"karma": (max: 99)}, drops: [(item: "fang", when: "karma > 50" LABEL)]"#,
            "When “in luck” applies | 100%",
        ),
        // Nothing that a player sees moves this one.
        (
            r#"variables: {"heat": (max: 3)}, drops: [(item: "fang", when: "heat == 3" LABEL),
                (nothing: true, chance: "50%", update: {"heat": "mod(heat + 1, 4)"})]"#,
            "When “in luck” does not apply | 0%",
        ),
    ] {
        let bare = table(&format!("({})", rules.replace("LABEL", "")));
        let Err(DisclosureError::Unworded(errors)) =
            analysis::disclosure(&bare, &Encounter::solo())
        else {
            panic!("{rules} was disclosed");
        };
        assert!(errors[0].render(false).contains("`label`"), "{errors}");
        let labelled = rules.replace("LABEL", r#", label: "in luck""#);
        says(&table(&format!("({labelled})")), &[with_label]);
    }
}

#[test]
fn guarantees_within_a_roll_and_resets_are_stated() {
    let table = table(
        r#"(variables: {"looted": (max: 1, reset_seconds: 604800)}, decks: {"d": (refill_on: ["grand"])}, drops: [
            (item: "chest", when: "looted == 0", update: {"looted": 1}),
            (deck: "d", pick: [(item: "grand"), (item: "coin", weight: 9)]),
            (rolls: 10, at_least: (items: ["rare"]), pick: [(item: "rare"), (item: "dust", weight: 9)])])"#,
    );
    says(
        &table,
        &[
            "your own box, which holds 1 × Grand and 9 × Coin.",
            "At least 1 of the 10 draws in one kill gives Rare. An ordinary draw gives Rare (10%) or Dust (90%).",
            "The count starts again every 7 days, at the same moment for all players.",
        ],
    );
    let [chest, grand, ..] = &disclose(&table).outcomes[..] else {
        panic!("too few rewards");
    };
    assert_eq!((chest.first_chance, chest.chance), (Some(1.0), None));
    assert_eq!(grand.first_chance, Some(0.1));
    assert_near(grand.chance.unwrap(), 1.0 / 5.5, 1e-9);
}

#[test]
fn a_translation_replaces_every_word_and_keeps_the_users_text() {
    let table = shipped("banner.loot.ron");
    let names = disclose(&table).names;
    let file = DisclosureTemplate::text_to_translate(&names);
    // Each Latin letter of a value, outside braces, becomes a Cyrillic one.
    let translate = |line: &str| match line.split_once(" = ") {
        Some((key, _)) if line.starts_with('#') || key == "direction" => line.to_owned(),
        Some((key, value)) if value.starts_with('{') => {
            format!(r#"{key} = {{ "*0" = "ноль", "*80" = "вв", other = "ж" }}"#)
        }
        Some((key, value)) => {
            let mut is_in_braces = false;
            let letter = |c: char| {
                is_in_braces = c == '{' || (is_in_braces && c != '}');
                if c.is_ascii_alphabetic() && !is_in_braces {
                    'ж'
                } else {
                    c
                }
            };
            format!("{key} = {}", value.chars().map(letter).collect::<String>())
        }
        None => line.to_owned(),
    };
    let file: Vec<_> = file.lines().map(translate).collect();
    let file = file
        .join("\n")
        .replace(r#"decimal_mark = ".""#, r#"decimal_mark = ",""#);
    let template = DisclosureTemplate::parse(&file).unwrap();
    assert!(template.missing_phrases().is_empty());
    let text = text(
        &analysis::disclosure_with(
            &table,
            &Encounter::solo(),
            &template,
            &SharedProgress::default(),
        )
        .unwrap(),
    );
    assert!(!text.contains(|c: char| c.is_ascii_alphabetic()), "{text}");
    for part in ["0,6%", "90 ноль", "180 вв"] {
        assert!(text.contains(part), "`{part}` is not in:\n{text}");
    }

    let braces = crate::support::table(
        r#"(items: {"a": (name: "{count}")}, pity: {"p": (hard: 3)}, drops: [(item: "a", chance: "1%", pity: "p")])"#,
    );
    assert_eq!(
        disclose(&braces).terms,
        ["{count} is guaranteed within 3 kills."]
    );
}

#[test]
fn a_mistake_in_a_translation_is_named() {
    for (text, message) in [
        (
            "phrases.titel = 'x'",
            "no phrase `titel`; did you mean `title`?",
        ),
        ("phrases.one_in = '1 von {cuont}'", "cannot use `{cuont}`"),
        ("phrases.one_in = '1 von'", "leaves out `{count}`"),
        ("nouns.pull = { one = 'Zug' }", "the noun `pull` needs"),
        ("\n\nphrases = 3", "on line 3"),
    ] {
        let error = DisclosureTemplate::parse(text).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn a_count_that_other_tables_move_says_so() {
    let banner = |item: &str| {
        format!(
            r#"(unit: "pull", pity: {{"p": (hard: 20)}}, variables: {{"n": (max: 3)}}, drops: [
            (item: "{item}", chance: "1%", pity: "p"), (item: "gem", when: "n < 3", update: {{"n": "n + 1"}})],
            tables: {{"ten": [(table: "{item}.loot.ron", rolls: 10)]}})"#
        )
    };
    let [alice, bob, secret] = ["alice", "bob", "secret"].map(banner);
    let paths = ["alice.loot.ron", "bob.loot.ron", "secret.loot.ron"];
    let page = |files: &[(&str, &str)]| {
        let library = library(files);
        let shared = SharedProgress::new(&library, paths[..2].iter().map(|own| (*own).into()));
        let (table, template) = (library.table(paths[0]).unwrap(), Default::default());
        text(&analysis::disclosure_with(table, &Encounter::solo(), &template, &shared).unwrap())
    };
    let files = [(paths[0], &*alice), (paths[1], &bob), (paths[2], &secret)];
    assert!(!page(&files[..1]).contains("shared"));
    assert!(page(&files[..2]).contains("The count for Alice is shared with Bob. "));
    let all = page(&files);
    assert!(all.contains("What you get from Bob and other sources also changes the chance of Gem"));
    assert!(!all.contains("Secret"), "{all}");
}

#[test]
fn a_count_that_is_read_after_it_moves_pays_on_the_same_pull() {
    let card = |stamps: u32, rolls: u32| {
        table(&format!(
            r#"(unit: "pull", variables: {{"n": (max: {stamps})}}, drops: [
            (rolls: {rolls}, all: [(item: "coin", chance: "50%", update: {{"n": "n + 1"}})]),
            (item: "prize", when: "n == {stamps}", update: {{"n": "0"}})])"#
        ))
    };
    let since = "times since your last Prize |";
    let page = says(
        &card(10, 1),
        &[
            &format!("0 to 8 {since} 0%"),
            &format!("Coin 9 {since} 50%"),
        ],
    );
    assert!(!page.contains("10 or more"), "{page}");
    says(
        &card(500, 2),
        &[
            &format!("0 to 497 {since} 0%"),
            &format!("498 {since} 25%"),
            &format!("499 {since} 75%"),
        ],
    );
}

#[test]
fn only_what_is_skipped_stops_and_its_guarantee_ends_with_it() {
    let page = says(
        &table(
            r#"(unit: "pull", pity: {"p": (hard: 10, rarity: "five", featured: "50%")}, drops: [(pity: "p", pick: [
            (item: "ada", rarity: "five", weight: 3, featured: true, skip_owned: 7),
            (item: "bea", rarity: "five", weight: 3), (item: "junk", weight: 994)])])"#,
        ),
        &[
            "guaranteed within 20 pulls. This holds while Ada can still drop.",
            "If you already own Ada × 7, it does not drop again.",
        ],
    );
    assert!(!page.contains("These do not drop"), "{page}");
}

#[test]
fn a_lost_draw_that_can_give_the_featured_reward_is_not_told_by_the_reward() {
    says(
        &table(
            r#"(unit: "pull", pity: {"p": (hard: 9, rarity: "five", featured: "50%")}, drops: [(pity: "p", pick: [
            (item: "ada", rarity: "five", weight: 3, featured: true),
            (rarity: "five", weight: 3, pick: [(item: "ada"), (item: "bea", weight: 7)]),
            (item: "junk", weight: 994)])])"#,
        ),
        &[
            "If you lose that draw, it can still be Ada",
            "or have had none yet | 56.25%",
            "If you lost the draw for Ada at your last five | 100%",
        ],
    );
}

#[test]
fn a_higher_tier_restarts_a_count_only_if_the_counter_says_so() {
    for (keys, restarts) in [("", false), (r#"reset_by: ["top"]"#, true)] {
        let tiers = table(&format!(
            r#"(pity: {{"top": (hard: 30, items: ["skin"]), "mid": (hard: 10, items: ["pose"], {keys})}},
            drops: [(pity: ["top", "mid"], pick: [(item: "skin"), (item: "pose", weight: 4), (item: "quip", weight: 45)])])"#
        ));
        let page = says(&tiers, &["Skin comes first"]);
        assert_eq!(!page.contains("Skin does not restart"), restarts, "{page}");
    }
}

#[test]
fn stages_need_no_warning_about_other_rules_and_a_box_gives_its_amounts() {
    let stages = table(
        r#"(variables: {"owed": (max: 1), "lost": (max: 3)}, drops: [(first: [
        (when: "owed == 1", item: "up", update: {"owed": "0"}),
        (chance: "if(lost == 3, 100%, 50%)", item: "up", update: {"lost": "0"}),
        (item: "plain", update: {"owed": "1", "lost": "lost + 1"})])])"#,
    );
    assert!(!says(&stages, &["At stage 1"]).contains("separate rule"));
    let lottery = table(
        r#"(decks: {"box": ()}, drops: [(deck: "box", pick: [(item: "hat"),
        (id: "few", item: "gold", weight: 9, amount: 100), (id: "many", item: "gold", weight: 2, amount: 1000)])])"#,
    );
    says(
        &lottery,
        &["9 × Gold (amount: 100) and 2 × Gold (amount: 1,000)"],
    );
}

#[test]
fn a_sentence_says_what_it_depends_on() {
    let banner = |facts: &str, keys: &str| {
        format!(
            r#"({facts} pity: {{"h": (rarity: "top", hard: 10, featured: "50%")}}, drops: [(pity: "h", pick: [
            (item: "queen", rarity: "top", featured: true, {keys}), (item: "king", rarity: "top"), (item: "dust", weight: 98)])])"#
        )
    };
    let cases: [(String, &[&str]); 8] = [
        (
            banner("", "skip_owned: true"),
            &["which one it is.\nThe numbers apply if you do not own Queen."],
        ),
        (
            banner(r#"facts: {"event": false},"#, r#"when: "event""#),
            &[
                "So Queen is guaranteed within 20 kills. This holds when “event” applies.",
                "If your last top was not Queen | 100% | 0%",
            ],
        ),
        (
            r#"(decks: {"b": ()}, stock: {"s": (total: 1)}, drops: [(deck: "b", pick: [(item: "grand", stock: "s"), (item: "coin", weight: 4)])])"#.into(),
            &["up to 9 kills. This holds while Grand can still drop."],
        ),
        (
            r#"(variables: {"s": (max: 5)}, drops: [(item: "sword", chance: "10%", props: {"shiny": (value: true, chance: "11%")}),
            (nothing: true, update: {"s": "s + 1"}), (item: "sword", when: "s == 5", update: {"s": "0"})])"#.into(),
            // 0.1 x 11% among 1.1 swords.
            &["On kill 5 of every 5, these differ:\nProperty | Chance\nShiny: yes | 1%"],
        ),
        (
            r#"(variables: {"s": (max: 10)}, drops: [(item: "hero", chance: "3%"), (nothing: true, update: {"s": "s + 1"}),
            (item: "hero", chance: "50%", when: "s == 10", update: {"s": "0"})])"#.into(),
            &["Hero can also come from a separate rule. That does not count here."],
        ),
        (
            r#"(variables: {"d": (max: 2, reset_seconds: 86400)}, drops: [
            (when: "d < 2", update: {"d": "d + 1"}, rolls: 10, pick: [(item: "ore", weight: 9), (item: "gem")])])"#.into(),
            &["Ore or Gem can drop only on kills 1 to 2. The count starts again every day"],
        ),
        (
            r#"(variables: {"d": (max: 3, reset_seconds: 86400)}, pity: {"h": (hard: 10)}, drops: [
            (item: "hero", chance: "5%", pity: "h", when: "d < 3"), (nothing: true, update: {"d": "d + 1"})])"#.into(),
            &["Hero can drop only on kills 1 to 3.", "If Hero cannot drop, there is no draw."],
        ),
        (
            r#"(variables: {"s": (max: 10)}, drops: [(item: "ticket", when: "s == 10", update: {"s": "0"}),
            (item: "dust", update: {"s": "s + 1"})])"#.into(),
            &["What comes in the same kill as Ticket can count toward the next one."],
        ),
    ];
    for (rules, parts) in cases {
        says(&table(&rules), parts);
    }
}

#[test]
fn amounts_resets_and_sets_are_told_as_they_are() {
    let cases: [(&str, &[&str], &str); 8] = [
        (
            r#"(drops: [(item: "gems", amount: "=if(first_kill, 300, 10)")])"#,
            &["Gems × 300 | 100% | stops", "Gems × 10 | 0% | 100%"],
            "300 | 100% | 100%",
        ),
        (
            r#"(variables: {"d": (max: 1, reset_seconds: 86400), "n": (max: 6)}, drops: [(when: "d == 0",
            update: {"d": "1", "n": "mod(n + 1, 7)"}, all: [(item: "gems"), (item: "ticket", when: "n == 6")])])"#,
            &["Ticket | 0%", "at stage 7"],
            "only on kill 1",
        ),
        (
            r#"(facts: {"fest": false}, pity: {"f": (rarity: "top", hard: 100)}, drops: [(pity: "f", pick: [
            (item: "rare", rarity: "top", weight: 3, when: "fest"), (item: "usual", rarity: "top", weight: 3), (item: "dust", weight: 97)])])"#,
            &["The numbers apply when “fest” does not apply.\nWhen | Any top"],
            "separate",
        ),
        (
            r#"(pity: {"h": (hard: 10)}, drops: [(item: "shard", amount: 5, chance: "50%"), (item: "shard", amount: 80, chance: "2%", pity: "h")])"#,
            &[
                "Shard × 80 is guaranteed within 10 kills.",
                "On kills 1 to 9 | 2%",
            ],
            "separate",
        ),
        (
            r#"(drops: [(first: [(skip_owned: true, pick: [(item: "a"), (item: "b"), (item: "c")]), (pick: [(item: "a"), (item: "b"), (item: "c")])])])"#,
            &["do not drop again until you have them all"],
            "once you have them",
        ),
        (
            r#"(variables: {"d": (max: 1, reset_seconds: 86400)}, pity: {"m": (hard: 20)}, drops: [
            (when: "d == 0", update: {"d": "1"}, all: [(item: "gold"), (item: "mount", chance: "1%", pity: "m")])])"#,
            &["Mount is guaranteed within 20 draws."],
            "less likely",
        ),
        (
            r#"(variables: {"g": (max: 1)}, drops: [(first: [(item: "up", when: "g == 1", update: {"g": "0"}),
            (item: "up", chance: "55%"), (item: "plain", update: {"g": "1"})])])"#,
            &["55%"],
            "separate",
        ),
        (
            r#"(decks: {"b": (refill: false)}, variables: {"n": (max: 5)}, drops: [(deck: "b", update: {"n": "n + 1"},
            pick: [(item: "hat"), (item: "pin", weight: 4)], on_success: [(item: "last", when: "n == 5")])])"#,
            &["These numbers hold only while Hat or Pin can still drop."],
            "separate",
        ),
    ];
    for (rules, parts, wrong) in cases {
        let page = says(&table(rules), parts);
        assert!(!page.contains(wrong), "{page}");
    }
}

/// Checks what a page says, and what it must not say.
#[track_caller]
fn says_and_not(rules: &str, parts: &[&str], absent: &str) {
    let text = says(&table(rules), parts);
    assert!(!text.contains(absent), "`{absent}` is in:\n{text}");
}

#[test]
fn a_guarantee_has_the_widest_conditions_in_which_it_holds() {
    // A sold-out entry keeps its share, so a hit can give nothing.
    let nested = r##"(pity: {"p": (hard: 10)}, stock: {"s": (total: 3)}, drops: [(chance: "5%", pity: "p", table: "#t")],
        tables: {"t": [(pick: [(item: "hero", stock: "s"), (item: "weapon")])]})"##;
    says(
        &table(nested),
        &["within 10 kills. This holds while Hero is in stock."],
    );

    let by_level = r#"(pity: {"p": (hard: 10)}, facts: {"level": 1}, drops: [
        (item: "hero", chance: "5%", pity: "p", when: "level >= 10"), (item: "coin", when: "level < 20")])"#;
    let parts = [
        "within 10 kills. This holds when level is at least 10.",
        "but it can when level is at least 10",
    ];
    says_and_not(by_level, &parts, "but it can on kills");
}

#[test]
fn at_least_is_promised_only_for_the_rolls_that_have_it() {
    let pack = |keys: &str| {
        format!(
            r#"(facts: {{"premium": false}}, drops: [(item: "coin"), ({keys} rolls: 5, at_least: (items: ["foil"]),
            pick: [(item: "foil"), (item: "card", weight: 19)])])"#
        )
    };
    let promise = "At least 1 of the 5 draws in one kill gives Foil.";
    says(&table(&pack("")), &[promise]);
    let for_premium = format!("{promise} This holds when “premium” applies.");
    says(&table(&pack(r#"when: "premium","#)), &[&for_premium]);
    let sometimes = "Only some kills have the 5 draws for Foil. In those, at least 1";
    says_and_not(&pack(r#"chance: "30%","#), &[sometimes], promise);
    // 1 - 0.95^3.
    says_and_not(&pack("limit: 3,"), &["14.26%"], "draws");
}

#[test]
fn a_reward_is_not_said_to_stop_if_play_brings_it_back() {
    let beginner = r#"(variables: {"n": (max: 10), "got": (max: 1)}, drops: [(nothing: true, update: {"n": "n + 1"}),
        (item: "hero", chance: "if(n == 10 && got == 0, 100%, 3%)", update: {"got": "1"}, on_failed_roll: [(item: "dust")])])"#;
    says_and_not(
        beginner,
        &["After getting Hero | 3% | 97%"],
        "can drop only",
    );

    let later = r#"(variables: {"got": (max: 1)}, drops: [
        (item: "hero", chance: "10%", when: "got == 0 || kills >= 100", update: {"got": "got + 1"})])"#;
    says_and_not(later, &[], "stops dropping");

    let two_boxes = r#"(variables: {"box": (max: 1)}, decks: {"a": (), "b": ()}, drops: [(first: [
        (when: "box == 0", deck: "a", pick: [(item: "sword", update: {"box": "1"}), (item: "coin", weight: 3)]),
        (deck: "b", pick: [(item: "crown"), (item: "gem", weight: 3)])])])"#;
    says_and_not(
        two_boxes,
        &["Once you get Sword, it stops dropping."],
        "After you get Sword, the next",
    );
}

#[test]
fn a_second_rule_for_a_reward_is_outside_its_stock_and_its_counter() {
    let limited = r#"(stock: {"s": (total: 3)}, drops: [(item: "lamp", chance: "25%", stock: "s"), (item: "lamp", chance: "10%")])"#;
    let parts = [
        "Some drops of Lamp come from a supply of only 3",
        "While the supply of 3 × Lamp is used up | 10%",
    ];
    says_and_not(limited, &parts, "there are only");

    let shards = r#"(pity: {"p": (hard: 10)}, drops: [(item: "shard", chance: "30%"),
        (chance: "5%", pity: "p", first: [(item: "hero", skip_owned: true), (item: "shard", amount: 20)])])"#;
    says(
        &table(shards),
        &["When | Hero or Shard × 20\nOn kills 1 to 9 | 5%"],
    );
}

#[test]
fn a_round_and_a_milestone_of_kills_are_both_told() {
    let pass = |ticket: &str| {
        format!(
            r#"(drops: [(item: "ticket", when: "{ticket}"), (item: "pet", when: "kills == 29")])"#
        )
    };
    let pet = "Pet cannot drop on that first kill, but it can on kill 30.";
    let cases: [(&str, &[&str]); 3] = [
        (
            "mod(kills + 1, 10) == 0",
            &["On kill 10 of every 10 | 100%", "Ticket | 0% | 10%"],
        ),
        (
            "kills >= 20 && mod(kills + 1, 10) == 0",
            &[
                "On kills 1 to 29 | 0% | 0%",
                "On kill 10 of every 10, after kill 30 | 100% | 0%",
            ],
        ),
        ("mod(kills + 1, 2000) < 5", &["Only some cases are shown."]),
    ];
    for (ticket, parts) in cases {
        says_and_not(&pass(ticket), &[parts, &[pet]].concat(), "From kill 1,");
    }
}

#[test]
fn a_labelled_case_says_the_facts_that_other_rules_read() {
    let rules = r#"(facts: {"premium": false, "tier": 1}, drops: [(item: "emote", chance: "10%", when: "premium"),
        (item: "skin", when: "premium && mod(tier, 10) == 0", label: "milestone")])"#;
    let row = "When “milestone” applies and when “premium” applies | 10% | 100%";
    says_and_not(
        rules,
        &[row],
        "one kill. The numbers apply when “premium” does not",
    );
}

const MOUNT_RESTARTS_PET: &str = r#"(pity: {"a": (hard: 20), "b": (hard: 5, reset_by: ["a"])},
    drops: [(item: "mount", chance: "10%", pity: "a"), (item: "pet", chance: "5%", pity: "b")])"#;

#[test]
fn a_count_that_is_set_is_restarted_like_one_that_was_played() {
    // 90% with no mount first, and 10% x 5% after one.
    let (table, chance) = (table(MOUNT_RESTARTS_PET), 0.905);
    says(
        &table,
        &[
            "On kill 5 | 90.5%",
            "A draw that follows Mount in the same kill",
        ],
    );

    let scenario = analysis::Scenario::default().with_start("b", 4);
    let mut roller = Roller::new(7);
    let mut has_pet = || {
        let rolled = roller.roll(&table, &mut scenario.encounter(&table, Occasion::Death));
        rolled.stacks.iter().any(|stack| stack.item == "pet")
    };
    is_likely("pet", chance, (0..3000).filter(|_| has_pet()).count(), 3000);

    let either = MOUNT_RESTARTS_PET
        .replace("drops: [", "drops: [(first: [")
        .replace(")])", ")])])");
    says_and_not(&either, &[], "A draw that follows");
}

#[test]
fn a_promise_says_what_can_end_it() {
    let cases = [
        (
            r#"(decks: {"b": (reset_seconds: 86400)}, drops: [(deck: "b", pick: [(item: "grand"), (item: "coin", weight: 9)])])"#,
            "within 10 kills. This holds only if you make them before the next timed refill.",
            "the next one can take",
        ),
        (
            r#"(decks: {"b": ()}, drops: [(deck: "b", pick: [(item: "grand", chance: "50%"), (item: "coin", weight: 4)])])"#,
            "When you draw Grand, you get it only by chance.",
            "guaranteed",
        ),
        (
            r#"(drops: [(limit: 1, all: [(item: "ring", each_player: "roll")])])"#,
            "The players share a limit",
            "separately",
        ),
        (
            r#"(pity: {"e": (hard: 10)}, drops: [(item: "hero", chance: "2%", pity: "e", when: "kills < 8")])"#,
            "There are such draws only on kills 1 to 8.",
            "within 10 kills",
        ),
        (
            r#"(pity: {"e": (hard: 10)}, drops: [(item: "sword", chance: "25%", pity: "e"), (item: "mount", chance: "15%", pity: "e")])"#,
            "Sword or Mount is guaranteed within 10 draws.",
            "does not change which",
        ),
        (
            r#"(pity: {"e": (hard: 10)}, drops: [(item: "hero", chance: "2%", pity: "e", on_failed_roll: [(item: "hero", chance: "10%")])])"#,
            "That is not part of these chances, and it does not start the count again.\nEach number is the chance on that one kill.\nWhen | Hero\nOn kills 1 to 9 | 2%",
            "That does not count here",
        ),
        (
            r#"(variables: {"n": (max: 2000000000)}, drops: [(item: "chest", when: "clock >= n", update: {"n": "clock + 14400"}, label: "a wait")])"#,
            "Chest | 100% | \n",
            "stops",
        ),
        (
            r#"(variables: {"p": (max: 5)}, pity: {"e": (hard: 10)}, drops: [
            (item: "hero", chance: "if(p == 0, 10%, 1%)", pity: "e"), (nothing: true, update: {"p": "p + 1"})])"#,
            "Each kill makes one draw.",
            "can vary",
        ),
    ];
    for (rules, part, absent) in cases {
        says_and_not(rules, &[part], absent);
    }
}

#[test]
fn a_counter_has_the_chance_of_its_own_prize() {
    let cases = [
        (
            r#"drops: [(chance: "2%", pity: "p", item: "hero"), (item: "hero", when: "first_kill")]"#,
            "When | Hero\nOn kills 1 to 9 | 2%",
        ),
        (
            r#"rarities: ["plain", "gold"], drops: [(chance: "2%", pity: "p", item: "sword", rarity: "gold"), (item: "sword", rarity: "plain")]"#,
            "Sword (gold) is guaranteed within 10 kills.",
        ),
        (
            r#"drops: [(chance: "2%", pity: "p", item: "card", props: {"foil": true}, on_failed_roll: [(item: "card")])]"#,
            "On kill 10, these differ:\nProperty | Chance\nFoil: yes | 100%",
        ),
    ];
    for (rules, part) in cases {
        let rules = format!(r#"(pity: {{"p": (hard: 10)}}, {rules})"#);
        says_and_not(&rules, &[part], "On kills 1 to 10");
    }
}

#[test]
fn labels_are_true_together_and_when_their_rule_reads_them() {
    let days = r#"(facts: {"day": 1, "vip": false}, drops: [
        (item: "gem", when: "mod(day, 7) == 6", label: "Saturday", chance: "if(vip, 50%, 10%)"),
        (item: "coin", when: "mod(day, 7) != 6", label: "a weekday")])"#;
    let saturday = "When “Saturday” applies and when “a weekday” does not apply";
    let rows = [
        format!("{saturday} and when “vip” applies | 50%"),
        format!("{saturday} | 0%"),
    ];
    says(&table(days), &[&rows[0], &rows[1]]);

    let by_day =
        r#"(facts: {"day": 1}, drops: [(item: "gem", chance: "if(mod(day, 7) == 6, 50%, 10%)")])"#;
    says(&table(by_day), &["When day is 6 | 50%"]);

    let spark = r#"(variables: {"n": (max: 50)}, drops: [(item: "hero", chance: "2%", update: {"n": "0"}),
        (nothing: true, update: {"n": "n + 1"}), (item: "hero", when: "n == 50", label: "50 misses", update: {"n": "0"})])"#;
    says_and_not(spark, &["When “50 misses” applies | 100%"], "example");
}

#[test]
fn no_figure_is_given_that_holds_only_at_the_start() {
    let foil = r#"(drops: [(item: "card", props: {"foil": (value: true, chance: "if(mod(kills, 10) == 9, 1, 1%)")})])"#;
    let refused = analysis::disclosure(&table(foil), &Encounter::solo());
    assert!(matches!(refused, Err(DisclosureError::Unworded(_))));

    let daily = r#"(variables: {"d": (max: 1, reset_seconds: 86400)}, drops: [
        (item: "gem", chance: "if(d == 0, 10%, 1%)"), (nothing: true, update: {"d": "1"})])"#;
    says_and_not(daily, &["Gem | 10% | \n"], "The long-run average is");

    let crown = r#"(variables: {"w": (max: 1, per: "world")}, drops: [(item: "crown", when: "w == 0", update: {"w": "1"})])"#;
    // `says` plays with one roller, whose world would keep the first crown.
    assert!(text(&disclose(&table(crown))).contains("before any other player has had one"));

    let locked = r#"(facts: {"level": 1}, decks: {"b": ()}, drops: [
        (deck: "b", pick: [(item: "grand", when: "level >= 10"), (item: "coin", weight: 6)])])"#;
    says(&table(locked), &["These numbers are for a full box."]);
}

#[test]
fn a_rule_says_its_exceptions() {
    let cases = [
        (
            // 10% + 45 x 2% is sure on draw 95, and 2% + 49 x 2% on draw 99.
            r#"(facts: {"level": 1}, pity: {"p": (soft_start: 51, step: "2%")}, drops: [(item: "hero", chance: "if(level < 10, 10%, 2%)", pity: "p")])"#,
            "within 95 kills. This holds when level is below 10.",
            "within 99",
        ),
        (
            r#"(drops: [(item: "hero", chance: "5%", skip_owned: true), (item: "hero", when: "kills == 19")])"#,
            "it does not drop again. Only a separate rule can still give you Hero again.",
            "in its place",
        ),
        (
            r#"(facts: {"vip": false}, drops: [(chance: "10%", first: [
            (item: "sword", skip_owned: true), (item: "gem", when: "vip"), (item: "gold", amount: 50)])])"#,
            "If you already own Sword, it does not drop again.\n",
            "in its place",
        ),
        (
            r#"(decks: {"b": ()}, drops: [(chance: "10%", deck: "b", pick: [(item: "ace"), (item: "coin", weight: 2)])])"#,
            "within 3 draws. A draw is not the same as one kill",
            "within 3 kills",
        ),
        (
            r#"(stock: {"s": (total: 10)}, drops: [(item: "lamp", amount: 3, chance: "25%", stock: "s")])"#,
            "The last winner gets what is left",
            "separate rule",
        ),
    ];
    for (rules, part, absent) in cases {
        says_and_not(rules, &[part], absent);
    }
}
