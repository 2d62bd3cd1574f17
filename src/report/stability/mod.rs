//! The report of a stability analysis.

mod figures;
mod sentences;
mod tables;

use serde_json::json;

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
        let mut page = Page::new(self.title());
        page.note(self.setting().data_line());
        self.resample_lines().into_iter().for_each(|line| _ = page.note(line));
        self.add_coefficients(&mut page, IN_TERMINAL);
        self.add_models(&mut page, IN_TERMINAL);
        self.add_pairs(&mut page, IN_TERMINAL);
        page.finding(self.finding());
        self.notes.iter().for_each(|note| _ = page.note(note));
        page
    }

    fn records(&self) -> Table {
        tidy::table(self.intercept.iter().chain(&self.coefficients).map(|row| json!(row)))
    }

    fn page(&self) -> Page {
        let mut page = Page::new(self.title());
        page.finding(self.finding()).paragraph(self.setting().data_line());
        self.notes.iter().for_each(|note| _ = page.paragraph(note));
        page.figure(self.inclusion_figure());
        self.add_coefficients(&mut page, IN_BROWSER);
        self.distribution_figure().into_iter().for_each(|figure| _ = page.figure(figure));
        self.add_models(&mut page, IN_BROWSER);
        self.add_pairs(&mut page, IN_BROWSER);
        self.pair_figure().into_iter().for_each(|figure| _ = page.figure(figure));
        page.heading("Data and settings");
        self.description
            .notes()
            .into_iter()
            .chain(self.resample_lines().into_iter().map(Into::into))
            .for_each(|line| _ = page.note(line));
        page
    }
}

impl Stability {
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

    fn add_coefficients(&self, page: &mut Page, room: Room) {
        let rows = self.ranked(room.coefficients);
        page.heading("Inclusion and estimates").table(self.estimate_table(&rows));
        if rows.len() < self.coefficients.len() {
            let (shown, all) = (rows.len(), self.coefficients.len());
            page.note(format!("{shown} of {all} coefficients are shown; JSON and CSV have them all."));
        }
        page.note(self.estimate_note());
        if rows.iter().any(|row| row.rmsdr.or(row.parameterwise_shrinkage).is_some()) {
            page.heading("Bias, variance and shrinkage").table(tables::bias_table(&rows));
            self.bias_notes(&rows).into_iter().for_each(|note| _ = page.note(note));
        }
    }

    fn add_models(&self, page: &mut Page, room: Room) {
        page.heading(format!("The most frequent models, of {}", self.distinct_models));
        page.table(self.model_table(room.models));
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
