//! Parses a formula and checks its types.

use super::{
    BuiltIn, Comparison, FactRef, Formula, Function, Holder, Operator,
    lexer::{self, Lexeme, Token},
};
use crate::{
    FactKind, FactValue, Limit,
    diagnostic::{Problem, characters::is_blank, did_you_mean},
};

/// The facts that a file declares or includes.
pub(crate) trait Declared {
    fn default_of(&self, name: &str) -> Option<FactValue>;
    fn fact_names(&self) -> Vec<&str>;
}

/// Whether a formula could read a fact of this name.
pub(crate) fn is_fact_name(name: &str) -> bool {
    name.starts_with(lexer::starts_name)
        && name.chars().all(lexer::continues_name)
        && !matches!(name, "true" | "false")
}

/// Parses `text`, which may start with `=`. With `wanted`, its result must be of that type.
pub(crate) fn parse(
    text: &str,
    wanted: Option<FactKind>,
    declared: &dyn Declared,
) -> Result<Formula, Problem> {
    let start = text.len()
        - text
            .trim_start_matches(is_blank)
            .strip_prefix(['=', '＝'])
            .unwrap_or(text)
            .len();
    let mut parser = Parser {
        text,
        next: lexer::next(text, start)?,
        depth: 0,
        declared,
    };
    let formula = parser.any()?;
    if parser.next.token != Token::End {
        return Err(parser.unexpected("an operator"));
    }
    wanted.map_or(Ok(()), |wanted| expect_kind(&formula, wanted, start))?;
    Ok(formula)
}

