//! `loot new`

use bevy_loot_cli::recipe::Recipe;

use crate::support::{Folder, has, near, row};

#[test]
fn the_first_table_is_commented_clean_and_the_same_in_every_format() {
    for ending in ["ron", "toml", "json", "csv"] {
        let folder = Folder::with(&[]);
        let name = format!("assets/loot/wolf.loot.{ending}");
        has(&folder.text(&format!("new {name}")), &name);
        has(&folder.read(&name), "the 50th try sure");
        let checked = folder.run("check assets --deny-warnings").exits_with(0);
        has(&(checked.out + &checked.err), "1 goal met");

        let items = &folder.json(&format!("odds {name}"))["items"];
        near(&row(items, "item", "gold")["mean"], 15.0, 1e-12);
        near(&row(items, "item", "pelt")["chance"], 0.3, 1e-12);
        let blade = 0.02 / (1.0 - 0.98f64.powi(50));
        near(&row(items, "item", "moon_blade")["chance"], blade, 1e-9);
    }
}

#[test]
fn every_recipe_has_a_comment_and_passes_the_check() {
    assert_eq!(Recipe::all().count(), 18);
    let folder = Folder::with(&[]);
    for name in Recipe::all().map(Recipe::name) {
        for ending in ["ron", "toml", "json"] {
            let file = format!("{name}-{ending}/t.loot.{ending}");
            folder.text(&format!("new {file} --recipe {name}"));
            folder.text(&format!("check {file} --deny-warnings"));
        }
        has(&folder.read(&format!("{name}-ron/t.loot.ron")), " // ");
    }
}

#[test]
fn a_bare_name_gets_its_ending() {
    let folder = Folder::with(&[]);
    has(&folder.text("new wolf"), "wolf.loot.ron");
    has(&folder.text("new bear.loot"), "bear.loot.ron");
    assert_eq!(folder.read("wolf.loot.ron"), folder.read("bear.loot.ron"));
}

#[test]
fn a_wrong_request_writes_nothing_and_says_what_to_do() {
    let folder = Folder::with(&[("loot/t.loot.ron", "mine")]);
    for (line, part) in [
        ("loot/t.loot.ron", "it exists already"),
        ("loot/t", "it exists already"),
        ("loot", "it is a folder"),
        ("other/", "it is a folder"),
        ("wolf.json", "write `wolf.loot.json`"),
        ("wolf.loot.yaml", "write `wolf.loot.ron`"),
        ("wolf.loot.xlsx", "save as a workbook"),
        ("wolf.loot.csv --recipe spark", ".loot.toml"),
        ("wolf --recipe box-gatcha", "'box-gacha'"),
    ] {
        folder.run(&format!("new {line}")).complains(2, part);
    }
    assert_eq!(folder.read("loot/t.loot.ron"), "mine");
    assert_eq!(std::fs::read_dir(folder.path("")).unwrap().count(), 1);
}
