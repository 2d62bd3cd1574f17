//! The matrix whose singular principal submatrices are the subsets that matter.

use std::sync::Arc;

use crate::algebra::padded::Padded;
use crate::native::reduced::Reduced;

/// A squared residual length in H at or below which a set counts as possibly singular.
pub(super) const DOUBTFUL: f64 = 1e-6;
/// How many of its largest entries are listed for each column.
const LISTED: usize = 40;

/// `H = G - c c' / needed`, scaled to a unit diagonal. A subset S gains less than `needed` if `H[S, S]` is
/// positive definite.
pub(super) struct PairMatrix {
    pub(super) base: Arc<Reduced>,
    /// Zero on the diagonal.
    pub(super) entries: Padded,
    /// Each column's largest entries with their rows, largest first.
    neighbours: Vec<Vec<(f64, usize)>>,
    /// The largest magnitude in each column.
    pub(super) largest: Padded,
}

impl PairMatrix {
    /// Fails with a column that may gain `needed` on its own, or with any column if `halt` says to stop.
    pub(super) fn new(base: Arc<Reduced>, needed: f64, halt: &dyn Fn() -> bool) -> Result<Self, usize> {
        let (m, c) = (base.size(), &base.correlations);
        let diagonal = |j: usize| base.gram.column(j)[j] - c[j] * c[j] / needed;
        if let Some(j) = (0..m).find(|&j| diagonal(j).is_nan() || diagonal(j) <= DOUBTFUL) {
            return Err(j);
        }
        let scales: Vec<f64> = (0..m).map(|j| 1.0 / diagonal(j).sqrt()).collect();
        let shifts: Vec<f64> = c.iter().map(|c| c / needed.sqrt()).collect();
        let mut entries = Padded::zeros(m, m);
        let (mut neighbours, mut ranked) = (Vec::with_capacity(m), Vec::new());
        for j in 0..m {
            if j % 256 == 255 && halt() {
                return Err(j);
            }
            let column = &mut entries.column_mut(j)[..m];
            for (((entry, product), shift), scale) in
                column.iter_mut().zip(base.gram.column(j)).zip(&shifts).zip(&scales)
            {
                *entry = (product - shift * shifts[j]) * (scale * scales[j]);
            }
            column[j] = 0.0;
            // The largest entries of LISTED separate stretches show a level that at least as many reach.
            let peak = |stretch: &[f64]| stretch.iter().fold(0.0, |peak: f64, entry| peak.max(entry.abs()));
            let level =
                column.chunks((m / LISTED).max(1)).take(LISTED).map(peak).fold(f64::INFINITY, f64::min);
            ranked.clear();
            ranked.extend(column.iter().copied().zip(0..).filter(|(entry, _)| entry.abs() >= level));
            let by_magnitude = |a: &(f64, usize), b: &(f64, usize)| b.0.abs().total_cmp(&a.0.abs());
            if ranked.len() > LISTED {
                ranked.select_nth_unstable_by(LISTED, by_magnitude);
                ranked.truncate(LISTED);
            }
            ranked.sort_unstable_by(by_magnitude);
            neighbours.push(ranked.clone());
        }
        let largest = Padded::vector(neighbours.iter().map(|list| list[0].0.abs()));
        Ok(Self { base, entries, neighbours, largest })
    }

    /// A list that holds every entry of column `j` of magnitude `level` or more, if the stored one does.
    #[inline(always)]
    pub(super) fn neighbours(&self, j: usize, level: f64) -> Option<&[(f64, usize)]> {
        let list = &self.neighbours[j];
        list.last().is_some_and(|last| last.0.abs() < level).then_some(list)
    }
}
