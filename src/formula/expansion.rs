//! The terms that the right side of a formula stands for, in R's order (Wilkinson and Rogers 1973).

use indexmap::{IndexMap, IndexSet};

use super::syntax::{Expression, Node, Operator, Place};
use crate::Result;

/// The most terms of a formula.
const MOST_TERMS: usize = 1_000_000;
/// The most products that are formed on the way to them, repeats included.
const MOST_PRODUCTS: usize = 5 * MOST_TERMS;
/// The most variables in an interaction.
pub(crate) const HIGHEST_ORDER: usize = 10;

/// The variables of a term, ascending.
pub(crate) type Product = Vec<usize>;
type Terms = IndexSet<Product>;

/// The right side of a formula, multiplied out.
pub(crate) struct Expansion {
    /// What terms are products of, by name, in order of appearance.
    pub variables: IndexMap<String, Mention>,
    /// Main effects first, then pairs, and so on.
    pub terms: Vec<Product>,
    pub has_intercept: bool,
}

pub(crate) struct Mention {
    pub expression: Expression,
    /// Whether the formula asks for it by name, and not only by its dot or to remove it.
    pub is_named: bool,
}

struct Expander<'a> {
    dot: &'a [&'a str],
    expansion: Expansion,
    is_removing: bool,
    products: usize,
}

impl Expansion {
    /// `dot` holds the columns that `.` stands for.
    pub fn new(side: &Expression, dot: &[&str]) -> Result<Self> {
        let expansion = Self { variables: IndexMap::new(), terms: Vec::new(), has_intercept: true };
        let mut expander = Expander { dot, expansion, is_removing: false, products: 0 };
        let mut terms = Vec::from_iter(expander.summand(side)?);
        terms.sort_by_key(Vec::len);
        Ok(Self { terms, ..expander.expansion })
    }
}

impl Expander<'_> {
    /// A part of a sum, where 0 and 1 speak of the intercept.
    fn summand(&mut self, part: &Expression) -> Result<Terms> {
        match &part.node {
            &Node::Number(number) if number == 0.0 || number == 1.0 => {
                self.expansion.has_intercept = (number == 1.0) != self.is_removing;
                Ok(Terms::new())
            }
            Node::Brackets(inner) | Node::Prefix("+", inner) => self.summand(inner),
            Node::Prefix("-", inner) => self.removed(inner).map(|_| Terms::new()),
            _ => self.terms(part),
        }
    }

    fn removed(&mut self, part: &Expression) -> Result<Terms> {
        self.is_removing ^= true;
        let terms = self.summand(part);
        self.is_removing ^= true;
        terms
    }

    fn terms(&mut self, part: &Expression) -> Result<Terms> {
        match &part.node {
            Node::Dot => {
                self.spend(self.dot.len(), &part.place)?;
                Ok(self.dot.iter().map(|name| self.variable(&Expression::column(name), false)).collect())
            }
            Node::Name(_) | Node::Call(..) => Ok(Terms::from([self.variable(part, !self.is_removing)])),
            Node::Brackets(inner) => self.terms(inner),
            Node::Chain(first, rest) => {
                let is_sum = ["+", "-"].contains(&rest[0].0);
                let first = if is_sum { self.summand(first) } else { self.terms(first) }?;
                rest.iter().try_fold(first, |left, (operator, right)| self.combined(left, operator, right))
            }
            _ => Err(part.place.fault("this is no term; arithmetic goes inside I(), as in I(2 * x)")),
        }
    }

    fn variable(&mut self, expression: &Expression, is_named: bool) -> Product {
        let entry = self.expansion.variables.entry(expression.to_string());
        let (index, mention) = (entry.index(), || Mention { expression: expression.clone(), is_named });
        let known = entry.or_insert_with(mention);
        if is_named && !known.is_named {
            *known = mention();
        }
        vec![index]
    }

    fn combined(&mut self, mut left: Terms, operator: Operator, operand: &Expression) -> Result<Terms> {
        let place = &operand.place;
        let all_in_one =
            |terms: &Terms| Terms::from([terms.iter().fold(Vec::new(), |all, term| union(&all, term))]);
        match operator {
            "+" => left.extend(self.summand(operand)?),
            "-" => {
                let right = self.removed(operand)?;
                left.retain(|term| !right.contains(term));
            }
            "^" => left = self.power(&left, operand)?,
            ":" | "*" | "/" | "%in%" => {
                let right = self.terms(operand)?;
                let products = match operator {
                    "/" => self.interactions(&all_in_one(&left), &right, place),
                    "%in%" => self.interactions(&left, &all_in_one(&right), place),
                    _ => self.interactions(&left, &right, place),
                }?;
                match operator {
                    "*" => left.extend(right.into_iter().chain(products)),
                    "/" => left.extend(products),
                    _ => left = products,
                }
            }
            "|" => return Err(place.fault("| is not for formulas here: there are no random effects")),
            _ => return Err(place.fault(format!("{operator} goes inside I(), as in I(age > 60)"))),
        }
        if left.len() > MOST_TERMS { Err(too_many(place)) } else { Ok(left) }
    }

    fn power(&mut self, base: &Terms, exponent: &Expression) -> Result<Terms> {
        let order = match exponent.node {
            Node::Number(order) if order >= 1.0 && order.fract() == 0.0 => order as usize,
            _ => return Err(exponent.place.fault("^ takes the order of interactions; a power is I(x^0.5)")),
        };
        // Any choice of main effects is a term, so most formulas that are too large need not be tried.
        let singles = base.iter().filter(|term| term.len() == 1).count();
        let choices = |count: f64, taken: usize| count * (singles - taken) as f64 / (taken + 1) as f64;
        if (0..order.min(singles / 2)).fold(1.0, choices) > MOST_TERMS as f64 {
            return Err(too_many(&exponent.place));
        }
        let mut terms = base.clone();
        for _ in 1..order {
            let count = terms.len();
            terms = self.interactions(base, &terms, &exponent.place)?;
            if terms.len() == count {
                break;
            }
        }
        Ok(terms)
    }

    fn interactions(&mut self, left: &Terms, right: &Terms, place: &Place) -> Result<Terms> {
        self.spend(left.len().saturating_mul(right.len()), place)?;
        let mut terms = Terms::new();
        for product in left.iter().flat_map(|a| right.iter().map(|b| union(a, b))) {
            if product.len() > HIGHEST_ORDER {
                return Err(place.fault(format!("an interaction may have {HIGHEST_ORDER} variables at most")));
            }
            terms.insert(product);
            if terms.len() > MOST_TERMS {
                return Err(too_many(place));
            }
        }
        Ok(terms)
    }

    fn spend(&mut self, products: usize, place: &Place) -> Result<()> {
        self.products = self.products.saturating_add(products);
        if self.products > MOST_PRODUCTS { Err(too_many(place)) } else { Ok(()) }
    }
}

fn too_many(place: &Place) -> crate::Error {
    place.fault(format!(
        "this expands beyond the limit of {MOST_TERMS} terms, or of {MOST_PRODUCTS} with repeats"
    ))
}

fn union(a: &[usize], b: &[usize]) -> Product {
    let mut all = [a, b].concat();
    all.sort_unstable();
    all.dedup();
    all
}
