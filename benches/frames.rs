//! Whole frames of a headless app.

mod support {
    pub mod app;
}

use bevy::prelude::*;
use bevy_loot::prelude::*;
use divan::Bencher;

use self::support::app::{headless, with_monsters};

fn main() {
    divan::main();
}

#[divan::bench(args = [10, 1_000_000], sample_size = 20, sample_count = 200)]
fn idle_frame(bencher: Bencher, monsters: usize) {
    let (mut app, _) = with_monsters(monsters);
    bencher.bench_local(|| app.update());
}

/// Times the two frames from a changed asset to its live table.
#[divan::bench(args = [500, 5000], sample_size = 1, sample_count = 200)]
fn one_save_among(bencher: Bencher, tables: usize) {
    let table = |index: usize, gold: usize| {
        DropTable::from_text(
            format!("{index}.loot.ron").as_str(),
            format!(r#"(drops: [(item: "gold", amount: {gold})])"#),
        )
    };
    let mut app = headless();
    app.add_plugins(LootPlugin::default());
    let mut assets = app.world_mut().resource_mut::<Assets<DropTable>>();
    let (handles, mut gold): (Vec<_>, _) = (
        (0..tables)
            .map(|index| assets.add(table(index, 1)))
            .collect(),
        1,
    );
    let mut loaded = app.world().resource::<Messages<TableLoaded>>().get_cursor();
    let mut two_frames = move |app: &mut App| {
        app.update();
        app.update();
        loaded.read(app.world().resource()).count()
    };
    assert_eq!(two_frames(&mut app), tables);
    bencher.bench_local(|| {
        gold += 1;
        app.world_mut()
            .resource_mut::<Assets<DropTable>>()
            .insert(&handles[0], table(0, gold))
            .unwrap();
        assert_eq!(two_frames(&mut app), 1);
    });
}

/// An app with the shipped banner, and players who have different ids, levels and counters.
fn with_players(count: usize) -> (App, LootTable, Vec<Entity>) {
    let mut app = headless();
    app.add_plugins(LootPlugin::default().with_seed(1));
    let banner = include_str!("../assets/loot/banner.loot.ron");
    let mut assets = app.world_mut().resource_mut::<Assets<DropTable>>();
    let table = LootTable(assets.add(DropTable::from_text(BANNER, banner)));
    app.world_mut().spawn(table.clone());
    let players = (0..count).map(|index| {
        let mut pity = Pity::default();
        pity.set_misses("banner_legendary", index as u64 % 89);
        pity.set_misses("banner_epic", index as u64 % 9);
        let facts = LootFacts::default().with("level", index % 60);
        (LootId::new(format!("player-{index}")), pity, facts)
    });
    let players = app.world_mut().spawn_batch(players).collect();
    app.update();
    (app, table, players)
}

const BANNER: &str = "banner.loot.ron";

/// Times a frame in which a system reads every player's meter, and ten players pull.
#[divan::bench(sample_size = 1, sample_count = 200)]
fn meters_of_1000_players(bencher: Bencher) {
    let (mut app, table, players) = with_players(1000);
    let mut next_puller = players.into_iter().cycle();
    let read_meters =
        move |loot: Loot, players: Query<Entity, With<Pity>>, mut commands: Commands| {
            for player in &players {
                divan::black_box(loot.meter(&table, player, "banner_legendary").unwrap());
            }
            for player in next_puller.by_ref().take(10) {
                commands.open_loot(Opening::table(&table).by(player));
            }
        };
    app.add_systems(Update, read_meters).update();
    bencher.bench_local(|| app.update());
}

/// The same players, with the full figures of each counter.
#[divan::bench(sample_size = 1, sample_count = 50)]
fn pity_odds_of_1000_players(bencher: Bencher) {
    let (mut app, table, _) = with_players(1000);
    let read_odds = move |loot: Loot, players: Query<Entity, With<Pity>>| {
        for player in &players {
            assert_eq!(loot.pity(&table, player).len(), 2);
        }
    };
    app.add_systems(Update, read_odds).update();
    bencher.bench_local(|| app.update());
}

#[divan::bench(args = [10, 100_000], sample_size = 20, sample_count = 200)]
fn idle_frame_with_players(bencher: Bencher, players: usize) {
    let (mut app, ..) = with_players(players);
    bencher.bench_local(|| app.update());
}

#[divan::bench(args = [10, 100_000], sample_size = 20, sample_count = 200)]
fn roll_offers_with_players(bencher: Bencher, players: usize) {
    let (mut app, table, players) = with_players(players);
    let offer = Opening::table(&table).by(players[0]);
    bencher.bench_local(|| app.world_mut().roll_offers(offer.clone()).unwrap());
}

/// Times the despawn and `take_player_loot`, when 2,000 players have each rolled 40 tables.
#[divan::bench(sample_size = 1, sample_count = 1000)]
fn logout(bencher: Bencher) {
    let (mut app, _, players) = with_players(2000);
    for index in 0..40 {
        let path = format!("{index}.loot.ron");
        let rules = format!(
            r#"(pity: {{"p{index}": (hard: 50)}}, drops: [(item: "key", chance: 0, pity: "p{index}")])"#
        );
        let world = app.world_mut();
        world
            .resource_mut::<LootLibrary>()
            .replace_text(&*path, rules);
        for player in &players {
            world.open_loot(Opening::table(&*path).by(*player));
        }
        app.update();
    }
    let app = std::cell::RefCell::new(app);
    let players = std::cell::RefCell::new(players.into_iter());
    let next_player = || {
        let player = players.borrow_mut().next().unwrap();
        (
            player,
            app.borrow().world().get::<LootId>(player).unwrap().clone(),
        )
    };
    bencher
        .with_inputs(next_player)
        .bench_local_values(|(player, id)| {
            let mut app = app.borrow_mut();
            app.world_mut().despawn(player);
            app.world_mut().take_player_loot(&id)
        });
}
