//! The `loot` command, run as people run it.

mod audit;
mod check;
mod diff;
mod estimates;
mod guide;
mod import;
mod odds;
mod report;
mod roll;
mod safety;
mod schema;
mod sim;
mod solve;
mod sources;
mod support;
mod workbooks;
