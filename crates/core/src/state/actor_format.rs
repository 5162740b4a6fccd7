//! How an [`Actor`] is stored.
//!
//! Version 1 stored five fields and no version. So a binary format has a tag where the id was, and
//! then all six fields.

use std::fmt;

use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{self, MapAccess, SeqAccess, value::MapAccessDeserializer},
    ser::SerializeStruct,
};

use super::{
    actor::{Actor, LootId},
    forced::ForcedDrops,
    pity::Pity,
};
use crate::{LootFacts, LootMemory, model::owned::OwnedItems};

const TAG: &str = "\0loot2";
const FIELDS: &[&str] = &["tag", "id", "facts", "pity", "owned", "forced", "memory"];

impl Serialize for Actor {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self {
            id,
            facts,
            pity,
            owned,
            forced,
            memory,
        } = self;
        let has_tag = !serializer.is_human_readable();
        let length = 6 + usize::from(has_tag);
        let mut fields = serializer.serialize_struct("Actor", length)?;
        if has_tag {
            fields.serialize_field("tag", &Some(TAG))?;
        }
        fields.serialize_field("id", id)?;
        fields.serialize_field("facts", facts)?;
        fields.serialize_field("pity", pity)?;
        fields.serialize_field("owned", owned)?;
        fields.serialize_field("forced", forced)?;
        fields.serialize_field("memory", memory)?;
        fields.end()
    }
}

impl<'de> Deserialize<'de> for Actor {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_struct("Actor", FIELDS, ActorVisitor)
    }
}

/// An actor in a format that names its fields.
#[derive(Deserialize)]
#[serde(rename = "Actor", deny_unknown_fields)]
struct NamedFields {
    #[serde(rename = "tag")]
    _tag: Option<String>,
    id: Option<LootId>,
    facts: LootFacts,
    pity: Option<Pity>,
    owned: Option<OwnedItems>,
    forced: ForcedDrops,
    #[serde(default)]
    memory: LootMemory,
}

struct ActorVisitor;

impl<'de> de::Visitor<'de> for ActorVisitor {
    type Value = Actor;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("struct Actor")
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Actor, A::Error> {
        let NamedFields {
            _tag,
            id,
            facts,
            pity,
            owned,
            forced,
            memory,
        } = NamedFields::deserialize(MapAccessDeserializer::new(map))?;
        Ok(Actor {
            id,
            facts,
            pity,
            owned,
            forced,
            memory,
        })
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut input: A) -> Result<Actor, A::Error> {
        let first: Option<LootId> = next(&mut input)?;
        let has_tag = first.as_ref().is_some_and(|id| id.as_str() == TAG);
        Ok(Actor {
            id: if has_tag { next(&mut input)? } else { first },
            facts: next(&mut input)?,
            pity: next(&mut input)?,
            owned: next(&mut input)?,
            forced: next(&mut input)?,
            memory: if has_tag {
                next(&mut input)?
            } else {
                LootMemory::default()
            },
        })
    }
}

fn next<'de, T: Deserialize<'de>, A: SeqAccess<'de>>(input: &mut A) -> Result<T, A::Error> {
    input
        .next_element()?
        .ok_or_else(|| de::Error::custom("an actor lacks a field"))
}
