//! The near-best models of a fit: their table, the terms' weights and the averages.

use super::tables::differences;
use crate::data::Predictor;
use crate::error::option;
use crate::fit::{Fit, NearBest};
use crate::report::plot::{Axis, Bar, Bars, Figure};
use crate::report::{Cell, Page, Table, percent};
use crate::wording::{INTERCEPT, counted, listed};

/// How many models are listed in the terminal and in the browser.
pub(super) const IN_TERMINAL: usize = 10;
pub(super) const IN_BROWSER: usize = 100;
const MOST_BARS: usize = 40;

impl Fit {
    /// How many models are nearly as good as the chosen one, and whether those are all.
    pub(super) fn near_best_sentence(&self) -> Option<String> {
        let (near, procedure) = (self.near_best.as_ref()?, &self.settings.procedure);
        let (count, within) = (near.models.len(), procedure.within?);
        let range = format!("within {within} of the best {}", procedure.criterion()?.label());
        let best = percent(near.models.first()?.weight, 0);
        Some(match (near.complete, count) {
            (true, 1) => format!("It is proved that no other model is {range}."),
            (true, _) => format!(
                "{count} models are {range}, with a proof that none is missing; the best has {best} of their weight."
            ),
            (false, _) => {
                let limit = if count >= procedure.max_models { option("max_models") } else { "limit".into() };
                format!(
                    "The set of models {range} is incomplete: weights and averages are those of the best {} found. A larger {limit} or a \
                     smaller {} may complete it.",
                    counted(count, "model"),
                    option("within")
                )
            }
        })
    }

    pub(super) fn add_near_best(&self, page: &mut Page, most: usize) {
        let Some(near) = &self.near_best else { return };
        page.heading("The near-best models").table(self.near_model_table(near, most));
        if near.models.len() > most {
            page.note(format!("{most} of {} models are shown; JSON has them all.", near.models.len()));
        }
        if self.settings.data.cluster.is_some() {
            page.note(
                "The criterion, and so the set and its weights, take the rows of a cluster for independent.",
            );
        }
        page.heading("Weights of the terms, and averaged coefficients");
        page.figure(weight_figure(near)).table(average_table(near, &self.description.predictors));
        page.note("A term's weight is that of the models that have it. A coefficient counts as 0 where a model lacks it.");
    }

    fn near_model_table(&self, near: &NearBest, most: usize) -> Table {
        let mut table = Table::new(["rank", "k", &self.score_name(), "above the best", "weight", "terms"]);
        for (rank, model) in (1usize..).zip(&near.models).take(most) {
            let terms = match (rank, model.k) {
                (_, 0) => "(none)".into(),
                (1, _) => listed(&model.terms),
                _ => format!("the best {}", differences(&near.models[0].terms, &model.terms)),
            };
            let figures =
                [Cell::fixed(model.score, 2), Cell::fixed(model.delta, 2), Cell::percent(model.weight, 1)];
            table.push([rank.into(), model.k.into()].into_iter().chain(figures).chain([terms.into()]));
        }
        table
    }
}

/// A row for each term, and under it one for each of its columns: one row where they have one name.
fn average_table(near: &NearBest, predictors: &[Predictor]) -> Table {
    let mut table = Table::new(["", "weight", "models", "averaged", "std. error"]);
    let with_columns = near.terms.iter().flat_map(|term| {
        let own =
            predictors.iter().filter(|predictor| predictor.name == term.name).flat_map(Predictor::columns);
        [&term.name].into_iter().chain(own.filter(|column| near.coefficients.contains_key(*column)))
    });
    near.intercept
        .into_iter()
        .for_each(|value| table.push([INTERCEPT.into(), Cell::Missing, Cell::Missing, value.into()]));
    for name in indexmap::IndexSet::<_>::from_iter(with_columns.chain(near.coefficients.keys())) {
        let term = near.terms.iter().find(|term| term.name == *name);
        table.push([
            name.as_str().into(),
            Cell::percent(term.map(|term| term.weight), 1),
            term.map(|term| term.models).into(),
            near.coefficients.get(name).copied().into(),
            near.standard_errors.get(name).copied().flatten().into(),
        ]);
    }
    table
}

fn weight_figure(near: &NearBest) -> Figure {
    let bars = near.terms.iter().take(MOST_BARS).map(|term| {
        let group = if near.models[0].terms.contains(&term.name) { "in the best model" } else { "not in it" };
        Bar { label: term.name.clone(), group: group.into(), value: term.weight, interval: None }
    });
    let axis = Axis::new("Summed weight").range(0.0, 1.0).percent();
    Figure::new("term-weights", "The summed weight of the near-best models that have each term.")
        .panel("", Bars { axis, bars: bars.collect(), rules: Vec::new() })
}
