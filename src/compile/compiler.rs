//! Turns one table's drafts into nodes, and refuses all that could surprise a roll.
//!
//! An error does not stop it: the faulty part is left out, so that one pass finds the other errors too.

mod body;
mod choice;
mod extras;
mod pity;
mod spellings;
mod values;

use std::sync::Arc;

use self::spellings::Spellings;
use super::link::{
    Linker,
    draft::{Draft, Field, List, field, switch},
    scope::Scope,
};
use crate::{
    Limit, Rarity, TableId,
    collections::IndexMap,
    diagnostic::{Diagnostic, FilePath, Problem, Site, TablePath},
    table::{
        definitions::{Declared, Definitions, Namespace},
        node::{Body, Node, Quantity, Rules},
        rule_analysis::RuleAnalysis,
    },
};

pub(super) struct Compiler<'c, 'l> {
    linker: &'c mut Linker<'l>,
    owner: FilePath,
    /// The last overlay that patched this table.
    patched_by: Option<FilePath>,
    scopes: IndexMap<FilePath, Arc<Scope>>,
    refers_to: IndexMap<TablePath, Arc<Rules>>,
    /// Of this table's files, and of the tables that it has referred to so far.
    definitions: Definitions,
    spellings: Spellings,
    faults: usize,
    /// Of the formulas of the rule being compiled.
    kills_horizon: u64,
}

/// What the rules around a rule mean for it.
#[derive(Clone, Copy, Default)]
struct Place {
    /// The list that it is an entry of, unless it is a table's own.
    list: Option<List>,
    /// Whether that list takes its `chance` as a share.
    chance_is_share: bool,
    has_pity: bool,
    rarity: Option<Rarity>,
    /// Under `unique_items` or `skip_owned`, where a sure entry may be passed over.
    excluding: bool,
}

impl Place {
    fn in_list(self, list: List) -> Self {
        Self {
            list: Some(list),
            chance_is_share: false,
            has_pity: false,
            ..self
        }
    }
}

impl<'c, 'l> Compiler<'c, 'l> {
    pub(super) fn new(
        linker: &'c mut Linker<'l>,
        owner: FilePath,
        patched_by: Option<FilePath>,
    ) -> Self {
        let (scopes, refers_to, definitions, spellings) = Default::default();
        Self {
            linker,
            owner,
            patched_by,
            scopes,
            refers_to,
            definitions,
            spellings,
            faults: 0,
            kills_horizon: 0,
        }
    }

