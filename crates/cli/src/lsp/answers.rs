//! Answers each kind of request, in the protocol's terms.

use std::collections::HashMap;

use bevy_loot_core::format::{FilePath, TextPosition, TextRange};
use gen_lsp_types::{
    CodeAction, CodeActionKind, CodeActionParams, CompletionItem, CompletionItemKind, Hover,
    InlayHint, InlayHintParams, Location, MarkupContent, MarkupKind, PrepareRenamePlaceholder,
    Range, ReferenceParams, RenameParams, TextDocumentIdentifier, TextDocumentPositionParams,
    TextEdit, WorkspaceEdit,
};
use lsp_server::{ErrorCode, ResponseError};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{
    client,
    positions::Positions,
    root::{Root, to_protocol},
    roots::Roots,
};
use crate::ide::{CompletionKind, Occurrence};

pub enum Reply {
    Now(Value),
    /// Work for another thread.
    Later(Box<dyn FnOnce() -> Value + Send>),
}

type Handled = Result<Reply, ResponseError>;

pub fn capabilities() -> Value {
    json!({
        // Whole texts, so that one lost message cannot put the server out of step.
        "textDocumentSync": {"openClose": true, "change": 1},
        "completionProvider": {"triggerCharacters": ["\"", "#", "/"]},
        "hoverProvider": true,
        "inlayHintProvider": true,
        "definitionProvider": true,
        "referencesProvider": true,
        "renameProvider": {"prepareProvider": true},
        "codeActionProvider": {"codeActionKinds": ["quickfix"]},
    })
}

pub fn answer(roots: &mut Roots, method: &str, params: &Value) -> Handled {
    let handler: fn(Request<'_>) -> Handled = match method {
        "textDocument/completion" => completion,
        "textDocument/hover" => hover,
        "textDocument/inlayHint" => inlay_hints,
        "textDocument/definition" => definition,
        "textDocument/references" => references,
        "textDocument/prepareRename" => prepare_rename,
        "textDocument/rename" => rename,
        "textDocument/codeAction" => code_actions,
        _ => {
            return Err(client::error(
                ErrorCode::MethodNotFound,
                format!("`{method}` is not supported"),
            ));
        }
    };
    let document: TextDocumentIdentifier = parse(&params["textDocument"])?;
    match roots.find(&document.uri) {
        Some((root, file)) => handler(Request {
            positions: root.positions(file),
            root,
            file,
            params,
        }),
        None => Ok(Reply::Now(Value::Null)),
    }
}

pub fn parse<T: DeserializeOwned>(params: &Value) -> Result<T, ResponseError> {
    T::deserialize(params).map_err(|error| client::error(ErrorCode::InvalidParams, error))
}

/// A request about one file.
struct Request<'a> {
    root: &'a Root,
    file: FilePath,
    positions: Positions,
    params: &'a Value,
}

impl Request<'_> {
    fn position(&self) -> Result<TextPosition, ResponseError> {
        let params: TextDocumentPositionParams = parse(self.params)?;
        Ok(self.positions.read(params.position))
    }

    /// Converts ranges of any file.
    fn ranges(&self) -> impl FnMut(FilePath, TextRange) -> Range {
        let mut known = HashMap::new();
        move |file, range| {
            let positions = known
                .entry(file)
                .or_insert_with(|| self.root.positions(file));
            positions.range(range)
        }
    }

    fn locations(&self, found: Vec<Occurrence>) -> Reply {
        let mut range = self.ranges();
        let location = |found: Occurrence| {
            Location::new(self.root.uri(found.file), range(found.file, found.range))
        };
        Reply::Now(json!(found.into_iter().map(location).collect::<Vec<_>>()))
    }
}

/// Names come from tables, so they are never sent as Markdown.
fn plain_text(value: String) -> MarkupContent {
    MarkupContent::new(MarkupKind::PlainText, value)
}

fn completion(request: Request<'_>) -> Handled {
    let mut items = Vec::new();
    for found in request
        .root
        .workspace()
        .completions(request.file, request.position()?)
    {
        items.push(CompletionItem {
            label: found.label,
            kind: Some(match found.kind {
                CompletionKind::Key => CompletionItemKind::Property,
                CompletionKind::Choice => CompletionItemKind::EnumMember,
                CompletionKind::Fact => CompletionItemKind::Variable,
                CompletionKind::Path => CompletionItemKind::File,
                _ => CompletionItemKind::Constant,
            }),
            detail: Some(found.detail).filter(|detail| !detail.is_empty()),
            text_edit: Some(TextEdit::new(request.positions.range(found.range), found.text).into()),
            ..CompletionItem::default()
        });
    }
    Ok(Reply::Now(json!(items)))
}

