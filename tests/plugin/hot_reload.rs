//! Real files, and Bevy's real watcher.

use std::{fs, path::PathBuf};

use bevy::prelude::*;
use bevy_loot::prelude::*;
use tempfile::TempDir;

use crate::support::{Game, ReceivedMessages, seeded};

struct WatchedGame {
    game: Game,
    root: PathBuf,
    hero: Entity,
    _folder: TempDir,
}

fn dropping(item: &str) -> String {
    format!(
        r#"(pity: {{"p": (hard: 1000)}}, drops: [(item: "{item}"), (item: "key", chance: 0, pity: "p")])"#
    )
}

fn running(table: &str) -> String {
    format!(r#"(drops: [(table: "{table}")])"#)
}

impl WatchedGame {
    fn new(files: &[(&str, &str)], plugin: LootPlugin) -> Self {
        let folder = TempDir::new().unwrap();
        let root = folder.path().canonicalize().unwrap();
        for (path, text) in files.iter() {
            fs::write(root.join(path), text).unwrap();
        }
        let assets = AssetPlugin {
            file_path: root.to_str().unwrap().to_owned(),
            ..default()
        };
        let mut game = Game::of(App::new(), assets, plugin);
        let hero = game.spawn(Pity::default()).id();
        Self {
            game,
            root,
            hero,
            _folder: folder,
        }
    }

    fn kill(&mut self, table: &LootTable) -> Vec<&'static str> {
        self.game.farm(table, self.hero, 1)
    }

    #[track_caller]
    fn until<M: Message>(&mut self, edit: impl FnOnce(&PathBuf)) {
        let before = self.game.resource::<ReceivedMessages<M>>().len();
        edit(&self.root);
        self.game.until(std::any::type_name::<M>(), |game| {
            game.resource::<ReceivedMessages<M>>().len() > before
        });
    }

    #[track_caller]
    fn save(&mut self, path: &str, text: &str) {
        self.until::<TableLoaded>(|root| fs::write(root.join(path), text).unwrap());
    }

    #[track_caller]
    fn save_badly(&mut self, path: &str, text: &str) {
        self.until::<TableDiagnostic>(|root| fs::write(root.join(path), text).unwrap());
    }

    /// Waits until the watcher has dealt with all that came before, by saving one more file after it.
    fn catch_up(&mut self) {
        fs::write(self.root.join("marker.loot.ron"), "(drops: [])").unwrap();
        self.game.ready("marker.loot.ron");
        let marker = |game: &mut Game| {
            game.loot(|loot| loot.table("marker.loot.ron").unwrap().items().len())
        };
        fs::write(
            self.root.join("marker.loot.ron"),
            r#"(drops: [(item: "mark")])"#,
        )
        .unwrap();
        self.game.until("the marker", |game| marker(game) == 1);
    }

    fn reported(&mut self) -> Vec<String> {
        self.catch_up();
        self.game
            .take::<TableDiagnostic>()
            .iter()
            .map(|diagnostic| diagnostic.to_string())
            .collect()
    }
}

#[test]
fn good_saves_go_live_however_they_are_written_and_pity_survives() {
    let mut watched = WatchedGame::new(&[("t.loot.ron", &dropping("first"))], seeded());
    let table = watched.game.ready("t.loot.ron");
    assert_eq!(watched.kill(&table), ["first"]);

    watched.save("t.loot.ron", &dropping("in_place"));
    assert_eq!(watched.kill(&table), ["in_place"]);
    watched.until::<TableLoaded>(|root| {
        fs::write(root.join("t.tmp"), dropping("renamed")).unwrap();
        fs::rename(root.join("t.tmp"), root.join("t.loot.ron")).unwrap();
    });
    assert_eq!(watched.kill(&table), ["renamed"]);
    assert_eq!(watched.game.misses(watched.hero, "p"), 3);
    assert_eq!(watched.reported(), [""; 0]);
}

