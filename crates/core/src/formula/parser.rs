//! Parses a formula and checks its types.

use std::sync::Arc;

use super::{
    expression::{
        BuiltIn, Comparison, DefaultFacts, FactOwner, FactRef, Formula, Function, Operator,
        RandomFunction,
    },
    lexer::{self, SpannedToken, Token},
};
use crate::{
    FactKind, FactValue, Limit, Symbol,
    diagnostic::{Problem, characters::normalize_name},
    memory::Variable,
};

/// The facts that a file declares or includes.
pub(crate) trait FactDeclarations {
    fn default_of(&self, name: &str) -> Option<FactValue>;
    fn fact_names(&self) -> Vec<&str>;
    fn variable(&self, name: &str) -> Option<Arc<Variable>>;
}

/// Returns `true` if `name` can be written as a fact in a formula.
pub(crate) fn is_fact_name(name: &str) -> bool {
    name.starts_with(lexer::starts_name)
        && name.chars().all(lexer::continues_name)
        && !matches!(name, "true" | "false")
}

/// The random functions that a formula may use.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Randomness {
    None,
    /// All but `real`.
    Whole,
    Any,
}

/// A name that is not a fact, with its value where it is missing. `None` is a prop that a formula
/// cannot read.
pub(crate) type Local = (Symbol, Option<FactValue>);

/// Parses `text`, which may start with `=`. If `wanted` is set, the result must have that type.
pub(crate) fn parse(
    text: &str,
    wanted: Option<FactKind>,
    declared: &dyn FactDeclarations,
) -> Result<Formula, Problem> {
    parse_with(text, wanted, declared, Randomness::None, &[])
}

/// Like [`parse`], for a place that allows more.
pub(crate) fn parse_with(
    text: &str,
    wanted: Option<FactKind>,
    declared: &dyn FactDeclarations,
    randomness: Randomness,
    locals: &[Local],
) -> Result<Formula, Problem> {
    let start = lexer::start(text);
    let mut parser = Parser {
        text,
        next: lexer::next(text, start)?,
        depth: 0,
        declared,
        randomness,
        locals,
    };
    let formula = parser.any()?;
    if parser.next.token != Token::End {
        return Err(parser.unexpected("an operator"));
    }
    if let Some(wanted) = wanted {
        expect_kind(&formula, wanted, start)?;
    }
    Ok(formula)
}

/// Parses `level`, `source.level`, `recipient.level` or `world.level`.
pub(crate) fn parse_fact(
    written: &str,
    declared: &dyn FactDeclarations,
) -> Result<FactRef, Problem> {
    let (owner, name) = match written.split_once('.') {
        None => (FactOwner::Nearest, written),
        Some(("source", name)) => (FactOwner::Source, name),
        Some(("recipient", name)) => (FactOwner::Recipient, name),
        Some(("world", name)) => (FactOwner::World, name),
        Some((other, _)) => {
            return Err(Problem::new(format!("`{other}` has no facts"))
                .help("before the dot, write `source`, `recipient` or `world`"));
        }
    };
    let is_clock = name == BuiltIn::Clock.name() && declared.default_of(name).is_none();
    let built_in = BuiltIn::named(name).or(is_clock.then_some(BuiltIn::Clock));
    let default = declared
        .default_of(name)
        .or_else(|| built_in.map(BuiltIn::default_value))
        .ok_or_else(|| {
            let known = declared
                .fact_names()
                .into_iter()
                .chain(BuiltIn::ALL.map(BuiltIn::name));
            let problem = Problem::new(format!("the fact `{name}` is not declared"));
            if name == "note" {
                return problem.help("in `facts`, text under `note` is a comment; rename the fact");
            }
            if name == "amount" {
                return problem.help("only `update` can read the amount that dropped; for a fact of this name, give it a default in `facts`");
            }
            problem
                .help(format!(
                    "give it a default in `facts`, or write '{name}' if it is text"
                ))
                .suggest_name(name, known)
        })?;
    let variable = declared.variable(name);
    if variable.is_some() && owner != FactOwner::Nearest {
        let problem = Problem::new(format!(
            "`{name}` is a variable, and its `per` says whose it is"
        ));
        return Err(problem.help(format!("write `{name}`")));
    }
    Ok(FactRef {
        name: name.into(),
        owner,
        default,
        built_in,
        variable,
    })
}

