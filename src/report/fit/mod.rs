//! The report of a fit.

mod estimates;
mod figures;
mod near_best;
mod proofs;
mod records;
mod sentences;
mod tables;
mod verification;

use super::{Page, Report, Table};
use crate::Degeneracy;
use crate::fit::{Fit, FittedModel};
use crate::method::{Rule, has_many_columns};

/// The most models that the terminal lists from a penalised method's own grid.
const MOST_LISTED: usize = 30;
/// The most models, and the most columns, whose coefficients are set side by side.
const MOST_SIDE_BY_SIDE: usize = 16;
const MOST_COEFFICIENTS: usize = 60;

impl Report for Fit {
    fn summary(&self) -> Page {
        let (mut page, listed) = (self.opening(near_best::IN_TERMINAL), self.listed_models());
        self.add_path(&mut page, &listed);
        if self.chosen().is_none() {
            self.add_coefficients(&mut page, &listed);
        }
        self.add_verification(&mut page);
        page.paragraph(self.setting().data_line());
        page
    }

    fn records(&self) -> Table {
        records::records(self)
    }

    fn page(&self) -> Page {
        let (mut page, listed) = (self.opening(near_best::IN_BROWSER), self.listed_models());
        self.add_path(&mut page, &listed);
        page.figures(self.figures(&listed));
        self.add_coefficients(&mut page, &listed);
        self.add_certificates(&mut page);
        self.add_verification(&mut page);
        page.heading("Data and settings").paragraph(self.setting().data_line());
        page.notes(self.description.notes()).note(self.setting().settings_line());
        page
    }
}

impl Fit {
    /// The finding, any reason to doubt it, the model, and so many of those that are nearly as good.
    fn opening(&self, near_best: usize) -> Page {
        let mut page = Page::new(self.title());
        page.finding(self.finding())
            .cautions(self.warnings.iter().map(|warning| format!("Warning: {warning}")));
        self.add_chosen(&mut page);
        self.add_near_best(&mut page, near_best);
        page
    }

    /// The criteria that are always shown, the stricter last. Where p is large for n, BIC is too lenient.
    fn usual_criteria(&self) -> [Rule; 2] {
        let columns = self.description.predictors.iter().map(|predictor| predictor.columns().len()).sum();
        if has_many_columns(columns, self.criterion_sample_size) {
            [Rule::Bic, Rule::Ebic]
        } else {
            [Rule::Aic, Rule::Bic]
        }
    }

    /// The selected model, if the path lacks it.
    fn off_path(&self) -> Option<&FittedModel> {
        self.selected.as_ref().filter(|_| !self.models.iter().any(|model| self.is_selected(model)))
    }

    /// Whether the models are those of penalties rather than of sizes.
    fn is_by_penalty(&self) -> bool {
        let procedure = &self.settings.procedure;
        procedure.method.is_penalised() && procedure.k.is_none()
    }

    /// Whether the models lie on a grid of penalties that the user did not spell out.
    fn is_grid(&self) -> bool {
        self.is_by_penalty() && self.settings.procedure.lambda.is_none()
    }

    /// The models of the path that are shown, with the selected one in its place.
    fn listed_models(&self) -> Vec<&FittedModel> {
        let mut listed = if self.is_grid() { self.landmarks() } else { self.models.iter().collect() };
        if let Some(selected) = self.off_path() {
            listed.insert(listed.iter().take_while(|model| model.k <= selected.k).count(), selected);
        }
        listed
    }

    /// Of a grid: the selected model, the last, and some at which the terms change.
    fn landmarks(&self) -> Vec<&FittedModel> {
        let is_change =
            |&place: &usize| place == 0 || self.models[place - 1].terms != self.models[place].terms;
        let mut places = thinned(&Vec::from_iter((0..self.models.len()).filter(is_change)), MOST_LISTED);
        places.extend(self.models.iter().position(|model| self.is_selected(model)));
        places.extend(self.models.len().checked_sub(1));
        places.sort_unstable();
        places.dedup();
        places.into_iter().map(|place| &self.models[place]).collect()
    }

    fn add_path(&self, page: &mut Page, listed: &[&FittedModel]) {
        if listed.is_empty() {
            return;
        }
        page.heading(match self.settings.procedure.method {
            _ if self.models.len() == 1 => "The fit",
            _ if self.is_by_penalty() => "The model at each penalty",
            method if method.is_search() => "The best subset of each size",
            _ => "The model of each size",
        });
        page.table(self.path_table(listed)).notes(self.proof_notes());
        if let Ok(sizes) = crate::method::Sizes::new(self.infeasible_sizes.iter().copied()) {
            page.note(format!("The constraints admit no subset at k = {sizes}."));
        }
        if self.off_path().is_some_and(|selected| {
            self.models.iter().any(|model| {
                model.k == selected.k
                    && model.certificate.is_some()
                    && model.degrees_of_freedom > selected.degrees_of_freedom
            })
        }) {
            page.note("* is chosen though a subset of its size fits better, since the rule charges a term for each of its columns.");
        }
        let causes = || listed.iter().filter_map(|model| model.degeneracy);
        if causes().next().is_some() {
            page.note(
                match (causes().any(Degeneracy::is_redundancy), causes().all(Degeneracy::is_redundancy)) {
                    (false, _) => "! marks a model whose coefficients cannot be trusted.",
                    (true, true) => "! marks a model with a redundant column, which has no estimate.",
                    (true, false) => "! marks a model that has a warning.",
                },
            );
        }
        if listed.len() < self.models.len() {
            page.note(format!(
                "{} of {} penalties are shown; JSON and CSV have them all.",
                listed.len(),
                self.models.len()
            ));
        }
        if self.models.iter().any(|model| !model.runners_up.is_empty()) {
            page.heading("Runners-up").table(self.runners_up_table());
        }
    }

    fn add_chosen(&self, page: &mut Page) {
        let Some(model) = self.chosen() else { return };
        page.heading(match self.settings.procedure.select {
            Some(rule) => format!("The model chosen by {}", rule.in_words()),
            None => "Coefficients".into(),
        });
        let refitted = model.uncertainty.as_ref().is_some_and(|table| table.refitted);
        let fitted =
            model.uncertainty.as_ref().map(|table| &table.estimates[..]).filter(|rows| !rows.is_empty());
        if refitted || fitted.is_none() {
            page.table(self.own_estimate_table(model));
        }
        if let Some(rows) = fitted {
            if refitted {
                page.heading("The same columns, refitted without the penalty");
            }
            page.table(self.estimate_table(rows));
        }
        page.notes(self.chosen_notes(model));
        model.uncertainty.iter().for_each(|table| self.add_checks(page, table));
    }

    fn add_coefficients(&self, page: &mut Page, listed: &[&FittedModel]) {
        let small: Vec<_> =
            listed.iter().copied().filter(|model| model.coefficients.len() <= MOST_COEFFICIENTS).collect();
        let shown = thinned(&small, MOST_SIDE_BY_SIDE);
        if self.models.len() < 2 || shown.is_empty() {
            return;
        }
        page.heading("Coefficients");
        for table in self.coefficient_tables(&shown) {
            page.table(table);
        }
        if shown.len() < listed.len() {
            page.note("JSON and CSV have the coefficients of every model.");
        }
    }
}

/// At most this many of the items, evenly spaced, with the first and the last.
fn thinned<T: Copy>(items: &[T], most: usize) -> Vec<T> {
    if items.len() <= most {
        return items.to_vec();
    }
    (0..most).map(|step| items[step * (items.len() - 1) / (most - 1)]).collect()
}
