//! Files as designers save them: each gives the clean file's result, or a message that names the cause.

mod encodings;
mod numbers;
mod sheets;
mod support;
