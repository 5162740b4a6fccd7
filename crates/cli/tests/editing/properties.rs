//! Seeded properties: an edit changes the document as it says, and leaves all other bytes alone.
//!
//! A model is written as a file before and after the same change, in one random layout.

use bevy_loot_cli::{
    editing,
    editing::{Edit, KeyPath, Typed},
};
use bevy_loot_core::format::TableFile;
use proptest::{
    collection::vec,
    option,
    prelude::*,
    sample::{Index, select},
    test_runner::{Config, RngSeed},
};
use serde_json::{Value, json};

/// Text that would be syntax somewhere, if it were not escaped.
const NOTES: &[&str] = &[
    "plain",
    "say \"hi\", twice",
    "two\nlines",
    "a;b\tc",
    "), (item: \"x\"",
    "back\\slash # not // a /* comment",
    "it's 剑",
    "=1+1",
];

#[derive(Clone, Debug)]
struct Rule {
    /// Names its item or group, and its comments.
    id: usize,
    amount: u32,
    note: Option<&'static str>,
    comments_above: usize,
    has_comment_after: bool,
    /// A rule with entries is a `pick`.
    entries: Vec<Rule>,
}

#[derive(Clone, Debug)]
struct Layout {
    format: &'static str,
    indent: &'static str,
    ending: &'static str,
    encoding: &'static str,
    separator: &'static str,
    has_last_ending: bool,
    has_last_comma: bool,
    has_heading: bool,
    /// RON and JSON: a line for each key. TOML: arrays of tables. CSV: quotes around each item.
    is_tall: bool,
}

fn rules() -> impl Strategy<Value = Vec<Rule>> {
    let item = || {
        let parts = (
            1..50u32,
            option::of(select(NOTES)),
            0..3usize,
            any::<bool>(),
        );
        parts.prop_map(|(amount, note, comments_above, has_comment_after)| Rule {
            id: 0,
            amount,
            note,
            comments_above,
            has_comment_after,
            entries: Vec::new(),
        })
    };
    let rule = (item(), option::of(vec(item(), 2..4))).prop_map(|(rule, entries)| Rule {
        entries: entries.unwrap_or_default(),
        ..rule
    });
    vec(rule, 2..5).prop_map(|mut rules| {
        for (index, rule) in rules.iter_mut().enumerate() {
            rule.id = 10 * (index + 1);
            for (offset, entry) in rule.entries.iter_mut().enumerate() {
                entry.id = rule.id + offset + 1;
            }
        }
        rules
    })
}

fn layouts() -> impl Strategy<Value = Layout> {
    let parts = (
        select(&["ron", "json", "toml", "csv"][..]),
        select(&["  ", "    ", "\t"][..]),
        select(&["\n", "\r\n", "\r"][..]),
        select(&["utf-8", "bom", "utf-16le", "utf-16be"][..]),
        select(&[",", ";", "\t"][..]),
        any::<[bool; 4]>(),
    );
    parts.prop_map(
        |(format, indent, ending, encoding, separator, flags)| Layout {
            format,
            indent,
            ending,
            encoding,
            separator,
            has_last_ending: flags[0],
            has_last_comma: flags[1] && format != "json",
            has_heading: flags[2],
            is_tall: flags[3],
        },
    )
}

impl Rule {
    /// Its keys that hold no rules, each with its value in JSON.
    fn fields(&self, is_entry: bool) -> Vec<(&'static str, String)> {
        if !self.entries.is_empty() {
            return Vec::new();
        }
        let mut fields = vec![("item", format!("\"i{}\"", self.id))];
        fields.extend(is_entry.then(|| ("weight", "2".to_owned())));
        fields.push(("amount", self.amount.to_string()));
        fields.extend(self.note.map(|note| ("note", json!(note).to_string())));
        fields
    }

    fn json(&self, is_entry: bool) -> Value {
        if !self.entries.is_empty() {
            return json!({"pick": Vec::from_iter(self.entries.iter().map(|entry| entry.json(true)))});
        }
        let fields = self.fields(is_entry).into_iter();
        fields
            .map(|(key, value)| (key, value.parse::<Value>().unwrap()))
            .collect()
    }
}

