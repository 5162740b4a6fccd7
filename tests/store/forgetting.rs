//! What is erased or forgotten leaves the database.

use bevy_loot::{Actor, Table, store::Request};

use crate::support::{BANNER, Database, party, request, table};

on_both_databases!(
    a_forgotten_chest_leaves_every_players_row,
    a_chest_of_a_released_database_is_forgotten,
);

fn open_chest(id: &str, table: &Table, chest: &str, players: &[&str]) -> Request {
    let mut encounter = party(players).opening();
    encounter.source = Actor::default().with_id(chest);
    Request::new(id, table, encounter)
}

fn a_forgotten_chest_leaves_every_players_row(database: &Database) {
    let banner = table(BANNER);
    let mut store = database.open("a");
    for (round, chest) in ["chest-1", "chest-2"].into_iter().enumerate() {
        let ids = ["a", "b", "c"].map(|id| format!("{id}{round}"));
        store
            .roll(&open_chest(&ids[0], &banner, chest, &["ann", "bob"]))
            .unwrap();
        store
            .roll(&open_chest(&ids[1], &banner, chest, &["cyril"]))
            .unwrap();
        store
            .roll(&open_chest(&ids[2], &banner, "chest-10", &["ann", "cyril"]))
            .unwrap();
        // The results are gone, so only the players' rows know of the chest.
        store.acknowledge(&ids).unwrap();
        database.sql("UPDATE loot_rolls SET time = 0");
        store.prune().unwrap();

        assert!(store.erase_player(&chest.into()).unwrap());
        let dump = database.dump().concat().replace("chest-10", "");
        assert!(!dump.contains(chest), "{dump}");
    }
    let ann = store.player(&"ann".into()).unwrap();
    assert!(ann.to_json().contains("chest-10"));
    assert_eq!(ann.state.pity.unwrap().misses("star"), 4);

    store.restart_player(&"cyril".into()).unwrap();
    store.erase_player(&"cyril".into()).unwrap();
    store.erase_player(&"ann".into()).unwrap();
    let dump = database.dump().concat();
    assert!(!dump.contains("cyril") && !dump.contains("ann"), "{dump}");
}

fn a_chest_of_a_released_database_is_forgotten(database: &Database) {
    crate::release::restore(database);
    database.sql("UPDATE loot_rolls SET time = 0");
    let mut store = database.open("a");
    store.prune().unwrap();
    assert!(database.dump().concat().contains("chest-1"));
    assert!(store.erase_player(&"chest-1".into()).unwrap());
    assert!(!database.dump().concat().contains("chest-1"));
}

#[test]
#[cfg(unix)]
fn an_erased_id_leaves_the_file_and_its_log_while_a_server_runs() {
    let database = Database::sqlite();
    let banner = table(BANNER);
    let mut running = database.open("running");
    let name = |index: usize| format!("person-{:02}-", index % 40);
    for batch in 0..30 {
        let requests = (batch * 17..(batch + 1) * 17)
            .map(|index| request(index.to_string(), &banner, &[&name(index)]));
        running.roll_batch(&requests.collect::<Vec<_>>()).unwrap();
    }
    let files = || {
        let files = database.folder.path().read_dir().unwrap().flatten();
        // Closing a file would end this process's locks on it, so another process reads them.
        let mut cat = std::process::Command::new("cat");
        let bytes = cat
            .args(files.map(|file| file.path()))
            .output()
            .unwrap()
            .stdout;
        String::from_utf8_lossy(&bytes).into_owned()
    };
    for index in 0..40 {
        assert!(files().contains(&name(index)));
        crate::command::loot(&database, &format!("store erase {}", name(index)), 0);
        assert!(!files().contains(&name(index)), "{}", name(index));
    }
    running.roll(&request("last", &banner, &["ann"])).unwrap();
}
