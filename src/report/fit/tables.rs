//! The tables of a fit's report.

use std::collections::HashSet;

use super::proofs::{objective, standing, telling_gap};
use crate::fit::{Fit, FittedModel};
use crate::method::{Rule, Score};
use crate::report::text::WIDTH;
use crate::report::{Cell, Table, significant};
use crate::wording::{INTERCEPT, listed};

/// A model whose terms take more characters is given by how it differs from the one above, and a larger
/// difference only by its size.
const LONGEST_TERMS: usize = 130;
const LONGEST_DIFFERENCE: usize = 60;

pub(super) fn differences(from: &[String], to: &[String]) -> String {
    let only = |these: &[String], those: &[String], word: &str| {
        let those: HashSet<_> = those.iter().collect();
        let names = listed(these.iter().filter(|name| !those.contains(name)));
        (!names.is_empty()).then(|| format!("{word} {names}"))
    };
    [only(to, from, "with"), only(from, to, "without")].into_iter().flatten().collect::<Vec<_>>().join("; ")
}

fn terms(model: &FittedModel, above: Option<&FittedModel>) -> String {
    let spelt_out = model.terms.join(", ");
    let Some(above) = above.filter(|_| spelt_out.len() > LONGEST_TERMS) else {
        return match spelt_out.len() {
            0 => "(none)".into(),
            1..=LONGEST_TERMS => spelt_out,
            _ => listed(&model.terms),
        };
    };
    let difference = differences(&above.terms, &model.terms);
    if difference.len() <= LONGEST_DIFFERENCE {
        return format!("as above {difference}");
    }
    let earlier: HashSet<_> = above.terms.iter().collect();
    let kept = model.terms.iter().filter(|term| earlier.contains(term)).count();
    format!("{kept} of those above, and {} more", model.k - kept)
}

impl Fit {
    /// Whether the rule is a criterion that scored the unpenalised refits of a penalised path.
    pub(super) fn scores_refits(&self) -> bool {
        let mut scores = self.choice.iter().flat_map(|choice| &choice.scores);
        self.settings.procedure.criterion().is_some()
            && self.settings.procedure.method.selects()
            && scores.any(|score| score.lambda.is_some())
    }

    /// The rule's own score of a model, where it is not one of the usual criteria.
    fn score_of(&self, model: &FittedModel) -> Option<f64> {
        let is_usual = |rule: &Rule| self.usual_criteria().contains(rule) && !self.scores_refits();
        let rule = self.settings.procedure.select.filter(|rule| !is_usual(rule))?;
        let has_its_size = |score: &Score| {
            score.k == model.k
                && score.degrees_of_freedom.is_none_or(|own| own as f64 == model.degrees_of_freedom.ceil())
        };
        let is_its =
            |score: &&Score| score.lambda == model.lambda && (model.lambda.is_some() || has_its_size(score));
        let scored =
            self.choice.iter().flat_map(|choice| &choice.scores).find(is_its).map(|score| score.value);
        scored.or_else(|| model.criteria.get(&rule.to_string()).copied().filter(|_| !self.scores_refits()))
    }

    pub(super) fn score_name(&self) -> String {
        match self.settings.procedure.select {
            Some(rule) if [Rule::Cv, Rule::CvOneSe].contains(&rule) => "CV loss".into(),
            Some(rule) if self.scores_refits() => format!("{} of refit", rule.in_words()),
            rule => match self.settings.procedure.criterion() {
                Some(criterion) => criterion.label().into(),
                None => rule.map(Rule::in_words).unwrap_or_default(),
            },
        }
    }

