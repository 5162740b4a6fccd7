//! Formulas and conditions. Their types are checked on load, so evaluation cannot fail.

mod describe;
mod expression;
mod lexer;
mod parser;
mod range;

#[cfg(feature = "cli")]
pub(crate) use self::lexer::continues_name;
pub(crate) use self::{
    describe::describe_condition,
    expression::{
        BuiltIn, Comparison, DefaultFacts, FactOwner, FactRef, FactSource, Formula, Operator,
    },
    parser::{FactDeclarations, is_fact_name, parse, parse_fact},
    range::ValueRange,
};
