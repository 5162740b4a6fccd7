use std::process::Command;

use serde_json::json;

use crate::support::{Folder, column, has, near, row, run};

const BANNER: &str = r##"(
    name: "Banner",
    items: {"star": (name: "Star", rarity: "top"), "moon": (rarity: "top"), "dust": (), "egg": (), "ghost": ()},
    pity: {"top": (rarity: "top", soft_start: 4, step: "20%", hard: 6, featured: "50%")},
    stock: {"eggs": (total: 100, slices: 10, slice_seconds: 360)},
    drops: [
        (pity: "top", pick: [(item: "star", featured: true), (item: "moon"), (item: "dust", weight: 98, amount: "2-5")]),
        (table: "#part"),
    ],
    tables: {"part": [(item: "egg", chance: "1/8", stock: "eggs"), (item: "ghost", chance: "1/32768", hidden: true)]},
)"##;

#[test]
fn the_page_has_odds_curves_and_goals_and_needs_nothing_else() {
    let folder = Folder::camp();
    folder.text("report . --output odds.html");
    let page = folder.read("odds.html");
    for part in [
        "<h2>Elite camp</h2>",
        "4.079%",
        "Pity curve",
        "Chance by kill",
        "by draw 44, and the goal is 55",
    ] {
        has(&page, part);
    }
    assert!(!page.contains("src=") && !page.contains("<link") && !page.contains("href=\"http"));
}

#[test]
fn a_disclosure_lists_every_outcome_step_guarantee_and_limit() {
    let folder = Folder::of(BANNER);
    let text = folder.text("report t.loot.ron --disclosure --format markdown");
    for part in [
        "| Star (top) | 1% |",
        "| Dust × 2 to 5 | 98% |",
        "| While Egg is in stock | 12.5% |\n| While Egg is sold out | 0% |",
        "| Ghost | 0.003052% |",
        "| On kills 1 to 3 | 2% |\n| On kill 4 | 22% |\n| On kill 5 | 42% |\n| On kill 6 | 100% |",
        "A top is guaranteed within 6 kills.",
        "So Star is guaranteed within 12 kills.",
        "starts again after each time that you get a top.",
        "Egg: there are only 100 for all players together. They are released in 10 equal parts, one every 6 minutes,",
        "Percentages are rounded.",
    ] {
        has(&text, part);
    }
    assert!(
        !text.contains("Banner: part") && !text.contains("loot.ron"),
        "{text}"
    );
    folder.text("report t.loot.ron --disclosure -o rates.csv");
    has(
        &folder.read("rates.csv"),
        "Banner,pity_step,Top,,,4,22.00%,,",
    );
    has(
        &folder.text("report t.loot.ron --disclosure"),
        ">0.003052%</td>",
    );
    assert_eq!(
        folder.json("report t.loot.ron --disclosure")["tables"][0]["counters"][0]["steps"][3]["chance"],
        1.0
    );
}

/// Returns the page's HTML after Chromium has run `script` in it.
fn probe(folder: &Folder, page: &str, script: &str, width: &str) -> String {
    folder.write("probe.html", page.replace("</body>", script));
    let mut browser = Command::new(std::env::var_os("CHROMIUM").unwrap_or("chromium".into()));
    browser.args([
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-sync",
        "--dump-dom",
    ]);
    browser.args([
        "--disable-background-networking",
        "--disable-component-update",
    ]);
    browser
        .arg(format!("--window-size={width},900"))
        .arg(format!(
            "--user-data-dir={}",
            folder.path("profile").display()
        ));
    // Chromium refuses to start its sandbox as root.
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::uid(&folder.path("probe.html").metadata().unwrap()) == 0 {
        browser.arg("--no-sandbox");
    }
    run(browser.arg(folder.path("probe.html")))
        .exits_with(0)
        .out
}

/// Runs in the page, and writes what it finds into the title.
const PROBE: &str = r#"<script>
const shown = selector => [...document.querySelectorAll(selector)].filter(node => node.checkVisibility());
const find = text => {
  search.value = text;
  search.dispatchEvent(new Event("input"));
  return shown("h2").map(node => node.textContent) + ":" + [...new Set(shown(".items td:first-child").map(node => node.textContent))];
};
document.documentElement.style.width = "WIDTHpx";
const fits = document.body.scrollWidth <= WIDTH;
document.title = [fits, window.output ?? "inert", find("HEROSH"), find("star"), find("zzz"), find("") && shown("section").length].join("|");
</script>"#;

#[test]
#[ignore = "needs Chromium: on PATH, or named by CHROMIUM"]
fn in_a_browser_the_page_fits_and_its_search_works() {
    let folder = Folder::camp();
    folder.write("banner.loot.ron", BANNER);
    folder.write(
        "x.loot.ron",
        r#"(drops: [(item: "</text></svg><script>window.output = 1</script>", chance: "1/2")])"#,
    );
    let page = folder.text("report .");
    for width in ["1280", "360"] {
        let dom = probe(&folder, &page, &PROBE.replace("WIDTH", width), width);
        has(
            &dom,
            "<title>true|inert|Elite camp:heroShard|Banner:star|:|4</title>",
        );
    }
}

