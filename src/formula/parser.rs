//! From text to a tree, with the precedence of R's operators.

use std::sync::Arc;

use winnow::ascii::float;
use winnow::combinator::{
    alt, cut_err, delimited, eof, fail, not, opt, peek, preceded, repeat, separated, terminated,
};
use winnow::error::{ContextError, ErrMode};
use winnow::token::{any, none_of, one_of, take_while};
use winnow::{ModalResult, Parser};

use super::syntax::{Argument, Expression, Node, Operator, Place, continues_name};
use crate::Result;

/// Everything that walks the tree recurses this deep at most.
const DEEPEST: usize = 20;

enum Level {
    Infix(&'static [Operator]),
    Prefix(&'static [Operator]),
}

/// From the loosest binding to the tightest. Only `^` binds tighter still.
const LEVELS: [Level; 9] = [
    Level::Infix(&["|"]),
    Level::Infix(&["&"]),
    Level::Prefix(&["!"]),
    Level::Infix(&["==", "!=", "<=", ">=", "<", ">"]),
    Level::Infix(&["+", "-"]),
    Level::Infix(&["*", "/"]),
    Level::Infix(&["%in%"]),
    Level::Infix(&[":"]),
    Level::Prefix(&["+", "-"]),
];
const SIGN: usize = LEVELS.len() - 1;

/// The context of an error is its complaint.
type Failure = ContextError<&'static str>;
type Parsed<T> = ModalResult<T, Failure>;

/// The two sides of a formula.
pub(super) fn sides(text: &str) -> Result<(Expression, Expression)> {
    whole(text, |grammar, input| {
        cut_err(not(symbol("~"))).context("the response is missing: write y ~ a + b").parse_next(input)?;
        let response = grammar.level(0, input)?;
        cut_err(symbol("~")).context("expected ~ after the response, as in y ~ a + b").parse_next(input)?;
        Ok((response, grammar.level(0, input)?))
    })
}

/// One side, or a part of one.
pub(crate) fn expression(text: &str) -> Result<Expression> {
    whole(text, |grammar, input| grammar.level(0, input))
}

fn whole<T>(text: &str, parser: impl Fn(Grammar, &mut &str) -> Parsed<T>) -> Result<T> {
    let shared = Arc::from(text);
    let grammar = Grammar { text: &shared, depth: 0 };
    let end = cut_err(eof).context("expected an operator; put a name with spaces or signs in `backquotes`");
    let mut input = text.trim_start();
    terminated(|input: &mut &str| parser(grammar, input), end).parse_next(&mut input).map_err(|error| {
        let complaint = error.into_inner().ok().and_then(|failure| failure.context().next().copied());
        grammar.place(input).fault(complaint.unwrap_or("this cannot be read"))
    })
}

/// Tokens take the spaces after them.
fn token<'a, T>(
    inner: impl Parser<&'a str, T, ErrMode<Failure>>,
) -> impl Parser<&'a str, T, ErrMode<Failure>> {
    terminated(inner, take_while(0.., char::is_whitespace))
}

fn symbol<'a>(text: Operator) -> impl Parser<&'a str, Operator, ErrMode<Failure>> {
    token(text.value(text))
}

fn operator<'a>(among: &'static [Operator]) -> impl Parser<&'a str, Operator, ErrMode<Failure>> {
    move |input: &mut &'a str| match among.iter().find(|operator| input.starts_with(**operator)) {
        Some(operator) => symbol(operator).parse_next(input),
        None => fail.parse_next(input),
    }
}

fn word<'a>(input: &mut &'a str) -> Parsed<&'a str> {
    (one_of(|first: char| first.is_alphabetic() || first == '.'), take_while(0.., continues_name))
        .take()
        .parse_next(input)
}

fn enclosed<'a>(quote: char) -> impl Parser<&'a str, String, ErrMode<Failure>> {
    let inside = repeat(0.., alt((preceded('\\', any), none_of([quote, '\\']))));
    token(delimited(quote, inside, cut_err(quote).context("a quote is not closed")))
}

fn number(input: &mut &str) -> Parsed<f64> {
    peek((opt('.'), one_of('0'..='9'))).parse_next(input)?;
    let finite =
        terminated(float, (opt('L'), not(one_of(continues_name)))).verify(|number: &f64| number.is_finite());
    let start = *input;
    let number = cut_err(token(finite)).parse_next(input);
    number.or_else(|_| {
        *input = start;
        cut_err(fail)
            .context("this is no number; put a name that starts with a digit in `backquotes`")
            .parse_next(input)
    })
}

#[derive(Clone, Copy)]
struct Grammar<'a> {
    text: &'a Arc<str>,
    depth: usize,
}

impl Grammar<'_> {
    fn place(self, rest: &str) -> Place {
        Place { text: self.text.clone(), offset: self.text.len() - rest.len() }
    }

    fn nested(self, level: usize, input: &mut &str) -> Parsed<Expression> {
        if self.depth == DEEPEST {
            return cut_err(fail).context("brackets, signs and powers may nest 20 deep").parse_next(input);
        }
        Self { depth: self.depth + 1, ..self }.level(level, input)
    }

    fn level(self, level: usize, input: &mut &str) -> Parsed<Expression> {
        let place = self.place(input);
        let (first, rest): (_, Vec<_>) = match LEVELS.get(level) {
            Some(Level::Prefix(among)) => {
                let Some(sign) = opt(operator(among)).parse_next(input)? else {
                    return self.level(level + 1, input);
                };
                return Ok(Expression { node: Node::Prefix(sign, self.nested(level, input)?.into()), place });
            }
            Some(Level::Infix(among)) => {
                let operand = |input: &mut &str| self.level(level + 1, input);
                (operand, repeat(0.., (operator(among), operand))).parse_next(input)?
            }
            None => {
                let base = Expression { node: self.operand(input)?, place: place.clone() };
                let power = (alt((symbol("^"), symbol("**").value("^"))), |input: &mut &str| {
                    self.nested(SIGN, input)
                });
                (base, Vec::from_iter(opt(power).parse_next(input)?))
            }
        };
        Ok(if rest.is_empty() { first } else { Expression { node: Node::Chain(first.into(), rest), place } })
    }

    fn operand(self, input: &mut &str) -> Parsed<Node> {
        let inner = |input: &mut &str| self.nested(0, input);
        let close = || cut_err(symbol(")")).context("expected an operator or a closing bracket");
        let name = opt(terminated(token(word), (symbol("="), not('=')))).map(|name| name.map(String::from));
        let argument = preceded(not(')'), (name, inner)).map(|(name, value)| Argument { name, value });
        let function = token((word, opt(("::", word))).take());
        let call = (function, delimited(symbol("("), separated(0.., argument, symbol(",")), close()));
        let plain = token(word).map(|word| match word {
            "." => Node::Dot,
            "TRUE" | "FALSE" => Node::Truth(word == "TRUE"),
            _ => Node::Name(word.into()),
        });
        alt((
            number.map(Node::Number),
            delimited(symbol("("), inner, close()).map(|inner| Node::Brackets(inner.into())),
            enclosed('`').map(Node::Name),
            alt((enclosed('"'), enclosed('\''))).map(Node::Text),
            call.map(|(function, arguments): (&str, _)| Node::Call(function.into(), arguments)),
            plain,
            cut_err(fail).context("expected a column, a number or a function"),
        ))
        .parse_next(input)
    }
}
