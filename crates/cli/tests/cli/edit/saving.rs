//! A save never damages a file.

use std::fs;

use serde_json::json;

use super::server::{BAT, Server, bat};
use crate::support::{ASSETS, Folder, column, has};

const FILE: &str = "bat.loot.ron";
const PATH: &str = "assets/bat.loot.ron";

#[test]
fn a_save_changes_only_the_edited_bytes() {
    let utf16 = |text: &str| {
        Vec::from_iter(
            format!("\u{FEFF}{text}")
                .encode_utf16()
                .flat_map(u16::to_le_bytes),
        )
    };
    let files = [
        ("a.loot.ron", BAT),
        (
            "a.loot.json",
            "\u{FEFF}{ \"drops\" : [\n\t{\"chance\": \"1/50\", \"item\": \"wing\"} ] }",
        ),
        (
            "a.loot.toml",
            "# A bat.\r\n[[drops]]\r\nitem = 'wing'\r\nchance = '1/50' # Rare.\r\n",
        ),
        (
            "a.loot.csv",
            "# A bat.\r\nitem;chance\r\nwing;'1/50\r\n\"fang\";5%",
        ),
    ];
    let folder = Folder::with(&[]);
    for (name, text) in files {
        folder.write(&format!("assets/{name}"), text);
    }
    folder.write("assets/wide.loot.ron", utf16(BAT));
    let server = Server::start(&folder);
    for (name, text) in files {
        server.set(name, 0, "chance", "1/25").json();
        assert_eq!(folder.read(&format!("assets/{name}")), text);
        server.save(&[name]).json();
        assert_eq!(
            folder.read(&format!("assets/{name}")),
            text.replace("1/50", "1/25")
        );
    }

    // A browser's text area has `\n` alone.
    let typed = BAT.replace('\r', "").replace("fang", "牙");
    server
        .change("wide.loot.ron", json!({"text": typed}))
        .json();
    server.save(&["wide.loot.ron"]).json();
    assert_eq!(
        fs::read(folder.path("assets/wide.loot.ron")).unwrap(),
        utf16(&BAT.replace("fang", "牙"))
    );
    assert_eq!(fs::read_dir(folder.path("assets")).unwrap().count(), 5);
    assert_eq!(fs::read_dir(folder.path("drafts")).unwrap().count(), 0);
}

#[cfg(unix)]
#[test]
fn a_save_replaces_the_file_whole_and_keeps_its_permissions_and_links() {
    use std::{
        io::read_to_string,
        os::unix::fs::{PermissionsExt, symlink},
    };

    let (folder, server) = bat();
    let set_mode =
        |mode| fs::set_permissions(folder.path(PATH), fs::Permissions::from_mode(mode)).unwrap();
    set_mode(0o640);
    symlink(FILE, folder.path("assets/link.loot.ron")).unwrap();
    server.status();
    let reader = fs::File::open(folder.path(PATH)).unwrap();
    server.set("link.loot.ron", 0, "chance", "1/2").json();
    server.save(&["link.loot.ron"]).json();

    assert_eq!(read_to_string(reader).unwrap(), BAT);
    assert_eq!(folder.read(PATH), BAT.replace("1/50", "1/2"));
    assert_eq!(
        folder.path(PATH).metadata().unwrap().permissions().mode() & 0o777,
        0o640
    );
    assert!(folder.path("assets/link.loot.ron").is_symlink());

    server.status();
    server.set(FILE, 0, "chance", "1/3").json();
    set_mode(0o440);
    server.save(&[FILE]).fails_with(403, "read-only");
}

#[test]
fn an_invalid_edit_has_a_place_and_is_not_written() {
    let (folder, server) = bat();
    let view = server.set(FILE, 1, "amount", "5-2").json();
    assert_eq!(
        column(&view["problems"], "place"),
        json!(["drops[1].amount"])
    );
    server.save(&[FILE]).fails_with(422, "bat.loot.ron:5:");
    server
        .set(FILE, 1, "limit", "many")
        .fails_with(422, "whole number");

    let view = server.change(FILE, json!({"text": "(drops: ["})).json();
    assert!(view["outline"].is_null());
    server.save(&[FILE]).fails_with(422, "nothing was saved");
    assert_eq!(folder.read(PATH), BAT);
}

