//! The order in which a node's columns stand in its matrices.

use std::ops::Range;

use super::aliases::{Alias, Dependence, dependences};
use crate::algebra::Cholesky;
use crate::algebra::padded::{Padded, add_outer};
use crate::likelihood::design::Design;
use crate::likelihood::fit::Fitter;
use crate::likelihood::node::Node;
use crate::vectorised;

/// A column counts as dependent if less than this share of the mean information is its own. Beyond that the
/// condition number would soon pass what the bound's rounding allows.
pub(super) const LEAST_PIVOT: f64 = 1e-7;

/// First the *fixed* columns, whose coefficients every subset is allowed: the intercept's, those of the chosen terms,
/// and those of the free terms that have no price. Then the columns of the *priced* terms.
pub(super) struct Layout {
    pub columns: Vec<usize>,
    pub fixed: usize,
    pub unpriced: Vec<usize>,
    pub priced: Vec<usize>,
    /// Each priced term's columns, counted from the first that is not fixed. An alias has none.
    pub spans: Vec<Range<usize>>,
    pub aliases: Vec<Alias>,
    /// The columns and then those of the aliases, which the node's descendants may need.
    pub all_columns: Vec<usize>,
    /// Aliases that add nothing to the chosen terms, or just what one other free term does that the constraints admit in
    /// their place.
    pub redundant: Vec<usize>,
}

impl Layout {
    pub fn new(node: &Node, unpriced: Vec<usize>, seeks_aliases: bool, fitter: &mut Fitter) -> Self {
        let priced: Vec<usize> = node.free.iter().copied().filter(|term| !unpriced.contains(term)).collect();
        let plain = Self::plain(&[], &node.chosen, (unpriced, priced), fitter.design);
        if !seeks_aliases || fitter.design.null_vectors().is_empty() {
            return plain;
        }
        let is_single = |position: usize| plain.spans[plain.place_at(position)].len() == 1;
        let found = dependences(fitter, &plain.columns, plain.fixed, is_single);
        let left_out: Vec<usize> = found.iter().map(|dependence| plain.columns[dependence.column]).collect();
        let mut layout = Self::plain(
            &left_out,
            &node.chosen,
            (plain.unpriced.clone(), plain.priced.clone()),
            fitter.design,
        );
        let chosen = fitter.design.columns_of(&node.chosen).len();
        for Dependence { column, members, last_fixed } in &found {
            let term = plain.place_at(*column);
            let can_stand_in = |position: usize| {
                let original = plain.priced[plain.place_at(position)];
                is_single(position)
                    && fitter.design.candidates.constraints.can_replace(plain.priced[term], original)
            };
            if members.len() <= 1
                && members.iter().all(|member| can_stand_in(member.0))
                && *last_fixed < Some(chosen)
            {
                layout.redundant.push(plain.priced[term]);
            }
            let renumbered =
                |at: usize| at - plain.fixed - found.iter().filter(|other| other.column < at).count();
            layout
                .aliases
                .push(Alias { term, members: members.iter().map(|&(at, v)| (renumbered(at), v)).collect() });
        }
        layout
    }

    /// These terms, less some columns, with no search for aliases.
    pub fn plain(
        left_out: &[usize],
        chosen: &[usize],
        (unpriced, priced): (Vec<usize>, Vec<usize>),
        design: &Design,
    ) -> Self {
        let mut columns = design.columns_of(chosen.iter().chain(&unpriced));
        let fixed = columns.len();
        let append = |&term: &usize| {
            let start = columns.len() - fixed;
            columns.extend(design.live_columns(term).filter(|j| !left_out.contains(j)));
            start..columns.len() - fixed
        };
        let spans = priced.iter().map(append).collect();
        let redundant =
            priced.iter().copied().filter(|&term| design.live_columns(term).next().is_none()).collect();
        Self {
            all_columns: [&columns, left_out].concat(),
            columns,
            fixed,
            unpriced,
            priced,
            spans,
            aliases: Vec::new(),
            redundant,
        }
    }

    /// The fewest and the most priced terms that a subset of the node holds.
    pub fn counts(&self, node: &Node) -> (usize, usize) {
        (node.fewest.saturating_sub(self.unpriced.len()), node.most.min(self.priced.len()))
    }

    /// Those of the `held` fixed columns that are not combinations of the others, and so must vary only in rows that
    /// are fitted perfectly. `None` if that cannot be told, or if a ridge would let even a combination gain.
    pub fn unaliased(&self, held: &[usize], fitter: &mut Fitter) -> Option<Vec<usize>> {
        if held.is_empty() || fitter.design.ridge > 0.0 {
            return held.is_empty().then(Vec::new);
        }
        let order: Vec<usize> =
            (0..self.fixed).filter(|at| !held.contains(at)).chain(held.iter().copied()).collect();
        let is_aliased = fitter.aliased(order.iter().map(|&position| self.columns[position]))?;
        Some(
            held.iter()
                .zip(&is_aliased[order.len() - held.len()..])
                .filter(|held| !held.1)
                .map(|held| *held.0)
                .collect(),
        )
    }

    /// The number of priced columns.
    pub fn width(&self) -> usize {
        self.columns.len() - self.fixed
    }

    /// The place of the priced term that has the column at this position.
    pub fn place_at(&self, position: usize) -> usize {
        self.spans.partition_point(|span| span.end <= position - self.fixed)
    }
}

/// The positions of the columns that have no information of their own, given the earlier ones.
pub(super) fn dependent_columns(information: &Padded, factor: &mut Cholesky) -> Vec<usize> {
    let m = information.count();
    factor.dependent_columns(information, LEAST_PIVOT * information.trace() / m as f64, m)
}

/// The sweep operator (Goodnight 1979) on one column of a symmetric matrix, or zeros in its place.
pub(super) fn sweep(matrix: &mut Padded, position: usize, is_held: bool) {
    let (column, m) = (Padded::vector(matrix.column(position).iter().copied()), matrix.count());
    let inverse = if is_held { 0.0 } else { 1.0 / column[position] };
    vectorised!(|simd| add_outer(simd, matrix, &column, column[..m].iter().map(|entry| -inverse * entry)));
    for j in 0..m {
        let entry = if j == position { -inverse } else { inverse * column[j] };
        (matrix.column_mut(j)[position], matrix.column_mut(position)[j]) = (entry, entry);
    }
}
