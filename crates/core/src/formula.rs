//! Formulas and conditions. Their types are checked on load, so evaluation cannot fail.

mod describe;
mod expression;
mod lexer;
mod parser;
pub(crate) mod random;
mod range;

pub use self::expression::BuiltIn;
pub use self::lexer::{continues_name, owned_ids};
pub(crate) use self::{
    describe::describe_condition,
    expression::{
        Comparison, DefaultFacts, FactOwner, FactRef, FactSource, Formula, Function, Operator,
        RandomFunction,
    },
    lexer::names,
    parser::{FactDeclarations, Local, Randomness, is_fact_name, parse, parse_fact, parse_with},
    random::FormulaScope,
    range::ValueRange,
};