fn expect_kind(formula: &Formula, wanted: FactKind, at: usize) -> Result<(), Problem> {
    let found = formula.kind();
    if found == wanted {
        return Ok(());
    }
    let problem = Problem::new(format!("this is {found}, where {wanted} is needed")).at(at);
    Err(match (found, wanted) {
        (FactKind::Number, FactKind::Bool) => {
            problem.help("compare it with something, as in `level > 0`")
        }
        (FactKind::Bool, FactKind::Number) => problem.help("write if(condition, this, otherwise)"),
        _ => problem,
    })
}

/// A recursive descent parser. From the lowest precedence to the highest, its levels are `any`
/// (`||`), `all` (`&&`), `comparison`, `sum`, `product`, `unary` and `atom`.
struct Parser<'a> {
    text: &'a str,
    next: SpannedToken<'a>,
    depth: u64,
    declared: &'a dyn FactDeclarations,
    randomness: Randomness,
    locals: &'a [Local],
}

/// The parser's method for one level of precedence.
type ParseFn<'a> = fn(&mut Parser<'a>) -> Result<Formula, Problem>;

impl<'a> Parser<'a> {
    fn advance(&mut self) -> Result<(), Problem> {
        self.next = lexer::next(self.text, self.next.end)?;
        Ok(())
    }

    fn is_at(&self, symbol: &str) -> bool {
        matches!(self.next.token, Token::Symbol(next) if next == symbol)
    }

    /// Consumes `symbol` if it is next, and returns whether it was.
    fn take(&mut self, symbol: &str) -> Result<bool, Problem> {
        let found = self.is_at(symbol);
        if found {
            self.advance()?;
        }
        Ok(found)
    }

    fn expect_closing_bracket(&mut self) -> Result<(), Problem> {
        if self.take(")")? {
            Ok(())
        } else {
            Err(self.unexpected("`)`"))
        }
    }

    fn unexpected(&self, wanted: &str) -> Problem {
        let found = &self.text[self.next.start..self.next.end];
        let problem = match self.next.token {
            Token::End => Problem::new(format!("the formula ends where it needs {wanted}")),
            _ => Problem::new(format!("expected {wanted}, found `{found}`")),
        };
        let hint = match found {
            "and" => Some("write `&&`"),
            "or" => Some("write `||`"),
            "," => Some("decimals use a point, as in 2.5"),
            "<" | "<=" | ">" | ">=" => Some("join two comparisons with `&&`"),
            _ => None,
        };
        problem.suggest(hint.map(str::to_owned)).at(self.next.start)
    }

    /// Parses an operand and checks its type.
    fn typed(&mut self, parse_operand: ParseFn<'a>, wanted: FactKind) -> Result<Formula, Problem> {
        let start = self.next.start;
        let formula = parse_operand(self)?;
        expect_kind(&formula, wanted, start)?;
        Ok(formula)
    }

    /// Runs `inside` one level deeper, within the limit on nesting.
    fn nested<T>(
        &mut self,
        inside: impl FnOnce(&mut Self) -> Result<T, Problem>,
    ) -> Result<T, Problem> {
        if self.depth == Limit::FormulaNesting.max() {
            return Err(Problem::exceeds(Limit::FormulaNesting).at(self.next.start));
        }
        self.depth += 1;
        let result = inside(self);
        self.depth -= 1;
        result
    }

    fn any(&mut self) -> Result<Formula, Problem> {
        self.logic("||", Self::all, Formula::Any)
    }

    fn all(&mut self) -> Result<Formula, Problem> {
        self.logic("&&", Self::comparison, Formula::All)
    }

    fn logic(
        &mut self,
        symbol: &str,
        parse_operand: ParseFn<'a>,
        join: fn(Vec<Formula>) -> Formula,
    ) -> Result<Formula, Problem> {
        let start = self.next.start;
        let first = parse_operand(self)?;
        if !self.is_at(symbol) {
            return Ok(first);
        }
        expect_kind(&first, FactKind::Bool, start)?;
        let mut parts = vec![first];
        while self.take(symbol)? {
            parts.push(self.typed(parse_operand, FactKind::Bool)?);
        }
        Ok(join(parts))
    }

