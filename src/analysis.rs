//! Answers questions about tables: data in, serializable data out, and no I/O.

mod assumptions;
pub mod consistency;

pub use self::assumptions::Assumption;
