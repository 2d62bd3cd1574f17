//! The report of a validation.

mod figures;
mod sentences;

use serde_json::json;

use super::text::capitalised;
use super::{Cell, Page, Report, Table, significant, tidy};
use crate::evaluation::Measure;
use crate::validate::Validation;
use crate::wording::listed;

impl Report for Validation {
    fn summary(&self) -> Page {
        let mut page = Page::new(self.title());
        self.add_results(&mut page);
        page.paragraph(self.data_line());
        page
    }

    fn records(&self) -> Table {
        tidy::table(self.summary.iter().map(|row| json!(row)))
    }

    fn page(&self) -> Page {
        let mut page = Page::new(self.title());
        self.add_results(&mut page);
        page.heading("Scores by the number of terms").figure(self.size_figure());
        page.heading("Calibration").figure(self.calibration_figure());
        page.heading("Data and settings").paragraph(self.data_line()).notes(self.description.notes());
        if let Some(test) = &self.test {
            page.notes(test.notes().iter().map(|note| format!("{}: {note:#}", test.source)));
        }
        page.notes(self.methods.iter().map(|contender| self.setting(contender).settings_line()));
        page
    }
}

/// A figure of this measure, or a difference of two, with the digits that such figures need.
fn shown(value: Option<f64>, decimals: usize) -> Cell {
    Cell::rounded(value, |value| {
        if value.abs() < 1e6 && decimals <= 8 { format!("{value:.decimals$}") } else { significant(value, 4) }
    })
}

impl Validation {
    fn measures(&self) -> &'static [Measure] {
        Measure::of(self.settings.data.family)
    }

    /// Three decimals for a measure without units, and four digits for an RMSE.
    fn decimals(&self, measure: Measure) -> usize {
        let own = self.summary.iter().filter(|row| row.measure == measure && measure == Measure::Rmse);
        let least = own.filter_map(|row| row.estimate).filter(|&rmse| rmse > 0.0).reduce(f64::min);
        least.map_or(3, |rmse| (3.0 - rmse.log10().floor()).max(0.0) as usize)
    }

    fn add_results(&self, page: &mut Page) {
        page.finding(self.finding()).cautions(self.cautions());
        page.table(self.score_table()).note(self.scheme_line()).note(self.score_note());
        page.heading("The models").table(self.model_table());
    }

    fn score_table(&self) -> Table {
        let mut table = Table::new([
            "measure",
            "method",
            "apparent",
            "validated",
            "SE",
            "difference",
            "SE of difference",
        ]);
        for &measure in self.measures() {
            for (place, contender) in self.methods.iter().enumerate() {
                let Some(row) = self.row(contender, measure) else { continue };
                let label = if place == 0 { capitalised(measure.label()) } else { String::new() };
                let figures =
                    [row.apparent, row.estimate, row.standard_error, row.difference, row.se_difference];
                let figures = figures.map(|value| shown(value, self.decimals(measure)));
                table.push([label.into(), contender.title().into()].into_iter().chain(figures));
            }
        }
        table.without_empty_columns()
    }

    fn model_table(&self) -> Table {
        let mut table =
            Table::new(["method", "mean terms", "fewest", "most", "proved", "selected from all the data"]);
        for contender in &self.methods {
            let spread = contender.terms_quartiles.filter(|_| self.test.is_none());
            let terms = if contender.terms.is_empty() { "none".into() } else { listed(&contender.terms) };
            table.push([
                contender.title().into(),
                Cell::fixed(contender.mean_terms, 1),
                Cell::fixed(spread.map(|spread| spread.min), 0),
                Cell::fixed(spread.map(|spread| spread.max), 0),
                Cell::percent(contender.share_certified, 0),
                terms.into(),
            ]);
        }
        table.without_empty_columns()
    }
}
