//! One parsed file.

use std::sync::Arc;

use super::{
    Document, FORMAT_VERSION, SheetColumns, SimDefaults, Syntax, encoding, flat, reader, sheet,
    syntax, tree::Tree,
};
use crate::diagnostic::{
    Diagnostic, Diagnostics, FilePath, Location, Problem, Severity, Site, Source,
};

/// A [`Document`] with its path, and the text that errors point into. Cloning is cheap.
#[derive(Clone, Debug)]
pub struct TableFile(Arc<Parsed>);

#[derive(Debug)]
struct Parsed {
    document: Document,
    root: Site,
    sim_defaults: Option<SimDefaults>,
    warnings: Diagnostics,
}

impl TableFile {
    /// Reads a file's bytes, in the format that its path names. Other files are not looked at.
    pub fn parse(path: impl Into<FilePath>, bytes: impl AsRef<[u8]>) -> Result<Self, Diagnostics> {
        let path = path.into();
        let syntax = Syntax::of(path).ok_or_else(|| unknown_format(path))?;
        let source = Self::decode(path, bytes.as_ref(), Some(syntax))?;
        match syntax.parse(&source) {
            Some(tree) => Self::from_tree(source, &tree?),
            None => Self::from_sheet(source),
        }
    }

    /// Reads a spreadsheet whose headers need mapping, whatever its name ends in.
    ///
    /// ```
    /// # use bevy_loot::format::{SheetColumn, SheetColumns, TableFile};
    /// let columns = SheetColumns::default().map("Prize", SheetColumn::Item).map("Tickets", SheetColumn::Weight);
    /// let file = TableFile::parse_sheet("raffle.csv", "Prize;Tickets\nteddy;3\nbike;1\n", &columns)?;
    /// assert!(file.document().drops.as_ref().is_some_and(|drops| drops[0].pick.is_some()));
    /// # Ok::<(), bevy_loot::Diagnostics>(())
    /// ```
    #[doc(hidden)]
    pub fn parse_sheet(
        path: impl Into<FilePath>,
        bytes: impl AsRef<[u8]>,
        columns: &SheetColumns,
    ) -> Result<Self, Diagnostics> {
        let path = path.into();
        let syntax = Syntax::of(path)
            .filter(|syntax| *syntax == Syntax::Tsv)
            .unwrap_or(Syntax::Csv);
        let mut source = Self::decode(path, bytes.as_ref(), Some(syntax))?;
        source.columns = columns.clone();
        Self::from_sheet(source)
    }

    fn from_sheet(source: Source) -> Result<Self, Diagnostics> {
        let (document, warnings) = sheet::read(&source)?;
        Ok(Self(Arc::new(Parsed {
            document,
            root: Site::root(Arc::new(source)),
            sim_defaults: None,
            warnings,
        })))
    }

    /// Takes a document that was built in code. Its references start from `path`, which need not exist.
    pub fn from_document(path: impl Into<FilePath>, document: Document) -> Self {
        let root = Site::root(Arc::new(Source::new(path.into(), String::new(), None)));
        Self(Arc::new(Parsed {
            document,
            root,
            sim_defaults: None,
            warnings: Diagnostics::default(),
        }))
    }

    /// The step before a format's parser.
    pub(crate) fn decode(
        path: FilePath,
        bytes: &[u8],
        syntax: Option<Syntax>,
    ) -> Result<Source, Diagnostic> {
        let source = Source::new(path, encoding::decode(path, bytes, syntax)?, syntax);
        syntax::check_before_parsing(&source)?;
        Ok(source)
    }

    /// The step after a format's parser.
    pub(crate) fn from_tree(mut source: Source, tree: &Tree) -> Result<Self, Diagnostics> {
        syntax::check_after_parsing(&source, tree)?;
        // A near miss is read as the flat shape too, so that the error offers the right spelling.
        let is_flat = ["dropTable", "droptable", "DropTable", "drop_table"]
            .iter()
            .any(|key| tree.get(key).is_some());
        source.is_flat = is_flat;
        let root = Site::root(Arc::new(source));
        // A later version may have keys that this one does not know.
        if let Some(&Tree::Integer(version @ 0..)) = tree.get("version") {
            check_version(version as u64, &root)?;
        }
        let (document, sim_defaults) = if is_flat {
            let (document, defaults) = flat::read(tree, &root)?;
            (document, Some(defaults))
        } else {
            (reader::read(tree, &root)?, None)
        };
        Ok(Self(Arc::new(Parsed {
            document,
            root,
            sim_defaults,
            warnings: Diagnostics::default(),
        })))
    }

    /// Where the file is.
    pub fn path(&self) -> FilePath {
        self.0.root.file()
    }

    /// What the file says. The flat shape is given as the document that it stands for.
    pub fn document(&self) -> &Document {
        &self.0.document
    }

    /// What a file in the flat shape asks of a simulation.
    #[doc(hidden)]
    pub fn sim_defaults(&self) -> Option<&SimDefaults> {
        self.0.sim_defaults.as_ref()
    }

    /// What reading the file warned of, such as a sheet's unknown column. A [`Library`](crate::Library) reports these too.
    pub fn warnings(&self) -> &Diagnostics {
        &self.0.warnings
    }

    /// The place of the whole document.
    #[doc(hidden)]
    pub fn location(&self) -> Location {
        Location(self.root().clone())
    }

    pub(crate) fn root(&self) -> &Site {
        &self.0.root
    }

    pub(crate) fn check_version(&self) -> Result<(), Diagnostic> {
        self.document()
            .version
            .map_or(Ok(()), |version| check_version(version, self.root()))
    }

    /// Whether a save changed nothing.
    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
            || (self.root().source.text == other.root().source.text
                && self.document() == other.document())
    }
}

fn check_version(version: u64, root: &Site) -> Result<(), Diagnostic> {
    let problem = match version {
        FORMAT_VERSION => return Ok(()),
        0 => Problem::new("there is no format version 0").help(format!("write {FORMAT_VERSION}")),
        _ => Problem::new(format!(
            "this file is format version {version}, and this build reads version {FORMAT_VERSION}"
        ))
        .help("update bevy_loot"),
    };
    Err(root.key("version").error(problem))
}

fn unknown_format(path: FilePath) -> Diagnostic {
    let endings: Vec<_> = Syntax::ALL
        .iter()
        .map(|syntax| format!(".{}", syntax.extension()))
        .collect();
    Diagnostic::new(
        Severity::Error,
        path,
        "the file's name does not say which format it is in",
    )
    .with_help(format!("end it in one of {}", endings.join(", ")))
}
