//! The asset loader. A format that the game has added is parsed by the game's own loader.

use std::sync::Arc;

use bevy::{
    asset::{
        AssetLoader, AssetPath, AsyncReadExt, LoadContext, ReadAssetBytesError,
        io::{AssetReaderError, Reader, VecReader},
    },
    prelude::*,
};
use bevy_loot_core::internal::{FilePathExt, PLAN_EXTENSIONS, SyntaxExt, TableFileExt, Tree};
use serde::Deserialize;

use super::{
    asset::{DropTable, table_path},
    check::{TableCheck, Verdict},
};
use crate::{
    Diagnostic, Diagnostics, Limit,
    format::{Document, FilePath, Severity, Syntax, TableFile, TablePath},
};

/// A table file as a parser returns it, before it is validated.
///
/// It is needed only for [`with_format`](crate::plugin::LootPlugin::with_format).
#[derive(Asset, TypePath, Deserialize)]
#[serde(transparent)]
#[type_path = "bevy_loot::plugin::loader"]
pub struct RawTable(Tree);

pub(crate) struct FileFormat {
    extension: &'static str,
    loader: &'static str,
    plugin: Arc<dyn Plugin>,
}

impl FileFormat {
    pub(crate) fn new<L: AssetLoader>(extension: &'static str, plugin: impl Plugin) -> Self {
        Self {
            extension: extension.trim_start_matches('.'),
            loader: L::type_path(),
            plugin: Arc::new(plugin),
        }
    }

    fn matches(&self, path: FilePath) -> bool {
        let ending = format!(".{}", self.extension.to_lowercase());
        path.as_str().to_lowercase().ends_with(&ending)
    }
}

pub(super) fn register(app: &mut App, formats: Vec<FileFormat>) {
    // Built directly, because this may run in `Plugin::finish`, where no plugin can be added.
    for format in &formats {
        format.plugin.build(app);
    }
    let added = formats.iter().map(|format| format.extension);
    let extensions = Syntax::ALL
        .iter()
        .map(|syntax| syntax.extension())
        .chain(added)
        // Bevy fails a whole folder if one of its files has no loader.
        .chain(PLAN_EXTENSIONS)
        .collect();
    let server = app.world().resource::<AssetServer>().clone();
    app.init_asset::<DropTable>()
        .init_asset::<TableCheck>()
        .register_asset_loader(TableLoader {
            server,
            formats,
            extensions,
        });
}

// `.meta` files store this path.
#[derive(TypePath)]
#[type_path = "bevy_loot::plugin::loader"]
struct TableLoader {
    server: AssetServer,
    formats: Vec<FileFormat>,
    extensions: Vec<&'static str>,
}

impl AssetLoader for TableLoader {
    type Asset = DropTable;
    type Settings = ();
    type Error = std::io::Error;

    /// A file with errors still becomes an asset, so that its last good version can stay in use.
    async fn load(
        &self,
        reader: &mut dyn Reader,
        (): &(),
        context: &mut LoadContext<'_>,
    ) -> std::io::Result<DropTable> {
        let path = table_path(context.path()).file;
        // Loading a folder finds these too.
        if path.is_lock_file() {
            return Ok(DropTable::from_document(path, Document::default()));
        }
        let mut bytes = Vec::new();
        reader
            .take(Limit::FileSize.max() + 1)
            .read_to_end(&mut bytes)
            .await?;
        let content = match self.formats.iter().find(|format| format.matches(path)) {
            Some(format) => self.parse(format, path, &bytes, context).await,
            None => TableFile::parse(path, &bytes),
        };
        let content = match content {
            Ok(file) => Self::with_sheet(file, context).await,
            Err(_) if path.is_plan() => {
                return Ok(DropTable::from_document(path, Document::default()));
            }
            errors => errors,
        };
        let (check, verdict) = Verdict::start(&self.server, path);
        for name in content
            .iter()
            .flat_map(|file| file.document().tables.keys())
            .filter(|name| !name.is_empty())
        {
            let named = DropTable {
                path: TablePath {
                    file: path,
                    name: Some(name.into()),
                },
                content: None,
                sheet: None,
                check: Some(check.clone()),
                verdict: None,
            };
            context.add_labeled_asset(name.clone(), named);
        }
        Ok(DropTable {
            check: Some(check),
            verdict: Some(Arc::new(verdict)),
            sheet: Syntax::of_sheet(path).map(|_| bytes.into()),
            ..DropTable::from_file(path, content)
        })
    }

    fn extensions(&self) -> &[&str] {
        &self.extensions
    }
}

impl TableLoader {
    /// Reads the sheet of a mapping file now, because its tables must become labels of this asset.
    /// Bevy then loads this file again whenever the sheet changes.
    async fn with_sheet(
        file: TableFile,
        context: &mut LoadContext<'_>,
    ) -> Result<TableFile, Diagnostics> {
        let Some(sheet) = file.needed_sheet() else {
            return Ok(file);
        };
        let Ok(path) = AssetPath::try_parse(sheet.as_str()) else {
            return file.with_sheet(Err("it is not a path inside the asset folder"));
        };
        let reason = match context.read_asset_bytes(path.clone()).await {
            Ok(bytes) => return file.with_sheet(Ok(&bytes)),
            Err(ReadAssetBytesError::AssetReaderError(AssetReaderError::NotFound(_))) => {
                "there is no such file".to_owned()
            }
            Err(error) => error.to_string(),
        };
        // Bevy watches only a file that it has read. Loading no bytes in its name counts as that.
        let mut nothing = VecReader::new(Vec::new());
        let load = context.load_builder();
        _ = (load.load_value_from_reader::<DropTable>(path, &mut nothing)).await;
        file.with_sheet(Err(&reason))
    }

    async fn parse(
        &self,
        format: &FileFormat,
        path: FilePath,
        bytes: &[u8],
        context: &LoadContext<'_>,
    ) -> Result<TableFile, Diagnostics> {
        let source = TableFile::decode(path, bytes, None)?;
        let no_parser = || {
            Diagnostic::new(
                Severity::Error,
                path,
                format!("the parser `{}` is not registered", format.loader),
            )
        };
        let parser = self
            .server
            .get_asset_loader_with_type_name(format.loader)
            .await
            .map_err(|_| no_parser())?;
        let meta = parser.default_meta();
        let mut text = VecReader::new(source.text.clone().into_bytes());
        let parsed = parser
            .load(
                &mut text,
                meta.loader_settings().ok_or_else(no_parser)?,
                context.begin_labeled_asset(),
            )
            .await;
        let raw = parsed
            .map_err(|error| {
                // A backtrace may follow the first line.
                let text = error.to_string();
                Diagnostic::new(
                    Severity::Error,
                    path,
                    text.lines().next().unwrap_or_default(),
                )
            })?
            .take::<RawTable>()
            .ok_or_else(no_parser)?;
        TableFile::from_tree(source, None, &raw.0)
    }
}
