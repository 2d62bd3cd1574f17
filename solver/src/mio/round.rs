//! One round of a proof, on a thread of its own: screen, build the model, and let HiGHS solve it.
//!
//! HiGHS cannot be interrupted inside a linear program, and one of those can take seconds. So the round owns its
//! data and only sends events; whoever waits for it can walk away at any moment, and it ends when it next asks.
//!
//! Objectives are scaled so that the one to beat is [`TARGET`], which suits HiGHS's absolute tolerances.

use std::sync::mpsc::Sender;

use super::ellipsoid::Interval;
use super::formulation::Selection;
use super::model::Model;
use super::quadratic::Quadratic;
use super::screening::Screen;
use crate::{Constraints, Control};

/// The objective to beat.
pub(super) const TARGET: f64 = 100.0;
/// HiGHS looks for anything below this, so it has to find the subset that set the target by itself.
pub(super) const CUTOFF: f64 = TARGET * (1.0 + 1e-5);
/// Beyond this big-M value, HiGHS's tolerances could hide more than ours.
const LARGEST_BIG_M: f64 = 1e5;

/// The question of one round.
pub(super) struct Round {
    pub quadratic: Quadratic,
    pub forced: Vec<usize>,
    pub constraints: Constraints,
    pub size: usize,
    /// The number of columns asked for, if any, and each term's number.
    pub width: Option<usize>,
    pub widths: Vec<usize>,
    /// Subsets that have been refitted and need no second look.
    pub excluded: Vec<Vec<usize>>,
    /// A bound on each column's coefficient, assumed where none can be proved or `assume` says so.
    pub big_m: Vec<f64>,
    pub assume: bool,
    pub screen: bool,
    pub most_nodes: u64,
    pub seconds: f64,
    /// Interrupted once nobody is listening.
    pub stop: Control,
}

pub(super) enum Event {
    /// A bound that needs no box, from the root.
    Root(f64),
    /// The big-M values, whether they are proved, and whether they hold the quadratic's centre.
    Box {
        intervals: Vec<Interval>,
        proved: bool,
        holds_centre: bool,
    },
    /// HiGHS's dual bound, and its nodes so far.
    Progress(f64, u64),
    /// A subset that HiGHS found.
    Subset(Vec<usize>),
    End(End),
}

pub(super) enum End {
    /// Nothing in the model lies below this, which is infinite if nothing lies below the cutoff.
    Solved(f64),
    /// The last subset lies below the target, in the model at least.
    Improved,
    /// The nodes or the seconds ran out.
    Limit,
    /// The numbers are beyond HiGHS, or it failed.
    Unreliable,
}

impl Round {
    pub fn run(self, events: &Sender<Event>) {
        // A failure to send means only that the listener has left.
        let send = |event| drop(events.send(event));
        let end = match self.formulate(&send) {
            #[cfg(feature = "highs")]
            Ok(model) => self.solve(&model.lowered_to_big_m(), &send).unwrap_or(End::Unreliable),
            #[cfg(not(feature = "highs"))]
            Ok(_) => End::Unreliable,
            Err(end) => end,
        };
        send(Event::End(end));
    }

    /// The model, unless the round ends without one.
    fn formulate(&self, send: &dyn Fn(Event)) -> Result<Model, End> {
        let (forced, halt) = (&self.forced[..], &|| self.stop.is_interrupted());
        let screen = Screen {
            forced,
            size: self.size,
            limit: CUTOFF,
            columns: self.big_m.len(),
            by_worth: self.screen,
            halt,
        };
        let assumed: Vec<Interval> = self.big_m.iter().map(|&bound| (-bound, bound)).collect();
        let Some(mut screened) = screen.run(self.quadratic.clone()) else {
            self.announce(&assumed, false, send);
            if halt() || self.quadratic.columns.iter().any(|&j| self.big_m[j] > LARGEST_BIG_M) {
                return Err(End::Unreliable);
            }
            let quadratic = self.quadratic.clone().settled(forced, &[]);
            return Ok(self.selection(&quadratic, forced, &assumed).with_normal_equations(CUTOFF));
        };
        send(Event::Root(screened.bound.min(CUTOFF)));
        self.announce(if self.assume { &assumed } else { &screened.intervals }, !self.assume, send);
        if screened.bound > CUTOFF {
            return Err(End::Solved(f64::INFINITY));
        }
        for (interval, &bound) in screened.intervals.iter_mut().zip(&self.big_m).filter(|_| self.assume) {
            *interval = (interval.0.max(-bound), interval.1.min(bound));
        }
        let selection = self.selection(&screened.quadratic, &screened.chosen, &screened.intervals);
        selection.with_tangents(screened.perspective.as_ref(), screened.bound, CUTOFF).ok_or(End::Unreliable)
    }

    fn announce(&self, intervals: &[Interval], proved: bool, send: &dyn Fn(Event)) {
        let mut centre = self.quadratic.columns.iter().zip(&self.quadratic.centre);
        let holds_centre = centre.all(|(&j, b)| b.abs() <= self.big_m[j]);
        send(Event::Box { intervals: intervals.to_vec(), proved, holds_centre });
    }

    fn selection<'q>(
        &self,
        quadratic: &'q Quadratic,
        chosen: &[usize],
        intervals: &[Interval],
    ) -> Selection<'q> {
        let mut selection =
            Selection::new(quadratic, chosen, self.size, intervals).subject_to(&self.constraints);
        if let Some(width) = self.width {
            selection.require_width(width, &self.widths);
        }
        self.excluded.iter().for_each(|subset| selection.exclude(subset));
        selection
    }
}
