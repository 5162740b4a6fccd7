//! A choice beside its peers on the same generator, loading, and logouts.

// The weighted choice is not public API, so its source is compiled in here.
#[path = "../src/model/fraction.rs"]
#[allow(dead_code)]
pub(crate) mod fraction;
mod model {
    pub(crate) use crate::fraction;
}
#[path = "../src/chance/running.rs"]
#[allow(dead_code, unused_imports)]
mod running;

#[path = "../src/rng/uniform.rs"]
#[allow(dead_code)]
mod uniform;

fn main() {
    divan::main();
}

#[divan::bench_group(sample_size = 20_000, sample_count = 300)]
mod choice {
    use bevy_loot_core::rng::Keyed;
    use divan::Bencher;
    use rand::{RngExt, distr::weighted::WeightedIndex};
    use rand_distr::{Distribution, weighted::WeightedAliasIndex};

    use crate::{running::RunningWeights, uniform};

    fn generator() -> Keyed {
        Keyed::new(1, "bench", 0)
    }

    const ENTRIES: [usize; 4] = [5, 64, 4096, 100_000];

    fn weights(entries: usize) -> Vec<u32> {
        let mut rng = generator();
        (0..entries).map(|_| rng.random_range(1..=1000)).collect()
    }

    #[divan::bench(args = ENTRIES)]
    fn bevy_loot(bencher: Bencher, entries: usize) {
        let (running, mut rng) = (
            RunningWeights::new(weights(entries).into_iter().map(u64::from)),
            generator(),
        );
        bencher.bench_local(|| running.choose(|total| uniform::below(&mut rng, total)));
    }

    #[divan::bench(args = ENTRIES)]
    fn weighted_alias_index(bencher: Bencher, entries: usize) {
        let (index, mut rng) = (
            WeightedAliasIndex::new(weights(entries)).unwrap(),
            generator(),
        );
        bencher.bench_local(|| index.sample(&mut rng));
    }

    #[divan::bench(args = ENTRIES)]
    fn weighted_index(bencher: Bencher, entries: usize) {
        let (index, mut rng) = (WeightedIndex::new(weights(entries)).unwrap(), generator());
        bencher.bench_local(|| index.sample(&mut rng));
    }
}

#[divan::bench_group(sample_size = 1, sample_count = 10)]
mod loading {
    use bevy_loot_core::Library;
    use divan::Bencher;

    fn monster(index: usize) -> String {
        format!(
            r#"(include: ["common.loot.ron"], drops: [
                (item: "gold", amount: "{index}-10000"), (item: "trophy{index}", chance: "1/50", when: "expert"),
                (rolls: 2, pick: [(weight: 9, item: "scrap"), (table: "common.loot.ron#gems")]),
            ])"#
        )
    }

    fn load(texts: &[String]) -> Library {
        let mut library = Library::default();
        library.insert_bytes(
            "common.loot.ron",
            r#"(facts: {"expert": false}, tables: {"gems": [(item: "ruby")]})"#,
        );
        texts.iter().enumerate().for_each(|(index, text)| {
            library.insert_bytes(format!("{index}.loot.ron").as_str(), text)
        });
        assert_eq!(library.link().published.len(), texts.len() + 1);
        library
    }

    #[divan::bench(args = [500, 5000])]
    fn tables(bencher: Bencher, count: usize) {
        let texts: Vec<_> = (0..count).map(monster).collect();
        bencher.bench_local(|| load(&texts));
    }

    #[divan::bench(args = [500, 5000], sample_count = 100)]
    fn one_save_among(bencher: Bencher, count: usize) {
        let (mut library, mut saves) = (load(&(0..count).map(monster).collect::<Vec<_>>()), 0);
        bencher.bench_local(|| {
            saves += 1;
            library.insert_bytes("0.loot.ron", monster(saves));
            assert_eq!(library.link().published.len(), 1);
        });
    }
}

/// One player's logout and login, among others who have each rolled 40 tables.
#[divan::bench(args = [10, 2000, 100_000], sample_size = 200, sample_count = 100)]
fn logout_and_login(bencher: divan::Bencher, players: u32) {
    use bevy_loot_core::{Actor, Encounter, LootId, Roller, Table, state::PlayerState};

    let ids: Vec<_> = (0..players)
        .map(|number| LootId::new(format!("player-{number}")))
        .collect();
    let mut roller = Roller::new(1);
    for number in 0..40 {
        let path = format!("{number}.loot.ron");
        let table = Table::parse(&path, r#"(drops: [(item: "a")])"#).unwrap();
        for id in &ids {
            roller.roll(
                &table,
                &mut Encounter::by(Actor::default().with_id(id.clone())),
            );
        }
    }
    let state = roller.state_mut();
    let mut ids = ids.iter().cycle();
    bencher.bench_local(|| {
        let loot = state.take_player(ids.next().unwrap(), PlayerState::default());
        state.put_player(&loot);
    });
}
