//! Macros for the methods that build a document in code.
//!
//! Each method sets the key of the same name, and accepts the same spellings as a file.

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
            #[doc = concat!("Creates one with only [`", stringify!($key), "`](field@Self::", stringify!($key), ").")]
            pub fn $key($key: impl Into<String>) -> Self {
                Self { $key: Some($key.into()), ..Self::default() }
            }
        )*
        $(
            #[doc = concat!("Creates one with only [`", stringify!($list), "`](field@Self::", stringify!($list), ").")]
            pub fn $list(rules: impl IntoIterator<Item = Rule>) -> Self {
                Self { $list: Some(rules.into_iter().collect()), ..Self::default() }
            }
        )*
    };
}

pub(super) use constructors;
pub(super) use rule_lists;
pub(super) use setters;
pub(super) use switches;