#[test]
fn an_edit_that_breaks_another_file_is_saved_only_with_its_fix() {
    let items = r#"(items: {"wing": (), "fang": ()})"#;
    let user = r#"(include: ["items.loot.ron"], drops: [(item: "wing")])"#;
    let folder = Folder::with(&[
        ("assets/items.loot.ron", items),
        ("assets/bat.loot.ron", user),
        ("assets/broken.loot.ron", "("),
    ]);
    let server = Server::start(&folder);
    server
        .change(
            "items.loot.ron",
            json!({"text": items.replace("wing", "claw")}),
        )
        .json();
    server
        .save(&["items.loot.ron"])
        .fails_with(422, "bat.loot.ron:1:");
    server.set(FILE, 0, "item", "claw").json();
    server.save(&[FILE]).fails_with(422, "claw");
    assert_eq!(
        [folder.read("assets/items.loot.ron"), folder.read(PATH)],
        [items, user]
    );
    server.save(&[FILE, "items.loot.ron"]).json();
    assert_eq!(folder.read(PATH), user.replace("wing", "claw"));
}

#[test]
fn a_file_that_changed_on_disk_is_not_overwritten_until_the_designer_chooses() {
    let theirs = BAT.replace("amount: 2", "amount: 3");
    let mine = BAT.replace("1/50", "1/25");
    for (choice, expected) in [
        ("keep_draft", &mine),
        ("merge", &theirs.replace("1/50", "1/25")),
        ("discard", &theirs),
    ] {
        let (folder, server) = bat();
        server.set(FILE, 0, "chance", "1/25").json();
        // It has the same size and time as before, and no poll comes between it and the save.
        let modified = folder.path(PATH).metadata().unwrap().modified().unwrap();
        folder.write(PATH, &theirs);
        fs::File::options()
            .write(true)
            .open(folder.path(PATH))
            .unwrap()
            .set_modified(modified)
            .unwrap();
        server.save(&[FILE]).fails_with(409, "changed on disk");
        server.save(&[FILE]).fails_with(409, "changed on disk");
        assert_eq!(folder.read(PATH), theirs);

        if server.change(FILE, json!(choice)).json()["is_unsaved"] == true {
            server.save(&[FILE]).json();
        }
        assert_eq!(folder.read(PATH), *expected);
    }
}

#[test]
fn undoing_a_choice_opens_the_conflict_again_even_after_a_restart_or_a_save() {
    let theirs = BAT.replace("amount: 2", "amount: 3");
    for (choice, saves) in [
        ("merge", false),
        ("merge", true),
        ("discard", false),
        ("keep_draft", false),
    ] {
        let (folder, mut server) = bat();
        server.set(FILE, 0, "chance", "1/25").json();
        folder.write(PATH, &theirs);
        server.status();
        assert!(server.change(FILE, json!(choice)).json()["conflict"].is_null());
        if saves {
            server.save(&[FILE]).json();
        } else if choice != "discard" {
            drop(server);
            server = Server::start(&folder);
        }
        let view = server.change(FILE, json!("undo")).json();
        assert_eq!(view["text"], BAT.replace('\r', "").replace("1/50", "1/25"));
        server.save(&[FILE]).fails_with(409, "changed on disk");
        has(&folder.read(PATH), "amount: 3");
        assert!(server.change(FILE, json!("redo")).json()["conflict"].is_null());
    }
}

#[test]
fn several_files_are_saved_together_or_not_at_all() {
    let (folder, server) = bat();
    let files = [FILE, "zoo/owl.loot.ron"];
    server.set(FILE, 0, "chance", "1/25").json();
    server.ask("create", json!({"path": files[1]}));
    folder.write("assets/zoo", "A file has the folder's name.");
    server.status();
    server.save(&files).fails_with(422, "nothing was saved");
    assert_eq!(folder.read(PATH), BAT);
    assert_eq!(fs::read_dir(folder.path("assets")).unwrap().count(), 2);

    fs::remove_file(folder.path("assets/zoo")).unwrap();
    server.status();
    server.save(&files).json();
    assert_eq!(folder.read(PATH), BAT.replace("1/50", "1/25"));
    folder.text("check assets/zoo/owl.loot.ron");
}