#[test]
fn an_edit_of_a_nested_table_reaches_its_users_and_reports_what_changed() {
    let gems = |chance: &str| format!(r#"(drops: [(item: "gem", chance: "{chance}")])"#);
    let parent = "(drops: [(table: \"gems.loot.ron\", rolls: 2)],\ngoals: [(item: \"gem\", chance_max: \"50%\")])";
    let mut watched = WatchedGame::new(
        &[
            ("t.loot.ron", parent),
            ("gems.loot.ron", &gems("10%")),
            ("other.loot.ron", &dropping("a")),
        ],
        seeded(),
    );
    watched.game.ready("other.loot.ron");
    let table = watched.game.ready("t.loot.ron");
    watched.game.until("the first report", |game| {
        !game.take::<TableReport>().is_empty()
    });
    watched.game.take::<TableLoaded>();

    watched
        .until::<TableReport>(|root| fs::write(root.join("gems.loot.ron"), gems("100%")).unwrap());
    let relinked: Vec<_> = watched
        .game
        .take::<TableLoaded>()
        .iter()
        .map(|loaded| loaded.table.path().to_string())
        .collect();
    assert_eq!(relinked, ["gems.loot.ron", "t.loot.ron"]);
    assert_eq!(
        watched.game.take::<TableReport>()[1].changes[0].to_string(),
        "gem 19% -> 100% a kill"
    );
    assert_eq!(
        watched.kill(&table),
        ["gem", "gem"],
        "a missed goal does not hold a table back"
    );
    assert_eq!(
        watched.reported(),
        ["t.loot.ron:2:35: goal missed: `gem` comes at 100% a kill, and the goal is at most 50%"]
    );
}

#[test]
fn a_broken_save_is_reported_once_and_the_last_good_table_serves() {
    let files = [
        ("a.loot.ron", &*running("t.loot.ron")),
        ("b.loot.ron", &running("t.loot.ron")),
        ("t.loot.ron", &dropping("good")),
    ];
    let mut watched = WatchedGame::new(&files, seeded());
    let tables = ["a.loot.ron", "b.loot.ron"].map(|path| watched.game.ready(path));
    for broken in [
        "(drops: [\n  (item: \"bad\", chanse: 1),\n])",
        "(drops: [(item: \"bad\")",
        "",
    ] {
        watched.save_badly("t.loot.ron", broken);
        assert_eq!(
            tables.each_ref().map(|table| watched.kill(table)),
            [["good"]; 2]
        );
    }
    assert_eq!(
        watched
            .game
            .loot(|loot| (loot.errors().len(), loot.status(&tables[0]))),
        (1, TableStatus::Ready)
    );
    watched.save("t.loot.ron", &dropping("mended"));
    assert_eq!(watched.kill(&tables[1]), ["mended"]);
    assert_eq!(
        (
            watched.game.loot(|loot| loot.errors().len()),
            watched.game.misses(watched.hero, "p")
        ),
        (0, 7)
    );

    let reported = watched.reported();
    assert_eq!(reported.len(), 3, "{reported:#?}");
    assert_eq!(
        reported[0],
        "t.loot.ron:2:17: unknown key `chanse` (did you mean `chance`?)"
    );
    assert!(
        reported[1].starts_with("t.loot.ron:1:")
            && reported[2].starts_with("t.loot.ron:1:1: the file is empty")
    );
}

#[test]
fn a_broken_or_missing_first_load_is_mended_later() {
    let mut watched = WatchedGame::new(
        &[("t.loot.ron", "(tables: {\"x\": [(item: 1.5)]})")],
        seeded(),
    );
    let [named, missing] = ["t.loot.ron#x", "new.loot.ron"].map(|path| watched.game.load(path));
    assert!(
        [&named, &missing]
            .iter()
            .all(|table| matches!(watched.game.settled(table), TableStatus::Failed(_)))
    );
    assert!(watched.kill(&named).is_empty());

    watched.save_badly(
        "t.loot.ron",
        r#"(tables: {"x": [(table: "child.loot.ron")]})"#,
    );
    watched.save("child.loot.ron", &dropping("child"));
    assert_eq!(watched.kill(&named), ["child"]);
    watched.save("new.loot.ron", &dropping("new"));
    assert_eq!(watched.kill(&missing), ["new"]);
    assert_eq!(watched.reported().len(), 3);
}

#[test]
fn a_cycle_is_shown_and_turning_a_reference_round_is_a_clean_reload() {
    let mut watched = WatchedGame::new(
        &[
            ("a.loot.ron", &running("b.loot.ron")),
            ("b.loot.ron", &dropping("b")),
        ],
        seeded(),
    );
    let [a, b] = ["a.loot.ron", "b.loot.ron"].map(|path| watched.game.ready(path));
    watched.save_badly("b.loot.ron", &running("a.loot.ron"));
    assert_eq!([watched.kill(&a), watched.kill(&b)], [["b"]; 2]);
    watched.save("a.loot.ron", &dropping("a"));
    assert_eq!([watched.kill(&a), watched.kill(&b)], [["a"]; 2]);
    watched.save("a.loot.ron", &dropping("again"));
    assert_eq!(watched.kill(&b), ["again"]);
    let cycle = "b.loot.ron:1:18: a cycle of references: a.loot.ron -> b.loot.ron -> a.loot.ron (remove one of them)";
    assert_eq!(watched.reported(), [cycle]);
}

#[test]
fn a_deleted_file_serves_on_until_it_comes_back() {
    let mut watched = WatchedGame::new(
        &[
            ("t.loot.ron", &running("child.loot.ron")),
            ("child.loot.ron", &dropping("old")),
        ],
        seeded(),
    );
    let table = watched.game.ready("t.loot.ron");
    fs::remove_file(watched.root.join("child.loot.ron")).unwrap();
    assert_eq!(watched.reported(), [""; 0]);
    assert_eq!(watched.kill(&table), ["old"]);
    watched.game.take::<TableLoaded>();
    watched.save("child.loot.ron", &dropping("back"));
    assert_eq!(watched.kill(&table), ["back"]);
    assert_eq!(watched.game.misses(watched.hero, "p"), 2);
}

#[test]
fn an_overlay_reloads_as_a_table_does() {
    let overlay =
        |item: &str| format!(r#"(patches: [(table: "t.loot.ron", add: [(item: "{item}")])])"#);
    let mut watched = WatchedGame::new(
        &[
            ("t.loot.ron", &dropping("own")),
            ("mod.loot.ron", &overlay("one")),
        ],
        seeded().with_overlay("mod.loot.ron"),
    );
    let table = watched.game.ready("t.loot.ron");
    watched.save("mod.loot.ron", &overlay("two"));
    assert_eq!(watched.kill(&table), ["own", "two"]);
    watched.save_badly("mod.loot.ron", &overlay(""));
    assert_eq!(watched.kill(&table), ["own", "two"]);
}

#[test]
fn odds_pity_and_stock_outlast_reloads_and_a_lowered_cap_hits_at_once() {
    let text = |note: usize, hard: u32| {
        format!(
            r#"(note: "{note}", pity: {{"p": (hard: {hard})}}, stock: {{"s": (total: 3)}},
            drops: [(item: "key", chance: 0, pity: "p"), (item: "gem", stock: "s", when: "kills < 2")])"#
        )
    };
    let mut watched = WatchedGame::new(&[("t.loot.ron", &text(0, 60))], seeded());
    let (table, hero) = (watched.game.ready("t.loot.ron"), watched.hero);
    assert_eq!(watched.game.farm(&table, hero, 7), ["gem", "gem"]);
    let standing = |watched: &mut WatchedGame| {
        watched.game.loot(|loot| {
            let meter = loot.pity(&table, hero).remove(0);
            (
                meter.misses,
                meter.remaining.worst,
                loot.stock(&table, "s").unwrap().left,
            )
        })
    };
    for save in 1..=7 {
        if save == 6 {
            watched.save_badly("t.loot.ron", "(")
        } else {
            watched.save("t.loot.ron", &text(save, 60))
        }
        assert_eq!(standing(&mut watched), (7, Some(53), 1));
    }
    assert!(watched.game.farm(&table, hero, 43).is_empty());
    watched.save("t.loot.ron", &text(8, 30));
    assert_eq!(standing(&mut watched), (50, Some(1), 1));
    assert_eq!(watched.kill(&table), ["key"]);
}

const MAPPING: &str = r#"(sheet: (path: "Drops.csv", columns: {"Who": "source", "Prize": "item", "Spare": "ignore"}))"#;

fn team_sheet(item: &str) -> String {
    format!("Who,Prize,Spare\n7,{item},spare\n8,other,spare\n")
}

#[test]
fn a_save_of_a_mapping_file_or_of_its_sheet_goes_live() {
    let files = [("m.loot.ron", MAPPING), ("Drops.csv", &team_sheet("first"))];
    let mut watched = WatchedGame::new(&files, seeded());
    let table = watched.game.ready("m.loot.ron#7");
    assert_eq!(watched.kill(&table), ["first"]);
    watched.game.until("the handle", |game| {
        (game.resource::<AssetServer>()).is_loaded_with_dependencies(&table.0)
    });

    watched.save("Drops.csv", &team_sheet("second"));
    assert_eq!(watched.kill(&table), ["second"]);
    watched.save_badly("Drops.csv", &team_sheet("-1"));
    assert_eq!(watched.kill(&table), ["second"]);
    let reported = watched.reported();
    assert!(
        reported
            .iter()
            .any(|text| text.starts_with("Drops.csv:2:3:")),
        "{reported:?}"
    );

    let swapped = MAPPING.replace(
        r#""item", "Spare": "ignore""#,
        r#""ignore", "Spare": "item""#,
    );
    watched.save("m.loot.ron", &swapped);
    assert_eq!(watched.kill(&table), ["spare"]);
}

#[test]
fn a_mapping_file_recovers_when_its_missing_sheet_appears() {
    let user = running("m.loot.ron#7");
    let mut watched = WatchedGame::new(&[("m.loot.ron", MAPPING), ("t.loot.ron", &user)], seeded());
    let table = watched.game.load("t.loot.ron");
    let TableStatus::Failed(errors) = watched.game.settled(&table) else {
        panic!("it has no sheet");
    };
    assert!(
        errors
            .to_string()
            .contains("cannot read `Drops.csv`: there is no such file"),
        "{errors}"
    );

    watched.save("Drops.csv", &team_sheet("found"));
    assert_eq!(watched.kill(&table), ["found"]);
}

#[test]
fn a_mapping_that_the_game_gives_as_text_loads_and_follows_its_sheet() {
    let user = running("m.loot.ron#7");
    let files = [("t.loot.ron", &*user), ("Drops.csv", &team_sheet("first"))];
    let mut watched = WatchedGame::new(&files, seeded());
    (watched.game.resource_mut::<LootLibrary>()).replace_text("m.loot.ron", MAPPING);
    let table = watched.game.ready("t.loot.ron");
    assert_eq!(watched.kill(&table), ["first"]);

    watched.save("Drops.csv", &team_sheet("second"));
    assert_eq!(watched.kill(&table), ["second"]);
    let reported = watched.reported();
    assert!(
        reported.iter().all(|text| !text.contains("`item`")),
        "{reported:?}"
    );
}

#[cfg(feature = "workbooks")]
mod workbooks {
    use std::{path::Path, process::Command};

    use super::*;

    fn fixture(name: &str) -> PathBuf {
        // The manifest for Bevy 0.20 is one folder down.
        let folders = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors();
        let mut paths = folders.map(|folder| folder.join("tests/fixtures/workbooks").join(name));
        paths.find(|path| path.exists()).unwrap()
    }

    fn pelt_chance(game: &mut Game, table: &LootTable) -> f64 {
        game.loot(|loot| loot.table(table).unwrap().odds(&default()).chance("pelt"))
    }

    /// A game that has loaded the tab `Wolf`, where a pelt has a chance of 25%.
    fn start(format: &str) -> (WatchedGame, LootTable) {
        let mut watched = WatchedGame::new(&[], seeded());
        let path = format!("values_edited.loot.{format}");
        fs::copy(
            fixture(&format!("values.loot.{format}")),
            watched.root.join(&path),
        )
        .unwrap();
        let wolf = watched.game.ready(&format!("{path}#Wolf"));
        assert_eq!(pelt_chance(&mut watched.game, &wolf), 0.25);
        (watched, wolf)
    }

    #[test]
    fn a_workbook_goes_live_only_when_its_save_is_complete() {
        for format in ["xlsx", "ods"] {
            let (mut watched, wolf) = start(format);
            let path = format!("values_edited.loot.{format}");
            let saved = fs::read(fixture(&path)).unwrap();
            let half = &saved[..saved.len() / 2];
            watched.until::<TableDiagnostic>(|root| fs::write(root.join(&path), half).unwrap());
            assert_eq!(pelt_chance(&mut watched.game, &wolf), 0.25);

            fs::write(watched.root.join(&path), saved).unwrap();
            watched
                .game
                .until("the save", |game| pelt_chance(game, &wolf) == 0.75);
            assert!(watched.game.farm(&wolf, watched.hero, 20).contains(&"pelt"));
        }
    }

    #[test]
    fn a_folder_with_an_open_workbook_and_a_plan_loads_without_errors() {
        let mut watched = WatchedGame::new(&[], seeded());
        let folder = watched.root.join("loot");
        fs::create_dir(&folder).unwrap();
        fs::copy(fixture("values.loot.xlsx"), folder.join("w.loot.xlsx")).unwrap();
        fs::write(folder.join("~$w.loot.xlsx"), "owner").unwrap();
        fs::write(folder.join(".~lock.w.loot.xlsx#"), "owner").unwrap();
        let plan = r#"(stages: [(sources: [(table: "w.loot.xlsx")], until: "true")])"#;
        fs::write(folder.join("route.plan.ron"), plan).unwrap();
        let server = watched.game.resource::<AssetServer>().clone();
        let all = server.load_folder("loot");
        watched
            .game
            .until("the folder", |_| server.is_loaded_with_dependencies(&all));
        watched.game.ready("loot/w.loot.xlsx");
        assert_eq!(watched.reported(), [""; 0]);
    }

    #[test]
    #[ignore = "needs LibreOffice"]
    fn a_save_by_libreoffice_goes_live() {
        for (from, format) in [("ods", "xlsx"), ("xlsx", "ods")] {
            let (mut watched, wolf) = start(format);
            let mut office = Command::new("soffice")
                .args(["--headless", "--convert-to", format, "--outdir"])
                .arg(&watched.root)
                .arg(fixture(&format!("values_edited.loot.{from}")))
                .spawn()
                .unwrap();
            watched.game.until("the save", |game| {
                let chance = pelt_chance(game, &wolf);
                assert!(chance == 0.25 || chance == 0.75);
                chance == 0.75
            });
            assert!(office.wait().unwrap().success());
        }
    }
}
