//! What a fit's report says in words.

use crate::data::{FamilyName, Predictor};
use crate::error::option_set;
use crate::fit::{Fit, FittedModel};
use crate::method::{Rule, Variant};
use crate::report::setting::Setting;
use crate::report::text::capitalised;
use crate::report::{percent, significant};
use crate::wording::{counted, listed};

impl Fit {
    pub(super) fn family(&self) -> FamilyName {
        self.settings.data.family
    }

    /// Whether the rule chose among the best models for each number of degrees of freedom.
    pub(super) fn is_by_freedom(&self) -> bool {
        self.choice.iter().flat_map(|choice| &choice.scores).any(|score| score.degrees_of_freedom.is_some())
    }

    pub(super) fn has_ridge(&self) -> bool {
        self.settings.procedure.ridge > 0.0 || self.settings.procedure.method.takes("ridges")
    }

    /// The name of what best subset minimises.
    pub(super) fn objective_name(&self) -> &'static str {
        match self.family().definition().is_least_squares {
            true if self.has_ridge() => "RSS + ridge",
            true => "RSS",
            false if self.settings.procedure.ridge > 0.0 => "-2 log L + ridge",
            false => "-2 log L",
        }
    }

    pub(super) fn title(&self) -> String {
        let method = capitalised(&self.settings.procedure.method.in_words());
        format!("{method}: {} model of {}", self.family(), self.settings.data.response)
    }

    pub(super) fn setting(&self) -> Setting<'_> {
        Setting {
            roles: &self.settings.data,
            procedure: &self.settings.procedure,
            description: &self.description,
            terms: self.terms.len(),
            criterion_sample_size: self.criterion_sample_size,
        }
    }

    /// The result in a sentence, followed by how much of it is proved.
    pub(super) fn finding(&self) -> String {
        let [_, criterion] = self.usual_criteria();
        let score = |model: &FittedModel| model.criteria[&criterion.to_string()];
        let lowest = || self.models.iter().min_by(|a, b| score(a).total_cmp(&score(b)));
        let Some(model) = self.chosen().or_else(lowest) else { return String::new() };
        let fit = model.r_squared.map(|share| format!(" (R² {share:.3})")).unwrap_or_default();
        let terms = match model.k {
            0 => format!("none of the {}", counted(self.terms.len(), "term")),
            k => format!("{k} of the {}{fit}: {}", counted(self.terms.len(), "term"), listed(&model.terms)),
        };
        let opening = match (self.settings.procedure.select, self.chosen()) {
            (Some(rule), Some(_)) => format!("{} chooses {terms}.", capitalised(&rule.in_words())),
            (None, Some(_)) => format!("The model has {terms}."),
            (_, None) => {
                format!("Of these models, the one with the lowest {} has {terms}.", criterion.in_words())
            }
        };
        let stopped = self.interrupted.then(|| "The run was interrupted.".into());
        let unchosen = self.chosen().is_none().then(|| {
            let select = option_set("select", criterion);
            format!("For a choice among all sizes, with standard errors, give {select}.")
        });
        [
            Some(opening),
            self.proof_of_choice().or_else(|| self.proof_of_sizes()),
            self.near_best_sentence(),
            stopped,
            unchosen.filter(|_| !self.settings.procedure.method.is_penalised()),
        ]
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
        .join(" ")
    }

    pub(super) fn chosen_notes(&self, model: &FittedModel) -> Vec<String> {
        let caveat = model.uncertainty.as_ref().filter(|table| table.refitted || table.estimates.iter().any(|row| row.standard_error.is_some())).map(|table| match (table.refitted, table.estimates.is_empty()) {
            (true, true) => "Shrunken coefficients have no standard errors, and this model cannot be refitted without its penalty.",
            (true, false) => "Shrunken coefficients have no standard errors. The refit's ignore selection.",
            (false, _) => "Standard errors, intervals and p-values ignore selection, so they overstate the certainty.",
        });
        let penalty =
            model.lambda.map(|lambda| format!("The penalty is lambda = {}.", significant(lambda, 4)));
        let variant = model.variant.map(|variant| match variant {
            Variant::Gamma(gamma) => {
                format!("The Lasso's share is gamma = {}; the rest is its refit.", significant(gamma, 3))
            }
            Variant::Ridge(ridge) => format!("The ridge penalty is {ridge}."),
        });
        let share = self.choice.as_ref().and_then(|choice| choice.share_certified);
        let proved = share.map(|share| {
            format!("{} of the resamples' best subsets were proved optimal.", percent(share, 0))
        });
        let event = self.setting().event().filter(|_| !model.coefficients.is_empty());
        let event = event.map(|event| format!("Ratios are for the event {event}."));
        [caveat.map(String::from), event, self.references(model), penalty, variant, self.rule_note(), proved]
            .into_iter()
            .flatten()
            .collect()
    }

    fn references(&self, model: &FittedModel) -> Option<String> {
        let factors = self.description.predictors.iter();
        let used = factors
            .filter(|factor| factor.dummies.iter().any(|dummy| model.coefficients.contains_key(dummy)));
        // A level whose column a penalty left out is pooled with the first.
        let reference = |factor: &Predictor| {
            let is_pooled =
                |level: &usize| *level == 0 || !model.coefficients.contains_key(&factor.dummies[level - 1]);
            let pooled =
                (0..factor.levels.len()).filter(is_pooled).map(|level| factor.levels[level].as_str());
            format!("{} = {}", factor.name, Vec::from_iter(pooled).join(" or "))
        };
        let levels: Vec<_> = used.map(reference).collect();
        (!levels.is_empty()).then(|| format!("Reference levels: {}.", levels.join(", ")))
    }

    fn rule_note(&self) -> Option<String> {
        let (tuning, seed) = (&self.settings.procedure.tuning, self.seed);
        Some(match self.settings.procedure.select? {
            rule if [Rule::Cv, Rule::CvOneSe].contains(&rule) => {
                match self.description.folds.zip(self.settings.data.fold_column.as_ref()) {
                    Some((folds, column)) => {
                        format!("The {folds} folds of {column}, with the selection repeated in each.")
                    }
                    None => {
                        format!("{} folds, with the selection repeated in each; seed {seed}.", tuning.folds)
                    }
                }
            }
            rule if rule == Rule::Ebic => format!("EBIC has gamma {}.", tuning.gamma),
            rule if rule.is_by_tests() => self.setting().test_line().into(),
            _ => {
                let stable = self.choice.as_ref()?.stability.as_ref()?;
                format!(
                    "These terms were in at least {} of {} half-samples, each allowed {}; seed {seed}. \
                     The expected number of false selections is at most {}.",
                    percent(stable.tau, 0),
                    tuning.half_samples,
                    counted(stable.q, "term"),
                    significant(stable.false_selections_bound, 2),
                )
            }
        })
    }
}