#[test]
fn a_choice_or_a_save_counts_only_for_the_text_that_was_shown() {
    let (folder, server) = bat();
    let seen = server.set(FILE, 0, "chance", "1/25").json();
    server.set(FILE, 0, "chance", "1/5").json();
    server
        .post(
            "save",
            json!({"files": [FILE], "revision": seen["revision"]}),
        )
        .fails_with(409, "after this review");
    server
        .post(
            "change",
            json!({"file": FILE, "version": seen["version"], "change": "undo"}),
        )
        .fails_with(409, "meanwhile");

    folder.write(PATH, BAT.replace("1/50", "1/7"));
    server.status();
    let seen = server.file(FILE);
    assert_eq!(seen["conflict"]["can_merge"], false);
    folder.write(PATH, BAT.replace("1/50", "1/8"));
    server.status();
    server
        .post(
            "change",
            json!({"file": FILE, "version": seen["version"], "change": "keep_draft"}),
        )
        .fails_with(409, "meanwhile");
}

#[test]
fn a_new_table_is_made_by_its_first_save_and_replaces_nothing() {
    let (folder, server) = bat();
    for path in ["caves/rat.loot.toml", "owl.loot.ron"] {
        server.ask("create", json!({"path": path}));
    }
    assert!(!folder.path("assets/caves").exists());
    server.save(&["caves/rat.loot.toml"]).json();
    folder.text("check assets/caves/rat.loot.toml");

    folder.write("assets/owl.loot.ron", BAT);
    server
        .save(&["owl.loot.ron"])
        .fails_with(409, "changed on disk");
    assert_eq!(folder.read("assets/owl.loot.ron"), BAT);
}

#[test]
fn a_deleted_file_leaves_the_list_unless_it_has_a_draft() {
    let (folder, server) = bat();
    folder.write("assets/rat.loot.ron", BAT);
    server.status();
    assert_eq!(
        server.ask("directory", json!({}))["files"],
        json!([FILE, "rat.loot.ron"])
    );
    server.set(FILE, 0, "chance", "1/25").json();
    fs::remove_file(folder.path(PATH)).unwrap();
    fs::remove_file(folder.path("assets/rat.loot.ron")).unwrap();
    server.status();
    assert_eq!(
        column(&server.ask("sources", json!({"item": "wing"})), "table"),
        json!([FILE])
    );
    server.save(&[FILE]).fails_with(409, "changed on disk");
    server.change(FILE, json!("keep_draft")).json();
    server.save(&[FILE]).json();
    assert_eq!(folder.read(PATH), BAT.replace("1/50", "1/25"));
}

#[test]
fn workbooks_and_other_encodings_are_never_written() {
    let folder = Folder::with(&[]);
    folder.write(
        "assets/forest.loot.xlsx",
        fs::read(format!("{ASSETS}/loot/forest.loot.xlsx")).unwrap(),
    );
    folder.write("assets/gbk.loot.csv", b"item,chance\n\xBD\xF0\xB1\xD2,5%\n");
    let server = Server::start(&folder);
    server
        .change("forest.loot.xlsx", json!({"text": "item\nwing"}))
        .fails_with(403, "workbook");
    has(
        &server.file("gbk.loot.csv")["problems"].to_string(),
        "UTF-8",
    );
    server
        .change("gbk.loot.csv", json!({"text": "item\nwing"}))
        .fails_with(422, "UTF-8");
    assert_eq!(server.status()["unsaved"], json!([]));
}

#[test]
fn without_an_assets_folder_a_save_still_cannot_break_a_table_in_a_subfolder() {
    let folder = Folder::with(&[
        ("gems.loot.ron", r#"(tables: {"gems": [(item: "ruby")]})"#),
        (
            "cave/wolf.loot.ron",
            r#"(drops: [(table: "../gems.loot.ron#gems")])"#,
        ),
    ]);
    let server = Server::with(&folder, "gems.loot.ron");
    let text = r#"(tables: {"jewels": [(item: "ruby")]})"#;
    server.change("gems.loot.ron", json!({"text": text})).json();
    server
        .save(&["gems.loot.ron"])
        .fails_with(422, "wolf.loot.ron");
}

#[test]
fn the_editor_shows_what_the_games_item_types_refuse() {
    let types = crate::support::item_types();
    let folder = Folder::with(&[(PATH, BAT), ("assets/loot-types.json", &types)]);
    let server = Server::start(&folder);
    has(
        &server.file(FILE).to_string(),
        "is not in the game's `Item`",
    );
}
