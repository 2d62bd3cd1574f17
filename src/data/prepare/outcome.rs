//! The response of each family, from the columns that hold it.

use super::description::Description;
use super::roles::{FamilyName, Roles};
use super::values::Levels;
use crate::data::dataset::Response;
use crate::table::Frame;
use crate::table::cell::same_label;
use crate::wording::quoted;
use crate::{Degeneracy, Error, Result};

const EVENTS: [&str; 3] = ["1", "true", "yes"];
const NON_EVENTS: [&str; 3] = ["0", "false", "no"];

fn is_among(label: &str, words: [&str; 3]) -> bool {
    words.iter().any(|word| label.eq_ignore_ascii_case(word))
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
                description.remarks.push(format!(
                    "The response {name} is always 0 or 1, which --family logistic may suit better."
                ));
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
        let time = self.numbers(column, rows);
        match time.iter().position(|&time| time < 0.0) {
            Some(place) => Err(self.fault(
                rows[place] as usize,
                column,
                "is a negative time; use --na for a missing value",
            )),
            None => Ok(Response::Cox { time, event, ties: roles.ties }),
        }
    }

    fn named_event(&self, column: usize, levels: &Levels, wanted: &str) -> Result<usize> {
        levels.labels.iter().position(|label| same_label(label, wanted)).ok_or_else(|| {
            let (name, labels) = (quoted(&self.names[column]), levels.in_words());
            Error::input(format!(
                "--positive: no row in use has {} in {name}, which holds {labels}",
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
            (2, None) => Ok(levels.labels.iter().position(|label| is_among(label, EVENTS)).unwrap_or(1)),
            (count, _) => {
                let complaint = format!(
                    "is one of {count} values ({}), but a logistic response has two",
                    levels.in_words()
                );
                Err(self.fault(levels.row_of_rarest(rows), column, &complaint))
            }
        }
    }

    /// The event of a status coded 0/1, 1/2, false/true or no/yes.
    fn usual_status(&self, column: usize, levels: &Levels, rows: &[u32]) -> Result<usize> {
        match &levels.labels[..] {
            [only] if is_among(only, NON_EVENTS) => {
                let message = format!(
                    "there are no events: {} is {only} in every row in use",
                    quoted(&self.names[column])
                );
                Err(Error::Degenerate { cause: Degeneracy::NoEvents, message })
            }
            [only] if is_among(only, EVENTS) => Ok(0),
            [low, high]
                if (low == "1" && high == "2") || (is_among(low, NON_EVENTS) && is_among(high, EVENTS)) =>
            {
                Ok(1)
            }
            _ => {
                let complaint = format!(
                    "is in a status that holds {}, not 0/1, 1/2 or true/false; name the event with --positive",
                    levels.in_words()
                );
                Err(self.fault(levels.row_of_rarest(rows), column, &complaint))
            }
        }
    }
}
