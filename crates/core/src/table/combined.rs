//! Tables that are made only to be analysed, and never rolled.

use std::sync::{Arc, OnceLock};

use super::{Root, Table, node::Rules, rule_analysis::RuleAnalysis};
use crate::support::collections::IndexSet;

impl Table {
    /// A table that has only these lists of rules, and the definitions of `self` as well as theirs.
    ///
    /// Unlike [`join`](Self::join), it checks no limit and allows definitions that differ.
    pub(crate) fn with_lists<'a>(&self, lists: impl IntoIterator<Item = &'a Arc<Rules>>) -> Self {
        let mut analysis = RuleAnalysis::default();
        let mut definitions = self.0.definitions.clone();
        let mut parts = Vec::new();
        let mut seen = IndexSet::default();
        for rules in lists {
            if seen.insert(Arc::as_ptr(rules)) {
                analysis = analysis.and(rules.analysis);
                definitions.merge(&rules.definitions);
                parts.push(Self(Arc::new(self.root_of(rules.clone()))));
            }
        }
        let empty = Rules {
            id: self.id(),
            path: self.path(),
            nodes: Vec::new(),
            analysis: RuleAnalysis::default(),
            definitions: definitions.clone(),
            files: Vec::new(),
            refers_to: Vec::new(),
        };
        Self(Arc::new(Root {
            analysis,
            has_resets: definitions.has_resets(),
            definitions,
            parts: parts.into(),
            ..self.root_of(Arc::new(empty))
        }))
    }

    fn root_of(&self, rules: Arc<Rules>) -> Root {
        Root {
            analysis: rules.analysis,
            definitions: rules.definitions.clone(),
            has_resets: rules.definitions.has_resets(),
            rules,
            globals: Arc::new([]),
            overlays: self.0.overlays.clone(),
            dependencies: OnceLock::new(),
            owned_counts: OnceLock::new(),
            goals: Vec::new(),
            file: self.0.file.clone(),
            rarities: self.0.rarities.clone(),
            parts: Box::new([]),
        }
    }
}
