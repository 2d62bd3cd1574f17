//! The report of a stability analysis.

mod figures;
mod sentences;
mod tables;

use serde_json::json;

use super::plot::Figure;
use super::{Page, Report, Table, tidy};
use crate::stability::{Coefficient, Pair, Stability};

/// How many coefficients, models and pairs are listed.
#[derive(Clone, Copy)]
struct Room {
    coefficients: usize,
    models: usize,
    pairs: usize,
}

const IN_TERMINAL: Room = Room { coefficients: 40, models: 5, pairs: 5 };
const IN_BROWSER: Room = Room { coefficients: 200, models: 20, pairs: 20 };

impl Report for Stability {
    fn summary(&self) -> Page {
        self.laid_out(IN_TERMINAL, Default::default())
    }

    fn records(&self) -> Table {
        tidy::table(self.intercept.iter().chain(&self.coefficients).map(|row| json!(row)))
    }

    fn page(&self) -> Page {
        let figures = [Some(self.inclusion_figure()), self.distribution_figure(), self.pair_figure()];
        let mut page = self.laid_out(IN_BROWSER, figures);
        page.notes(self.description.notes());
        page
    }
}

impl Stability {
    fn laid_out(&self, room: Room, [inclusion, distributions, pairs]: [Option<Figure>; 3]) -> Page {
        let (mut page, rows) = (Page::new(self.title()), self.ranked(room.coefficients));
        page.finding(self.finding()).figures(inclusion);
        self.add_estimates(&mut page, &rows);
        page.cautions(&self.notes).heading(format!("The most frequent models, of {}", self.distinct_models));
        page.table(self.model_table(room.models));
        if rows.iter().any(|row| row.rmsdr.or(row.parameterwise_shrinkage).is_some()) {
            page.heading("Bias, variance and shrinkage").table(tables::bias_table(&rows));
            page.notes(self.bias_notes(&rows));
        }
        self.add_pairs(page.figures(distributions), room);
        page.figures(pairs).heading("Data and settings");
        page.note(self.setting().data_line()).notes(self.resample_lines());
        page
    }

    /// At most so many coefficients, by falling inclusion frequency. The selected ones are never cut for others.
    fn ranked(&self, most: usize) -> Vec<&Coefficient> {
        let by_frequency =
            |a: &&Coefficient, b: &&Coefficient| b.inclusion_frequency.total_cmp(&a.inclusion_frequency);
        let mut rows: Vec<_> = self.coefficients.iter().collect();
        if rows.len() > most {
            rows.sort_by(|a, b| {
                a.selected_estimate.is_none().cmp(&b.selected_estimate.is_none()).then(by_frequency(a, b))
            });
            rows.truncate(most);
        }
        rows.sort_by(by_frequency);
        rows
    }

    /// The related pairs, the strongest first.
    fn related_pairs(&self) -> Vec<&Pair> {
        let mut pairs: Vec<_> = self.pairs.iter().filter(|pair| pair.relation.is_some()).collect();
        pairs.sort_by(|a, b| b.correlation.abs().total_cmp(&a.correlation.abs()));
        pairs
    }

    fn add_estimates(&self, page: &mut Page, rows: &[&Coefficient]) {
        page.heading("Inclusion and estimates").table(self.estimate_table(rows));
        if rows.len() < self.coefficients.len() {
            let (shown, all) = (rows.len(), self.coefficients.len());
            page.note(format!("{shown} of {all} coefficients are shown; JSON and CSV have them all."));
        }
        page.note(self.estimate_note());
    }

    fn add_pairs(&self, page: &mut Page, room: Room) {
        let pairs = self.related_pairs();
        page.heading("Pairs that compete or travel together");
        if pairs.is_empty() {
            page.note("None: no two terms were clearly selected together more or less often than by chance.");
        } else {
            page.table(tables::pair_table(&pairs[..pairs.len().min(room.pairs)]));
        }
    }
}
