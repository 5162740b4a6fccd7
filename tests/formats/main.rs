//! Files as designers save them: each gives the clean file's result, or a message that names the cause.

mod encodings;
mod limits;
mod mistakes;
mod numbers;
mod properties;
mod serialization;
mod sheets;
mod support;
