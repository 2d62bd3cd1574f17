//! What a stability report says in words.

use std::collections::BTreeMap;

use crate::method::Rule;
use crate::report::percent;
use crate::report::setting::Setting;
use crate::stability::{Account, Coefficient, Stability};
use crate::wording::{counted, listed};
use crate::{Degeneracy, Status};

/// A term that is selected at least this often is called dependable.
const DEPENDABLE: f64 = 0.9;

fn by_cause(counts: &BTreeMap<Degeneracy, usize>) -> String {
    let in_words = |cause| match cause {
        Degeneracy::Separation => "with separation or a monotone likelihood",
        Degeneracy::NoEvents => "without events",
        Degeneracy::OneClass => "with one class",
        Degeneracy::ConstantResponse => "with a constant response",
        Degeneracy::Aliased => "with an aliased column",
        Degeneracy::MissingLevel => "without some factor level",
        Degeneracy::TooFewRows => "with too few rows",
        Degeneracy::MethodFailed => "with a failure of the method",
        Degeneracy::NotConverged => "without convergence",
    };
    listed(counts.iter().map(|(&cause, count)| format!("{count} {}", in_words(cause))))
}

/// The denominator of some measures, and the resamples that are not in it.
fn denominator(
    measures: &str,
    account: &Account,
    used: usize,
    left_out: &BTreeMap<Degeneracy, usize>,
) -> String {
    let rows = account.rows.map(|rows| format!(" of {rows:.0} rows")).unwrap_or_default();
    let mut line = format!("{measures}: {used} {}{rows}", account.draws.in_words());
    if !left_out.is_empty() {
        line += &format!("; left out of {}: {}", account.resamples, by_cause(left_out));
    }
    if let Some(share) = account.share_certified {
        line += &format!("; {} proved optimal", percent(share, 1));
    }
    line + "."
}

impl Stability {
    pub(super) fn setting(&self) -> Setting<'_> {
        Setting {
            roles: &self.settings.data,
            procedure: &self.settings.procedure,
            description: &self.description,
            terms: self.terms.len(),
            criterion_sample_size: self.criterion_sample_size,
        }
    }

    pub(super) fn title(&self) -> String {
        let (roles, procedure) = (&self.settings.data, &self.settings.procedure);
        let rule = procedure.select.map(|rule| format!(" by {}", rule.in_words())).unwrap_or_default();
        format!(
            "Stability of {}{rule}: {} model of {}",
            procedure.method.in_words(),
            roles.family,
            roles.response
        )
    }

    pub(super) fn resample_lines(&self) -> Vec<String> {
        let own = &self.frequency_resamples;
        let mut frequencies = denominator("Frequencies", own, own.with_model, &own.failed);
        if !own.without_estimates.is_empty() {
            frequencies += &format!(" They include {}.", by_cause(&own.without_estimates));
        }
        let bias = self.bias_resamples.as_ref().map(|account| {
            let mut left_out = account.failed.clone();
            account
                .without_estimates
                .iter()
                .for_each(|(&cause, count)| *left_out.entry(cause).or_default() += count);
            denominator("Bias and variance", account, account.with_estimates, &left_out)
        });
        let mut settings = self.setting().settings_line();
        if self.settings.procedure.select.is_some_and(Rule::is_by_tests) {
            settings = format!("{settings} {}", self.setting().test_line());
        }
        if self.settings.resampling.stratified {
            settings += " Resamples keep the share of events.";
        }
        [Some(frequencies), bias, Some(settings)].into_iter().flatten().collect()
    }

    pub(super) fn finding(&self) -> String {
        let (selected, draws) = (&self.selected, self.frequency_resamples.draws.in_words());
        let named = |terms: &[String]| if terms.is_empty() { "no terms".into() } else { listed(terms) };
        let terms = named(&selected.terms);
        let mut finding = format!(
            "The selected model ({terms}) recurs in {} of {draws}, which select {} in all.",
            percent(selected.frequency, 1),
            counted(self.distinct_models, "different model"),
        );
        if let Some(first) = self.models.first().filter(|first| first.frequency > selected.frequency) {
            finding += &format!(
                " The most frequent, in {}, has {}.",
                percent(first.frequency, 1),
                named(&first.terms)
            );
        }
        let dependable = self.terms.iter().filter(|term| term.inclusion_frequency >= DEPENDABLE);
        let (names, often) = (listed(dependable.map(|term| &term.name)), percent(DEPENDABLE, 0));
        finding += &if names.is_empty() {
            format!(" No term is selected in {often} of them.")
        } else {
            format!(" At least {often} of them select {names}.")
        };
        if selected.status.is_some_and(|status| status != Status::Optimal) {
            finding += " The selected model is the best subset known, but not proved.";
        }
        if self.interrupted {
            finding += " The run was interrupted.";
        }
        finding
    }

    pub(super) fn estimate_note(&self) -> String {
        let percentiles = self.bias_resamples.as_ref().map(|account| {
            format!(
                " Percentiles are over {}, with 0 where a term was not selected.",
                account.draws.in_words()
            )
        });
        format!(
            "± is a Monte Carlo error. Standard errors (SE) ignore selection.{}",
            percentiles.unwrap_or_default()
        )
    }

    pub(super) fn bias_notes(&self, rows: &[&Coefficient]) -> Vec<String> {
        let measures = self.bias_resamples.is_some().then(|| {
            "RMSDR, the root mean squared difference ratio, is above 1 where selection adds error. It is consistent \
             only for predictors that are uncorrelated with the others, and too high otherwise (by 0.1 to 0.2 in \
             Wallisch et al.). RCB, the relative conditional bias, is by how much an estimate is too large when \
             it is selected."
                .to_owned()
        });
        let flag = rows.iter().any(|row| row.rcb.is_some() && row.rcb_unreliable).then(|| {
            "* The global estimate is within one standard error of 0, so this RCB and its factor say little.".into()
        });
        let global = self.global_shrinkage.map(|factor| {
            let origin = if self.settings.resampling.uncentred_shrinkage { ", uncentred" } else { "" };
            let (estimate, error) = (factor.estimate, factor.standard_error);
            format!(
                "Parameterwise factors are leave-one-out{origin}; the global factor is {estimate:.3} \
                 (SE {error:.3})."
            )
        });
        [measures, flag, global].into_iter().flatten().collect()
    }
}
