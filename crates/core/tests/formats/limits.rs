//! Each limit, at its edge and one past it.

use std::fmt::Write;

use crate::support::*;

/// `file(edge)` loads, and `file(edge + 1)` is refused with the limit's name.
#[track_caller]
fn assert_edge(format: &str, edge: usize, name: &str, file: impl Fn(usize) -> String) {
    load(format, file(edge)).0.unwrap();
    assert_says(&error(format, file(edge + 1)), &["the limit on", name]);
}

fn drops(rules: &str) -> String {
    format!("(drops: [{rules}])")
}

/// Tables `0` to `length`, each with `times` references to the next.
fn chain(length: usize, times: usize) -> String {
    let mut text = String::from("(drops: [(table: \"#1\")], tables: {");
    for index in 1..length {
        write!(
            text,
            "\"{index}\": [{}],",
            format!("(table: \"#{}\"),", index + 1).repeat(times)
        )
        .unwrap();
    }
    text + &format!("\"{length}\": [(nothing: true)]}})")
}

#[test]
fn bytes_in_a_file() {
    assert_edge("json", 64 << 20, "bytes in a file", |size| {
        format!("{{}}{}", " ".repeat(size - 2))
    });
}

#[test]
fn a_chain_of_references() {
    assert_edge("ron", 256, "a chain of references", |length| {
        chain(length, 1)
    });
    assert_says(&error("ron", chain(5000, 1)), &["a chain of references"]);
}

#[test]
fn a_chain_of_includes() {
    let load = |length: usize| {
        let read = |path: &str| {
            let next = path.trim_end_matches(".loot.ron").parse::<usize>().unwrap() + 1;
            Ok(if next > length {
                "()".into()
            } else {
                format!("(include: [\"{next}.loot.ron\"])").into()
            })
        };
        bevy_loot_core::Library::default().load("0.loot.ron", read)
    };
    load(256).unwrap();
    assert_says(
        &load(257).unwrap_err()[0],
        &["0.loot.ron:1:11:", "a chain of references"],
    );
}

#[test]
fn nesting_in_a_file() {
    let nest = |open: &str, leaf: &str, close: &str, depth: usize| {
        open.repeat(depth - 1) + leaf + &close.repeat(depth - 1)
    };
    let name = "nesting in a file";
    let leaf = r#"(item: "a", props: {"p": (choose: [("x", 1)])})"#;
    assert_edge("ron", 32, name, |depth| {
        drops(&nest("(all: [", leaf, "])", depth))
    });
    assert_edge("json", 32, name, |depth| {
        format!(
            "{{\"drops\": [{}]}}",
            nest("{\"all\": [", "{\"item\": \"a\"}", "]}", depth)
        )
    });
    assert_edge("toml", 32, name, |depth| {
        format!(
            "drops = [{}]",
            nest("{all = [", "{item = 'a'}", "]}", depth)
        )
    });
}

#[test]
fn a_hundred_thousand_brackets() {
    for (format, start, open) in [
        ("ron", "(drops: ", "["),
        ("ron", "", "("),
        ("ron", "", "Some("),
        ("ron", "", "{\"a\":"),
        ("json", "", "["),
        ("json", "", "{\"a\":"),
        ("toml", "drops = ", "["),
        ("toml", "drops = ", "{a="),
    ] {
        assert_says(
            &error(format, start.to_owned() + &open.repeat(100_000)),
            &["the limit on nesting in a file"],
        );
    }
    assert_says(
        &error("toml", "a.".repeat(100_000) + "a = 1"),
        &["the limit on nesting in a file"],
    );
    for open in ["(", "!", "-", "floor("] {
        assert_says(
            &error("csv", format!("item,when\na,{}", open.repeat(100_000))),
            &["nesting in a formula"],
        );
    }
}

#[test]
fn nesting_in_a_formula() {
    let file = |depth: usize| {
        format!(
            "item,chance\na,{}luck{}",
            "(".repeat(depth),
            ")".repeat(depth)
        )
    };
    assert_edge("csv", 64, "nesting in a formula", file);
}

#[test]
fn rules_in_a_file() {
    let pick = format!("{{\"pick\": [{}{{}}]}},", "{},".repeat(998));
    let file = format!("{{\"drops\": [{}{{}}]}}", pick.repeat(2000));
    assert_says(
        &error("json", file),
        &["the limit on rules in a file (2000000)", "split it"],
    );
}

