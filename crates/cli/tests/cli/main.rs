//! The `loot` command, run as people run it.

mod audit;
mod check;
mod diff;
mod edit;
mod estimates;
mod goals;
mod guide;
mod import;
mod income;
mod lsp;
mod multiply;
mod need;
mod new;
mod odds;
mod over;
mod props;
mod rename;
mod report;
mod roll;
mod safety;
mod schema;
mod sim;
mod solve;
mod sources;
mod support;
mod workbooks;