    pub(super) fn table(
        mut self,
        id: TableId,
        path: TablePath,
        drafts: &[Draft<'_>],
        site: &Site,
    ) -> Option<Rules> {
        self.scope(path.file)?;
        let nodes = self.list(drafts, Place::default());
        let analysis = RuleAnalysis::of_list(&nodes);
        if let Some(limit) = analysis.exceeded_limit() {
            self.refuse(site.key_error(Problem::exceeds(limit)));
        }
        let files = self
            .scopes
            .values()
            .flat_map(|scope| &scope.files)
            .map(|file| file.file.clone())
            .collect();
        let refers_to = self.refers_to.into_values().collect();
        (self.faults == 0).then_some(Rules {
            id,
            path,
            nodes,
            analysis,
            definitions: self.definitions,
            files,
            refers_to,
        })
    }

    fn list(&mut self, drafts: &[Draft<'_>], place: Place) -> Vec<Node> {
        drafts.iter().map(|draft| self.rule(draft, place)).collect()
    }

    fn rule(&mut self, draft: &Draft<'_>, place: Place) -> Node {
        if self.linker.findings(self.owner).has_enough_errors() {
            self.faults += 1;
            let (body, site, analysis) =
                (Body::Nothing, draft.site().clone(), RuleAnalysis::default());
            return Node {
                body,
                chance: None,
                rolls: Quantity::ONE,
                rarity: None,
                extras: None,
                analysis,
                site,
            };
        }
        let faults_before = self.faults;
        let outer_horizon = std::mem::take(&mut self.kills_horizon);
        self.check_place(draft, place);

        let rarity = field!(draft, rarity).and_then(|field| self.rarity(field));
        let excluding = place.excluding
            || switch!(draft, unique_items)
                .or(switch!(draft, skip_owned))
                .is_some();
        let inside = Place {
            rarity: rarity.or(place.rarity),
            excluding,
            ..place
        };
        let mut node = Node {
            body: self.body(draft, inside),
            chance: if place.chance_is_share {
                None
            } else {
                self.own_chance(draft)
            },
            rolls: field!(draft, rolls)
                .map_or(Quantity::ONE, |rolls| self.quantity(rolls, Limit::Rolls)),
            rarity,
            extras: None,
            analysis: RuleAnalysis::default(),
            site: draft.site().clone(),
        };
        node.extras = self.extras(draft, &node, place);
        node.analysis = RuleAnalysis::of_rule(
            &node,
            std::mem::replace(&mut self.kills_horizon, outer_horizon),
        );

        if let Some(limit) = node.analysis.exceeded_limit() {
            self.refuse(draft.site().error(Problem::exceeds(limit)));
            // The rules around it would only repeat the error.
            (node.body, node.extras, node.analysis) =
                (Body::Nothing, None, RuleAnalysis::default());
        } else if self.faults == faults_before {
            self.warn_of_rule(draft, &node);
        }
        node
    }

    fn rarity(&mut self, written: Field<'_, String>) -> Option<Rarity> {
        let scope = self.scope(written.file())?;
        let rarity = self.accept(scope.rarity(written.value), || written.site())?;
        if scope.rarities().is_empty()
            && let Some(problem) = self.spellings.rarity(rarity.as_str())
        {
            self.warn(written.site().warning(problem));
        }
        Some(rarity)
    }

    /// Refuses the keys that mean nothing in the list that the rule stands in.
    fn check_place(&mut self, draft: &Draft<'_>, place: Place) {
        if place.list != Some(List::Pick) {
            let help = "for a drop that comes only sometimes, use `chance`";
            self.refuse_key(
                field!(draft, weight),
                Problem::new("`weight` is for the entries of a `pick`").help(help),
            );
        }
        if !place.has_pity {
            self.refuse_key(
                switch!(draft, featured),
                Problem::new("`featured` is for the entries of a `pick` with `pity`"),
            );
        }
        if let Some(list @ (List::Pick | List::First | List::RoundTable)) = place.list {
            let problem = Problem::new(format!(
                "`each_player` cannot stand on an entry of a `{}`",
                list.key()
            ));
            self.refuse_key(
                field!(draft, each_player),
                problem.help(format!("move it to the `{}` itself", list.key())),
            );
        }
    }

    fn refuse(&mut self, mut error: Diagnostic) {
        if let Some(overlay) = self.patched_by.filter(|_| error.file == self.owner) {
            error.message += &format!(" (`{overlay}` patches this table)");
        }
        self.faults += 1;
        self.linker.report(self.owner, error);
    }

    fn warn(&mut self, warning: Diagnostic) {
        self.linker.report(self.owner, warning);
    }

    /// Refuses a key, if it is there.
    fn refuse_key<T>(&mut self, field: Option<Field<'_, T>>, problem: Problem) {
        if let Some(field) = field {
            self.refuse(field.site().key_error(problem));
        }
    }

    fn accept<T>(&mut self, result: Result<T, Problem>, site: impl FnOnce() -> Site) -> Option<T> {
        result
            .map_err(|problem| self.refuse(site().error(problem)))
            .ok()
    }

    /// The names that a key from `file` may use. A patched rule has keys from several files.
    fn scope(&mut self, file: FilePath) -> Option<Arc<Scope>> {
        if let Some(scope) = self.scopes.get(&file) {
            return Some(scope.clone());
        }
        let Some(scope) = self.linker.scope(file) else {
            self.faults += 1;
            return None;
        };
        self.absorb(&scope.definitions);
        self.scopes.insert(file, scope.clone());
        Some(scope)
    }

    fn absorb(&mut self, other: &Definitions) {
        self.faults += usize::from(!self.linker.absorb(self.owner, &mut self.definitions, other));
    }

    fn declared(&mut self, namespace: Namespace, name: &str, site: &Site) -> Option<Arc<Declared>> {
        let found = self
            .scope(site.file())?
            .definitions
            .find(namespace, name)
            .cloned();
        self.linker
            .findings(self.owner)
            .used
            .insert((namespace, name.into()));
        self.accept(found, || site.clone())
    }

    fn reference(&mut self, written: &str, site: &Site) -> Option<Arc<Rules>> {
        let path = self.accept(site.file().resolve(written), || site.clone())?;
        let Some(rules) = self.linker.table(path, site) else {
            self.faults += 1;
            return None;
        };
        if self.refers_to.insert(path, rules.clone()).is_none() {
            self.absorb(&rules.definitions);
        }
        Some(rules)
    }
}
