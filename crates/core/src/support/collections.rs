//! Maps and sets with a fast hasher. Where the order affects a result, iterate only over an
//! `IndexMap` or `IndexSet`.

#![allow(missing_docs, reason = "only `internal` exports these")]

use foldhash::fast::FixedState;

pub type HashMap<K, V> = std::collections::HashMap<K, V, FixedState>;
pub type HashSet<K> = std::collections::HashSet<K, FixedState>;
pub type IndexMap<K, V> = indexmap::IndexMap<K, V, FixedState>;
pub type IndexSet<K> = indexmap::IndexSet<K, FixedState>;
