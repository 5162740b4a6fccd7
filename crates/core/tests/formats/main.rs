//! Files as designers save them: each gives the clean file's result, or a message that names the cause.

#[cfg(feature = "workbooks")]
mod damage;
mod directives;
mod encodings;
mod fixes;
mod layouts;
mod limits;
#[cfg(feature = "workbooks")]
mod mappings;
#[cfg(feature = "workbooks")]
mod misreads;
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