impl Layout {
    fn path(&self) -> String {
        format!("t.loot.{}", self.format)
    }

    fn comment(&self, before: &str, text: &str, after: &str) -> String {
        match self.format {
            "json" => String::new(),
            "ron" => format!("{before}// {text}, \"(]{after}"),
            _ => format!("{before}# {text}: it's [x]{after}"),
        }
    }

    fn above(&self, rule: &Rule, indent: &str) -> String {
        let line = |line| self.comment(indent, &format!("above {}.{line}", rule.id), "\n");
        (0..rule.comments_above).map(line).collect()
    }

    fn after(&self, rule: &Rule) -> String {
        let comment = self.comment(" ", &format!("after {}", rule.id), "");
        if rule.has_comment_after {
            comment
        } else {
            String::new()
        }
    }

    fn heading(&self, indent: &str) -> String {
        self.comment(indent, "heading", "\n\n")
            .repeat(self.has_heading.into())
    }

    fn field(&self, key: &str, value: &str) -> String {
        match self.format {
            "ron" => format!("{key}: {value}"),
            "json" => format!("\"{key}\": {value}"),
            _ => format!("{key} = {value}"),
        }
    }

    fn list(&self, rules: &[Rule], outer: &str, is_pick: bool) -> String {
        let indent = format!("{outer}{}", self.indent);
        let inner = format!("{indent}{}", self.indent);
        let mut text = format!("[\n{}", self.heading(&indent));
        for (index, rule) in rules.iter().enumerate() {
            let fields = rule.fields(is_pick);
            let mut fields =
                Vec::from_iter(fields.iter().map(|(key, value)| self.field(key, value)));
            if !rule.entries.is_empty() {
                let at = if self.is_tall { &inner } else { &indent };
                fields.push(self.field("pick", &self.list(&rule.entries, at, true)));
            }
            let (open, close) = if self.format == "ron" {
                ("(", ")")
            } else {
                ("{ ", " }")
            };
            let body = if self.is_tall {
                let fields = fields.join(&format!(",\n{inner}"));
                format!("{}\n{inner}{fields}\n{indent}{}", open.trim(), close.trim())
            } else {
                format!("{open}{}{close}", fields.join(", "))
            };
            let comma = ",".repeat((self.has_last_comma || index + 1 < rules.len()).into());
            text += &format!(
                "{}{indent}{body}{comma}{}\n",
                self.above(rule, &indent),
                self.after(rule)
            );
        }
        text + outer + "]"
    }

    fn blocks(&self, rules: &[Rule], name: &str) -> String {
        let mut text = String::new();
        for rule in rules {
            text += &format!("\n{}[[{name}]]{}\n", self.above(rule, ""), self.after(rule));
            for (key, value) in rule.fields(name != "drops") {
                text += &format!("{}{key} = {value}\n", self.indent);
            }
            text += &self.blocks(&rule.entries, "drops.pick");
        }
        text
    }

    fn row(&self, rule: &Rule, group: Option<usize>) -> String {
        let note = match rule.note.unwrap_or_default() {
            note if note.starts_with('=') => format!("\" {note}\""),
            note if note.contains(['"', '\n']) || note.contains(self.separator) => {
                format!("\"{}\"", note.replace('"', "\"\""))
            }
            note => note.to_owned(),
        };
        let is_new = rule.id == 0;
        let quote = "\"".repeat((self.is_tall && !is_new).into());
        let cells = [
            group.map_or(String::new(), |id| format!("g{id}")),
            format!("{quote}i{}{quote}", rule.id),
            group.map_or("", |_| "2").to_owned(),
            rule.amount.to_string(),
            note,
        ];
        self.above(rule, "") + &cells.join(self.separator) + "\n"
    }

