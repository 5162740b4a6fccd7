//! The file formats, and their extensions.

use crate::diagnostic::FilePath;

/// A format that table files are written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Syntax {
    /// `*.loot.ron`
    Ron,
    /// `*.loot.json`
    Json,
    /// `*.loot.toml`
    Toml,
    /// `*.loot.csv`: a spreadsheet.
    Csv,
    /// `*.loot.tsv`: a spreadsheet, usually with tabs.
    Tsv,
    /// `*.loot.xlsx`: an Excel workbook. It needs the `workbooks` feature.
    Xlsx,
    /// `*.loot.ods`: a LibreOffice workbook. It needs the `workbooks` feature.
    Ods,
}

impl Syntax {
    /// Every format.
    pub const ALL: &[Self] = &[
        Self::Ron,
        Self::Json,
        Self::Toml,
        Self::Csv,
        Self::Tsv,
        Self::Xlsx,
        Self::Ods,
    ];

    /// Returns the extension of a table file, without the first dot, such as `loot.ron`.
    pub const fn extension(self) -> &'static str {
        match self {
            Self::Ron => "loot.ron",
            Self::Json => "loot.json",
            Self::Toml => "loot.toml",
            Self::Csv => "loot.csv",
            Self::Tsv => "loot.tsv",
            Self::Xlsx => "loot.xlsx",
            Self::Ods => "loot.ods",
        }
    }

    pub(crate) fn is_sheet(self) -> bool {
        matches!(self, Self::Csv | Self::Tsv) || self.is_workbook()
    }

    pub(crate) fn is_workbook(self) -> bool {
        matches!(self, Self::Xlsx | Self::Ods)
    }

    /// Returns the format of a sheet that a mapping file may name, such as `Drops.xlsx`.
    pub(crate) fn of_sheet(path: FilePath) -> Option<Self> {
        let (_, ending) = path.as_str().rsplit_once('.')?;
        match ending.to_ascii_lowercase().as_str() {
            "xlsm" => Some(Self::Xlsx),
            "txt" => Some(Self::Tsv),
            _ => Self::of(path).filter(|syntax| syntax.is_sheet()),
        }
    }

    /// Returns the format for the last extension of `path`, ignoring letter case.
    pub fn of(path: FilePath) -> Option<Self> {
        let (_, ending) = path.as_str().rsplit_once('.')?;
        Self::ALL
            .iter()
            .copied()
            .find(|syntax| syntax.extension()["loot.".len()..].eq_ignore_ascii_case(ending))
    }
}
