//! The engine without Bevy: a file for each behaviour, linked as one binary.

mod reference;
mod support;
mod worked_tables;
