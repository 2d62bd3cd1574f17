//! Which terms lie below which.
//!
//! A term is a monomial, and lies below those that it divides: `a` below `a:b`, `x` below `I(x^2)`, and `x:z` below
//! `I(x^2):z`. Constants play no part, so `I((x - 50)^2 / 100)` is a square of `x` too.

use std::collections::{HashMap, HashSet};

use super::expansion::HIGHEST_ORDER;
use super::syntax::{Expression, Node};

/// What a variable is a product of, each as often as its power.
pub(crate) fn factors(variable: &Expression) -> Vec<String> {
    let is_constant = |part: &Expression| part.columns().is_empty();
    let found = match &variable.node {
        _ if is_constant(variable) => return Vec::new(),
        Node::Brackets(inner) | Node::Prefix("+" | "-", inner) => factors(inner),
        Node::Call(_, arguments) if variable.function() == Some("I") => factors(&arguments[0].value),
        Node::Chain(first, rest) => {
            let all =
                [("*", &**first)].into_iter().chain(rest.iter().map(|(operator, part)| (*operator, part)));
            let varying = Vec::from_iter(all.filter(|(_, part)| !is_constant(part)));
            match (rest[0].0, &rest[0].1.node, &varying[..]) {
                ("^", &Node::Number(power), _) if power.fract() == 0.0 && power <= HIGHEST_ORDER as f64 => {
                    vec![factors(first); power as usize].concat()
                }
                ("+" | "-", _, [(_, only)]) => factors(only),
                ("*" | "/", ..) if varying.iter().all(|(operator, _)| *operator == "*") => {
                    varying.iter().flat_map(|(_, part)| factors(part)).collect()
                }
                _ => Vec::new(),
            }
        }
        _ => Vec::new(),
    };
    if (1..=HIGHEST_ORDER).contains(&found.len()) { found } else { vec![variable.to_string()] }
}

/// For each monomial, given as its ascending factors, the others that divide it with none in between.
pub(crate) fn nearest_divisors(monomials: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let mut places: HashMap<&[usize], Vec<usize>> = HashMap::new();
    monomials.iter().zip(0..).for_each(|(monomial, place)| places.entry(monomial).or_default().push(place));
    let of = |monomial: &Vec<usize>| {
        let (mut found, mut level) = (Vec::<usize>::new(), HashSet::from([monomial.clone()]));
        while !level.is_empty() {
            let lower = level
                .iter()
                .flat_map(|above| (0..above.len()).map(|i| [&above[..i], &above[i + 1..]].concat()));
            level =
                lower.filter(|lower| !found.iter().any(|&term| divides(lower, &monomials[term]))).collect();
            level.retain(|lower| places.get(&lower[..]).map(|terms| found.extend(terms)).is_none());
        }
        found.sort_unstable();
        found
    };
    monomials.iter().map(of).collect()
}

/// Whether the first ascending list is a part of the second.
pub(crate) fn divides(lower: &[usize], higher: &[usize]) -> bool {
    let mut higher = higher.iter();
    lower.iter().all(|factor| higher.any(|other| other == factor))
}
