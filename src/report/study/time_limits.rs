//! The report of a `time-limits` study: Figure 10 of Hanke et al., for each back end.

use serde_json::json;

use super::{Presented, grouped};
use crate::report::compare::figures::{proved_axis, proved_by_size, size_axis, unit_axis, with_errors};
use crate::report::compare::{PEEKS, with_error};
use crate::report::plot::{Axis, Figure, Lines};
use crate::report::text::capitalised;
use crate::report::{Cell, Page, Table, percent, tidy};
use crate::study::{LimitRow, TimeLimitFindings};

impl Presented for TimeLimitFindings {
    fn finding(&self) -> String {
        let first_design = self.limits.iter().filter(|row| row.design == self.limits[0].design);
        let sentences = grouped(first_design, |row| row.method).into_iter().filter_map(|(method, rows)| {
            let row = rows.iter().find(|row| row.share_certified == Some(1.0)).or(rows.last())?;
            let (share, seconds, f1) = (percent(row.share_certified?, 0), row.seconds_per_k, row.mean_f1?);
            let method = capitalised(&method.in_words());
            Some(format!(
                "{method} proves {share} of sizes within {seconds} s each, at a best possible F1 of {f1:.3}."
            ))
        });
        sentences.collect::<Vec<_>>().join(" ")
    }

    fn add_overview(&self, page: &mut Page) {
        for (design, rows) in grouped(&self.limits, |row| row.design.to_string()) {
            let mut table =
                Table::new(["method", "seconds for each k", "replicates", "proved", "best possible F1"]);
            for row in rows {
                table.push([
                    row.method.to_string().into(),
                    Cell::rounded(row.seconds_per_k, |seconds| seconds.to_string()),
                    row.replicates.into(),
                    Cell::percent(row.share_certified, 1),
                    with_error(row.mean_f1, row.se_f1),
                ]);
            }
            page.heading(design).table(table);
        }
        page.note(PEEKS)
            .note("These times are read off the clock, so they depend on the machine and its load.");
    }

    fn add_details(&self, page: &mut Page) {
        for ((design, rows), number) in
            grouped(&self.limits, |row| row.design.to_string()).into_iter().zip(1..)
        {
            let backends = grouped(rows, |row| row.method);
            let against_time = |y, figure: fn(&LimitRow) -> (Option<f64>, Option<f64>)| {
                let series = backends.iter().map(|(method, rows)| {
                    let points = rows.iter().map(|row| (row.seconds_per_k, figure(row).0, figure(row).1));
                    with_errors(method.in_words(), points)
                });
                Lines::new(Axis::new("Seconds for each size").logarithmic(), y, series)
            };
            let caption = format!("Proofs and best possible F1 against the time limit: {design}.");
            page.figure(
                Figure::new(format!("time-limits-{number}"), caption)
                    .panel("", against_time(proved_axis(), |row| (row.share_certified, None)))
                    .panel("", against_time(unit_axis("Best possible F1"), |row| (row.mean_f1, row.se_f1))),
            );
            page.figures(
                backends.iter().map(|(method, rows)| by_size(format!("by-size-{method}-{number}"), rows)),
            );
        }
    }

    fn summary_table(&self) -> Table {
        tidy::table(self.limits.iter().map(|row| {
            let LimitRow {
                method, seconds_per_k, replicates, mean_f1, sd_f1, se_f1, share_certified, ..
            } = row;
            row.design.before(json!({
                "method": method, "rule": "best", "seconds_per_k": seconds_per_k, "replicates": replicates,
                "mean_f1": mean_f1, "sd_f1": sd_f1, "se_f1": se_f1, "share_certified": share_certified,
            }))
        }))
    }

    fn other_tables(&self) -> Vec<(&'static str, Table)> {
        let rows = self.limits.iter().flat_map(|limit| {
            limit.by_k.iter().map(|row| {
                let mut row = limit.design.before(json!(row));
                row["seconds_per_k"] = limit.seconds_per_k.into();
                row
            })
        });
        vec![("by_k.csv", tidy::table(rows))]
    }
}

fn by_size(name: String, rows: &[&LimitRow]) -> Figure {
    // Once everything is proved, longer limits change nothing.
    let telling =
        rows.iter().position(|row| row.share_certified == Some(1.0)).map_or(rows, |last| &rows[..=last]);
    let label = |row: &LimitRow| format!("{} s", row.seconds_per_k);
    let proved = telling.iter().map(|row| proved_by_size(label(row), &row.by_k));
    let found = telling
        .iter()
        .map(|row| with_errors(label(row), row.by_k.iter().map(|size| (size.k as f64, size.mean_tp, None))));
    let caption = format!(
        "{}: proofs and true positives by size, at each limit.",
        capitalised(&rows[0].method.in_words())
    );
    Figure::new(name, caption)
        .panel("", Lines::new(size_axis(), proved_axis(), proved))
        .panel("", Lines::new(size_axis(), Axis::new("Mean true positives"), found))
}
