//! Files as designers save them: each gives the clean file's result, or a message that names the cause.

mod directives;
mod encodings;
mod fixes;
mod layouts;
mod limits;
mod mistakes;
mod names;
mod numbers;
mod properties;
mod serialization;
mod sheets;
mod support;
mod values;
#[cfg(feature = "workbooks")]
mod workbooks;
