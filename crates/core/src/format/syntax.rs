//! The file formats, and their extensions.

use crate::{diagnostic::FilePath, support::named_enum::named_enum};

named_enum! {
    /// A format that table files are written in.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    #[non_exhaustive]
    pub enum Syntax {
        /// `*.loot.ron`
        Ron = "loot.ron",
        /// `*.loot.json`
        Json = "loot.json",
        /// `*.loot.toml`
        Toml = "loot.toml",
        /// `*.loot.csv`: a spreadsheet.
        Csv = "loot.csv",
        /// `*.loot.tsv`: a spreadsheet, usually with tabs.
        Tsv = "loot.tsv",
        /// `*.loot.xlsx`: an Excel workbook. It needs the `workbooks` feature.
        Xlsx = "loot.xlsx",
        /// `*.loot.ods`: a LibreOffice workbook. It needs the `workbooks` feature.
        Ods = "loot.ods",
    }
    /// Every format.
    pub const ALL;
    /// Returns the extension of a table file, without the first dot, such as `loot.ron`.
    pub const fn extension;
}

impl Syntax {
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
