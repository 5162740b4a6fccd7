//! One parsed file.

use std::sync::Arc;

use super::{
    deserializer::deserialize,
    document::{Document, FORMAT_VERSION},
    encoding,
    flat::{self, SimDefaults},
    parse,
    sheet::{
        self, SheetColumns,
        mapped::{MappedSheet, Mapping},
    },
    spans,
    syntax::Syntax,
    syntax_tree::SyntaxTree,
    tree::Tree,
};
use crate::diagnostic::{
    Diagnostic, Diagnostics, FilePath, Location, Locator, PathSegment, Problem, Severity, Site,
    Source, SpanTree,
};

/// A [`Document`] with its path, and the text that errors point into. Cloning is cheap.
#[derive(Clone, Debug)]
pub struct TableFile(Arc<ParsedFile>);

#[derive(Debug)]
struct ParsedFile {
    document: Document,
    root: Site,
    sim_defaults: Option<SimDefaults>,
    warnings: Diagnostics,
    sheet: SheetState,
}

#[derive(Debug)]
enum SheetState {
    None,
    /// The document has a `sheet`. One that was built in code may have errors in it.
    Needed(Result<Arc<Mapping>, Diagnostics>),
    /// The document has the sheet's tables in place of its `sheet`. This is the sheet alone.
    Read(TableFile),
}

/// How a file was read, which decides how its keys are found in its text.
#[derive(Debug)]
struct FileLocator {
    /// `None` for a format that the game added. A sheet has its own locator.
    syntax: Option<Syntax>,
    is_flat: bool,
}

impl Locator for FileLocator {
    fn spans(&self, source: &Source) -> Option<SpanTree> {
        Some(spans::of(&SyntaxTree::new(&source.text, self.syntax?)))
    }

    fn written_path(&self, path: Vec<PathSegment>) -> Vec<PathSegment> {
        if self.is_flat {
            flat::written_path(&path)
        } else {
            path
        }
    }
}

impl TableFile {
    /// Parses the bytes of a file, in the format of its extension. It does not read other files.
    pub fn parse(path: impl Into<FilePath>, bytes: impl AsRef<[u8]>) -> Result<Self, Diagnostics> {
        let path = path.into();
        let syntax = Syntax::of(path).ok_or_else(|| unknown_format(path))?;
        if syntax.is_sheet() {
            return Self::parse_sheet(path, bytes, &SheetColumns::default());
        }
        let source = Self::decode(path, bytes.as_ref(), Some(syntax))?;
        let tree = parse::tree(&source, syntax)?;
        Self::from_tree(source, Some(syntax), &tree)
    }

    /// Parses a spreadsheet with custom headers. A path that does not end in `.xlsx` or `.ods`
    /// is read as CSV or TSV.
    ///
    /// ```
    /// # use bevy_loot_core as bevy_loot;
    /// # use bevy_loot::format::{SheetColumn, SheetColumns, TableFile};
    /// let columns = SheetColumns::default().map("Prize", SheetColumn::Item).map("Tickets", SheetColumn::Weight);
    /// let file = TableFile::parse_sheet("raffle.csv", "Prize;Tickets\nteddy;3\nbike;1\n", &columns)?;
    /// assert!(file.document().drops.as_ref().is_some_and(|drops| drops[0].pick.is_some()));
    /// # Ok::<(), bevy_loot::Diagnostics>(())
    /// ```
    pub fn parse_sheet(
        path: impl Into<FilePath>,
        bytes: impl AsRef<[u8]>,
        columns: &SheetColumns,
    ) -> Result<Self, Diagnostics> {
        let path = path.into();
        let syntax = Syntax::of(path)
            .filter(|syntax| *syntax == Syntax::Tsv || syntax.is_workbook())
            .unwrap_or(Syntax::Csv);
        if path.is_lock_file() {
            return Ok(Self::from_document(path, Document::default()));
        }
        let (document, root, warnings) = sheet::read(path, bytes.as_ref(), syntax, columns)?;
        Ok(Self::from_parts(document, root, None, warnings))
    }

    fn from_parts(
        document: Document,
        root: Site,
        sim_defaults: Option<SimDefaults>,
        warnings: Diagnostics,
    ) -> Self {
        let warnings = warnings
            .into_iter()
            .chain(check_name(root.file()))
            .collect();
        Self::new(document, root, sim_defaults, warnings)
    }