#[test]
fn entries_in_a_list() {
    let file = |length: usize| {
        format!(
            "{{\"items\": {{\"a\": {{\"data\": [{}0]}}}}}}",
            "0,".repeat(length - 1)
        )
    };
    assert_edge("json", 1_000_000, "entries in a list", file);
    assert_says(
        &error("csv", format!("item\n{}", "a\n".repeat(1_000_001))),
        &[":1000002:1:", "entries in a list"],
    );
}

#[test]
fn rolls_and_stacks() {
    assert_edge("ron", 65_535, "`rolls`", |rolls| {
        drops(&format!("(nothing: true, rolls: {rolls})"))
    });
    let stacks = |count: usize| format!("item,rolls\na,{}\nb,1\n", count - 1);
    assert_edge("csv", 65_535, "stacks in a kill", stacks);
    assert_says(
        &error(
            "ron",
            drops("(rolls: 60000, all: [(rolls: 60000, item: \"a\")])"),
        ),
        &["stacks in a kill"],
    );
    assert_says(
        &error(
            "ron",
            drops("(rolls: 60000, all: [(rolls: 60000, nothing: true)])"),
        ),
        &["rules visited"],
    );
}

#[test]
fn rules_visited_in_a_kill() {
    // Each of 1,000 rolls visits the outer rule once and the inner one 999 times.
    let million = "(rolls: 1000, all: [(rolls: 999, nothing: true)]),";
    let file = |visits: usize| {
        drops(&(million.to_owned() + &"(nothing: true),".repeat(visits - 1_000_000)))
    };
    assert_edge("ron", 1_000_000, "rules visited in a kill", file);
    assert_says(&error("ron", chain(60, 2)), &["rules visited in a kill"]);
}

#[test]
fn an_amount() {
    let edge = (1 << 53) - 1;
    assert_edge("csv", edge, "an amount", |amount| {
        format!("item,amount\na,{amount}")
    });
    assert_edge("csv", edge, "an amount", |amount| {
        format!("item,min,max\na,1,{amount}")
    });
    assert_edge("json", edge, "an amount", |amount| {
        format!("{{\"drops\": [{{\"item\": \"a\", \"amount\": {amount}}}]}}")
    });
    assert_edge("ron", edge / 2, "an amount", |amount| {
        drops(&format!("(item: \"a\", amount: {amount}, scale: 2)"))
    });
}

#[test]
fn pity_and_stock() {
    let pity = |keys: String, chance: &str| {
        format!(
            "(pity: {{\"p\": ({keys})}}, drops: [(item: \"a\", chance: \"{chance}\", pity: \"p\")])"
        )
    };
    assert_edge("ron", 1_000_000, "`hard`", |hard| {
        pity(format!("hard: {hard}"), "1%")
    });
    assert_edge("ron", 1_000_000, "`slices`", |slices| {
        format!("(stock: {{\"s\": (total: 5, slices: {slices}, slice_seconds: 1)}})")
    });
    load("ron", pity("keep_rate: true".into(), "0.01%"))
        .0
        .unwrap();
    assert_says(
        &error("ron", pity("keep_rate: true".into(), "0.0099%")),
        &["keep_rate", "0.01%"],
    );
}

#[test]
fn text_that_rons_parser_would_take_minutes_over() {
    let file = |escapes: usize| format!("(note: \"{}\")", "\\n".repeat(escapes));
    load("ron", file(1000)).0.unwrap();
    assert_says(&error("ron", file(1_000_000)), &[":1:9:", "backslashes"]);
}

#[test]
fn a_fault_on_every_row_is_not_listed_without_end() {
    let rows: String = (0..2000)
        .map(|index| format!("a,levl{index} > 1\n"))
        .collect();
    let errors = load("csv", format!("item,when\n{rows}")).0.unwrap_err();
    assert_eq!(errors.len(), 101);
    assert!(
        errors
            .iter()
            .any(|error| error.message.contains("first 100 errors"))
    );

    let items: String = (0..2000)
        .map(|index| format!("\"{index}\": (rarity: \"rare\"),"))
        .collect();
    assert_eq!(
        load("ron", format!("(rarities: [], items: {{{items}}})"))
            .0
            .unwrap_err()
            .len(),
        101
    );
}
