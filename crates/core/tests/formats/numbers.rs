use bevy_loot_core::format::{parse_chance, parse_count, parse_number};

use crate::support::*;

fn rule(key: &str, value: &str) -> String {
    format!(r#"(facts: {{"level": 3, "biome": "bog"}}, drops: [(item: "a", {key}: "{value}")])"#)
}

#[test]
fn chances_have_many_spellings() {
    for (spellings, chance) in [
        (
            &[
                "25%",
                "25 %",
                " 25\u{A0}% ",
                "２５％",
                "250‰",
                "0.25",
                "０。２５",
                "2.5E-1",
                "1/4",
                "１／４",
                "1 / 4",
            ][..],
            0.25,
        ),
        (
            &[
                "1 in 128",
                "1 IN 128",
                "~1/128",
                "≈ 1/128",
                "1 out of 128",
                "1⁄128",
                "\u{200B}1/128",
            ],
            1.0 / 128.0,
        ),
        (&["1/32,768", "1 in 32 768", "1/32'768"], 1.0 / 32768.0),
        (
            &[
                "１０％＊（level＋１）",
                "＝level × 10% + 0.1",
                "if(level≥3＆＆biome＝＝‘bog’，0.4，0)",
                "if(biome == “bog”, .4, 0)",
            ],
            0.4,
        ),
    ] {
        for spelling in spellings {
            assert_figures(
                &figures("ron", rule("chance", spelling)),
                &[("a", chance, chance)],
                spelling,
            );
        }
    }
}

#[test]
fn amounts_have_many_spellings() {
    for (spellings, mean) in [
        (
            &[
                "2-4",
                "2 – 4",
                "2—4",
                "2−4",
                "2～4",
                "2〜4",
                "２－４",
                "2..=4",
                "2 to 4",
                " 3 ",
                "3.0",
                "＝level",
            ][..],
            3.0,
        ),
        (&["1,000", "1 000", "1E+03", "500-1,500"], 1000.0),
        (&["1,200,300"], 1_200_300.0),
    ] {
        for spelling in spellings {
            assert_figures(
                &figures("ron", rule("amount", spelling)),
                &[("a", 1.0, mean)],
                spelling,
            );
        }
    }
}

#[test]
fn a_doubtful_spelling_offers_its_readings() {
    assert_refusals(
        "ron",
        &[
            (
                &rule("amount", "100,200"),
                &["ambiguous", "\"100200\"", "\"100-200\""],
            ),
            (&rule("amount", "100 200"), &["ambiguous"]),
            (&rule("amount", "2,5"), &["\"2-5\""]),
            (&rule("amount", "2..5"), &["\"2-5\""]),
            (
                &rule("scale", "1,500"),
                &["ambiguous", "\"1500\"", "\"1.500\""],
            ),
            (
                &rule("chance", "1:50"),
                &["ambiguous", "\"1/50\"", "\"1/51\""],
            ),
            (&rule("chance", "12,5%"), &["decimals use a point"]),
            (&rule("scale", "2025-05-02"), &["is a date"]),
            (&rule("chance", "1/0"), &["divides by zero"]),
            (&rule("chance", "1E999"), &[":1:"]),
        ],
    );
}

#[test]
fn numbers_outside_files_have_the_same_spellings() {
    for text in [
        "25 %",
        "２５％",
        "250‰",
        "2.5E-1",
        "1 in 4",
        "~1/4",
        "1 out of 4",
    ] {
        assert_eq!(parse_chance(text), Ok(0.25), "{text}");
        assert_eq!(parse_number(text), Ok(0.25), "{text}");
    }
    assert_eq!(parse_number("−150%"), Ok(-1.5));
    for text in ["10000", "10,000", "10 000", "10_000", "1e4", "１００００"] {
        assert_eq!(parse_count(text), Ok(10_000), "{text}");
    }
    for text in [
        "", "-", "--1", "inf", "NaN", "1e999", "level", "=1", "1,500", "1/0", "2-5",
    ] {
        assert!(parse_number(text).is_err(), "{text}");
        assert!(parse_count(text).is_err(), "{text}");
    }
    assert!(parse_count("2.5").is_err() && parse_count("-1").is_err());
    assert!(
        parse_chance("25")
            .unwrap_err()
            .to_string()
            .contains("\"25%\" or \"1/25\"")
    );
}
