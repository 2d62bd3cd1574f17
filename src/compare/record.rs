//! What is kept of one method on one replicate. Studies store these, so fields may only be added.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::prediction::{PREDICTION, Prediction};
use super::{Choosing, Confusion, Scores};
use crate::method::Method;
use crate::replicate::Design;
use crate::{Degeneracy, Status};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Record {
    pub method: Method,
    /// The size and the true positives of the method's first model of each size that it reached.
    pub by_size: Vec<(usize, usize)>,
    /// What best subset proved about each of those.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub statuses: Vec<Status>,
    /// One for each rule that suits the method.
    pub outcomes: Vec<Outcome>,
    /// What went wrong with a user's own method.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub complaint: Option<String>,
    /// The CPU time of the path and all the rules, where it was asked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cpu_seconds: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Outcome {
    pub rule: Choosing,
    /// Absent where the method could not be run on the replicate.
    pub selection: Option<Selection>,
    /// Why it could not.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<Degeneracy>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Selection {
    pub confusion: Confusion,
    pub scores: Scores,
    /// The share of best subset's sizes that were proved; under a rule, 1 if its choice was and 0 if not.
    pub certified: Option<f64>,
    /// Whether the model is as large as its rule was allowed to choose.
    #[serde(default)]
    pub at_cap: bool,
    #[serde(default, skip_serializing_if = "Prediction::is_empty")]
    pub prediction: Prediction,
}

impl Record {
    /// A tidy row for each rule.
    pub fn rows<'a>(&'a self, design: &'a Design, replicate: usize) -> impl Iterator<Item = Value> + 'a {
        self.outcomes.iter().map(move |Outcome { rule, selection, failure }| {
            let counts = selection.as_ref().map(|selection| selection.confusion);
            let scores = selection.as_ref().map(|selection| selection.scores);
            let mut row = json!({
                "replicate": replicate,
                "method": self.method,
                "rule": rule,
                "k": counts.map(Confusion::selected),
                "tp": counts.map(|counts| counts.true_positives),
                "fp": counts.map(|counts| counts.false_positives),
                "fn": counts.map(|counts| counts.false_negatives),
                "f1": scores.map(|scores| scores.f1),
                "precision": scores.and_then(|scores| scores.precision),
                "recall": scores.map(|scores| scores.recall),
                "f2": scores.map(|scores| scores.f2),
                "mcc": scores.map(|scores| scores.mcc),
                "share_certified": selection.as_ref().and_then(|selection| selection.certified),
                "failure": failure,
            });
            for (name, _) in PREDICTION {
                row[name] = json!(selection.as_ref().and_then(|selection| selection.prediction.get(name)));
            }
            design.before(row)
        })
    }

    pub fn selection(&self, rule: Choosing) -> Option<&Selection> {
        self.outcomes.iter().find(|outcome| outcome.rule == rule)?.selection.as_ref()
    }
}