    fn text(&self, rules: &[Rule]) -> String {
        let indent = self.indent;
        match self.format {
            "ron" => format!(
                "(\n{indent}drops: {},\n) // end\n",
                self.list(rules, indent, false)
            ),
            "json" => format!(
                "{{\n{indent}\"drops\": {}\n}}\n",
                self.list(rules, indent, false)
            ),
            "toml" if self.is_tall => {
                let heading = self
                    .comment("\n", "heading", "\n")
                    .repeat(self.has_heading.into());
                format!("version = 1\n{heading}{}", self.blocks(rules, "drops"))
            }
            "toml" => format!("drops = {}\n", self.list(rules, "", false)),
            _ => {
                let mut text = "group,item,weight,amount,note\n".replace(',', self.separator);
                text += &self.heading("");
                for rule in rules {
                    if rule.entries.is_empty() {
                        text += &self.row(rule, None);
                    }
                    text.extend(
                        rule.entries
                            .iter()
                            .map(|entry| self.row(entry, Some(rule.id))),
                    );
                }
                text
            }
        }
    }

    fn bytes(&self, rules: &[Rule]) -> Vec<u8> {
        let mut text = self.text(rules);
        if !self.has_last_ending {
            text.pop();
        }
        let text = text.replace('\n', self.ending);
        let marked = format!("\u{FEFF}{text}");
        match self.encoding {
            "utf-8" => text.into_bytes(),
            "bom" => marked.into_bytes(),
            "utf-16le" => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            _ => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        }
    }
}

/// Makes a random change in the model, and returns the edit that should do the same.
fn change(rules: &mut Vec<Rule>, choices: [Index; 5]) -> Edit {
    let [kind, parent, index, to, note] = choices;
    let mut list = KeyPath::default().key("drops");
    let parent = parent.index(rules.len());
    let is_entry = !rules[parent].entries.is_empty() && to.index(100) % 3 > 0;
    let rules = if is_entry {
        list = list.index(parent).key("pick");
        &mut rules[parent].entries
    } else {
        rules
    };
    let at = index.index(rules.len());
    let path = list.index(at);
    let note = *note.get(NOTES);
    let is_item = rules[at].entries.is_empty();
    match kind.index(7) {
        0 if is_item => {
            rules[at].amount = 77;
            Edit::SetNumber {
                path,
                key: "amount".into(),
                number: 77.0,
            }
        }
        1 if is_item => {
            rules[at].note = Some(note);
            Edit::Set {
                path,
                key: "note".into(),
                text: note.into(),
            }
        }
        2 if is_item => {
            rules[at].note = None;
            Edit::RemoveKey {
                path,
                key: "note".into(),
            }
        }
        3 => {
            let index = index.index(rules.len() + 1);
            let rule = Rule {
                id: 0,
                amount: 5,
                note: Some(note),
                comments_above: 0,
                has_comment_after: false,
                entries: Vec::new(),
            };
            let typed = |(key, value): (&str, String)| {
                (
                    key.to_owned(),
                    Typed::Text(serde_json::from_str(&value).unwrap_or(value)),
                )
            };
            let keys = rule.fields(is_entry).into_iter().map(typed).collect();
            rules.insert(index, rule);
            Edit::Insert {
                list,
                index,
                value: Typed::Map(keys),
            }
        }
        4 => {
            rules.remove(at);
            Edit::Remove { path }
        }
        _ => {
            let to = to.index(rules.len());
            let rule = rules.remove(at);
            rules.insert(to, rule);
            Edit::Move { path, list, to }
        }
    }
}

#[track_caller]
fn assert_document(path: &str, bytes: &[u8], rules: &[Rule]) {
    let file = TableFile::parse(path, bytes).unwrap();
    let expected: Value = rules.iter().map(|rule| rule.json(false)).collect();
    assert_eq!(json!(file.document().drops), expected);
}

