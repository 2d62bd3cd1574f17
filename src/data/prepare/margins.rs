//! The lower terms of a data set's terms.

use indexmap::{IndexMap, IndexSet};

use crate::data::Term;
use crate::formula::margins::{factors, nearest_divisors};
use crate::formula::{HIGHEST_ORDER, expression};

/// Gives terms their margins, from the variables of their products by term name. A variable that is not in our
/// notation is a factor of its own, and a product of no term, as of a column that was set aside, plays no part.
pub(super) fn add_margins(terms: &mut [Term], products: &IndexMap<String, Vec<Vec<String>>>) {
    let (mut known, mut owners, mut monomials) = (IndexSet::new(), Vec::new(), Vec::new());
    let of =
        |text: &String| expression(text).map_or_else(|_| vec![text.clone()], |variable| factors(&variable));
    for (owner, term) in terms.iter().enumerate() {
        for product in products.get(&term.name).into_iter().flatten() {
            let mut monomial =
                Vec::from_iter(product.iter().flat_map(of).map(|factor| known.insert_full(factor).0));
            monomial.sort_unstable();
            // A constant, or a product too long to walk down from.
            if (1..=HIGHEST_ORDER).contains(&monomial.len()) {
                owners.push(owner);
                monomials.push(monomial);
            }
        }
    }
    link(terms, &monomials, &owners);
}

/// Adds to the term that owns each monomial the owners of its nearest divisors.
pub(super) fn link(terms: &mut [Term], monomials: &[Vec<usize>], owners: &[usize]) {
    for (lower, &term) in nearest_divisors(monomials).iter().zip(owners) {
        let margins = &mut terms[term].margins;
        margins.extend(lower.iter().map(|&piece| owners[piece]).filter(|&other| other != term));
        margins.sort_unstable();
        margins.dedup();
    }
}
