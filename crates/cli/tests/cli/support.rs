//! A folder of real files, and the real command run in it.

use std::{fs, path::PathBuf, process::Command};

use serde_json::Value;
use tempfile::TempDir;

pub const CAMP: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../../assets/loot/elite_camp.loot.json"
);
pub const ASSETS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../assets");

pub struct Folder(TempDir);

#[derive(Debug)]
pub struct Output {
    pub status: i32,
    pub out: String,
    pub err: String,
}

impl Folder {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(TempDir::new().unwrap());
        for (name, text) in files {
            folder.write(name, text);
        }
        folder
    }

    /// One table, as `t.loot.ron`.
    pub fn of(table: &str) -> Self {
        Self::with(&[("t.loot.ron", table)])
    }

    /// The elite camp, as `camp.loot.json`.
    pub fn camp() -> Self {
        Self::with(&[("camp.loot.json", &fs::read_to_string(CAMP).unwrap())])
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// `line` is split at spaces.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_bevy_loot_cli"));
        command
            .args(line.split_whitespace())
            .current_dir(self.0.path())
            .env_remove("CLICOLOR_FORCE");
        command
    }

    pub fn run(&self, line: &str) -> Output {
        run(&mut self.command(line))
    }

    /// The output of a command that must succeed.
    #[track_caller]
    pub fn text(&self, line: &str) -> String {
        self.run(line).exits_with(0).out
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        self.run(&format!("{line} --json")).exits_with(0).json()
    }
}

pub fn run(command: &mut Command) -> Output {
    let output = command.output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Output {
        status: output.status.code().unwrap(),
        out,
        err,
    }
}

impl Output {
    #[track_caller]
    pub fn exits_with(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{}\n{}", self.out, self.err);
        self
    }

    /// Checks the status, and a part of standard error.
    #[track_caller]
    pub fn complains(self, status: i32, part: &str) -> Self {
        has(&self.err, part);
        self.exits_with(status)
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap()
    }
}

/// Runs of spaces count as one.
#[track_caller]
pub fn has(text: &str, part: &str) {
    let squeezed = text
        .split(' ')
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join(" ");
    assert!(squeezed.contains(part), "`{part}` is not in:\n{text}");
}

/// The row of `list` whose `key` is `name`.
#[track_caller]
pub fn row<'v>(list: &'v Value, key: &str, name: &str) -> &'v Value {
    let found = list.as_array().unwrap().iter().find(|row| row[key] == name);
    found.unwrap_or_else(|| panic!("no {key} `{name}` in {list}"))
}

pub fn column(list: &Value, key: &str) -> Value {
    list.as_array()
        .unwrap()
        .iter()
        .map(|row| row[key].clone())
        .collect()
}

#[track_caller]
pub fn near(found: &Value, expected: f64, tolerance: f64) {
    assert!(
        (found.as_f64().unwrap() - expected).abs() <= tolerance,
        "{found} is not within {tolerance} of {expected}"
    );
}

/// What a game with gold and potions writes to `loot-types.json`.
pub fn item_types() -> String {
    #[derive(serde::Deserialize)]
    #[serde(rename_all = "snake_case")]
    #[expect(dead_code, reason = "only its shape is used")]
    enum Item {
        Gold(u8),
        Potion,
    }
    let mut types = bevy_loot_core::ItemTypes::default();
    types.add::<Item>("**").unwrap();
    types.to_json()
}
