//! What is settled at the root, before HiGHS starts: terms that every good subset holds, terms that none holds,
//! and bounds on the coefficients of the rest.

use super::ellipsoid::{Ellipsoid, Interval};
use super::perspective::Perspective;
use super::quadratic::{Block, Quadratic};

/// A problem of full rank, cut down to what is still open among the subsets with an objective up to a limit.
pub(super) struct Screened {
    /// The terms that are in.
    pub chosen: Vec<usize>,
    /// The objective on the open terms, with the chosen ones fitted freely.
    pub quadratic: Quadratic,
    /// The relaxation of the open terms, if there are any.
    pub perspective: Option<Perspective>,
    /// For each column of the whole problem, where its coefficient lies.
    pub intervals: Vec<Interval>,
    /// No subset has an objective below both this and the limit. Above the limit, nothing is left to solve.
    pub bound: f64,
}

/// What screening works from.
pub(super) struct Screen<'a> {
    pub forced: &'a [usize],
    pub size: usize,
    pub limit: f64,
    /// The number of columns in the whole problem.
    pub columns: usize,
    /// Whether the perspective bound may settle terms. Coefficient bounds always may.
    pub by_worth: bool,
    pub halt: &'a dyn Fn() -> bool,
}

impl Screen<'_> {
    /// Settles terms until no more can be: each one gone leaves room for a larger diagonal and tighter
    /// intervals. `None` without full rank.
    pub fn run(&self, quadratic: Quadratic) -> Option<Screened> {
        let intervals = vec![(0.0, 0.0); self.columns];
        let mut state = Screened { chosen: Vec::new(), quadratic, perspective: None, intervals, bound: 0.0 };
        loop {
            let (chosen, dropped) = self.settle(&mut state)?;
            if state.bound > self.limit || (chosen.is_empty() && dropped.is_empty()) {
                return Some(state);
            }
            for j in state.quadratic.positions_of(&dropped) {
                state.intervals[state.quadratic.columns[j]] = (0.0, 0.0);
            }
            state.quadratic = state.quadratic.settled(&chosen, &dropped);
            state.chosen.extend(chosen);
            state.perspective = None;
        }
    }

    /// Tightens the bounds, and gives the terms that they show to be in and to be out.
    fn settle(&self, state: &mut Screened) -> Option<(Vec<usize>, Vec<usize>)> {
        let quadratic = &state.quadratic;
        let terms_where = |test: &dyn Fn(usize, &Block) -> bool| -> Vec<usize> {
            let blocks = quadratic.blocks.iter().enumerate();
            blocks.filter(|(index, block)| test(*index, block)).map(|(_, block)| block.term).collect()
        };
        let ellipsoid = Ellipsoid::new(quadratic, self.halt)?;
        let intervals = ellipsoid.intervals(self.limit);
        quadratic.columns.iter().zip(&intervals).for_each(|(&j, &interval)| state.intervals[j] = interval);
        state.bound = state.bound.max(ellipsoid.floor);
        let is_needed = |block: &Block| {
            intervals[block.positions.clone()].iter().any(|&(low, high)| low > 0.0 || high < 0.0)
        };
        let needed = terms_where(&|_, block| self.forced.contains(&block.term) || is_needed(block));
        let (open, every) = (quadratic.blocks.len(), terms_where(&|_, _| true));
        let count =
            self.size.checked_sub(state.chosen.len()).filter(|count| (needed.len()..=open).contains(count));
        let Some(count) = count else {
            state.bound = f64::INFINITY;
            return Some(Default::default());
        };
        if count == 0 {
            return Some((Vec::new(), every));
        } else if count == open {
            return Some((every, Vec::new()));
        } else if !needed.is_empty() || quadratic.len() == 0 {
            return Some((needed, Vec::new()));
        }
        let perspective = state.perspective.insert(Perspective::new(quadratic, count, self.halt)?);
        state.bound = state.bound.max(perspective.bound);
        let Perspective { worths, margin: (last_in, first_out), bound, .. } = &*perspective;
        let room = if self.by_worth { self.limit - bound } else { f64::INFINITY };
        Some((
            terms_where(&|at, _| worths[at] - first_out > room),
            terms_where(&|at, _| last_in - worths[at] > room),
        ))
    }
}
