//! A validation in words.

use super::shown;
use crate::error::option;
use crate::evaluation::Measure;
use crate::report::setting::Setting;
use crate::report::significant;
use crate::report::text::capitalised;
use crate::validate::{Contender, Scheme, Validation};
use crate::wording::counted;

/// The method and its rule, in a sentence.
fn in_words(contender: &Contender) -> String {
    let method = contender.procedure.method.in_words();
    contender.procedure.select.map_or(method.clone(), |rule| format!("{method} by {}", rule.in_words()))
}

impl Validation {
    pub(super) fn title(&self) -> String {
        format!("Validation of {} models of {}", self.settings.data.family, self.settings.data.response)
    }

    pub(super) fn setting<'a>(&'a self, contender: &'a Contender) -> Setting<'a> {
        Setting {
            roles: &self.settings.data,
            procedure: &contender.procedure,
            description: &self.description,
            terms: self.terms.len(),
            criterion_sample_size: self.criterion_sample_size,
        }
    }

    pub(super) fn data_line(&self) -> String {
        self.methods.first().map(|first| self.setting(first).data_line()).unwrap_or_default()
    }

    pub(super) fn scheme_line(&self) -> String {
        let settings = &self.settings.validation;
        let (scheme, unit) = match (&self.test, settings.scheme) {
            (Some(test), _) => {
                return format!("Scored on {} of {}.", counted(test.rows_used, "row"), test.source);
            }
            (_, Scheme::Bootstrap) => {
                (format!("Corrected for optimism by {} bootstrap samples", settings.resamples), "sample")
            }
            _ => (
                format!("{}-fold cross-validation, {}", settings.folds, counted(settings.repeats, "repeat")),
                "fold",
            ),
        };
        let cut = if self.interrupted {
            format!(", interrupted after {}", counted(self.resamples, unit))
        } else {
            String::new()
        };
        format!("{scheme}{cut}. Selection and tuning are repeated in each {unit}.")
    }

    pub(super) fn score_note(&self) -> String {
        let errors = match self.settings.validation.scheme {
            Scheme::Cv => "allow for the overlap of the training sets",
            Scheme::Bootstrap => "are the spread of the optimism over the samples",
            Scheme::Test => "come from resampling the test rows",
        };
        let paired = self
            .methods
            .get(1)
            .map(|_| format!(" Differences are from {}, and paired.", self.methods[0].title()));
        format!(
            "Apparent figures score a model on its own rows.{} Standard errors (SE) {errors}.",
            paired.unwrap_or_default()
        )
    }

    fn figure_of(&self, contender: &Contender) -> Option<String> {
        Some(shown(Some(self.row(contender, self.measure)?.estimate?), self.decimals(self.measure)).shown())
    }

    /// It names a winner only if the paired differences support one.
    pub(super) fn finding(&self) -> String {
        let label = self.measure.label();
        let mut scored =
            self.methods.iter().filter_map(|contender| Some((contender, self.figure_of(contender)?)));
        let Some(lead) = &self.lead else {
            let Some((only, figure)) = scored.next() else {
                return format!("No method has a validated {label}.");
            };
            let apparent =
                shown(self.row(only, self.measure).and_then(|row| row.apparent), self.decimals(self.measure));
            return capitalised(&format!(
                "{} has a validated {label} of {figure}, against an apparent {}.",
                in_words(only),
                apparent.shown()
            ));
        };
        let (best, rival) = (&self.methods[lead.best], &self.methods[lead.rival]);
        let figure = self.figure_of(best).unwrap_or_default();
        let by = match (self.decimals(self.measure) + 1, lead.difference) {
            (decimals, by) if !lead.clear && by < 0.1f64.powi(decimals as i32) => {
                format!("less than {:.decimals$}", 0.1f64.powi(decimals as i32))
            }
            (_, by) => significant(by, 2),
        };
        let (best, rival) = (in_words(best), in_words(rival));
        let interval = lead.interval.map(|ends| ends.map(|end| significant(end, 2)));
        match interval {
            Some([low, high]) if lead.clear => capitalised(&format!(
                "{best} predicts best. Its validated {label} of {figure} beats that of {rival} by {by} (95% interval {low} to {high})."
            )),
            _ if lead.difference == 0.0 => {
                format!(
                    "No method predicts best: {best} and {rival} have the same validated {label}, {figure}."
                )
            }
            Some([low, high]) => format!(
                "No method clearly predicts best. The best validated {label} is {figure}, from {best}, but its lead of {by} over \
                 {rival} could be chance (95% interval {low} to {high})."
            ),
            None => format!(
                "There are too few resamples to say which method predicts best. The best validated {label} is {figure}, from {best}."
            ),
        }
    }

    pub(super) fn cautions(&self) -> impl Iterator<Item = String> {
        let is_unproved =
            self.methods.iter().any(|contender| contender.share_certified.is_some_and(|share| share < 1.0));
        let unproved = format!(
            "Best subset was not always proved optimal, so its figures are those of the best subsets known; a larger {} \
             searches further.",
            option("work_limit")
        );
        let lacks = |measure| {
            self.summary
                .iter()
                .any(|row| row.measure == measure && row.apparent.is_some() && row.estimate.is_none())
        };
        let unpaired = [Measure::Auc, Measure::Concordance]
            .into_iter()
            .find(|&measure| lacks(measure) && self.settings.validation.scheme == Scheme::Cv);
        let unpaired = unpaired.map(|measure| {
            format!(
                "The {} compares rows within a fold, and no fold has two to compare: use fewer {}.",
                measure.label(),
                option("folds")
            )
        });
        self.notes.iter().cloned().chain(is_unproved.then_some(unproved)).chain(unpaired)
    }
}