    fn new(
        document: Document,
        root: Site,
        sim_defaults: Option<SimDefaults>,
        warnings: Diagnostics,
    ) -> Self {
        let mapping = document.sheet.as_ref();
        let mapping = mapping.map(|written| Mapping::new(written, root.key("sheet")).map(Arc::new));
        Self(Arc::new(ParsedFile {
            sheet: mapping.map_or(SheetState::None, SheetState::Needed),
            document,
            root,
            sim_defaults,
            warnings,
        }))
    }

    /// Returns the path of the sheet that this file maps, if it has yet to be read. A
    /// [`Library`](crate::Library) awaits it like any other file.
    pub fn needed_sheet(&self) -> Option<FilePath> {
        match &self.0.sheet {
            SheetState::Needed(Ok(mapping)) => Some(mapping.sheet),
            _ => None,
        }
    }

    /// Returns this file with the tables of its [sheet](Self::needed_sheet) in place of its `sheet`
    /// key. It takes the bytes of the sheet, or the reason that they cannot be read.
    pub fn with_sheet(&self, bytes: Result<&[u8], &str>) -> Result<Self, Diagnostics> {
        let SheetState::Needed(mapping) = &self.0.sheet else {
            return Ok(self.clone());
        };
        let mapping = mapping.as_ref().map_err(Diagnostics::clone)?;
        let bytes = bytes.map_err(|reason| {
            let problem = Problem::new(format!("cannot read `{}`: {reason}", mapping.sheet)).help(
                "a path starts from this file's folder, or from the asset root after a leading `/`; \
                 letter case counts",
            );
            self.root().key("sheet").key("path").error(problem)
        })?;
        let mut document = self.document().clone();
        let (read, root, warnings) = MappedSheet::read(mapping, bytes, document.drops.is_some())?;
        if let Some(name) = read
            .tables
            .keys()
            .find(|name| document.tables.contains_key(*name))
        {
            let problem = Problem::new(format!("`{}` has a table `{name}` too", mapping.sheet));
            let site = self.root().key("tables").name(name);
            return Err(site.key_error(problem.help("rename this one")).into());
        }
        document.sheet = None;
        document.drops = document.drops.or(read.drops.clone());
        document.tables.extend(read.tables.clone());
        let own = self
            .root()
            .with_sheet(&root, read.drops.is_some(), read.tables.keys());
        Ok(Self(Arc::new(ParsedFile {
            document,
            root: own,
            sim_defaults: None,
            warnings: self.warnings().iter().cloned().chain(warnings).collect(),
            sheet: SheetState::Read(Self::new(read, root, None, Diagnostics::default())),
        })))
    }

    /// Returns the sheet that [`with_sheet`](Self::with_sheet) has read, as a file with only the
    /// tables that came from it.
    pub(crate) fn sheet(&self) -> Option<&Self> {
        match &self.0.sheet {
            SheetState::Read(sheet) => Some(sheet),
            _ => None,
        }
    }

    /// Whether it has patches that apply only while it is an overlay.
    pub(crate) fn patches_others(&self) -> bool {
        (self.document().patches.iter()).any(|patch| !patch.is_own(self.path()))
    }

    /// Whether it changes anything as an overlay.
    pub(crate) fn is_overlay(&self) -> bool {
        self.patches_others() || !self.document().global.is_empty()
    }

    /// The mistakes in its `sheet` that show without reading that.
    pub(crate) fn check_mapping(&self) -> Result<(), Diagnostics> {
        match &self.0.sheet {
            SheetState::Needed(Err(errors)) => Err(errors.clone()),
            _ => Ok(()),
        }
    }

    /// The same rules as a file of its own, with another path and no `id`.
    pub(crate) fn copy_as(&self, path: FilePath) -> Self {
        let mut document = self.document().clone();
        document.id = None;
        Self::from_document(path, document)
    }

    /// Wraps a document that was built in code. Its references are relative to `path`, which does
    /// not have to exist.
    pub fn from_document(path: impl Into<FilePath>, document: Document) -> Self {
        Self::new(
            document,
            Site::without_text(path.into()),
            None,
            Diagnostics::default(),
        )
    }

    /// Converts bytes to text for a parser. `syntax` is `None` for a format that the game added.
    pub(crate) fn decode(
        path: FilePath,
        bytes: &[u8],
        syntax: Option<Syntax>,
    ) -> Result<Source, Diagnostic> {
        let source = Source::new(path, encoding::decode(path, bytes, syntax)?);
        parse::check_before_parsing(&source, syntax)?;
        Ok(source)
    }

