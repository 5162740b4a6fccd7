//! The requests that the page can make. Its types, in `web/editor/types.d.ts`, are generated from these.

use axum::{
    Json,
    routing::{MethodRouter, post},
};
use schemars::{JsonSchema, Schema, SchemaGenerator, generate::SchemaSettings};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Map, Value, json};

use super::{
    api_error::ApiResult,
    editing, figures, file_view, folder,
    job::{self, Job, SharedSession},
    keys, live, mapping, plans, questions, saving, solving,
};

struct Endpoint {
    name: &'static str,
    route: MethodRouter<SharedSession>,
    request: fn(&mut SchemaGenerator) -> Schema,
    answer: fn(&mut SchemaGenerator) -> Schema,
}

fn endpoint<R, A>(name: &'static str, handler: fn(&Job, R) -> ApiResult<A>) -> Endpoint
where
    R: DeserializeOwned + JsonSchema + Send + 'static,
    A: Serialize + JsonSchema + Send + 'static,
{
    Endpoint {
        name,
        route: job::route(handler),
        request: SchemaGenerator::subschema_for::<R>,
        answer: SchemaGenerator::subschema_for::<A>,
    }
}

fn endpoints() -> Vec<Endpoint> {
    vec![
        endpoint("status", folder::status),
        endpoint("directory", folder::directory),
        endpoint("keys", keys::keys),
        endpoint("overview", folder::overview),
        endpoint("sources", folder::sources),
        endpoint("file", file_view::file),
        endpoint("names", file_view::names),
        endpoint("reference", file_view::reference),
        endpoint("cells", mapping::cells),
        endpoint("mappings", mapping::mappings),
        endpoint("change", editing::change),
        endpoint("apply", editing::apply),
        endpoint("create", editing::create),
        endpoint("shares", figures::shares),
        endpoint("odds", figures::odds),
        endpoint("goals", figures::goals),
        endpoint("plots", figures::plots),
        endpoint("sweep", questions::sweep),
        endpoint("need", questions::need),
        endpoint("roll", questions::roll),
        endpoint("solve", solving::solve),
        endpoint("plans", plans::plans),
        endpoint("plan_text", plans::plan_text),
        endpoint("plan", plans::plan),
        endpoint("playtest", live::playtest),
        endpoint("recount", live::recount),
        endpoint("review", saving::review),
        endpoint("impact", saving::impact),
        endpoint("save", saving::save),
    ]
}

/// Each request by its name, and `types`, which describes the others.
pub fn routes() -> impl Iterator<Item = (&'static str, MethodRouter<SharedSession>)> {
    let types = ("types", post(async || Json(schema())));
    let all = endpoints().into_iter();
    all.map(|own| (own.name, own.route)).chain([types])
}

/// A JSON Schema with the request and the answer of each endpoint.
fn schema() -> Value {
    let object = |properties: Map<String, Value>| {
        let required = Vec::from_iter(properties.keys());
        json!({"type": "object", "required": required, "properties": properties})
    };
    let mut requests = SchemaSettings::draft07().for_deserialize().into_generator();
    let mut answers = SchemaSettings::draft07().for_serialize().into_generator();
    let all = endpoints().into_iter().map(|own| {
        let both = [
            ("request".to_owned(), (own.request)(&mut requests).into()),
            ("answer".to_owned(), (own.answer)(&mut answers).into()),
        ];
        (own.name.to_owned(), object(Map::from_iter(both)))
    });
    let mut schema = object(all.collect());
    let mut definitions = requests.take_definitions(true);
    definitions.extend(answers.take_definitions(true));
    schema["definitions"] = definitions.into();
    schema
}
