//! The front loader. It mends the encoding, lets `bevy_common_assets` parse, and keeps the text for errors.

use std::sync::Arc;

use bevy::{
    asset::{
        AssetLoader, AsyncReadExt, LoadContext,
        io::{Reader, VecReader},
    },
    prelude::*,
};
use bevy_common_assets::{
    json::{JsonAssetError, JsonAssetLoader, JsonAssetPlugin},
    ron::{RonAssetError, RonAssetLoader, RonAssetPlugin},
    toml::{TomlAssetError, TomlAssetLoader, TomlAssetPlugin},
};
use serde::Deserialize;

use super::{DropTable, asset::table_path};
use crate::{
    Diagnostic, Diagnostics, Limit,
    diagnostic::{FilePath, Severity, Source, TablePath},
    format::{Syntax, TableFile, syntax, tree::Tree},
};

/// What a format's own parser makes of a table file. Only [`with_format`](super::LootPlugin::with_format) needs it.
#[derive(Asset, TypePath, Deserialize)]
#[serde(transparent)]
pub struct RawTable(Tree);

pub(super) struct Format {
    extension: &'static str,
    syntax: Option<Syntax>,
    loader: &'static str,
    plugin: Arc<dyn Plugin>,
}

impl Format {
    pub(super) fn new<L: AssetLoader>(
        extension: &'static str,
        syntax: Option<Syntax>,
        plugin: impl Plugin,
    ) -> Self {
        Self {
            extension: extension.trim_start_matches('.'),
            syntax,
            loader: L::type_path(),
            plugin: Arc::new(plugin),
        }
    }

    fn stock<L: AssetLoader>(syntax: Syntax, plugin: impl Plugin) -> Self {
        Self::new::<L>(syntax.extension(), Some(syntax), plugin)
    }

    fn reads(&self, path: FilePath) -> bool {
        match self.syntax {
            Some(syntax) => Syntax::of(path) == Some(syntax),
            None => path
                .as_str()
                .to_lowercase()
                .ends_with(&format!(".{}", self.extension.to_lowercase())),
        }
    }
}

pub(super) fn register(app: &mut App, mut formats: Vec<Format>) {
    let ron = RonAssetPlugin::<RawTable>::new(&[]).with_options(syntax::ron_options());
    formats.extend([
        Format::stock::<RonAssetLoader<RawTable>>(Syntax::Ron, ron),
        Format::stock::<JsonAssetLoader<RawTable>>(
            Syntax::Json,
            JsonAssetPlugin::<RawTable>::new(&[]),
        ),
        Format::stock::<TomlAssetLoader<RawTable>>(
            Syntax::Toml,
            TomlAssetPlugin::<RawTable>::new(&[]),
        ),
    ]);
    // Built directly, since this may run in `Plugin::finish`, when no plugin can be added.
    formats.iter().for_each(|format| format.plugin.build(app));
    let added = formats
        .iter()
        .filter(|format| format.syntax.is_none())
        .map(|format| format.extension);
    let extensions = Syntax::ALL
        .iter()
        .map(|syntax| syntax.extension())
        .chain(added)
        .collect();
    let server = app.world().resource::<AssetServer>().clone();
    app.init_asset::<DropTable>()
        .register_asset_loader(TableLoader {
            server,
            formats,
            extensions,
        });
}

#[derive(TypePath)]
struct TableLoader {
    server: AssetServer,
    formats: Vec<Format>,
    extensions: Vec<&'static str>,
}

impl AssetLoader for TableLoader {
    type Asset = DropTable;
    type Settings = ();
    type Error = std::io::Error;

    /// A bad file is an asset too. As a failed load, Bevy would report it twice, and with a backtrace.
    async fn load(
        &self,
        reader: &mut dyn Reader,
        (): &(),
        context: &mut LoadContext<'_>,
    ) -> std::io::Result<DropTable> {
        let mut bytes = Vec::new();
        reader
            .take(Limit::FileSize.max() + 1)
            .read_to_end(&mut bytes)
            .await?;
        let path = table_path(context.path()).file;
        let content = match self.formats.iter().find(|format| format.reads(path)) {
            Some(format) => self.delegate(format, path, &bytes, context).await,
            None => TableFile::parse(path, bytes),
        };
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
            };
            context.add_labeled_asset(name.clone(), named);
        }
        Ok(DropTable::of_file(path, content))
    }

    fn extensions(&self) -> &[&str] {
        &self.extensions
    }
}

impl TableLoader {
    async fn delegate(
        &self,
        format: &Format,
        path: FilePath,
        bytes: &[u8],
        context: &LoadContext<'_>,
    ) -> Result<TableFile, Diagnostics> {
        let source = TableFile::decode(path, bytes, format.syntax)?;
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
            .map_err(|error| locate(&source, &error))?
            .take::<RawTable>()
            .ok_or_else(no_parser)?;
        TableFile::from_tree(source, &raw.0)
    }
}

fn locate(source: &Source, error: &BevyError) -> Diagnostic {
    if let Some(RonAssetError::RonDeError(error)) = error.downcast_ref() {
        syntax::ron_error(source, error)
    } else if let Some(JsonAssetError::JsonError(error)) = error.downcast_ref() {
        syntax::json_error(source, error)
    } else if let Some(TomlAssetError::TomlDeError(error)) = error.downcast_ref() {
        syntax::toml_error(source, error)
    } else {
        // A backtrace may follow the first line.
        Diagnostic::new(
            Severity::Error,
            source.path,
            error.to_string().lines().next().unwrap_or_default(),
        )
    }
}