const OVERVIEW_PROBE: &str = r##"<script>
const shown = selector => [...document.querySelectorAll(selector)].filter(node => node.checkVisibility());
const texts = selector => shown(selector).map(node => node.textContent);
const press = text => {
  const button = shown(".overview button").find(button => button.textContent.startsWith(text));
  button.focus();
  button.click();
};
(async () => {
  const seen = [shown("section").length, shown(".overview-list a").length];
  press("Show more");
  seen.push(shown(".overview-list a").length);
  press("Its chance");
  seen.push(texts(".overview-list a")[0], document.activeElement.textContent);
  press("caves");
  seen.push(texts(".overview-list a")[0], texts(".overview output"));
  search.value = "CROWN";
  search.dispatchEvent(new Event("input"));
  // The sources are drawn when a promise resolves.
  await null;
  seen.push(texts(".overview-found td:not(:first-child)"));
  shown(".overview-found a")[1].click();
  seen.push(texts("h2"), shown(".overview").length, window.output ?? "inert");
  document.title = seen.join("|");
})();
</script>"##;

#[test]
#[ignore = "needs Chromium: on PATH, or named by CHROMIUM"]
fn in_a_browser_many_tables_are_sorted_searched_and_shown_one_at_a_time() {
    let folder = Folder::with(&[(
        "boss.loot.ron",
        r##"(name: "Boss", items: {"bag": (name: "<img src=x onerror=output=1>", opens: "#bag"), "c": (name: "Crown")},
            drops: [(item: "bag", chance: "1/2")], tables: {"bag": [(item: "c", chance: "1/4")]})"##,
    )]);
    for index in 1..=60 {
        let place = if index <= 20 { "caves" } else { "hills" };
        folder.write(
            &format!("{place}/m{index}.loot.ron"),
            format!(r#"(name: "M{index}", drops: [(item: "bone", chance: "1/{index}")])"#),
        );
    }
    has(
        &probe(&folder, &folder.text("report ."), OVERVIEW_PROBE, "1024"),
        "<title>0|50|62|M60|Its chance↑|M20|20 tables|\
         25%1 in 4,0.25,,12.5%1 in 8,0.125,in &lt;img src=x onerror=output=1&gt;|Boss|0|inert</title>",
    );
}

#[test]
fn a_disclosure_lists_a_jackpot_apart_from_small_amounts() {
    let folder = Folder::of(
        r#"(drops: [(pick: [(item: "gem", weight: 999, amount: "1-5"), (item: "gem", amount: 5000)])])"#,
    );
    has(
        &folder.text("report . --disclosure --format md"),
        "| Gem × 1 to 5 | 99.9% | |\n| Gem × 5,000 | 0.1% | 1 in 1,000 |",
    );
}

#[test]
fn a_disclosure_uses_each_tables_own_counter_and_lists_no_helper() {
    let banner = |rarity: &str| {
        format!(
            r#"(pity: {{"p": (rarity: "{rarity}", hard: 9)}}, drops: [(table: "junk.loot.ron"),
                (pity: "p", pick: [(item: "dust", weight: 9), (item: "prize", rarity: "{rarity}"),
                    (item: "medal", rarity: "{rarity}")])])"#
        )
    };
    let folder = Folder::with(&[
        ("a.loot.ron", &banner("epic")),
        ("b.loot.ron", &banner("legendary")),
        ("junk.loot.ron", r#"(drops: [(item: "bone")])"#),
    ]);
    let tables = &folder.json("report . --disclosure")["tables"];
    assert_eq!(tables.as_array().unwrap().len(), 2);
    assert_eq!(
        tables[1]["counters"][0]["terms"][0],
        "A legendary is guaranteed within 9 kills."
    );
    let named = folder.json("report . junk.loot.ron --disclosure");
    assert_eq!(named["tables"].as_array().unwrap().len(), 3);
}

