//! Encodings and line endings.

use crate::support::*;

const FILES: [(&str, &str); 4] = [
    (
        "ron",
        "(\n// 注\ndrops: [(item: \"Größe剑\", chance: \"1/4\")],\n)\n",
    ),
    (
        "json",
        "{\n\"drops\": [{\"item\": \"Größe剑\", \"chance\": \"1/4\"}]\n}\n",
    ),
    (
        "toml",
        "# 注\n[[drops]]\nitem = \"Größe剑\"\nchance = \"1/4\"\n",
    ),
    ("csv", "# 注\nitem,chance\nGröße剑,1/4\n"),
];

#[test]
fn unicode_reads_the_same_however_it_is_saved() {
    for (format, text) in FILES {
        for text in ["\n", "\r\n", "\r"].map(|ending| text.replace('\n', ending)) {
            for text in [format!("\u{FEFF}{text}"), text] {
                for bytes in [
                    utf16(&text, u16::to_le_bytes),
                    utf16(&text, u16::to_be_bytes),
                    text.clone().into_bytes(),
                ] {
                    assert_figures(&figures(format, bytes), &[("Größe剑", 0.25, 0.25)], &text);
                }
            }
        }
    }
}

#[test]
fn a_legacy_code_page_is_rejected_at_its_first_invalid_byte() {
    for (encoding, items, place) in [
        (encoding_rs::GBK, "金币,5\n传说之剑,1\n治疗药水,3", ":2:1:"),
        (
            encoding_rs::WINDOWS_1252,
            "Goldmünze,5\nGroßes Schwert,1",
            ":2:6:",
        ),
        (
            encoding_rs::SHIFT_JIS,
            "ゴールド,5\n伝説のつるぎ,1",
            ":2:1:",
        ),
        (encoding_rs::WINDOWS_1251, "золото,5\nмеч героя,1", ":2:1:"),
    ] {
        let error = error("csv", encoding.encode(&format!("item,weight\n{items}\n")).0);
        assert_says(&error, &[place, "not valid UTF-8", "CSV UTF-8"]);
    }
}

#[test]
fn what_is_not_text_is_named() {
    assert_says(&error("csv", b"PK\x03\x04\x14\0"), &[".xlsx"]);
    assert_says(&error("csv", b"\xD0\xCF\x11\xE0\xA1\xB1"), &[".xls"]);
    assert_says(&error("ron", b"\xFF\xFE\0\0(\0\0\0)\0\0\0"), &["UTF-32"]);
    assert_says(&error("csv", "{\\rtf1\nitem\ngold"), &["rich text"]);
    assert_says(&error("ron", b"\xFF\xFE(\0)"), &["UTF-16LE", "cut off"]);
    assert_says(&error("csv", b"item\n\xE5\x89"), &[":2:1:", "cut off"]);
    assert_says(
        &error("csv", b"item\ngold\n\0\0\0\0\0\0\0\0"),
        &[":3:1:", "zero bytes"],
    );
}

#[test]
fn columns_count_characters() {
    for (format, text, place) in [
        (
            "ron",
            "(name: \"宝箱\",\r\n drops: [(item: \"剑剑\", chance: 4)])",
            ":2:31:",
        ),
        ("json", "{\"name\": \"宝箱\", \"drops\": ?}", ":1:25:"),
        ("toml", "drops = [{item = \"剑剑\", chanse = 1}]", ":1:24:"),
    ] {
        assert_says(&error(format, text), &[place]);
        assert_says(
            &error(format, utf16(&format!("\u{FEFF}{text}"), u16::to_le_bytes)),
            &[place],
        );
    }
    let far = format!("{{\"name\": \"{}\", \"dorps\": []}}", "宝".repeat(5000));
    assert_says(&error("json", far), &[":1:5014:"]);
}
