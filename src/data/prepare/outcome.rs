//! The columns that hold the response, and which of their labels marks an event.

use super::description::Description;
use super::plan::Plan;
use super::roles::Roles;
use super::values::Levels;
use crate::error::option;
use crate::response::{Reader, Ties};
use crate::table::Frame;
use crate::wording::{listed, quoted};
use crate::{Degeneracy, Error, Result};

/// The codings that leave no doubt: the label of a non-event, then that of an event.
const PLAIN_CODINGS: [[&str; 2]; 5] = [["0", "1"], ["1", "2"], ["-1", "1"], ["false", "true"], ["no", "yes"]];

fn ask_for_event() -> String {
    format!("not 0/1, 1/2, -1/1, false/true or no/yes; name the event with {}", option("positive"))
}

pub(super) struct Outcome<'a> {
    pub frame: &'a Frame,
    pub roles: &'a Roles,
    pub plan: &'a Plan,
    pub rows: &'a [u32],
    pub description: &'a mut Description,
    pub starts: Option<Vec<f64>>,
    pub offsets: Option<Vec<f64>>,
}

impl Outcome<'_> {
    fn events(&mut self, levels: Levels, positive: &[usize]) -> Vec<bool> {
        let event: Vec<bool> = levels.codes.iter().map(|&code| positive.contains(&(code as usize))).collect();
        let labels = Vec::from_iter(positive.iter().map(|&level| levels.labels[level].as_str()));
        self.description.event_label = Some(labels.join(" or "));
        if positive.len() > 1 && positive.len() < levels.labels.len() {
            let others = levels.labels.iter().filter(|label| !labels.contains(&label.as_str()));
            self.remark(format!("No event: {}.", listed(others.map(|label| quoted(label)))));
        }
        self.description.events = Some(event.iter().filter(|&&event| event).count());
        event
    }
}

impl Reader for Outcome<'_> {
    fn name(&self) -> String {
        quoted(&self.frame.names[self.plan.response])
    }

    fn numbers(&self) -> Vec<f64> {
        self.frame.numbers(self.plan.response, self.rows)
    }

    fn classes(&mut self) -> Result<Vec<bool>> {
        let (column, levels) = (self.plan.response, self.frame.levels(self.plan.response, self.rows));
        let positive =
            self.frame.logistic_event(column, &levels, self.rows, self.roles.positive.as_deref())?;
        Ok(self.events(levels, &positive))
    }

    fn status(&mut self) -> Result<Vec<bool>> {
        let column = self.plan.status.expect("the roles were checked");
        let levels = self.frame.levels(column, self.rows);
        let positive = match &self.roles.positive {
            Some(wanted) => self.frame.named_event(column, &levels, wanted)?,
            None => vec![self.frame.usual_status(column, &levels, self.rows)?],
        };
        Ok(self.events(levels, &positive))
    }

    fn starts(&mut self) -> Option<&mut Vec<f64>> {
        self.starts.as_mut()
    }

    fn offsets(&self) -> Option<&[f64]> {
        self.offsets.as_deref()
    }

    fn ties(&self) -> Ties {
        self.roles.ties
    }

    fn has_intercept(&self) -> bool {
        !self.roles.no_intercept
    }

    fn remark(&mut self, remark: String) {
        self.description.remarks.push(remark.into());
    }

    fn fault(&self, place: usize, complaint: &str) -> Error {
        self.frame.fault(self.rows[place] as usize, self.plan.response, complaint)
    }
}

impl Frame {
    /// The levels that a label, or a list of them, names.
    fn named_event(&self, column: usize, levels: &Levels, wanted: &str) -> Result<Vec<usize>> {
        let find = |label| levels.find(label, &self.names[column], "positive");
        let listed = |_| {
            wanted.split(',').map(find).collect::<Result<std::collections::BTreeSet<_>>>().map(Vec::from_iter)
        };
        find(wanted).map(|level| vec![level]).or_else(listed)
    }

    fn logistic_event(
        &self,
        column: usize,
        levels: &Levels,
        rows: &[u32],
        wanted: Option<&str>,
    ) -> Result<Vec<usize>> {
        match (levels.labels.len(), wanted) {
            (1, _) => {
                let (name, label) = (quoted(&self.names[column]), levels.in_words());
                let message = format!("the response {name} has one class: it is {label} in every row in use");
                Err(Error::Degenerate { cause: Degeneracy::OneClass, message: message.into() })
            }
            (2, Some(wanted)) => self.named_event(column, levels, wanted),
            (_, Some(several)) if several.contains(',') => self.named_event(column, levels, several),
            (2, None) => plain_event(&levels.labels).map(|level| vec![level]).ok_or_else(|| {
                let (name, labels) = (quoted(&self.names[column]), levels.in_words());
                Error::input(format!("the response {name} holds {labels}, {}", ask_for_event()))
            }),
            (count, _) => {
                let complaint = format!(
                    "is one of {count} values ({}), but a logistic response has two; list several events in {}, or one in \
                    {} as I(y == \"a\")",
                    levels.in_words(),
                    option("positive"),
                    option("formula")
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
            return Err(Error::Degenerate { cause: Degeneracy::NoEvents, message: message.into() });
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
