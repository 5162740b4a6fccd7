//! What loading refuses or warns of. The part between « and » is put on a line of its own, where
//! the message must point.

use bevy_loot_core::format::Severity;

use crate::support::library;

const NAMES: &str = r#"facts: {"n": 1, "flag": false}, stock: {"s": (total: 5)}, pity: {"p": (hard: 9),
    "gold": (rarity: "gold"), "gem": (items: ["gem"]), "star": (rarity: "gold", featured: "50%"),
    "kept": (keep_rate: true), "based": (base: "50%")},"#;

/// Each line is a file, then ` => `, then a part of the only message of this severity.
fn check(severity: Severity, to_file: impl Fn(&str) -> String, cases: &str) {
    let mut failures = Vec::new();
    for case in cases.lines().filter(|line| !line.trim().is_empty()) {
        let (text, wanted) = case.split_once(" => ").unwrap();
        let text = to_file(text).replace('\n', " ").replace(['«', '»'], "\n");
        let library = library(&[("t.loot.ron", &text)]);
        let found: Vec<_> = library
            .diagnostics()
            .into_iter()
            .filter(|found| found.severity <= severity)
            .collect();
        let is_right = matches!(&found[..], [only] if only.line == 2 && only.severity == severity && only.to_string().contains(wanted));
        if !is_right || library.table("t.loot.ron").is_some() == (severity == Severity::Error) {
            failures.push(format!(
                "{}\n    gave {:?}",
                case.trim(),
                found.iter().map(ToString::to_string).collect::<Vec<_>>()
            ));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

fn in_drops(rules: &str) -> String {
    format!("({NAMES} drops: [{rules}])")
}

fn in_file(keys: &str) -> String {
    format!("({keys})")
}

#[test]
fn a_key_in_the_wrong_place_is_refused() {
    check(
        Severity::Error,
        in_drops,
        r##"
        «(chance: "1/2")» => does not say what to drop
        «(item: "a", all: [])» => has both `item` and `all`
        («item: " "») => id is empty
        (item: "a", «weight: 2») => `weight` is for the entries of a `pick`
        (item: "a", «featured: true») => `featured` is for the entries
        (all: [], «amount: 2») => `amount` is for an `item`
        (all: [], «stock: "s"») => `stock` is for an `item`
        (item: "a", «args: 1») => `args` is for `custom`
        (item: "a", «rules: []») => `rules` is for `custom`
        (all: [], «unique: true») => `unique` is for a `pick`
        (all: [], «rarest_first: true») => `rarest_first` is for a `first`
        (pick: [(item: "a")], «until_hit: true») => `until_hit` is for
        (item: "a", «luck: "linear"») => this rule has none
        (pick: [(item: "a", «each_player: "roll"»)]) => not allowed on an entry of a `pick`
        (first: [(item: "a", «each_player: "copy"»)]) => not allowed on an entry of a `first`
        («each_player: "roll"», all: [(item: "a", each_player: "copy")]) => has `each_player` too
        («each_player: "roll"», item: "a", on_success: [(item: "a", each_player: "copy")]) => has `each_player` too
        («custom: "mimic"») => no custom rule `mimic`
        («table: "#gems"») => has no table `gems`
        («table: "gone.loot.ron"») => cannot read `gone.loot.ron`
        («table: "../out.loot.ron"») => asset root
        («table: "t.loot.ron"») => a cycle of references: t.loot.ron -> t.loot.ron
    "##,
    );
}

#[test]
fn a_bad_value_is_refused() {
    check(
        Severity::Error,
        in_drops,
        r##"
        (item: "a", «amount: "40-12"») => 40
        (item: "a", «amount: (min: 4, max: 2)») => above `max`
        (item: "a", «amount: "=0 - 1"») => from 0 up
        (item: "a", «chance: 4») => 4%
        (item: "a", «chance: "2 * 0.75"») => 1.5
        (item: "a", «chance: "2.5%"», luck: "terraria") => two whole numbers
        (item: "a", «scale: -1») => 
        (item: "a", «when: "flga"») => did you mean `flag`?
        (item: "a", «when: "n + 1"») => 
        (item: "a", «stock: "z"») => stock pool `z` is not defined
        (item: "a", «stream: "shop{n"») => no partner
        (item: "a", «stream: "shop{zzz}"») => zzz
        (item: "a", with: {«"zzz": 1»}) => zzz
        (item: "a", with: {«"flag": 1»}) => the fact `flag` is
        (item: "a", with: {«"source.n": 1»}) => sets a bare name
        (item: "a", props: {«"p": (range: "1-2", formula: "n")»}) => exactly one of
        (item: "a", props: {«"p": (choose: [("x", 0)])»}) => no value of weight above 0
        («pick: [»(item: "a", weight: 0), (item: "b", weight: 0), (item: "c", weight: 0)]) => no entry of weight above 0
        («pick: []») => no entry of weight above 0
        (pick: [(item: "a", «weight: inf»)]) => 
        (pick: [(item: "a", «weight: NaN»)]) => 
        (pick: [(item: "a", «weight: -1»)]) => 
        (pick: [(item: "a", «weight: "10%"»)]) => round_table
        (round_table: [«(item: "a")», (item: "b")]) => needs a `chance`
        (rarest_first: true, first: [(item: "a", «chance: "n / 9"»), (item: "b")]) => needs constant chances
    "##,
    );
}

#[test]
fn until_hit_refuses_entries_that_could_miss_again() {
    let entry = |keys: &str| {
        in_drops(&format!(
            r#"(until_hit: true, first: [«({keys}, chance: "1/2")»])"#
        ))
    };
    check(
        Severity::Error,
        entry,
        r##"
        item: "a", luck: "linear" => have no `luck`
        all: [(item: "a", chance: "1/2", pity: "p")] => have no `pity`
        item: "a", stock: "s" => have no `stock`
        item: "a", on_failed_roll: [] => have no failure chain
        item: "a", amount: "0-1" => be sure to drop
        item: "a", rolls: "=n" => be sure to drop
        nothing: true => be sure to drop
    "##,
    );
}

#[test]
fn pity_without_a_meaning_is_refused() {
    check(
        Severity::Error,
        in_drops,
        r##"
        (item: "a", «pity: "p"») => or a rule with a `chance`
        (item: "a", chance: "1/2", «pity: "z"») => counter `z` is not defined
        (item: "a", chance: "1/2", «pity: ["p", "gem"]») => takes one counter
        (item: "a", chance: "1/2", «pity: "star"») => needs a `pick`
        (item: "a", chance: "1/2", pity: "based", «luck: "linear"») => luck would change nothing
        (item: "a", chance: "n / 9", «pity: "kept"») => give the counter a `base`
        (item: "a", chance: "0.001%", «pity: "kept"») => the chance must be at least 0.01%
        (round_table: [(item: "a", chance: "1/2", «pity: "p"»)]) => share of one roll
        («pity: "p"», pick: [(item: "a")]) => needs `rarity` or `items`
        («pity: "gem"», pick: [(item: "a")]) => no entry of this `pick` is a hit
        («pity: ["gem", "gem"]», pick: [(item: "gem")]) => different counters
        (pity: "gem", «unique: true», pick: [(item: "gem")]) => cannot go with `pity`
        (pity: "gem", pick: [«(all: [(item: "gem"), (item: "a")])»]) => both hits of `gem` and other items
        (pity: "gem", pick: [«(item: "gem", chance: "1/2")»]) => may drop nothing
        (pity: ["gold", "gem"], pick: [«(item: "gem", rarity: "gold")»]) => a hit of two tiers
        (pity: "gem", pick: [«(item: "gem", featured: true)»]) => has no `featured` chance
        («pity: "star"», pick: [(item: "a", rarity: "gold")]) => no entry has `featured: true`
        (pity: "gem", pick: [(item: "gem"), (item: "a", «featured: true»)]) => cannot be featured
    "##,
    );
}

#[test]
fn work_past_a_limit_is_refused() {
    check(
        Severity::Error,
        in_drops,
        r##"
        (item: "a", «rolls: 65536») => limit on `rolls`
        (item: "a", «amount: 9007199254740992») => limit on an amount
        «(item: "a", amount: 9000000000, scale: 1e9)» => limit on an amount
        «(rolls: 300, all: [»(item: "a", rolls: 300)]) => limit on stacks in a kill
        «(rolls: 2000, all: [»(nothing: true, rolls: 2000)]) => limit on rules visited
    "##,
    );
}

#[test]
fn a_bad_declaration_is_refused() {
    check(
        Severity::Error,
        in_file,
        r##"
        facts: {«"kills": 3»} => is built in
        facts: {«"two words": 3»} => could not read a fact
        rarities: ["a", «"a"»] => listed twice
        rarities: ["rare"], drops: [(item: "a", «rarity: "rear"»)] => rarity `rear` is not listed
        rarities: ["rare"], items: {"a": («rarity: "epic"»)} => rarity `epic` is not listed
        items: {"sword": ()}, drops: [(«item: "swrod"»)] => did you mean `sword`?
        items: {"bag": («opens: "#bag"»)} => has no table `bag`
        drops: [], tables: {«"a#b": []»} => a table's name
        include: [«"t.loot.ron"»] => a cycle of includes
        include: [«"t.loot.ron#a"»] => takes a whole file
        pity: {"p": (rarity: "a", «items: ["b"]»)} => not both
        pity: {"p": («hard: 0»)} => counted from 1
        pity: {"p": (step: 0.1, «soft_start: 0»)} => counted from 1
        pity: {"p": («hard: 1000001»)} => limit on `hard`
        pity: {"p": («step: "luck"»)} => not a constant chance
        pity: {"p": (step: 0.1, «keep_rate: true»)} => replaces `soft_start`
        pity: {"p": («reset_by: ["p"]»)} => restarts it already
        pity: {"p": («reset_by: ["q"]»)} => `q` is not defined
        items: {}, pity: {"p": («items: ["q"]»)} => `q` is not listed
        pity: {"p": (keep_rate: true, hard: 5)}, drops: [(item: "a", chance: 0.1, «pity: "p"»)] => raise `hard` to at least 10
        stock: {"s": («total: 9007199254740992»)} => limit on an amount
        stock: {"s": (total: 1, «start: inf»)} => 
        stock: {"s": (total: 1, «slices: 2»)} => needs `slice_seconds`
        stock: {"s": (total: 1, «slice_seconds: 2»)} => needs `slices`
        stock: {"s": (total: 1, «carry_over: true»)} => needs `slices`
        stock: {"s": (total: 1, «slices: 0», slice_seconds: 1)} => at least one slice
        stock: {"s": (total: 1, «slices: 1000001», slice_seconds: 1)} => limit on `slices`
        stock: {"s": (total: 1, slices: 1, «slice_seconds: 0»)} => more than 0 seconds
        stock: {"s": (total: 1, «repeat_seconds: -1»)} => more than 0 seconds
        stock: {"s": (total: 1, slices: 2, slice_seconds: 5, «repeat_seconds: 9»)} => cannot repeat sooner
        stock: {"s": (total: 1)}, tables: {"x": [(item: "a", stock: "s")]}, drops: [(item: "b", props: {«"p": (table: "#x")»})] => only describes one stack
    "##,
    );
}

#[test]
fn a_bad_goal_or_patch_is_refused() {
    let goal =
        |goal: &str| format!(r#"(facts: {{"n": 1}}, drops: [(item: "wand")], goals: [{goal}])"#);
    check(
        Severity::Error,
        goal,
        r##"
        «(p50_max: 1)» => exactly one of `item`, `rarity` and `pity`
        «(item: "wand")» => asks for nothing
        («item: "wnad"», p50_max: 1) => did you mean `wand`?
        («pity: "p"», p50_max: 1) => no rule of this table has the pity counter
        (item: "wand", «chance_min: 0.5», chance_max: 0.4) => above `chance_max`
        (item: "wand", p50_max: 1, with: {«"n": true»}) => the fact `n` is
        (item: "wand", p50_max: 1, with: {«"zzz": true»}) => zzz
        (item: "wand", p50_max: 1, «table: "#z"») => has no table `z`
        (item: "wand", p50_max: 1, «table: "z.loot.ron"») => of its own file
    "##,
    );
    check(
        Severity::Error,
        |patch| format!("(patches: [{patch}])"),
        r##"
        «(table: "a", rule: "r", item: "i", remove: true)» => not both
        «(table: "a", rule: "r")» => exactly one of
        «(table: "a", remove: true)» => say which rules
        (table: "a", rule: "r", set: («pick: []»)) => does not replace lists
        («table: "a["», add: []) => bad glob
    "##,
    );
}

#[test]
fn what_can_never_happen_is_a_warning() {
    check(
        Severity::Warning,
        in_drops,
        r##"
        (first: [(item: "a"), «(item: "b")»]) => `b` is never reached: `a` is sure to drop first
        (until_hit: true, first: [(item: "a"), «(item: "b")»]) => `b` is never reached
        (round_table: [(item: "a", chance: "60%"), (item: "b", chance: "35%"), «(item: "c", chance: "20%")»]) => `c` is cut from 20% to 5%: the chances of this `round_table` add up to 115%
        (round_table: [(item: "a", chance: "100%"), «(item: "b")»]) => `b` is never reached
        («pick: [»(item: "a", chance: "30%"), (item: "b", chance: "20%")]) => these chances are not shares
        («pick: [»(item: "a", weight: 3, chance: "75%"), (item: "b", weight: 1, chance: "25%")]) => these chances are not shares
        (chance: "1%", «pity: "p"», all: [(item: "a", chance: "50%")]) => a hit of `p` may drop nothing
        («rolls: 5», unique: true, pick: [(item: "a"), (item: "b"), (item: "c", weight: 0)]) => 5 unique rolls have only 2 entries
    "##,
    );
    check(
        Severity::Warning,
        in_file,
        r##"
        pity: {"p": («soft_start: 5»)} => never rises
        pity: {"p": (step: "50%", «hard: 9»)}, drops: [(item: "a", chance: 0, pity: "p")] => sure to hit by draw 2
    "##,
    );
    check(
        Severity::Note,
        in_file,
        r##"
        pity: {"p": («base: "3%"»)}, drops: [(item: "a", chance: "1%", pity: "p")] => starts at 3%; without it, the chance is 1%
    "##,
    );
}

#[test]
fn one_pass_finds_every_error() {
    let text =
        "(drops: [\n(item: \"a\", weight: 1),\n(item: \"b\", when: \"x\"),\n(table: \"#c\"),\n])";
    let lines: Vec<_> = library(&[("t.loot.ron", text)])
        .diagnostics()
        .iter()
        .map(|error| error.line)
        .collect();
    assert_eq!(lines, [2, 3, 4]);
}

#[test]
fn a_pity_hit_that_scale_rounds_away_is_a_warning() {
    check(
        Severity::Warning,
        in_drops,
        r##"
        (pity: "gem", pick: [«(item: "gem", scale: 0.5)», (item: "a")]) => `scale` can round the pity hit `gem` down to nothing
        (pity: "gem", pick: [«(item: "gem", scale: 0)», (item: "a")]) => the pity hit `gem`
        (pity: "gem", scale: 0.5, pick: [«(item: "gem", amount: "1-9")», (item: "a")]) => the pity hit `gem`
        (scale: 0.5, all: [(pity: "gem", pick: [«(all: [(item: "gem", amount: 3, scale: 0.5)])», (item: "a")])]) => the pity hit
        «(item: "a", chance: "1%", pity: "p", scale: 0.9)» => a hit of `p` down to nothing
        (item: "b", on_success: [«(chance: "1%", pity: "p", all: [(item: "a", scale: 0.5)])»]) => a hit of `p`
    "##,
    );
    check(
        Severity::Warning,
        in_file,
        r##"
        pity: {"p": (hard: 9)}, tables: {"t": [(item: "a", chance: "1%", pity: "p")]}, drops: [«(table: "#t", scale: 0.5)»] => a pity hit in `t.loot.ron#t`
    "##,
    );
}

#[test]
fn skip_owned_with_copies_is_a_warning() {
    check(
        Severity::Warning,
        in_drops,
        r##"
        (item: "a", «each_player: "copy"», skip_owned: true) => checks only the killer
        («each_player: "copy"», all: [(item: "a", skip_owned: true)]) => checks only the killer
        («skip_owned: true», all: [(item: "a", each_player: "copy")]) => checks only the killer
    "##,
    );
}

#[test]
fn a_hit_that_surely_drops_gets_no_warning() {
    let half = r#"(item: "gem", chance: "50%", on_failed_roll: [(item: "gem", amount: 2)])"#;
    for rule in [
        &format!(r#"(chance: "1%", pity: "p", all: [{half}])"#),
        &format!(r#"(chance: "1%", pity: "p", all: [(pick: [{half}, (item: "b")])])"#),
        &format!(r#"(pity: "gem", pick: [(all: [{half}]), (item: "a")])"#),
        r#"(chance: "1%", pity: "p", all: [(item: "a", chance: "50%", pity: "based", on_failed_roll: [(item: "b")])])"#,
        r#"(pity: "gem", scale: "1/3", pick: [(item: "gem", amount: 3), (item: "a")])"#,
        r#"(pity: "gem", scale: 2, pick: [(item: "gem", scale: 0.5), (item: "a")])"#,
        r#"(item: "a", scale: 0.5, on_failed_roll: [(item: "b", chance: "1%", pity: "p")])"#,
        r#"(item: "a", each_player: "roll", skip_owned: true), (item: "b", each_player: "copy")"#,
    ] {
        let diagnostics = library(&[("t.loot.ron", &in_drops(rule))]).diagnostics();
        assert!(diagnostics.is_empty(), "{rule}: {diagnostics}");
    }
    // A fallback that may fail too is no guarantee.
    check(
        Severity::Warning,
        in_drops,
        r#"(chance: "1%", «pity: "p"», all: [(item: "a", chance: "50%", on_failed_roll: [(item: "b", chance: "50%")])]) => may drop nothing"#,
    );
}
