//! Bevy's remote protocol, through the handlers that its server calls.

use bevy::prelude::*;
use bevy_loot::{prelude::*, serde_json::json};
use bevy_remote::builtin_methods::{
    process_remote_get_components_request, process_remote_observe_watching_request,
};

use crate::support::{Game, seeded};

const TABLE: &str = r#"(pity: {"gem": (hard: 9)}, drops: [
    (item: "gold", amount: 7), (item: "gem", chance: 0, pity: "gem"),
])"#;

#[test]
fn a_remote_client_can_watch_drops_and_read_pity() {
    let (mut game, table) = Game::with_table(TABLE, seeded());
    let watch = |game: &mut Game| {
        let params = json!({"event": DropEvent::type_path()});
        process_remote_observe_watching_request(In(Some(params)), game).unwrap()
    };
    assert_eq!(watch(&mut game), None);
    let hero = game.spawn(LootId::new("ann")).id();
    game.farm(&table, hero, 2);

    let drops = watch(&mut game).unwrap();
    assert_eq!(drops.as_array().unwrap().len(), 2);
    let seen = json!([
        drops[0]["item"],
        drops[0]["amount"],
        drops[0]["recipient_id"]
    ]);
    assert_eq!(seen, json!(["gold", 7, "ann"]));

    let params = json!({"entity": hero, "components": [Pity::type_path()], "strict": true});
    let found = process_remote_get_components_request(In(Some(params)), &game).unwrap();
    assert_eq!(found[Pity::type_path()]["gem"]["misses"], 2);
}