#[test]
fn a_table_that_many_share_is_listed_whole_only_once() {
    let entries = (1..=600).map(|weight| format!(r#"(item: "i{weight}", weight: {weight}),"#));
    let world = format!("(drops: [(pick: [{}])])", String::from_iter(entries));
    let folder = Folder::with(&[("world.loot.ron", &world)]);
    for index in 1..100 {
        let text = r#"(drops: [(table: "world.loot.ron", when: "players > 1"), (item: "hide")])"#;
        folder.write(&format!("m{index}.loot.ron"), text);
    }
    let page = folder.text("report . --format md");
    assert_eq!(page.matches("no room for 100 more items").count(), 99);
    assert_eq!(page.matches("| hide | 100% |").count(), 99);
    // The shared table's own section has its chance and its wait.
    assert_eq!(page.matches("| i600 |").count(), 2);

    let tables = &folder.json("report .")["tables"];
    assert_eq!(tables.as_array().unwrap().len(), 100);
    assert_eq!(tables[0]["unavailable"].as_array().unwrap().len(), 600);
}

#[test]
fn a_folder_gives_the_pull_and_the_ten_pull_and_no_file_of_definitions() {
    let folder = Folder::with(&[
        (
            "common.loot.ron",
            r#"(pity: {"top": (items: ["hero"], hard: 20)}, variables: {"spark": (max: 30)})"#,
        ),
        (
            "char.loot.ron",
            r#"(name: "Heroes", unit: "pull", include: ["common.loot.ron"], drops: [
                (pity: "top", pick: [(item: "hero"), (item: "dust", weight: 99)]),
                (nothing: true, update: {"spark": "spark + 1"}),
                (when: "spark == 30", item: "hero", update: {"spark": "0"}),
            ], tables: {"ten": [(table: "char.loot.ron", rolls: 10)]})"#,
        ),
    ]);
    let tables = &folder.json("report . --disclosure")["tables"];
    assert_eq!(column(tables, "name"), json!(["Heroes", "Heroes: ten"]));
    assert_eq!(
        tables[0]["terms"],
        json!([
            "Hero is guaranteed within 20 pulls.",
            "Hero is guaranteed on pull 30 of every 30. It comes on top of the usual chance, so you may get more than one. \
             After pull 30, the count goes back to 1. What you get does not restart it."
        ])
    );
    let hero = row(&tables[1]["outcomes"], "item", "hero");
    near(&hero["first_chance"], 1.0 - 0.99_f64.powi(10), 1e-12);
}

#[test]
fn a_rule_without_words_is_shown_in_its_file_and_nothing_is_written() {
    let table = r#"(facts: {"day": 1}, drops: [(item: "fang", when: "mod(day, 28) == 14"), (custom: "raffle")])"#;
    let folder = Folder::of(table);
    let output = folder
        .run("report . --disclosure -o rates.html")
        .complains(1, "give this rule a `label`");
    has(&output.err, "t.loot.ron:1:");
    assert!(!folder.path("rates.html").exists());

    folder.write(
        "t.loot.ron",
        table.replace("== 14\"", r#"== 14", label: "a full moon""#),
    );
    folder
        .run("report . --disclosure")
        .complains(1, "what this custom rule gives");
}

#[test]
fn a_template_is_written_translated_and_used() {
    let folder = Folder::of(BANNER);
    folder.text("report . --disclosure --format template -o de.toml");
    let german = folder
        .read("de.toml")
        .replace(r#"language = "en""#, r#"language = "de""#)
        .replace(
            "{a_target} is guaranteed within {count}.",
            "Nach {count} <sicher>: {a_target}.",
        )
        .replace(r#"other = "kills""#, r#"other = "Siegen""#)
        .replace(r#"Star = "Star""#, r#"Star = "Stern""#);
    // As Notepad saves it.
    folder.write(
        "de.toml",
        format!("\u{FEFF}{}", german.replace('\n', "\r\n")),
    );
    let page = folder.text("report . --disclosure --template de.toml");
    for part in [
        r#"<html lang="de">"#,
        "Nach 6 Siegen &lt;sicher&gt;: a top.",
        "Stern (top)",
    ] {
        has(&page, part);
    }
    folder
        .run("report . --disclosure --template de.toml -o de.toml")
        .complains(2, "it is an input");
    folder.write("de.toml", "phrases.title = 'Chancen'");
    folder
        .run("report . --disclosure --template de.toml")
        .complains(0, "stay in English");
    folder.write("de.toml", "phrases.titel = 'Chancen'");
    folder
        .run("report . --disclosure --template de.toml")
        .complains(1, "in `de.toml`, there is no phrase `titel`");
}

#[test]
fn a_disclosure_of_several_batches_has_each_table_once_and_in_order() {
    let folder = Folder::with(&[]);
    let names = Vec::from_iter((10..40).map(|number| format!("Chest {number}")));
    for (index, name) in names.iter().enumerate() {
        let table = format!(r#"(name: "{name}", drops: [(item: "gem", chance: "1/4")])"#);
        folder.write(&format!("c{index:02}.loot.ron"), table);
    }
    let disclose = |format: &str| {
        let mut command = folder.command(&format!("report . --disclosure --format {format}"));
        run(command.env("RAYON_NUM_THREADS", "1")).exits_with(0)
    };
    assert_eq!(
        column(&disclose("json").json()["tables"], "name"),
        json!(names)
    );
    disclose("html --output rates.html");
    let page = folder.read("rates.html");
    assert_eq!(page.matches("<section").count(), 30);
    has(&page, "<a href=\"#table-30\">Chest 39</a>");
    has(
        &page,
        "</section>\n<section id=\"table-30\">\n<h2>Chest 39</h2>",
    );
    disclose("csv --output rates.csv");
    assert_eq!(folder.read("rates.csv").matches("table,kind").count(), 1);
}
