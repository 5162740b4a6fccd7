use crate::support::{Folder, has, near};

#[test]
fn it_finds_a_chance() {
    // 1 − 0.1^(1/60) is 3.76494%.
    let folder = Folder::of(r#"(drops: [(item: "wand", chance: "1%")])"#);
    has(
        &folder.text("solve t.loot.ron --item wand --share 90% --by 60"),
        "Set chance: \"3.765%\" on drops[0] in t.loot.ron.",
    );
    has(
        &folder.text("solve t.loot.ron --item wand --chance-max 1/400"),
        "chance: \"0.25%\"",
    );
}

#[test]
fn it_finds_a_weight_in_a_nested_table_or_a_rival_weight() {
    let folder = Folder::with(&[
        (
            "t.loot.ron",
            r#"(drops: [(table: "n.loot.ron", chance: "1/2")])"#,
        ),
        (
            "n.loot.ron",
            r#"(drops: [(pick: [(item: "wand"), (id: "blank", nothing: true, weight: 90)])])"#,
        ),
    ]);
    // w / (w + 90) / 2 and 1 / (1 + b) / 2 are each 5%.
    let own = folder.json("solve t.loot.ron --item wand --chance-min 5%");
    assert_eq!(
        (
            own["key"].as_str(),
            own["file"].as_str(),
            own["value"].as_f64()
        ),
        (Some("weight"), Some("n.loot.ron"), Some(10.0))
    );
    assert_eq!(
        folder.json("solve t.loot.ron --item wand --chance-min 5% --rule blank")["value"],
        9.0
    );
    let output = folder
        .run("solve t.loot.ron --item wand --chance-min 60%")
        .exits_with(1);
    has(
        &output.out,
        "No `weight` on drops[0].pick[0] in n.loot.ron can meet the goal.",
    );
}

#[test]
fn it_finds_pity_numbers() {
    let folder = Folder::of(
        r#"(pity: {"p": (hard: 200)}, drops: [(item: "key", chance: "1%", pity: "p", rolls: 1)])"#,
    );
    assert_eq!(
        folder.json("solve t.loot.ron --pity p --by 60")["value"],
        60.0
    );
    near(
        &folder.json("solve t.loot.ron --item key --by 60 --vary base")["value"],
        0.03765,
        1e-12,
    );
    // Sure on draw s + 1: 1% + 50% on draw s, and 1% + 100% after it.
    folder.write(
        "t.loot.ron",
        r#"(pity: {"p": (step: "50%")}, drops: [(item: "key", chance: "1%", pity: "p")])"#,
    );
    assert_eq!(
        folder.json("solve t.loot.ron --pity p --by 30 --share 99% --vary soft_start")["value"],
        29.0
    );
    has(
        &folder.text("solve t.loot.ron --pity p --by 30"),
        "Any `hard`",
    );
}

#[test]
fn an_item_in_two_places_needs_a_choice() {
    let folder = Folder::of(r#"(drops: [(item: "a", chance: "50%"), (item: "a", chance: "1%")])"#);
    folder
        .run("solve t.loot.ron --item a --chance-min 60%")
        .complains(2, "t.loot.ron:drops[1]");
    assert_eq!(
        folder.json("solve t.loot.ron --item a --chance-min 60% --rule t.loot.ron:drops[1]")["value"],
        0.2
    );
    folder
        .run("solve t.loot.ron --item a --chance-min 60% --rule drops[1] --vary weight")
        .complains(2, "no weight");
}

#[test]
fn the_answer_is_spelt_as_the_file_is() {
    let folder = Folder::camp();
    folder.write("t.loot.csv", "item,weight\na,1\nb,90\n");
    has(
        &folder.text("solve t.loot.csv --item a --chance-min 10%"),
        "Set weight: 10 on line 2 of t.loot.csv.",
    );
    // 1 − 0.1^(1/20) is 10.875%.
    let flat = folder.text("solve camp.loot.json --pity elite-camp.legendary --by 20 --vary base");
    has(&flat, "Set basePct: 10.88 on pity in camp.loot.json.");
}
