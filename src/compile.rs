//! Turns documents into a [`Table`](crate::Table): includes, links, patches and validates them.

mod compiler;
pub(crate) mod link;