    /// Converts the output of a parser to a document.
    pub(crate) fn from_tree(
        source: Source,
        syntax: Option<Syntax>,
        tree: &Tree,
    ) -> Result<Self, Diagnostics> {
        // A misspelled key also selects the flat shape, so that the error suggests the right spelling.
        let is_flat = ["dropTable", "droptable", "DropTable", "drop_table"]
            .iter()
            .any(|key| tree.get(key).is_some());
        let root = root_site(source, syntax, is_flat, tree)?;
        let (document, sim_defaults, warnings) = if is_flat {
            let (document, defaults) = flat::read(tree, &root)?;
            (document, Some(defaults), Diagnostics::default())
        } else {
            let (document, warnings) = deserialize(tree, &root)?;
            (document, None, warnings)
        };
        let file = Self::from_parts(document, root, sim_defaults, warnings);
        file.check_mapping()?;
        Ok(file)
    }

    /// Returns the path of the file.
    pub fn path(&self) -> FilePath {
        self.0.root.file()
    }

    /// Returns the content of the file. A file in the flat shape is converted to a document.
    pub fn document(&self) -> &Document {
        &self.0.document
    }

    /// Returns a phrase for messages that lists the named tables: "it has `wolf`, `bear`".
    pub fn list_of_tables(&self) -> String {
        const MAX_LISTED: usize = 20;
        let tables = &self.document().tables;
        let names = tables.keys().take(MAX_LISTED);
        let mut names: Vec<_> = names.map(|name| format!("`{name}`")).collect();
        if tables.len() > MAX_LISTED {
            names.push(format!("and {} more", tables.len() - MAX_LISTED));
        }
        format!("it has {}", names.join(", "))
    }

    /// Returns the simulation settings of a file in the flat shape.
    pub fn sim_defaults(&self) -> Option<&SimDefaults> {
        self.0.sim_defaults.as_ref()
    }

    /// Returns the warnings from parsing, such as an unknown column in a sheet. A [`Library`](crate::Library) reports these too.
    pub fn warnings(&self) -> &Diagnostics {
        &self.0.warnings
    }

    /// Returns the location of the whole document.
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

    /// Returns `true` if both have the same text and document.
    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
            || (self.root().source().text == other.root().source().text
                && self.root().source().cells == other.root().source().cells
                && self.document() == other.document()
                && self.warnings() == other.warnings()
                && (self.sheet().zip(other.sheet()))
                    .is_none_or(|(own, other)| own.is_same_as(other)))
    }
}

/// The place of a whole file, after the checks that come before its keys are read.
pub(super) fn root_site(
    source: Source,
    syntax: Option<Syntax>,
    is_flat: bool,
    tree: &Tree,
) -> Result<Site, Diagnostics> {
    parse::check_after_parsing(&source, syntax, tree)?;
    let root = Site::root(source, FileLocator { syntax, is_flat });
    // The version is checked first, because a later version may have unknown keys.
    if let Some(&Tree::Integer(version @ 0..)) = tree.get("version") {
        check_version(version as u64, &root)?;
    }
    Ok(root)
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

/// Warns about a name that tools can open, and a game cannot.
fn check_name(path: FilePath) -> Option<Diagnostic> {
    let name = path.as_str();
    let warning = |message: &str| Diagnostic::new(Severity::Warning, path, message);
    if name.contains('#') {
        let warning =
            warning("a game cannot load this file: a `#` in a path starts the name of a table");
        return Some(warning.with_help("rename the file or its folder"));
    }
    let ending = format!(".{}", Syntax::of(path)?.extension());
    (name.to_lowercase().ends_with(&ending) && !name.ends_with(&ending)).then(|| {
        warning("a game may not find this file: letter case counts in its ending")
            .with_help(format!("end its name in {ending}"))
    })
}

fn unknown_format(path: FilePath) -> Diagnostic {
    let extensions: Vec<_> = Syntax::ALL
        .iter()
        .map(|syntax| format!(".{}", syntax.extension()))
        .collect();
    Diagnostic::new(
        Severity::Error,
        path,
        "the file's name does not say which format it is in",
    )
    .with_help(format!("end it in one of {}", extensions.join(", ")))
}
