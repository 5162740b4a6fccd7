//! The longest frame during a slow reload, from the change until a second after it is live.

use std::time::{Duration, Instant};

use bevy::prelude::*;
use bevy_loot::prelude::*;

const ROUNDS: usize = 7;

fn main() {
    let mut app = new_app();
    for index in 0..400 {
        replace(&mut app, &format!("{index}.loot.ron"), &monster(index));
    }
    measure(
        "a file that 400 tables need",
        &mut app,
        "common.loot.ron",
        common,
    );
    measure(
        "100 rare keep_rate counters",
        &mut new_app(),
        "rare.loot.ron",
        rare_counters,
    );
}

fn new_app() -> App {
    let mut app = App::new();
    app.add_plugins((
        MinimalPlugins,
        AssetPlugin::default(),
        LootPlugin::default(),
    ));
    app
}

fn replace(app: &mut App, path: &str, text: &str) {
    app.world_mut()
        .resource_mut::<LootLibrary>()
        .replace_text(path, text);
}

fn monster(index: usize) -> String {
    let entries: String = (0..20)
        .map(|entry| format!(r#"(item: "scrap{entry}", weight: {}),"#, entry + 1))
        .collect();
    format!(
        r#"(include: ["common.loot.ron"], drops: [
            (item: "gold", amount: "{index}-10000"), (item: "trophy{index}", chance: "1/50", when: "expert"),
            (rolls: 2, pick: [{entries} (table: "common.loot.ron#gems")]),
        ])"#
    )
}

fn common(version: usize) -> String {
    format!(
        r#"(facts: {{"expert": false}}, tables: {{"gems": [(item: "ruby", amount: {})]}})"#,
        version + 1
    )
}

fn rare_counters(version: usize) -> String {
    let mut counters = String::new();
    let mut tables = String::new();
    for index in 0..100 {
        let one_in = 7000 + 100 * version + index;
        counters += &format!(r#""p{index}": (keep_rate: true),"#);
        tables += &format!(
            r#""t{index}": [(item: "gem", chance: "1/{}", pity: "p{index}")],"#,
            one_in
        );
    }
    format!("(pity: {{{counters}}}, tables: {{{tables}}})")
}

fn measure(name: &str, app: &mut App, path: &str, text: fn(usize) -> String) {
    replace(app, path, &text(0));
    app.update();
    assert!(
        app.world()
            .resource::<LootLibrary>()
            .diagnostics()
            .iter()
            .all(|found| !found.is_error())
    );
    let mut longest_frames = Vec::new();
    let mut waits = Vec::new();
    for version in 1..=ROUNDS {
        replace(app, path, &text(version));
        let start = Instant::now();
        let mut longest = Duration::ZERO;
        let mut wait = None;
        // Reports are sent, and old tables are freed, in the frames after the link.
        while wait.is_none_or(|wait| start.elapsed() < wait + Duration::from_secs(1)) {
            let frame = Instant::now();
            app.update();
            longest = longest.max(frame.elapsed());
            if app.world().resource::<LootLibrary>().is_settled() {
                wait.get_or_insert(start.elapsed());
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        longest_frames.push(longest);
        waits.extend(wait);
    }
    longest_frames.sort();
    waits.sort();
    println!(
        "{name}: longest frame {:.1?} (median; {:.1?} at worst), live after {:.0?}",
        longest_frames[ROUNDS / 2],
        longest_frames[ROUNDS - 1],
        waits[ROUNDS / 2],
    );
}