    pub(super) fn path_table(&self, models: &[&FittedModel]) -> Table {
        let [first, second] = self.usual_criteria();
        let mut table = Table::new([
            "",
            "k",
            "lambda",
            "ridge",
            "RSS",
            "R²",
            "-2 log L",
            &first.in_words(),
            &second.in_words(),
            &self.score_name(),
            "status",
            "gap",
            "terms",
        ]);
        let is_mixed = self.unproved_sizes().is_some();
        for (place, model) in models.iter().enumerate() {
            let flags = [(self.is_selected(model), "*"), (model.degeneracy.is_some(), "!")];
            let mark: String =
                flags.into_iter().filter_map(|(applies, mark)| applies.then_some(mark)).collect();
            let is_marked = !mark.is_empty() || self.selected.is_some() || !self.warnings.is_empty();
            // The certificate of a choice that is off the path does not speak of its size.
            let proof = model.certificate.as_ref().filter(|_| is_mixed && self.off_path() != Some(*model));
            table.push([
                is_marked.then_some(mark).into(),
                model.k.into(),
                model.lambda.into(),
                model.variant.and_then(|variant| variant.ridge()).into(),
                objective(model.rss),
                Cell::fixed(model.r_squared, 4),
                Cell::fixed(model.rss.is_none().then(|| -2.0 * model.log_likelihood), 2),
                Cell::fixed(model.criteria[&first.to_string()], 1),
                Cell::fixed(model.criteria[&second.to_string()], 1),
                Cell::rounded(self.score_of(model), |score| significant(score, 5)),
                proof.map(|proof| standing(proof.status)).into(),
                Cell::percent(proof.and_then(telling_gap), 2),
                terms(model, place.checked_sub(1).map(|above| models[above])).into(),
            ]);
        }
        table.without_empty_columns()
    }

    pub(super) fn runners_up_table(&self) -> Table {
        let mut table = Table::new(["k", "rank", self.objective_name(), "above the best", "the best subset"]);
        for best in &self.models {
            for (rank, model) in (2usize..).zip(&best.runners_up) {
                let excess = model.objective.zip(best.objective).map(|(own, least)| own / least - 1.0);
                let change = differences(&best.terms, &model.terms);
                table.push([
                    best.k.into(),
                    rank.into(),
                    objective(model.objective),
                    Cell::percent(excess, 2),
                    change.into(),
                ]);
            }
        }
        table
    }

    fn ratio_name(&self) -> &'static str {
        self.family().definition().ratio.unwrap_or_default()
    }

    /// A model's own coefficients, where they have no standard errors.
    pub(super) fn own_estimate_table(&self, model: &FittedModel) -> Table {
        let mut table = Table::new(["", "estimate", self.ratio_name()]);
        let intercept = model.intercept.map(|value| (INTERCEPT, value, None));
        let slopes = model.coefficients.iter().map(|(name, &value)| {
            (name.as_str(), value, Some(value.exp()).filter(|ratio| ratio.is_finite() && model.rss.is_none()))
        });
        for (name, value, ratio) in intercept.into_iter().chain(slopes) {
            table.push([name.into(), value.into(), ratio.into()]);
        }
        table.without_empty_columns()
    }

    /// The columns of these models in the order in which they first enter.
    pub(super) fn by_entry<'a>(models: &[&'a FittedModel]) -> Vec<&'a String> {
        let mut seen = HashSet::new();
        models.iter().flat_map(|model| model.coefficients.keys()).filter(|name| seen.insert(*name)).collect()
    }

    /// A column for each model, in as many tables as the width of a terminal calls for.
    pub(super) fn coefficient_tables(&self, models: &[&FittedModel]) -> Vec<Table> {
        const COLUMN: usize = 11;
        let names = Self::by_entry(models);
        let widest = names
            .iter()
            .map(|name| name.chars().count())
            .max()
            .unwrap_or(0)
            .clamp(INTERCEPT.len(), WIDTH / 3);
        let tables = models.len().div_ceil((WIDTH - widest) / COLUMN);
        let table_of = |models: &[&FittedModel]| {
            let heading = |model: &&FittedModel| {
                model.lambda.map_or(format!("k={}", model.k), |lambda| significant(lambda, 4))
            };
            let corner = if models[0].lambda.is_some() { "lambda" } else { "" };
            let mut table = Table::new([corner.into()].into_iter().chain(models.iter().map(heading)));
            let mut push = |name: &str, value: &dyn Fn(&FittedModel) -> Option<f64>| {
                if models.iter().any(|model| value(model).is_some()) {
                    table.push(
                        [name.into()].into_iter().chain(models.iter().map(|model| value(model).into())),
                    );
                }
            };
            push(INTERCEPT, &|model| model.intercept);
            names.iter().for_each(|name| push(name, &|model| model.coefficients.get(*name).copied()));
            table
        };
        models.chunks(models.len().div_ceil(tables)).map(table_of).collect()
    }
}
