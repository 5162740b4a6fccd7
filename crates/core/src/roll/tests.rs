//! A roll with a receipt uses only the general operations. So the same roll without one must give the same result,
//! and count the same work.

use rand_core::Rng;

use crate::{
    Actor, Encounter, Generator, Limit, LootState, Roller, Table, rng::Keyed, state::OwnedItems,
};

struct Writer(Keyed);

impl Writer {
    fn below(&mut self, bound: usize) -> usize {
        self.0.next_u64() as usize % bound
    }

    /// One of `options` in one case of `one_in`, and otherwise nothing.
    fn sometimes(&mut self, one_in: usize, options: &[&'static str]) -> &'static str {
        options
            .get(self.below(one_in * options.len()))
            .unwrap_or(&"")
    }

    fn entry(&mut self, items: usize) -> String {
        let weight = self.sometimes(
            2,
            &[
                "weight: 7,",
                "weight: 30,",
                "weight: 0,",
                "weight: 0.1,",
                r#"weight: "1/3","#,
                r#"weight: "level + charge","#,
            ],
        );
        let body = match self.below(12) {
            0 => "nothing: true,".to_owned(),
            1 => r##"table: "#inner","##.to_owned(),
            _ => {
                let amount = self.sometimes(3, &[r#"amount: "0-2","#, r#"amount: "5-9","#]);
                format!(r#"item: "i{}", {amount}"#, self.below(items))
            }
        };
        let key = self.sometimes(
            4,
            &[
                r#"when: "level > 2","#,
                r#"when: "charge < 3","#,
                r#"rarity: "low","#,
                r#"chance: "1/2","#,
                r#"update: {"charge": "mod(charge + 1, 5)"},"#,
                r#"exclusive: "one","#,
                r#"props: {"n": (range: "1-9")},"#,
                "skip_owned: true,",
                r#"with: {"level": 1},"#,
                r#"label: "named","#,
            ],
        );
        // `exclusive` and `props` need a drop.
        let key = if body.starts_with("nothing") { "" } else { key };
        format!("({weight} {body} {key}),")
    }

    fn pick(&mut self) -> String {
        let count = 1 + self.below(25);
        let entries: String = (0..count).map(|_| self.entry(count)).collect();
        let kind = self.sometimes(2, &["unique: true,", r#"pity: "p","#]);
        let (kind, rolls) = match self.below(8) {
            0 => (r#"at_least: (count: 1, rarity: "top"),"#, "3"),
            // More stacks than a roll searches one by one.
            1 => (kind, "30"),
            _ => (kind, "0-5"),
        };
        let outer = self.sometimes(
            2,
            &[
                "unique_items: true,",
                "skip_owned: true,",
                "limit: 2,",
                "hidden: true,",
                "scale: 2,",
                r#"stream: "s","#,
                r#"each_player: "roll","#,
                r#"each_player: "copy","#,
                r#"when: "level > 1","#,
                r#"chance: "2/3","#,
            ],
        );
        format!(
            r#"(rolls: "{rolls}", {kind} {outer} pick: [(item: "star", rarity: "top"), {entries} (item: "moon", rarity: "top")]),"#
        )
    }

    /// Its chances may add up to less or more than 100%.
    fn round_table(&mut self) -> String {
        let mut entries = String::new();
        for index in 0..=self.below(12) {
            let chance = ["1/3", "10%", "1/50", "=level / 4", "1/4"][self.below(5)];
            let when = self.sometimes(3, &[r#"when: "level > 2""#]);
            entries += &format!(r#"(item: "i{index}", chance: "{chance}", {when}),"#);
        }
        let rest = self.sometimes(3, &[r#"(item: "rest")"#]);
        format!("(rolls: 2, round_table: [{entries} {rest}]),")
    }

    fn table(&mut self) -> String {
        let mut drops: String = (0..=self.below(3)).map(|_| self.pick()).collect();
        drops += &self.round_table();
        format!(
            r##"(facts: {{"level": 0}}, variables: {{"charge": (max: 9)}},
                pity: {{"p": (rarity: "top", hard: 6), "c": (hard: 3)}},
                drops: [(table: "#inner", chance: "1/5", pity: "c"), {drops}],
                tables: {{"inner": [(pick: [(item: "i0"), (item: "deep", amount: "1-4")])]}})"##
        )
    }
}

/// Returns whether a roll reached the limit on work.
fn assert_same_with_and_without_receipts(table: &Table, seed: u64, kills: u64) -> bool {
    let player = |id: &str| {
        Actor::player()
            .with_id(id)
            .with_owned(OwnedItems::from_iter(["i1"]))
    };
    let encounter = match seed % 4 {
        0 => Encounter::default(),
        1 => Encounter::by(player("ann")).with_player(player("bo")),
        2 if seed.is_multiple_of(3) => Encounter::by(player("ann")).reroll(),
        _ => Encounter::by(player("ann")),
    };
    let generators = [Generator::Keyed, Generator::Mulberry32, Generator::Balatro];
    let [quick, full] = [false, true].map(|receipts| {
        let mut roller = Roller::from(LootState::new(seed, generators[seed as usize / 4 % 3]));
        roller.set_receipts(receipts);
        let mut encounter = encounter.clone();
        let mut results = Vec::new();
        for kill in 0..kills {
            encounter.world.set("level", kill % 5);
            let rolled = roller.roll(table, &mut encounter).clone();
            results.push((
                rolled.stacks,
                rolled.draws,
                rolled.personal,
                rolled.lacked_pity,
                rolled.work,
                rolled.cut_short,
            ));
        }
        (results, encounter, roller.state().clone())
    });
    assert!(quick == full, "seed {seed}");
    full.0.iter().any(|result| result.5 == Some(Limit::Visits))
}

#[test]
fn random_picks_roll_the_same() {
    for seed in 0..600 {
        let text = Writer(Keyed::new(seed, "table", 0)).table();
        let table = Table::parse("t.loot.ron", &text).unwrap();
        assert_same_with_and_without_receipts(&table, seed, 20);
    }
}

#[test]
fn a_roll_that_reaches_the_limit_on_work_stops_at_the_same_place() {
    let entries = r#"(nothing: true),"#.repeat(300);
    for (seed, last) in [
        (0, r#"(item: "a")"#),
        (3, r#"(item: "a", when: "level < 9")"#),
    ] {
        let text = format!(
            r#"(facts: {{"level": 0}}, drops: [(rolls: "=10000 + level", all: [(rolls: "=10000 + level", pick: [{entries} {last}])])])"#
        );
        let table = Table::parse("t.loot.ron", text).unwrap();
        assert!(assert_same_with_and_without_receipts(&table, seed, 1));
    }
}
