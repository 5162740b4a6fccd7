//! `loot income`.

use crate::support::{Folder, has, near, row};

#[test]
fn it_gives_each_item_and_the_value_by_source() {
    let folder = Folder::with(&[
        (
            "items.loot.ron",
            r#"(items: {"gem": (value: 10), "cup": (value: 500)})"#,
        ),
        (
            "bat.loot.ron",
            r#"(include: ["items.loot.ron"], drops: [(item: "gem", chance: "1/2"), (item: "cup", when: "first_kill")])"#,
        ),
        (
            "rat.loot.ron",
            r#"(include: ["items.loot.ron"], drops: [(item: "gem", chance: "1/2")])"#,
        ),
    ]);
    let line = "income --from bat.loot.ron@12/h --from rat.loot.ron@8/h";
    let found = folder.json(line);
    near(&row(&found["items"], "item", "gem")["mean"], 10.0, 1e-9);
    near(&found["value"], 100.0, 1e-9);
    near(
        &row(&found["sources"], "table", "rat.loot.ron")["value"],
        40.0,
        1e-9,
    );
    let text = folder.text(line);
    has(&text, "gem 10 7 13 100");
    has(
        &text,
        "An hour is worth 100 on average: 70 if unlucky, and 130 if lucky.",
    );
    has(
        &text,
        "not in the total\nitem mean unlucky lucky value\ncup 1 1 1 500",
    );
    has(&text, "rat.loot.ron gem 4 40");
    folder
        .run("income --from bat.loot.ron")
        .complains(2, "bat.loot.ron@60/h");
}