    fn comparison(&mut self) -> Result<Formula, Problem> {
        let start = self.next.start;
        let left = self.sum()?;
        let Some(comparison) = Comparison::ALL
            .iter()
            .copied()
            .find(|comparison| self.is_at(comparison.symbol()))
        else {
            return Ok(left);
        };
        if !matches!(comparison, Comparison::Equal | Comparison::NotEqual) {
            expect_kind(&left, FactKind::Number, start)?;
        }
        self.advance()?;
        let right = self.typed(Self::sum, left.kind())?;
        Ok(Formula::Compare(comparison, Box::new([left, right])))
    }

    fn sum(&mut self) -> Result<Formula, Problem> {
        self.arithmetic([Operator::Add, Operator::Subtract], Self::product)
    }

    fn product(&mut self) -> Result<Formula, Problem> {
        self.arithmetic([Operator::Multiply, Operator::Divide], Self::unary)
    }

    fn arithmetic(
        &mut self,
        operators: [Operator; 2],
        parse_operand: ParseFn<'a>,
    ) -> Result<Formula, Problem> {
        let start = self.next.start;
        let first = parse_operand(self)?;
        let mut rest = Vec::new();
        while let Some(operator) = operators
            .into_iter()
            .find(|operator| self.is_at(operator.symbol()))
        {
            self.advance()?;
            rest.push((operator, self.typed(parse_operand, FactKind::Number)?));
        }
        if rest.is_empty() {
            return Ok(first);
        }
        expect_kind(&first, FactKind::Number, start)?;
        Ok(Formula::Arithmetic(Box::new(first), rest))
    }

    fn unary(&mut self) -> Result<Formula, Problem> {
        if self.take("!")? {
            let inner = self.nested(|parser| parser.typed(Self::unary, FactKind::Bool))?;
            Ok(Formula::Not(Box::new(inner)))
        } else if self.take("-")? {
            let inner = self.nested(|parser| parser.typed(Self::unary, FactKind::Number))?;
            Ok(Formula::Negate(Box::new(inner)))
        } else if self.take("(")? {
            let inner = self.nested(Self::any)?;
            self.expect_closing_bracket()?;
            Ok(inner)
        } else {
            self.atom()
        }
    }

    fn atom(&mut self) -> Result<Formula, Problem> {
        let SpannedToken { token, start, .. } = self.next;
        let constant: FactValue = match token {
            Token::Number(number) => number.into(),
            Token::Text(text) => text.into(),
            Token::Name(name @ ("true" | "false")) => (name == "true").into(),
            Token::Name(name) => {
                self.advance()?;
                if self.take("(")? {
                    return self.nested(|parser| parser.call(name, start));
                }
                return self.name(name).map_err(|problem| problem.at(start));
            }
            Token::Symbol(_) | Token::End => {
                return Err(self.unexpected("a number, a fact or 'text'"));
            }
        };
        self.advance()?;
        Ok(Formula::Constant(constant))
    }

    /// A declared fact or variable wins over a local of its name.
    fn name(&self, name: &str) -> Result<Formula, Problem> {
        let local = self.locals.iter().find(|(local, _)| *local == *name);
        match local.filter(|_| self.declared.default_of(name).is_none()) {
            Some((name, Some(missing))) => Ok(Formula::Local(*name, missing.clone())),
            Some((_, None)) => Err(Problem::new(format!(
                "a formula cannot read the prop `{name}`"
            ))
            .help(
                "it can read a prop that is always a number, always text, or always true or false",
            )),
            None => parse_fact(name, self.declared).map(Formula::Fact),
        }
    }

    /// The rest of a call such as `uniform(1, 9)`, which starts at `start`.
    fn random(&mut self, function: RandomFunction, start: usize) -> Result<Formula, Problem> {
        check_place(function, self.randomness).map_err(|problem| problem.at(start))?;
        let mut arguments = Vec::new();
        while arguments.is_empty() || self.take(",")? {
            arguments.push(self.typed(Self::any, FactKind::Number)?);
        }
        self.expect_closing_bracket()?;
        let arguments =
            check_arguments(function, arguments).map_err(|problem| problem.at(start))?;
        Ok(Formula::Random(function, arguments))
    }

    /// The rest of `owned('item')`.
    fn owned_item(&mut self) -> Result<Formula, Problem> {
        let Token::Text(id) = self.next.token else {
            let problem = self.unexpected("an item's id in single quotes");
            return Err(problem.help("write it like owned('whip')"));
        };
        self.advance()?;
        self.expect_closing_bracket()?;
        Ok(Formula::Owned(normalize_name(id).as_ref().into()))
    }

