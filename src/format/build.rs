//! Building documents in code. Each method sets the key of its name, and takes the spellings that a file does.

use super::{
    Count, CounterNames, Document, EachPlayer, Goal, ItemDefinition, Luck, Patch, PityDefinition,
    Prop, Rule, StockDefinition, Value,
};
use crate::FactValue;

macro_rules! setters {
    ($($method:ident sets $key:ident: $value:ty),* $(,)?) => {$(
        #[doc = concat!("Sets [`", stringify!($key), "`](field@Self::", stringify!($key), ").")]
        #[must_use]
        pub fn $method(mut self, $key: $value) -> Self {
            self.$key = Some($key.into());
            self
        }
    )*};
}

macro_rules! switches {
    ($($key:ident),*) => {$(
        #[doc = concat!("Turns on [`", stringify!($key), "`](field@Self::", stringify!($key), ").")]
        #[must_use]
        pub fn $key(mut self) -> Self {
            self.$key = Some(true);
            self
        }
    )*};
}

macro_rules! rule_lists {
    ($($key:ident),*) => {$(
        #[doc = concat!("Sets [`", stringify!($key), "`](field@Self::", stringify!($key), ").")]
        #[must_use]
        pub fn $key(mut self, rules: impl IntoIterator<Item = Rule>) -> Self {
            self.$key = Some(rules.into_iter().collect());
            self
        }
    )*};
}

macro_rules! constructors {
    ($($key:ident),* ; $($list:ident),*) => {
        $(
            #[doc = concat!("Starts with [`", stringify!($key), "`](field@Self::", stringify!($key), ").")]
            pub fn $key($key: impl Into<String>) -> Self {
                Self { $key: Some($key.into()), ..Self::default() }
            }
        )*
        $(
            #[doc = concat!("Starts with [`", stringify!($list), "`](field@Self::", stringify!($list), ").")]
            pub fn $list(rules: impl IntoIterator<Item = Rule>) -> Self {
                Self { $list: Some(rules.into_iter().collect()), ..Self::default() }
            }
        )*
    };
}

impl Rule {
    constructors!(item, table, custom; all, pick, round_table, first);

    /// A rule that drops nothing.
    pub fn nothing() -> Self {
        Self {
            nothing: Some(true),
            ..Self::default()
        }
    }

    setters! {
        with_id sets id: impl Into<String>,
        with_weight sets weight: impl Into<Value>,
        with_amount sets amount: impl Into<Count>,
        with_chance sets chance: impl Into<Value>,
        with_luck sets luck: Luck,
        with_rolls sets rolls: impl Into<Count>,
        with_scale sets scale: impl Into<Value>,
        with_rarity sets rarity: impl Into<String>,
        with_limit sets limit: u64,
        with_label sets label: impl Into<String>,
        with_stream sets stream: impl Into<String>,
        with_pity sets pity: impl Into<CounterNames>,
        with_stock sets stock: impl Into<String>,
        with_args sets args: serde_json::Value,
        when sets when: impl Into<Value>,
        each_player sets each_player: EachPlayer,
    }
    switches!(
        hidden,
        featured,
        unique,
        unique_items,
        skip_owned,
        rarest_first,
        until_hit
    );
    rule_lists!(rules, on_success, on_failed_roll, on_failed_condition);

    /// Adds a fact to [`with`](field@Self::with).
    #[must_use]
    pub fn with_fact(mut self, name: impl Into<String>, value: impl Into<FactValue>) -> Self {
        self.with.insert(name.into(), value.into());
        self
    }

    /// Adds to [`props`](field@Self::props).
    #[must_use]
    pub fn with_prop(mut self, name: impl Into<String>, prop: impl Into<Prop>) -> Self {
        self.props.insert(name.into(), prop.into());
        self
    }
}

impl Document {
    /// A document whose own table is `drops`.
    ///
    /// ```
    /// # use bevy_loot::format::{Document, Rule};
    /// let bandit = Document::new([
    ///     Rule::item("gold").with_amount(10..=20),
    ///     Rule::item("shackle").with_chance("1/50"),
    /// ]);
    /// ```
    pub fn new(drops: impl IntoIterator<Item = Rule>) -> Self {
        Self {
            drops: Some(drops.into_iter().collect()),
            ..Self::default()
        }
    }