fn hover(request: Request<'_>) -> Handled {
    let position = request.position()?;
    let snapshot = request.root.workspace().snapshot();
    let Request {
        file, positions, ..
    } = request;
    Ok(Reply::Later(Box::new(move || {
        json!(snapshot.hover(file, position).map(|found| Hover {
            contents: plain_text(found.text).into(),
            range: Some(positions.range(found.range)),
        }))
    })))
}

fn inlay_hints(request: Request<'_>) -> Handled {
    let InlayHintParams { range, .. } = parse(request.params)?;
    let snapshot = request.root.workspace().snapshot();
    let Request {
        file, positions, ..
    } = request;
    Ok(Reply::Later(Box::new(move || {
        let hints = snapshot.hints(file).into_iter().map(|hint| InlayHint {
            position: positions.position(hint.position),
            label: hint.label.into(),
            kind: None,
            text_edits: None,
            tooltip: Some(plain_text(hint.detail).into()),
            padding_left: Some(true),
            padding_right: None,
            data: None,
        });
        let shown = hints.filter(|hint| (range.start..=range.end).contains(&hint.position));
        json!(shown.collect::<Vec<_>>())
    })))
}

fn definition(request: Request<'_>) -> Handled {
    let workspace = request.root.workspace();
    Ok(request.locations(workspace.definitions(request.file, request.position()?)))
}

fn references(request: Request<'_>) -> Handled {
    let ReferenceParams { context, .. } = parse(request.params)?;
    let workspace = request.root.workspace();
    let found = workspace.references(
        request.file,
        request.position()?,
        context.include_declaration,
    );
    Ok(request.locations(found))
}

fn prepare_rename(request: Request<'_>) -> Handled {
    let found = request
        .root
        .workspace()
        .name_to_rename(request.file, request.position()?);
    let (range, name) = found.map_err(|error| client::error(ErrorCode::RequestFailed, error))?;
    Ok(Reply::Now(json!(PrepareRenamePlaceholder::new(
        request.positions.range(range),
        name
    ))))
}

fn rename(request: Request<'_>) -> Handled {
    let RenameParams { new_name, .. } = parse(request.params)?;
    let found = request
        .root
        .workspace()
        .rename(request.file, request.position()?, &new_name);
    let found = found.map_err(|error| client::error(ErrorCode::RequestFailed, error))?;
    let mut range = request.ranges();
    let mut changes: HashMap<_, Vec<_>> = HashMap::new();
    for edit in found.edits {
        let edits = changes.entry(request.root.uri(edit.file)).or_default();
        edits.push(TextEdit::new(range(edit.file, edit.range), edit.text));
    }
    // In one message, since some editors show only the last.
    if !found.warnings.is_empty() {
        client::show_warning(found.warnings.join("\n"));
    }
    Ok(Reply::Now(json!(WorkspaceEdit::new(
        Some(changes),
        None,
        None
    ))))
}

fn code_actions(request: Request<'_>) -> Handled {
    let CodeActionParams { range, .. } = parse(request.params)?;
    let mut actions = Vec::new();
    for found in request.root.diagnostics(request.file) {
        let diagnostic = to_protocol(found, &request.positions);
        // Anywhere on its line will do, as editors that ask only at the cursor expect.
        if diagnostic.range.start.line > range.end.line
            || diagnostic.range.end.line < range.start.line
        {
            continue;
        }
        for (index, fix) in found.fixes().iter().enumerate() {
            let edit = TextEdit::new(request.positions.range(fix.range), fix.text.clone());
            let changes = HashMap::from([(request.root.uri(request.file), vec![edit])]);
            actions.push(CodeAction {
                title: match fix.text.as_str() {
                    "" => "Delete it".to_owned(),
                    " " => "Change to a space".to_owned(),
                    text => format!("Change to {text}"),
                },
                kind: Some(CodeActionKind::QuickFix),
                diagnostics: Some(vec![diagnostic.clone()]),
                is_preferred: Some(index == 0),
                edit: Some(WorkspaceEdit::new(Some(changes), None, None)),
                ..CodeAction::default()
            });
        }
    }
    Ok(Reply::Now(json!(actions)))
}
