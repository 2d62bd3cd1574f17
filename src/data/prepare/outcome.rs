//! The response of each family, from the columns that hold it.

use super::description::Description;
use super::roles::{FamilyName, Roles};
use super::values::Levels;
use crate::data::dataset::Response;
use crate::error::{option, option_set};
use crate::table::Frame;
use crate::table::cell::same_label;
use crate::wording::{counted, quoted};
use crate::{Degeneracy, Error, Result};

/// The codings that leave no doubt: the label of a non-event, then that of an event.
const PLAIN_CODINGS: [[&str; 2]; 5] = [["0", "1"], ["1", "2"], ["-1", "1"], ["false", "true"], ["no", "yes"]];
/// The share of the mean time within which times are one: the root of the machine's precision, as in `coxph`.
const TIME_TOLERANCE: f64 = 1.0 / (1u64 << 26) as f64;

fn ask_for_event() -> String {
    format!("not 0/1, 1/2, -1/1, false/true or no/yes; name the event with {}", option("positive"))
}

impl Frame {
    /// The response in these rows. `status` is the column of a Cox model's events.
    pub(super) fn response(
        &self,
        roles: &Roles,
        (column, status): (usize, Option<usize>),
        rows: &[u32],
        description: &mut Description,
    ) -> Result<Response> {
        let name = quoted(&self.names[column]);
        if roles.family == FamilyName::Linear {
            let y = self.numbers(column, rows);
            if y.iter().all(|&value| value == y[0]) && (y[0] == 0.0 || !roles.no_intercept) {
                let message = format!("the response {name} is constant: it is {} in every row in use", y[0]);
                return Err(Error::Degenerate { cause: Degeneracy::ConstantResponse, message });
            }
            if y.iter().all(|&value| value == 0.0 || value == 1.0) {
                description.remarks.push(
                    format!(
                        "The response {name} is always 0 or 1, which {} may suit better.",
                        option_set("family", "logistic")
                    )
                    .into(),
                );
            }
            return Ok(Response::Linear(y));
        }
        let labelled = status.unwrap_or(column);
        let levels = self.levels(labelled, rows);
        let positive = match (&roles.positive, status) {
            (Some(wanted), Some(_)) => self.named_event(labelled, &levels, wanted)?,
            (None, Some(_)) => self.usual_status(labelled, &levels, rows)?,
            (wanted, None) => self.logistic_event(labelled, &levels, rows, wanted.as_deref())?,
        };
        let event: Vec<bool> = levels.codes.iter().map(|&code| code as usize == positive).collect();
        description.event_label = Some(levels.labels[positive].clone());
        description.events = Some(event.iter().filter(|&&event| event).count());
        if status.is_none() {
            return Ok(Response::Logistic(event));
        }
        let mut time = self.numbers(column, rows);
        if let Some(place) = time.iter().position(|&time| time < 0.0) {
            let complaint = format!("is a negative time; use {} for a missing value", option("na"));
            return Err(self.fault(rows[place] as usize, column, complaint));
        }
        let tied = tie_near_times(&mut time);
        if tied > 0 {
            let times = counted(tied, "time");
            description
                .remarks
                .push(format!("Tied {times} in {name} with others that differ only by rounding.").into());
        }
        Ok(Response::Cox { time, event, ties: roles.ties })
    }

    fn named_event(&self, column: usize, levels: &Levels, wanted: &str) -> Result<usize> {
        levels.labels.iter().position(|label| same_label(label, wanted)).ok_or_else(|| {
            let (name, labels) = (quoted(&self.names[column]), levels.in_words());
            Error::input(format!(
                "{}: no row in use has {} in {name}, which holds {labels}",
                option("positive"),
                quoted(wanted)
            ))
        })
    }

    fn logistic_event(
        &self,
        column: usize,
        levels: &Levels,
        rows: &[u32],
        wanted: Option<&str>,
    ) -> Result<usize> {
        match (levels.labels.len(), wanted) {
            (1, _) => {
                let (name, label) = (quoted(&self.names[column]), levels.in_words());
                let message = format!("the response {name} has one class: it is {label} in every row in use");
                Err(Error::Degenerate { cause: Degeneracy::OneClass, message })
            }
            (2, Some(wanted)) => self.named_event(column, levels, wanted),
            (2, None) => plain_event(&levels.labels).ok_or_else(|| {
                let (name, labels) = (quoted(&self.names[column]), levels.in_words());
                Error::input(format!("the response {name} holds {labels}, {}", ask_for_event()))
            }),
            (count, _) => {
                let complaint = format!(
                    "is one of {count} values ({}), but a logistic response has two",
                    levels.in_words()
                );
                Err(self.fault(levels.row_of_rarest(rows), column, complaint))
            }
        }
    }

    /// The event of a status in a plain coding.
    fn usual_status(&self, column: usize, levels: &Levels, rows: &[u32]) -> Result<usize> {
        let (name, labels) = (quoted(&self.names[column]), levels.in_words());
        if names_censoring(&self.names[column]) {
            return Err(Error::input(format!(
                "the status {name} is named for censoring, and such columns are coded both ways; it holds {labels}, \
                so name the one that marks an event with {}",
                option("positive")
            )));
        }
        let is_only = |label| matches!(&levels.labels[..], [only] if only.eq_ignore_ascii_case(label));
        if ["0", "false", "no"].into_iter().any(is_only) {
            let message = format!("there are no events: {name} is {} in every row in use", levels.labels[0]);
            return Err(Error::Degenerate { cause: Degeneracy::NoEvents, message });
        }
        let all_events = ["1", "true", "yes"].into_iter().any(is_only);
        all_events.then_some(0).or_else(|| plain_event(&levels.labels)).ok_or_else(|| {
            let complaint = format!("is in a status that holds {labels}, {}", ask_for_event());
            self.fault(levels.row_of_rarest(rows), column, complaint)
        })
    }
}

/// Which of two labels is the event, if their coding is plain.
fn plain_event(labels: &[String]) -> Option<usize> {
    let place = |wanted: &str| labels.iter().position(|label| label.eq_ignore_ascii_case(wanted));
    PLAIN_CODINGS
        .iter()
        .find_map(|[other, event]| place(other).and(place(event)))
        .filter(|_| labels.len() == 2)
}

/// Whether a name speaks of censoring: `CNSR`, where 1 is censored, or `cens`, where 1 is often the event.
fn names_censoring(name: &str) -> bool {
    let name = name.to_lowercase();
    let mut words = name.split(|character: char| !character.is_alphabetic());
    words.any(|word| word.ends_with("cens") || word.contains("censor") || word.contains("cnsr"))
}

/// Gives each run of times that differ only by rounding its earliest value, and counts those that change.
///
/// The rule is the relative one of `survival::aeqSurv`. Its absolute one would make results depend on the unit of time.
fn tie_near_times(times: &mut [f64]) -> usize {
    let mut distinct = times.to_vec();
    distinct.sort_unstable_by(f64::total_cmp);
    distinct.dedup();
    let mean: f64 = distinct.iter().map(|time| time / distinct.len() as f64).sum();
    let earliest: Vec<f64> =
        distinct.chunk_by(|a, b| b - a <= TIME_TOLERANCE * mean).map(|run| run[0]).collect();
    if earliest.len() == distinct.len() {
        return 0;
    }
    let mut changed = 0;
    for time in times {
        let tied = earliest[earliest.partition_point(|first| first <= time) - 1];
        changed += usize::from(tied != *time);
        *time = tied;
    }
    changed
}
