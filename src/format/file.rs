//! One parsed file.

use std::sync::Arc;

use super::{
    Diagnostic, Diagnostics, Document, FORMAT_VERSION, FilePath, Problem, Severity, SimDefaults, Site, Source, Syntax,
    encoding, flat, reader, tree::Tree,
};

/// A [`Document`] with its path, and the text that errors point into. Cloning is cheap.
#[derive(Clone, Debug)]
pub struct TableFile(Arc<Parsed>);

#[derive(Debug)]
struct Parsed {
    document: Document,
    root: Site,
    sim_defaults: Option<SimDefaults>,
}

impl TableFile {
    /// Reads a file's bytes, in the format that its path names. Other files are not looked at.
    pub fn parse(path: impl Into<FilePath>, bytes: impl AsRef<[u8]>) -> Result<Self, Diagnostics> {
        let path = path.into();
        let syntax = Syntax::of(path).ok_or_else(|| unknown_format(path))?;
        let source = Self::decode(path, bytes.as_ref(), Some(syntax))?;
        let tree = syntax.parse(&source)?;
        Self::from_tree(source, &tree)
    }

    /// Takes a document that was built in code. Its references start from `path`, which need not exist.
    pub fn from_document(path: impl Into<FilePath>, document: Document) -> Self {
        let root = Site::root(Arc::new(Source::new(path.into(), String::new(), None)));
        Self(Arc::new(Parsed { document, root, sim_defaults: None }))
    }

    /// The step before a format's parser.
    pub(crate) fn decode(path: FilePath, bytes: &[u8], syntax: Option<Syntax>) -> Result<Source, Diagnostic> {
        Ok(Source::new(path, encoding::decode(path, bytes)?, syntax))
    }

    /// The step after a format's parser.
    pub(crate) fn from_tree(mut source: Source, tree: &Tree) -> Result<Self, Diagnostics> {
        let is_flat = tree.get("dropTable").is_some();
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
        Ok(Self(Arc::new(Parsed { document, root, sim_defaults })))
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
    pub fn sim_defaults(&self) -> Option<&SimDefaults> {
        self.0.sim_defaults.as_ref()
    }

    pub(crate) fn root(&self) -> &Site {
        &self.0.root
    }

    pub(crate) fn check_version(&self) -> Result<(), Diagnostic> {
        self.document().version.map_or(Ok(()), |version| check_version(version, self.root()))
    }

    /// Whether a save changed nothing.
    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
            || (self.root().source.text == other.root().source.text && self.document() == other.document())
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
    let endings: Vec<_> = Syntax::ALL.iter().map(|syntax| format!(".{}", syntax.extension())).collect();
    Diagnostic::new(Severity::Error, path, "the file's name does not say which format it is in")
        .with_help(format!("end it in one of {}", endings.join(", ")))
}
