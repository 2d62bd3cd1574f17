//! How well a selection matches the truth. Every method and rule is scored here.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

/// The terms of one selection, counted against the truth.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Confusion {
    /// True terms that were selected.
    #[serde(rename = "tp")]
    pub true_positives: usize,
    /// Other terms that were selected.
    #[serde(rename = "fp")]
    pub false_positives: usize,
    /// True terms that were missed.
    #[serde(rename = "fn")]
    pub false_negatives: usize,
    /// Other terms that were left out.
    #[serde(rename = "tn")]
    pub true_negatives: usize,
}

/// The scores of one selection. Each is 1 for a perfect one.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Scores {
    /// `2 TP / (2 TP + FP + FN)`.
    pub f1: f64,
    /// `TP / (TP + FP)`, which an empty selection lacks.
    pub precision: Option<f64>,
    /// `TP / (TP + FN)`.
    pub recall: f64,
    /// `5 TP / (5 TP + FP + 4 FN)`.
    pub f2: f64,
    /// Matthews' correlation coefficient. It is 0, its limit, where no term or every term is selected.
    pub mcc: f64,
}

impl Confusion {
    /// Counts `selected` against `truth`, which is ascending and not empty, among `candidates` terms.
    pub fn new(selected: &[usize], truth: &[usize], candidates: usize) -> Self {
        let hits = selected.iter().filter(|term| truth.binary_search(term).is_ok()).count();
        Self::from_counts(hits, selected.len(), truth.len(), candidates)
    }

    pub(crate) fn from_counts(hits: usize, selected: usize, truth: usize, candidates: usize) -> Self {
        let false_positives = selected.saturating_sub(hits);
        Self {
            true_positives: hits,
            false_positives,
            false_negatives: truth.saturating_sub(hits),
            true_negatives: candidates.saturating_sub(truth + false_positives),
        }
    }

    /// The number of selected terms.
    pub fn selected(self) -> usize {
        self.true_positives + self.false_positives
    }

    /// The scores of these counts.
    pub fn scores(self) -> Scores {
        let counts = [self.true_positives, self.false_positives, self.false_negatives, self.true_negatives];
        let [tp, fp, missed, tn] = counts.map(|count| count as f64);
        let margins = (tp + fp) * (tp + missed) * (tn + fp) * (tn + missed);
        Scores {
            f1: 2.0 * tp / (2.0 * tp + fp + missed),
            precision: (self.selected() > 0).then(|| tp / (tp + fp)),
            recall: tp / (tp + missed),
            f2: 5.0 * tp / (5.0 * tp + fp + 4.0 * missed),
            mcc: if margins > 0.0 { (tp * tn - fp * missed) / margins.sqrt() } else { 0.0 },
        }
    }
}

/// The best that a path allows: the counts, precision and recall of its smallest model with the highest F1,
/// beside the highest F2 and the highest MCC of any of its models.
#[derive(Default)]
pub(crate) struct Best(Option<(Confusion, Scores)>);

impl Best {
    pub fn offer(&mut self, confusion: Confusion) {
        let rank = |(confusion, scores): (Confusion, Scores)| (scores.f1, Reverse(confusion.selected()));
        let next = (confusion, confusion.scores());
        let best = self.0.unwrap_or(next);
        let (confusion, scores) = if rank(next) > rank(best) { next } else { best };
        self.0 = Some((
            confusion,
            Scores { f2: best.1.f2.max(next.1.f2), mcc: best.1.mcc.max(next.1.mcc), ..scores },
        ));
    }

    /// Whether a penalised path is worth following beyond this model. Its large models cost the most, and
    /// cannot win: it is left once even a model half the size, with every true term, would score lower.
    pub fn can_be_beaten_after(&self, model: Confusion) -> bool {
        let truth = model.true_positives + model.false_negatives;
        let candidates = truth + model.false_positives + model.true_negatives;
        let ideal =
            Confusion::from_counts(truth, truth.max(model.selected() / 2), truth, candidates).scores();
        self.0.is_none_or(|(_, best)| ideal.f1 >= best.f1 || ideal.f2 >= best.f2 || ideal.mcc >= best.mcc)
    }

    pub fn found(self) -> Option<(Confusion, Scores)> {
        self.0
    }
}