    fn call(&mut self, name: &str, start: usize) -> Result<Formula, Problem> {
        if name == "owned" {
            return self.owned_item();
        }
        let mut random = RandomFunction::ALL.iter().copied();
        if let Some(function) = random.find(|function| function.name() == name) {
            return self.random(function, start);
        }
        let function = Function::ALL.iter().copied()
            .find(|function| function.name() == name)
            .ok_or_else(|| {
                Problem::new(format!("there is no function `{name}`"))
                    .help("the functions are min, max, clamp, floor, ceil, round, abs, mod, pow, if, owned, uniform, binomial, best, worst and real")
                    .suggest_name(name, function_names())
                    .at(start)
            })?;
        let mut arguments: Vec<Formula> = Vec::new();
        while arguments.is_empty() || self.take(",")? {
            arguments.push(match (function, arguments.as_slice()) {
                (Function::If, []) => self.typed(Self::any, FactKind::Bool)?,
                (Function::If, [_]) => self.any()?,
                (Function::If, [_, then, ..]) => self.typed(Self::any, then.kind())?,
                _ => self.typed(Self::any, FactKind::Number)?,
            });
        }
        self.expect_closing_bracket()?;
        let (is_valid, usage) = match function {
            Function::Min | Function::Max => (arguments.len() >= 2, "two or more numbers"),
            Function::Floor | Function::Ceil | Function::Round | Function::Abs => {
                (arguments.len() == 1, "one number")
            }
            Function::Mod => (arguments.len() == 2, "a number and a divisor"),
            Function::Clamp => (arguments.len() == 3, "a number, a minimum and a maximum"),
            Function::Pow => (arguments.len() == 2, "a base and an exponent"),
            Function::If => (arguments.len() == 3, "a condition and two results"),
        };
        if !is_valid {
            return Err(Problem::new(format!("`{name}` takes {usage}")).at(start));
        }
        Ok(Formula::Call(function, arguments))
    }
}

fn check_place(function: RandomFunction, randomness: Randomness) -> Result<(), Problem> {
    let name = function.name();
    match (randomness, function) {
        (Randomness::None, _) => Err(Problem::new(format!(
            "`{name}` is random, and only `amount`, `rolls`, `with` and a prop's value can be"
        ))
        .help(
            "use `with` to roll it once: declare a fact such as `size`, set it to \
             \"=uniform(1, 9)\" in `with`, and read `size` here",
        )),
        (Randomness::Whole, RandomFunction::Real) => Err(Problem::new(
            "`real` is only for a prop's `formula`",
        )
        .help("use `uniform`, here or in `with`; for hundredths, write uniform(0, 100) / 100")),
        _ => Ok(()),
    }
}

/// Arguments that are constant are held to their limits on load.
fn check_arguments(
    function: RandomFunction,
    arguments: Vec<Formula>,
) -> Result<Box<[Formula; 2]>, Problem> {
    use RandomFunction::{Best, Binomial, Real, Uniform, Worst};
    let name = function.name();
    let arguments: Box<[Formula; 2]> = arguments.try_into().map_err(|_| {
        let usage = match function {
            Uniform | Real => "a lowest and a highest number",
            Binomial => "a number of tries and a chance",
            Best | Worst => "a number of rolls and a formula",
        };
        Problem::new(format!("`{name}` takes {usage}"))
    })?;
    let constant = |part: &Formula| part.is_constant().then(|| part.number(&DefaultFacts));
    let problem = match (function, arguments.each_ref().map(constant)) {
        (Uniform | Real, [Some(low), Some(high)]) if low > high => {
            Problem::new(format!("this `{name}` is backwards"))
                .help(format!("write {name}({high}, {low})"))
        }
        (_, [Some(count), _]) if function.tries(count) > Limit::Rolls.max() => {
            Problem::new(format!("the tries of `{name}` exceed {}", Limit::Rolls))
        }
        (Binomial, [_, Some(chance)]) if !(0.0..=1.0).contains(&chance) => Problem::new(format!(
            "the chance in `binomial` is {chance}, and must be from 0 to 1"
        ))
        .help("write it like 25% or 1/4"),
        _ => return Ok(arguments),
    };
    Err(problem)
}

fn function_names() -> impl Iterator<Item = &'static str> {
    let plain = Function::ALL.iter().map(|function| function.name());
    let random = RandomFunction::ALL.iter().map(|function| function.name());
    plain.chain(random).chain(["owned"])
}