/// Reads `level`, `source.level`, `recipient.level` or `world.level`.
pub(crate) fn parse_fact(written: &str, declared: &dyn Declared) -> Result<FactRef, Problem> {
    let (holder, name) = match written.split_once('.') {
        None => (Holder::Nearest, written),
        Some(("source", name)) => (Holder::Source, name),
        Some(("recipient", name)) => (Holder::Recipient, name),
        Some(("world", name)) => (Holder::World, name),
        Some((other, _)) => {
            return Err(Problem::new(format!("`{other}` holds no facts"))
                .help("before the dot, write `source`, `recipient` or `world`"));
        }
    };
    let built_in = BuiltIn::named(name);
    let default = declared
        .default_of(name)
        .or_else(|| built_in.map(BuiltIn::default_value))
        .ok_or_else(|| {
            let known = declared
                .fact_names()
                .into_iter()
                .chain(BuiltIn::ALL.map(BuiltIn::name));
            Problem::new(format!("the fact `{name}` is not declared"))
                .help(format!(
                    "give it a default in `facts`, or write '{name}' if it is text"
                ))
                .suggest(did_you_mean(name, known))
        })?;
    Ok(FactRef {
        name: name.into(),
        holder,
        default,
        built_in,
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

struct Parser<'a> {
    text: &'a str,
    next: Lexeme<'a>,
    depth: u64,
    declared: &'a dyn Declared,
}

type Rank<'a> = fn(&mut Parser<'a>) -> Result<Formula, Problem>;

impl<'a> Parser<'a> {
    fn advance(&mut self) -> Result<(), Problem> {
        self.next = lexer::next(self.text, self.next.end)?;
        Ok(())
    }

    fn is_at(&self, sign: &str) -> bool {
        matches!(self.next.token, Token::Sign(next) if next == sign)
    }

    fn take(&mut self, sign: &str) -> Result<bool, Problem> {
        let found = self.is_at(sign);
        if found {
            self.advance()?;
        }
        Ok(found)
    }

    fn close(&mut self) -> Result<(), Problem> {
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
            "," => Some("decimals take a point, as in 2.5"),
            "<" | "<=" | ">" | ">=" => Some("join two comparisons with `&&`"),
            _ => None,
        };
        problem.suggest(hint.map(str::to_owned)).at(self.next.start)
    }

    fn typed(&mut self, rank: Rank<'a>, wanted: FactKind) -> Result<Formula, Problem> {
        let start = self.next.start;
        let formula = rank(self)?;
        expect_kind(&formula, wanted, start)?;
        Ok(formula)
    }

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
        sign: &str,
        rank: Rank<'a>,
        join: fn(Vec<Formula>) -> Formula,
    ) -> Result<Formula, Problem> {
        let start = self.next.start;
        let first = rank(self)?;
        if !self.is_at(sign) {
            return Ok(first);
        }
        expect_kind(&first, FactKind::Bool, start)?;
        let mut parts = vec![first];
        while self.take(sign)? {
            parts.push(self.typed(rank, FactKind::Bool)?);
        }
        Ok(join(parts))
    }

    fn comparison(&mut self) -> Result<Formula, Problem> {
        let start = self.next.start;
        let left = self.sum()?;
        let Some(comparison) = Comparison::ALL
            .into_iter()
            .find(|comparison| self.is_at(comparison.sign()))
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

    fn arithmetic(&mut self, operators: [Operator; 2], rank: Rank<'a>) -> Result<Formula, Problem> {
        let start = self.next.start;
        let first = rank(self)?;
        let mut rest = Vec::new();
        while let Some(operator) = operators
            .into_iter()
            .find(|operator| self.is_at(operator.sign()))
        {
            self.advance()?;
            rest.push((operator, self.typed(rank, FactKind::Number)?));
        }
        if rest.is_empty() {
            return Ok(first);
        }
        expect_kind(&first, FactKind::Number, start)?;
        Ok(Formula::Arithmetic(Box::new(first), rest))
    }

    fn unary(&mut self) -> Result<Formula, Problem> {
        if self.take("!")? {
            Ok(Formula::Not(Box::new(self.nested(|parser| {
                parser.typed(Self::unary, FactKind::Bool)
            })?)))
        } else if self.take("-")? {
            Ok(Formula::Negate(Box::new(self.nested(|parser| {
                parser.typed(Self::unary, FactKind::Number)
            })?)))
        } else if self.take("(")? {
            let inner = self.nested(Self::any)?;
            self.close()?;
            Ok(inner)
        } else {
            self.atom()
        }
    }

    fn atom(&mut self) -> Result<Formula, Problem> {
        let Lexeme { token, start, .. } = self.next;
        let constant: FactValue = match token {
            Token::Number(number) => number.into(),
            Token::Text(text) => text.into(),
            Token::Name(name @ ("true" | "false")) => (name == "true").into(),
            Token::Name(name) => {
                self.advance()?;
                if self.take("(")? {
                    return self.nested(|parser| parser.call(name, start));
                }
                return parse_fact(name, self.declared)
                    .map(Formula::Fact)
                    .map_err(|problem| problem.at(start));
            }
            Token::Sign(_) | Token::End => {
                return Err(self.unexpected("a number, a fact or 'text'"));
            }
        };
        self.advance()?;
        Ok(Formula::Constant(constant))
    }

    fn call(&mut self, name: &str, start: usize) -> Result<Formula, Problem> {
        let function = Function::ALL
            .into_iter()
            .find(|function| function.name() == name)
            .ok_or_else(|| {
                Problem::new(format!("there is no function `{name}`"))
                    .help("the functions are min, max, floor, pow and if")
                    .suggest(did_you_mean(name, Function::ALL.map(Function::name)))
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
        self.close()?;
        let (fits, usage) = match function {
            Function::Min | Function::Max => (arguments.len() >= 2, "two or more numbers"),
            Function::Floor => (arguments.len() == 1, "one number"),
            Function::Pow => (arguments.len() == 2, "a base and an exponent"),
            Function::If => (arguments.len() == 3, "a condition and two results"),
        };
        if !fits {
            return Err(Problem::new(format!("`{name}` takes {usage}")).at(start));
        }
        Ok(Formula::Call(function, arguments))
    }
}
