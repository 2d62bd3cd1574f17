//! The results of a study, and the files that hold them.

mod comparison;
mod time_limits;
mod wallisch;

use std::io::{self, Write};
use std::path::Path;

use super::{CsvWriter, Page, Report, Table, tidy, write_atomically, write_json};
use crate::study::{Findings, Study, Summary};
use crate::wording::counted;
use crate::{Error, Result};

/// How a kind of study shows its findings.
trait Presented {
    /// The result in a sentence.
    fn finding(&self) -> String;

    /// Adds what the terminal shows.
    fn add_overview(&self, page: &mut Page);

    /// Adds what only the full report shows.
    fn add_details(&self, page: &mut Page);

    /// `summary.csv`.
    fn summary_table(&self) -> Table;

    /// Further tables, each with the name of its file.
    fn other_tables(&self) -> Vec<(&'static str, Table)>;
}

fn presented(findings: &Findings) -> &dyn Presented {
    match findings {
        Findings::Comparison(findings) => findings,
        Findings::TimeLimits(findings) => findings,
        Findings::Stability(findings) => findings,
    }
}

impl Report for Summary {
    fn summary(&self) -> Page {
        let mut page = Page::new(&self.title);
        page.finding(presented(&self.findings).finding());
        let (finished, planned) = (self.replicates_finished, counted(self.replicates_planned, "replicate"));
        page.cautions(
            (finished < self.replicates_planned).then(|| format!("Unfinished: {finished} of {planned}.")),
        );
        presented(&self.findings).add_overview(&mut page);
        page.note(format!("{planned} in all; seed {}.", self.seed));
        page
    }

    fn records(&self) -> Table {
        presented(&self.findings).summary_table()
    }

    fn page(&self) -> Page {
        let mut page = self.summary();
        presented(&self.findings).add_details(&mut page);
        page
    }
}

/// Writes `records.csv`, `summary.csv`, `summary.json`, `report.html` and its figures into the study's folder.
pub fn save_study(study: &Study, summary: &Summary, folder: &Path) -> Result<()> {
    write_atomically(&folder.join("records.csv"), |out| write_records(study, folder, out))?;
    write_atomically(&folder.join("summary.json"), |out| write_json(out, summary))?;
    let page = summary.page();
    page.save_figures(&folder.join("figures"))?;
    page.save_html(&folder.join("report.html"))?;
    // summary.csv comes last, so that scripts may wait for it.
    let mut tables =
        presented(&summary.findings).other_tables().into_iter().chain([("summary.csv", summary.records())]);
    tables.try_for_each(|(name, table)| write_atomically(&folder.join(name), |out| table.write_csv(out)))
}

fn write_records(study: &Study, folder: &Path, out: &mut dyn Write) -> io::Result<()> {
    let (mut out, mut writer) = (Some(out), None);
    let mut write = |row| {
        // The first row names the columns.
        if let Some(out) = out.take() {
            writer = Some(CsvWriter::new(out, tidy::plain_fields(&row).map(|field| field.0))?);
        }
        writer.iter_mut().try_for_each(|writer| writer.row(tidy::plain_fields(&row).map(|field| field.1)))
    };
    let written =
        study.each_record(folder, |row| write(row).map_err(|error| Error::Failed(error.to_string())));
    written.map_err(io::Error::other)?;
    writer.map_or(Ok(()), CsvWriter::finish)
}

/// The items in groups of equal keys, in order of first appearance.
fn grouped<T, K: PartialEq>(items: impl IntoIterator<Item = T>, key: impl Fn(&T) -> K) -> Vec<(K, Vec<T>)> {
    let mut groups: Vec<(K, Vec<T>)> = Vec::new();
    for item in items {
        let key = key(&item);
        match groups.iter_mut().find(|group| group.0 == key) {
            Some(group) => group.1.push(item),
            None => groups.push((key, vec![item])),
        }
    }
    groups
}