/// Writes a value with one of `gaps` between all its tokens. Each `@` in them becomes a new number.
fn scrambled(value: &Value, format: &str, gap: &mut impl FnMut() -> String) -> String {
    let (open, close, parts): (_, _, Vec<_>) = match value {
        Value::Array(values) => ("[", "]", values.iter().map(|value| (None, value)).collect()),
        Value::Object(map) => {
            let fields = map.iter().map(|(key, value)| (Some(key), value)).collect();
            match format {
                "ron" if map.len() % 2 == 0 => ("Rule(", ")", fields),
                "ron" => ("(", ")", fields),
                _ => ("{", "}", fields),
            }
        }
        other => return other.to_string(),
    };
    let mut text = open.to_owned();
    for (index, (key, value)) in parts.iter().enumerate() {
        text += &gap();
        text += &match (key, format) {
            (None, _) => String::new(),
            (Some(key), "ron") => format!("{key}{}:{}", gap(), gap()),
            (Some(key), "json") => format!("\"{key}\"{}:{}", gap(), gap()),
            (Some(key), _) => format!("{key} = "),
        };
        text += &scrambled(value, format, gap);
        text += &gap();
        if index + 1 < parts.len() || (format != "json" && text.len() % 2 == 0) {
            text.push(',');
        }
    }
    text + &gap() + close
}

fn is_subsequence(short: &str, long: &str) -> bool {
    let mut long = long.chars();
    short.chars().all(|c| long.any(|other| other == c))
}

proptest! {
    #![proptest_config(Config {
        cases: 1500,
        rng_seed: RngSeed::Fixed(20),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn an_edit_gives_the_bytes_of_the_changed_table(
        mut rules in rules(),
        layout in layouts(),
        choices in any::<[Index; 5]>(),
    ) {
        let old = layout.bytes(&rules);
        let old_text = layout.text(&rules);
        let edit = change(&mut rules, choices);
        let new = editing::apply(&*layout.path(), &old, &edit)
            .unwrap_or_else(|error| panic!("{edit:?}\n{old_text}\n{error}"));
        assert_document(&layout.path(), &new, &rules);
        let expected = layout.bytes(&rules);
        let shown = |bytes: &[u8]| editing::to_text(&*layout.path(), bytes).unwrap();
        // A cell that had quotes keeps them, also if its new text needs none.
        let keeps_quotes = layout.format == "csv" && matches!(edit, Edit::Set { .. });
        if keeps_quotes && new != expected {
            let Edit::Set { text, .. } = &edit else { unreachable!() };
            prop_assert_eq!(shown(&new).replace(&format!("\"{text}\""), text), shown(&expected));
        } else {
            prop_assert!(new == expected, "{edit:?}\n{old_text}\n{}\n{}", shown(&new), shown(&expected));
        }
    }

    #[test]
    fn an_edit_works_with_comments_and_line_breaks_anywhere(
        mut rules in rules(),
        format in select(&["ron", "json", "toml"][..]),
        gaps in vec(any::<Index>(), 1..40),
        choices in any::<[Index; 5]>(),
    ) {
        let kinds: &[&str] = match format {
            "ron" => &["", "", " ", "\n", "\n\n  ", " /* <@>, ] */ ", " // <@> (\n", "/* <@>\n */"],
            "json" => &["", "", " ", "\n", "\n\n\t"],
            _ => &["", "", " ", "\n", "\n\n  ", " # <@>, ]\n"],
        };
        let mut count = 0;
        let mut gap = || {
            count += 1;
            gaps[count % gaps.len()].get(kinds).replace('@', &count.to_string())
        };
        let drops: Value = rules.iter().map(|rule| rule.json(false)).collect();
        let old = match format {
            "toml" => format!("drops = {}", scrambled(&drops, format, &mut gap)),
            _ => scrambled(&json!({"drops": drops}), format, &mut gap),
        };
        let path = format!("t.loot.{format}");
        let edit = change(&mut rules, choices);
        let new = editing::apply(&*path, old.as_bytes(), &edit)
            .unwrap_or_else(|error| panic!("{edit:?}\n{old}\n{error}"));
        assert_document(&path, &new, &rules);

        let new = String::from_utf8(new).unwrap();
        let comments = |text: &str| {
            let mut ids = Vec::from_iter(text.split('<').skip(1).map(|rest| rest.split('>').next().unwrap().to_owned()));
            ids.sort();
            ids
        };
        match edit {
            Edit::Remove { .. } | Edit::RemoveKey { .. } => prop_assert!(is_subsequence(&new, &old)),
            Edit::Insert { .. } => prop_assert!(is_subsequence(&old, &new)),
            _ => prop_assert_eq!(comments(&new), comments(&old)),
        }
    }
}
