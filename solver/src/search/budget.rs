//! The limits of one solve, and what has been spent of them.

use std::time::{Duration, Instant};

use crate::{Control, Limits, Status, effort};

/// The seconds past a limit, or an interruption, for which first subsets are still being fitted.
const GRACE: f64 = 0.1;

/// A test, for running work to poll, of whether it must stop.
pub(crate) type Halt<'h> = dyn Fn() -> bool + Sync + 'h;

/// The clock, the counted effort and the caller's interruption.
pub(crate) struct Budget<'a> {
    limits: Limits,
    control: &'a Control,
    started: Instant,
    work: u64,
}

impl<'a> Budget<'a> {
    pub(crate) fn start(limits: &Limits, control: &'a Control) -> Self {
        Self { limits: *limits, control, started: Instant::now(), work: 0 }
    }

    pub(crate) fn control(&self) -> &'a Control {
        self.control
    }

    pub(crate) fn started(&self) -> Instant {
        self.started
    }

    /// Takes time off the limit, for what the caller must do with the answers.
    pub(crate) fn set_aside(&mut self, time: Duration) {
        self.limits.time = self.limits.time.map(|limit| limit.saturating_sub(time));
    }

    /// A test for the work that is owed whatever the limits. Such work is done twice, as the caller fits each answer
    /// again, so it ends halfway to the limit and its grace.
    pub(crate) fn overrun(&self) -> impl Fn() -> bool + Sync + use<'a> {
        let left = self
            .limits
            .time
            .map_or(f64::INFINITY, |limit| limit.saturating_sub(self.started.elapsed()).as_secs_f64());
        let (asked, control) = (Instant::now(), self.control);
        move || {
            asked.elapsed().as_secs_f64() > GRACE + if control.is_interrupted() { 0.0 } else { left / 2.0 }
        }
    }

    pub(crate) fn charge(&mut self, work: u64) {
        self.work += work;
    }

    /// The effort left under the work limit.
    pub(crate) fn work_left(&self) -> f64 {
        self.limits.work.map_or(f64::INFINITY, |units| units * effort::UNIT - self.work as f64)
    }

    /// The seconds left for a size that has already had `spent`.
    pub(crate) fn seconds_left(&self, spent: f64) -> f64 {
        let seconds = |limit: Option<Duration>| limit.map_or(f64::INFINITY, |limit| limit.as_secs_f64());
        (seconds(self.limits.time) - self.started.elapsed().as_secs_f64())
            .min(seconds(self.limits.time_per_size) - spent)
    }

    /// Why a size that has had `spent` seconds must stop, if it must.
    pub(crate) fn exhausted(&self, spent: f64) -> Option<Status> {
        if self.control.is_interrupted() {
            Some(Status::Interrupted)
        } else if self.work_left() <= 0.0 {
            Some(Status::WorkLimit)
        } else {
            (self.seconds_left(spent) <= 0.0).then_some(Status::TimeLimit)
        }
    }

    /// A test, for running work to poll, of whether the time is up or the caller has interrupted.
    pub(crate) fn halt(&self, spent: f64) -> impl Fn() -> bool + Sync + use<'a> {
        let left = Duration::try_from_secs_f64(self.seconds_left(spent).max(0.0)).ok();
        let (deadline, control) = (left.and_then(|left| Instant::now().checked_add(left)), self.control);
        move || control.is_interrupted() || deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }
}
