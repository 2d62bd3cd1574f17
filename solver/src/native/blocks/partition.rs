//! Which terms share a block: those in one exact dependence must, and those most correlated given all others should.

use std::ops::Range;

use super::block::{Block, Mask};
use super::table;
use crate::algebra::Cholesky;
use crate::algebra::padded::Padded;
use crate::native::reduced::Reduced;

/// The largest table for dependent columns: ten single ones.
pub(super) const MOST_ENTRIES: usize = 2100;
/// The largest that is chosen for correlated ones, nine, and the weakest link that joins them. Beyond either, the time
/// saved on nodes is spent on tables.
const MOST_CHOSEN_ENTRIES: usize = 1100;
const LEAST_LINK: f64 = 0.03;
/// Columns with a smaller eigenvalue are treated as dependent, until the data say otherwise.
pub(super) const SINGULAR: f64 = 1e-12;
/// A smaller coefficient in a dependence is taken for rounding. If it is not, the split fails and says so.
const NEGLIGIBLE: f64 = 1e-6;

/// Whether these terms may share a table of this size. Three always may, however wide.
pub(super) fn is_enumerable(base: &Reduced, terms: impl Iterator<Item = usize> + Clone, most: usize) -> bool {
    terms.clone().count() <= 3 || table::entries(terms.map(|term| base.columns(term).len())) <= most
}

/// The terms in groups that no dependence crosses, each with whether it holds one. Fails with a term to branch on if a
/// group would be too large for any block.
pub(super) fn by_dependence(base: &Reduced) -> Result<Vec<(Vec<usize>, bool)>, usize> {
    let (mut factor, count) = (Cholesky::default(), base.terms.len());
    let circuit = |factor: &Cholesky, j: usize| {
        let mut coefficients = base.gram.column(j).to_vec();
        factor.solve(&mut coefficients);
        coefficients[j] = 1.0;
        let mut columns: Vec<usize> =
            (0..base.size()).filter(|&i| coefficients[i].abs() > NEGLIGIBLE).collect();
        columns.sort_by(|&a, &b| coefficients[b].abs().total_cmp(&coefficients[a].abs()));
        Vec::from_iter(columns.into_iter().map(|i| base.owner(i)))
    };
    let dependent = factor.dependent_columns(&base.gram, SINGULAR, usize::MAX);
    let circuits: Vec<Vec<usize>> = dependent.into_iter().map(|j| circuit(&factor, j)).collect();
    let mut labels = Vec::from_iter(0..count);
    for circuit in &circuits {
        let merged: Vec<usize> = circuit.iter().map(|&term| labels[term]).collect();
        labels.iter_mut().filter(|label| merged.contains(label)).for_each(|label| *label = merged[0]);
    }
    let mut terms = Vec::from_iter(0..count);
    // Wide terms come first, where a table has the fewest sets for them.
    terms.sort_by_key(|&term| (labels[term], std::cmp::Reverse(base.columns(term).len())));
    let group = |terms: &[usize]| {
        let own = circuits.iter().filter(|circuit| labels[circuit[0]] == labels[terms[0]]);
        let is_single =
            terms.len() <= Mask::BITS as usize && terms.iter().all(|&term| base.columns(term).len() == 1);
        let fits = is_enumerable(base, terms.iter().copied(), MOST_ENTRIES)
            || (is_single && own.clone().count() == 1);
        match own.min_by_key(|circuit| circuit.len()) {
            Some(smallest) if !fits => Err(smallest[0]),
            smallest => Ok((terms.to_vec(), smallest.is_some())),
        }
    };
    terms.chunk_by(|&a, &b| labels[a] == labels[b]).map(group).collect()
}

/// The blocks' terms in groups that should become one, given `Q^-1`. The link between two is the sum of their squared canonical
/// correlations in that matrix, and the strongest are joined first.
pub(super) fn by_correlation(base: &Reduced, blocks: &[Block], inverse: &Padded) -> Vec<Vec<usize>> {
    let (m, count) = (base.size(), blocks.len());
    let (mut whitened, mut factor) = (Padded::default(), Cholesky::default());
    whitened.copy_from(inverse);
    let mut part = Padded::default();
    for side in 0..2 {
        for block in blocks {
            let (columns, stride) = (Vec::from_iter(block.columns.clone()), whitened.stride());
            let own = &mut whitened[block.columns.start * stride..block.columns.end * stride];
            part.reshape(m, columns.len());
            part.copy_from_slice(own);
            if factor.factor(
                &Padded::submatrix(&columns, |j| inverse.column(j)),
                &vec![0.0; columns.len()],
                &|| false,
            ) {
                factor.forward_rows(&mut part);
            }
            own.copy_from_slice(&part);
        }
        let stride = whitened.stride();
        for j in (0..m).filter(|_| side == 0) {
            (0..j).for_each(|i| whitened.swap(j * stride + i, i * stride + j));
        }
    }
    let link = |a: &Range<usize>, b: &Range<usize>| {
        b.clone().flat_map(|j| &whitened.column(j)[a.clone()]).map(|entry| entry * entry).sum::<f64>()
    };
    let mut links = vec![0.0; count * count];
    for (b, right) in blocks.iter().enumerate() {
        for (a, left) in blocks[..b].iter().enumerate() {
            links[b * count + a] = link(&left.columns, &right.columns);
        }
    }
    let mut groups: Vec<Vec<usize>> = (0..count).map(|index| vec![index]).collect();
    let mut strong: Vec<usize> = (0..links.len()).filter(|&at| links[at] > LEAST_LINK).collect();
    strong.sort_unstable_by(|&a, &b| links[b].total_cmp(&links[a]));
    let mut homes = Vec::from_iter(0..count);
    for at in strong {
        let (a, b) = (homes[at % count], homes[at / count]);
        let members = groups[a].iter().chain(&groups[b]).map(|&index| &blocks[index]);
        let terms = members.clone().flat_map(|block| block.terms.clone());
        let is_small = || {
            table::entries(terms.clone().map(|term| base.columns(term).len())) <= MOST_CHOSEN_ENTRIES
                || terms.clone().count() <= 2
        };
        if a != b && is_small() {
            let moved = std::mem::take(&mut groups[b]);
            moved.iter().for_each(|&index| homes[index] = a);
            groups[a].extend(moved);
        }
    }
    let terms = |group: &Vec<usize>| group.iter().flat_map(|&index| blocks[index].terms.clone()).collect();
    groups.iter().filter(|group| !group.is_empty()).map(terms).collect()
}
