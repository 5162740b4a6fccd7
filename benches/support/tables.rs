//! Tables of many kinds: every recipe, and large decks and round tables.

const RECIPES: &str = include_str!("../../docs/recipes.md");

/// The name and the text of each table, in RON.
pub fn all() -> Vec<(&'static str, String)> {
    let mut tables = Vec::new();
    for section in RECIPES.split("\n## ").skip(1) {
        let title = section.lines().next().unwrap();
        let (_, text) = section.split_once("```ron").unwrap();
        let (text, _) = text.split_once("```").unwrap();
        tables.push((&*format!("table: {title}").leak(), text.to_owned()));
    }
    let entries = |keys: &str| -> String {
        let entry = |index| format!(r#"(item: "card{index}", {keys}),"#);
        (0..1000).map(entry).collect()
    };
    let cards = entries("");
    let shares = entries(r#"chance: "1/1100""#);
    let gated = r#"(item: "key", chance: "1%", when: "level >= 10")"#;
    let rules = [
        (
            "table: deck of 1,000",
            format!(r#"deck: "box", pick: [{cards}]"#),
        ),
        (
            "table: round table of 1,000",
            format!("round_table: [{shares}]"),
        ),
        (
            "table: round table, one when",
            format!("round_table: [{shares} {gated}]"),
        ),
    ];
    for (name, rule) in rules {
        let text = format!(r#"(facts: {{"level": 20}}, decks: {{"box": ()}}, drops: [({rule})])"#);
        tables.push((name, text));
    }
    tables
}