    setters! {
        with_id sets id: impl Into<String>,
        with_name sets name: impl Into<String>,
    }

    /// Adds to [`tables`](Self::tables).
    #[must_use]
    pub fn with_table(
        mut self,
        name: impl Into<String>,
        rules: impl IntoIterator<Item = Rule>,
    ) -> Self {
        self.tables.insert(name.into(), rules.into_iter().collect());
        self
    }

    /// Adds to [`items`](Self::items).
    #[must_use]
    pub fn with_item(mut self, id: impl Into<String>, item: ItemDefinition) -> Self {
        self.items.get_or_insert_default().insert(id.into(), item);
        self
    }

    /// Adds to [`facts`](Self::facts).
    #[must_use]
    pub fn with_fact(mut self, name: impl Into<String>, default: impl Into<FactValue>) -> Self {
        self.facts.insert(name.into(), default.into());
        self
    }

    /// Adds to [`pity`](Self::pity).
    #[must_use]
    pub fn with_pity(mut self, name: impl Into<String>, counter: PityDefinition) -> Self {
        self.pity.insert(name.into(), counter);
        self
    }

    /// Adds to [`stock`](Self::stock).
    #[must_use]
    pub fn with_stock(mut self, name: impl Into<String>, pool: StockDefinition) -> Self {
        self.stock.insert(name.into(), pool);
        self
    }

    /// Adds to [`goals`](Self::goals).
    #[must_use]
    pub fn with_goal(mut self, goal: Goal) -> Self {
        self.goals.push(goal);
        self
    }

    /// Adds to [`global`](Self::global).
    #[must_use]
    pub fn with_global(mut self, rule: Rule) -> Self {
        self.global.push(rule);
        self
    }

    /// Adds to [`patches`](Self::patches).
    #[must_use]
    pub fn with_patch(mut self, patch: Patch) -> Self {
        self.patches.push(patch);
        self
    }
}

impl ItemDefinition {
    setters! {
        with_name sets name: impl Into<String>,
        with_rarity sets rarity: impl Into<String>,
        with_value sets value: f64,
        opens sets opens: impl Into<String>,
    }
}

impl PityDefinition {
    setters! {
        with_rarity sets rarity: impl Into<String>,
        with_base sets base: impl Into<Value>,
        with_soft_start sets soft_start: u64,
        with_step sets step: impl Into<Value>,
        with_hard sets hard: u64,
        with_featured sets featured: impl Into<Value>,
    }
    switches!(keep_rate);
}

impl StockDefinition {
    /// One pool of `total`, with no end.
    pub fn new(total: u64) -> Self {
        Self {
            total,
            ..Self::default()
        }
    }

    setters! {
        with_start sets start: f64,
        with_slices sets slices: u64,
        with_slice_seconds sets slice_seconds: f64,
        with_repeat_seconds sets repeat_seconds: f64,
    }
    switches!(carry_over, redraw);
}

impl Goal {
    constructors!(pity, item;);

    setters! {
        with_chance_min sets chance_min: impl Into<Value>,
        with_chance_max sets chance_max: impl Into<Value>,
        with_p50_max sets p50_max: u64,
        with_p90_max sets p90_max: u64,
        with_p99_max sets p99_max: u64,
    }
}

impl Patch {
    /// A patch of the tables that the path or glob names.
    pub fn new(table: impl Into<String>) -> Self {
        Self {
            table: table.into(),
            ..Self::default()
        }
    }

    setters! {
        on_rule sets rule: impl Into<String>,
        on_item sets item: impl Into<String>,
        set sets set: Rule,
    }
    switches!(remove);

    /// Sets [`add`](field@Self::add).
    #[must_use]
    pub fn adding(mut self, rules: impl IntoIterator<Item = Rule>) -> Self {
        self.add = Some(rules.into_iter().collect());
        self
    }
}
