//! Which rows of a frame are used, how often, and in which groups.

use std::collections::BTreeSet;

use super::description::{Description, Missing};
use super::plan::Plan;
use crate::error::option;
use crate::table::Frame;
use crate::table::cell::{Cell, all_finite};
use crate::wording::counted;
use crate::{Degeneracy, Error, Result};

/// The most values that counts may be written out to, a row's own bookkeeping being taken as 12. Selection on that many
/// takes about 8 GB.
const MOST_WRITTEN_VALUES: f64 = 2.5e8;

impl Frame {
    pub(super) fn check_written_size(&self, plan: &Plan) -> Result<()> {
        let rows = plan.candidates.first().map_or(0.0, |candidate| candidate.wishes.written_rows);
        let most = (MOST_WRITTEN_VALUES / (plan.candidates.len() + 12) as f64).floor();
        if rows <= most {
            return Ok(());
        }
        Err(Error::input(format!(
            "{} stands for {rows} rows, and with these columns the limit is {most}. {} gives the same estimates at any \
            size, but criteria and resamples then count lines",
            option("counts"),
            option("weights")
        )))
    }

    /// The rows that have a value in every column in use and some weight, each as often as its count says.
    pub(super) fn complete_rows(
        &self,
        in_use: impl Iterator<Item = usize>,
        (weights, counts): (Option<usize>, Option<usize>),
        description: &mut Description,
    ) -> Result<Vec<u32>> {
        let counts = counts.map(|column| self.packed(column));
        let times = |row: usize| {
            counts.map(|counts| counts[row]).filter(|count| !count.is_nan()).map_or(1, |count| count as usize)
        };
        let mut complete = vec![true; self.rows()];
        for column in in_use.filter(|&column| !all_finite(self.packed(column))) {
            let lacking = (0..self.rows()).filter(|&row| self.cell(row, column) == Cell::Missing);
            let rows = lacking.inspect(|&row| complete[row] = false).map(times).sum();
            description
                .missing
                .extend((rows > 0).then(|| Missing { column: self.names[column].clone(), rows }));
        }
        description.missing.sort_by_key(|missing| std::cmp::Reverse(missing.rows));
        let mut rows = Vec::with_capacity(self.rows());
        (0..self.rows())
            .filter(|&row| complete[row])
            .for_each(|row| rows.resize(rows.len() + times(row), row as u32));
        let complete = rows.len();
        if let Some(column) = weights {
            rows.retain(|&row| self.packed(column)[row as usize] > 0.0);
        }
        description.rows_without_weight = complete - rows.len();
        (description.rows_used, description.rows_dropped) =
            (rows.len(), (0..self.rows()).map(times).sum::<usize>() - rows.len());
        if rows.len() < 2 {
            let usable =
                format!("{}: {} can be used, which is too few.", self.source, counted(rows.len(), "row"));
            let message = description.notes().iter().fold(usable, |text, note| format!("{text} {note:#}"));
            return Err(Error::Degenerate { cause: Degeneracy::TooFewRows, message: message.into() });
        }
        Ok(rows)
    }

    /// The fold of each row in use, if the user gave folds.
    pub(super) fn folds(
        &self,
        plan: &Plan,
        rows: &[u32],
        clusters: Option<&[u32]>,
        description: &mut Description,
    ) -> Result<Option<Vec<u32>>> {
        let Some(column) = plan.folds else { return Ok(None) };
        let (folds, mut of_cluster) = (self.levels(column, rows), std::collections::HashMap::new());
        let mut pairs = clusters.unwrap_or_default().iter().zip(&folds.codes);
        if let Some(place) =
            pairs.position(|(cluster, fold)| *of_cluster.entry(cluster).or_insert(fold) != fold)
        {
            return Err(self.fault(
                rows[place] as usize,
                column,
                "is not the fold of its cluster's earlier rows",
            ));
        }
        description.folds = Some(folds.labels.len());
        Ok(Some(folds.codes))
    }

    /// The stratum and the cluster of each row in use, where the plan has them.
    pub(super) fn groupings(
        &self,
        plan: &Plan,
        rows: &[u32],
        description: &mut Description,
    ) -> (Option<Vec<u32>>, Option<Vec<u32>>) {
        let clusters = plan.cluster.map(|column| self.levels(column, rows));
        description.clusters = clusters.as_ref().map(|clusters| clusters.labels.len());
        if plan.start.is_some() && clusters.is_none() {
            let remark = format!(
                "If subjects have several rows, {} keeps them together in folds and resamples.",
                option("cluster")
            );
            description.remarks.push(remark.into());
        }
        let strata = (!plan.strata.is_empty()).then(|| {
            let columns = Vec::from_iter(plan.strata.iter().map(|&column| self.levels(column, rows)));
            let codes =
                |place: usize| Vec::from_iter(columns.iter().map(|levels| levels.codes[place] as usize));
            let distinct = Vec::from_iter(BTreeSet::from_iter((0..rows.len()).map(codes)));
            let labels = |codes: &Vec<usize>| {
                columns.iter().zip(codes).map(|(levels, &code)| levels.labels[code].clone()).collect()
            };
            description.strata = distinct.iter().map(labels).collect();
            (0..rows.len())
                .map(codes)
                .map(|own| distinct.partition_point(|other| *other < own) as u32)
                .collect()
        });
        (strata, clusters.map(|clusters| clusters.codes))
    }
}
