//! The table of a chosen model's estimates, and the checks of its assumptions.

use crate::fit::{Coefficient, Fit, ProportionalHazards, Ratio, Uncertainty};
use crate::report::{Cell, Page, Table, significant};
use crate::wording::listed;

fn p_value(p: Option<f64>) -> Cell {
    Cell::rounded(p, |p| if p < 1e-4 { "<0.0001".into() } else { format!("{p:.4}") })
}

/// A ratio and its interval, with enough digits to tell the ends apart.
fn ratio_cells(ratio: Option<Ratio>) -> [Cell; 3] {
    let values = ratio.map_or([None; 3], |ratio| [ratio.estimate, ratio.lower, ratio.upper]);
    let width = values[2].zip(values[1]).map_or(1.0, |(upper, lower)| upper / lower - 1.0);
    let digits = (2.0 - width.log10()).ceil().clamp(4.0, 8.0) as usize;
    values.map(|value| Cell::rounded(value, |value| significant(value, digits)))
}

impl Fit {
    pub(super) fn estimate_table(&self, rows: &[Coefficient]) -> Table {
        let ratio_name = self.family().definition().ratio;
        let header =
            ["", "estimate", "std. error", ratio_name.unwrap_or_default(), "95% from", "to", "p-value"];
        let mut table = Table::new(header.into_iter().chain(["ratio per SD", "from", "to"]));
        for Coefficient { name, estimate, standard_error, inference, ratio, ratio_per_sd } in rows {
            let interval = match ratio_name {
                Some(_) => ratio_cells(*ratio),
                None => {
                    [None, inference.map(|test| test.lower), inference.map(|test| test.upper)].map(Cell::from)
                }
            };
            // A redundant column is held at 0.
            let is_redundant = *estimate == 0.0 && standard_error.is_none();
            let estimate = if is_redundant { Cell::Rounded(0.0, "NA".into()) } else { (*estimate).into() };
            let first = [name.as_str().into(), estimate, (*standard_error).into()];
            let last =
                [p_value(inference.map(|test| test.p_value))].into_iter().chain(ratio_cells(*ratio_per_sd));
            table.push(first.into_iter().chain(interval).chain(last));
        }
        table.without_empty_columns()
    }

    /// How the table was made, and what the checks of the model found.
    pub(super) fn add_checks(&self, page: &mut Page, table: &Uncertainty) {
        let (cluster, is_firth) = (&self.settings.data.cluster, self.settings.procedure.firth);
        if is_firth && !table.estimates.is_empty() {
            let intervals =
                if cluster.is_some() { "" } else { ", with profile-likelihood intervals and tests" };
            page.note(format!(
                "The estimates are Firth's{intervals}. Selection and criteria use the plain likelihood."
            ));
        }
        if is_firth && self.interrupted && table.estimates.iter().any(|row| row.inference.is_none()) {
            page.note("The interruption came before some of the profiles, whose intervals are missing.");
        }
        if let Some(cluster) = cluster {
            page.note(format!(
                "Standard errors are robust to clustering by {cluster}. Criteria and stepwise tests are not."
            ));
        }
        if table.refitted && table.estimates.iter().any(|row| row.standard_error.is_none()) {
            page.note("A refitted coefficient without a standard error has no finite estimate.");
        }
        if let Some(dispersion) = table.dispersion {
            page.note(format!(
                "Pearson's dispersion is {}; the model assumes 1.",
                significant(dispersion, 3)
            ));
        }
        let Some(ProportionalHazards { terms, global }) = &table.proportional_hazards else { return };
        let mut tests = Table::new(["", "chi-squared", "df", "p-value"]);
        for (name, test) in
            terms.iter().map(|(name, test)| (name.as_str(), test)).chain([("(all terms)", global)])
        {
            tests.push([
                name.into(),
                Cell::fixed(test.chi_squared, 2),
                test.degrees_of_freedom.into(),
                p_value(Some(test.p_value)),
            ]);
        }
        page.heading("Tests of proportional hazards").table(tests);
        let changing = listed(terms.iter().filter(|(_, test)| test.p_value < 0.05).map(|(name, _)| name));
        if !changing.is_empty() {
            page.note(format!("The hazard ratio seems to change with time for {changing}, so the estimate is an average over time."));
        }
    }
}
