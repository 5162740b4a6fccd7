//! Waits that have too many states to list, against arithmetic that lists them anyway.

use bevy_loot_core::{
    Encounter, Table,
    analysis::{self, Farm, FarmSource, Need, NeedError},
    odds::Wait,
};

use crate::support::{assert_near, table};

fn wait(table: &Table, needs: &[Need]) -> Wait {
    let farm = Farm::new(Encounter::solo()).with_source(FarmSource::new(table));
    let wait = analysis::need(&farm, needs).unwrap().kills;
    assert!(wait.exact, "{wait:?}");
    wait
}

/// Entries `i0`, `i1` and so on, with these weights.
fn entries(weights: &[f64]) -> String {
    let entry = |(index, weight)| format!(r#"(item: "i{index}", weight: {weight}),"#);
    weights.iter().enumerate().map(entry).collect()
}

fn each_of(count: usize, amount: u64) -> Vec<Need> {
    let need = |index| Need::new(format!("i{index}").as_str(), amount);
    (0..count).map(need).collect()
}

/// `lacking` gives the share who still wait after each count from 0, until none do.
fn assert_curve(wait: &Wait, lacking: impl Iterator<Item = f64>) {
    let mut mean = 0.0;
    for (count, share) in lacking.take_while(|share| *share > 1e-13).enumerate() {
        let found = wait.chance_to_lack(count as u64);
        assert!(
            (found - share).abs() < 1e-9,
            "after {count}: {found} against {share}"
        );
        mean += share;
    }
    assert_near(wait.mean / mean, 1.0, 1e-9);
}

#[test]
fn a_set_with_different_weights_follows_inclusion_and_exclusion() {
    let weights = [1.0, 2.0, 3.0, 3.0, 5.0, 8.0, 13.0, 21.0, 34.0];
    let all = entries(&weights);
    for rolls in [1, 3] {
        let set = table(&format!(
            r#"(drops: [(rolls: {rolls}, pick: [{all} (item: "dust", weight: 10)])])"#
        ));
        let lacking = (0..).map(|kills| {
            let subsets = (1_u32..1 << weights.len()).map(|missed| {
                let weight: f64 = (0..9)
                    .filter(|i| missed >> i & 1 == 1)
                    .map(|i| weights[i])
                    .sum();
                let sign = if missed.count_ones() % 2 == 1 {
                    1.0
                } else {
                    -1.0
                };
                sign * (1.0 - weight / 100.0).powi(kills * rolls)
            });
            subsets.sum()
        });
        assert_curve(&wait(&set, &each_of(9, 1)), lacking);
    }
}

#[test]
fn a_set_with_several_copies_of_each_follows_the_multinomial_law() {
    let weights = [2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0];
    let set = table(&format!("(drops: [(pick: [{}])])", entries(&weights)));
    // The chance that n rolls among the pieces so far give each at least three times.
    let mut done: Vec<f64> = (0..800).map(|rolls| f64::from(rolls >= 3)).collect();
    let mut total = weights[0];
    for weight in &weights[1..] {
        total += weight;
        let share = weight / total;
        let mut split = vec![1.0];
        let before = done.clone();
        for (rolls, done) in done.iter_mut().enumerate() {
            *done = (3..=rolls)
                .map(|own| split[own] * before[rolls - own])
                .sum();
            split.push(0.0);
            for own in (0..=rolls + 1).rev() {
                split[own] = split[own] * (1.0 - share)
                    + own.checked_sub(1).map_or(0.0, |less| split[less] * share);
            }
        }
    }
    assert_curve(
        &wait(&set, &each_of(7, 3)),
        done.iter().map(|done| 1.0 - done),
    );
}

#[test]
fn a_set_of_a_hundred_has_the_mean_of_its_integral() {
    let weights: Vec<f64> = (1..=100).map(f64::from).collect();
    let set = table(&format!("(drops: [(pick: [{}])])", entries(&weights)));
    let lacking = |time: f64| {
        1.0 - weights
            .iter()
            .map(|own| 1.0 - (-own * time / 5050.0).exp())
            .product::<f64>()
    };
    // The integrand is flat at both ends, so the midpoint rule is exact to rounding.
    let mean: f64 = (0..20_000)
        .map(|step| 10.0 * lacking(10.0 * f64::from(step) + 5.0))
        .sum();
    assert_near(wait(&set, &each_of(100, 1)).mean / mean, 1.0, 1e-9);
}

#[test]
fn a_large_amount_follows_the_sum_of_its_kills() {
    let cases: [(&str, &[(usize, f64)]); 3] = [
        (
            r#"amount: "9-12""#,
            &[(9, 0.25), (10, 0.25), (11, 0.25), (12, 0.25)],
        ),
        (r#"amount: 50, chance: "1/8""#, &[(0, 0.875), (50, 0.125)]),
        ("amount: 7", &[(7, 1.0)]),
    ];
    for (keys, amounts) in cases {
        let gold = table(&format!(r#"(drops: [(item: "gold", {keys})])"#));
        let mut totals = vec![0.0; 2503];
        totals[0] = 1.0;
        let lacking = std::iter::repeat_with(|| {
            let before = totals.clone();
            for (total, share) in totals.iter_mut().enumerate() {
                let ways = amounts.iter().filter(|(amount, _)| *amount <= total);
                *share = ways
                    .map(|(amount, chance)| before[total - amount] * chance)
                    .sum();
            }
            before.iter().sum()
        });
        assert_curve(&wait(&gold, &[Need::new("gold", 2503)]), lacking);
    }
}

#[test]
fn a_hundred_million_gold_take_what_renewal_theory_says() {
    let gold = table(r#"(drops: [(item: "gold", amount: "50-150")])"#);
    let wait = wait(&gold, &[Need::new("gold", 100_000_000)]);
    // The mean overshoot of whole numbers is (E[X²] − E[X]) / 2E[X].
    let overshoot = (850.0 + 10_000.0 - 100.0) / 200.0;
    assert_near(wait.mean, (1e8 + overshoot) / 100.0, 1e-4);
    assert_eq!(wait.worst, Some(2_000_000));
}

#[test]
fn pieces_without_duplicates_come_in_the_order_that_their_subsets_give() {
    let weights = [1.0, 2.0, 4.0, 4.0, 7.0, 11.0, 30.0];
    let set = table(&format!(
        r#"(drops: [(chance: "1/2", skip_owned: true, pick: [{}])])"#,
        entries(&weights)
    ));
    let lacking = |wanted: usize| {
        let mut shares = vec![0.0; 128];
        shares[0] = 1.0;
        std::iter::repeat_with(move || {
            let waiting = (0..128).filter(|owned| owned & wanted != wanted);
            let lacking = waiting.map(|owned| shares[owned]).sum();
            for owned in (0..127).rev() {
                shares[owned] /= 2.0;
                let left = || (0..7).filter(|piece| owned >> piece & 1 == 0);
                let total: f64 = left().map(|piece| weights[piece]).sum();
                for piece in left() {
                    shares[owned | 1 << piece] += shares[owned] * weights[piece] / total;
                }
            }
            lacking
        })
    };
    assert_curve(&wait(&set, &each_of(1, 1)), lacking(0b1));
    assert_curve(&wait(&set, &each_of(3, 1)), lacking(0b111));
    assert_curve(&wait(&set, &each_of(7, 1)), lacking(0b111_1111));

    let weights: Vec<f64> = (1..=40).map(f64::from).collect();
    let large = table(&format!(
        "(drops: [(skip_owned: true, pick: [{}])])",
        entries(&weights)
    ));
    let rarest = large.odds(&Encounter::solo()).wait("i0");
    // It is first, and one later for each piece that beats it.
    let rank = 1.0
        + weights[1..]
            .iter()
            .map(|own| own / (own + 1.0))
            .sum::<f64>();
    assert_near(rarest.mean, rank, 1e-9);
    assert_eq!((rarest.exact, rarest.worst), (true, Some(40)));
}

#[test]
fn a_level_cap_is_found_among_more_states_than_can_be_listed() {
    let each = |rule: &dyn Fn(u32) -> String| (0..12).map(rule).collect::<String>();
    let variables = each(&|n| format!(r#""level{n}": (max: 5), "offered{n}": (max: 1),"#));
    let offers = each(&|n| {
        format!(
            r#"(item: "card{n}", weight: "if(level{n} >= 5, 0, 1)", update: {{"offered{n}": "1"}}),"#
        )
    });
    let choices = each(&|n| {
        format!(
            r#"(item: "gun{n}", when: "offered{n} == 1", update: {{"level{n}": "level{n} + 1"}}),"#
        )
    });
    let cleared = each(&|n| format!(r#""offered{n}": "0","#));
    let level_up = table(&format!(
        "(variables: {{{variables}}}, drops: [(rolls: 3, unique: true, pick: [{offers}]), (first: [{choices}]), (nothing: true, update: {{{cleared}}})])"
    ));
    let farm = Farm::new(Encounter::solo()).with_source(FarmSource::new(&level_up));
    let error = analysis::need(&farm, &[Need::new("gun3", 6)]).unwrap_err();
    assert!(
        matches!(error, NeedError::Capped { most: 5, .. }),
        "{error}"
    );
}

#[test]
fn a_round_of_kills_repeats_to_the_end_of_the_curve() {
    let boss = table(
        r#"(drops: [(item: "mount", when: "mod(floor(kills / 2), 5) == 4", chance: "1/1000000")])"#,
    );
    let wait = boss.odds(&Encounter::solo()).wait("mount");
    assert!(wait.exact);
    // Kills 9 and 10 of every ten have a chance.
    let miss: f64 = 1.0 - 1e-6;
    assert_near(wait.chance_to_lack(1_000_009), miss.powi(200_001), 1e-9);
    assert_near(wait.mean / ((9.0 + miss) / (1.0 - miss * miss)), 1.0, 1e-9);
}

#[test]
fn a_scale_raises_what_a_variable_allows() {
    let once = table(
        r#"(variables: {"had": (max: 1)}, drops: [(item: "gem", scale: 3, when: "had == 0", update: {"had": "1"})])"#,
    );
    assert_eq!(wait(&once, &[Need::new("gem", 3)]).worst, Some(1));
}
