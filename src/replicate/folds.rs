//! Folds for cross-validation.

use std::collections::BTreeSet;

use rand::seq::SliceRandom;

use super::units::Units;
use super::{Draw, Source, random_stream};
use crate::data::{Dataset, Sample};
use crate::{Degeneracy, Error, Result};

/// A random partition of a sample. As a [`Source`], replicate `i` holds every row outside fold `i`.
///
/// Folds are stratified by class or event. All copies of one row share a fold, for otherwise a model
/// fitted inside a bootstrap sample would be tested on rows that it was trained on. So do all rows of a cluster.
#[derive(Clone, Debug)]
pub struct Folds<'a> {
    data: &'a Dataset,
    rows: Vec<u32>,
    /// By row of the data set.
    fold_of: Vec<u32>,
    count: usize,
}

impl<'a> Folds<'a> {
    /// `count` folds, or one for each distinct row if those are fewer. Folds that the data set has take their place.
    pub fn new(sample: &Sample<'a>, count: usize, seed: u64) -> Result<Self> {
        let data = sample.data();
        let rows = sample.row_indices();
        if let Some(given) = data.folds() {
            // A resample may lack a fold.
            let present = Vec::from_iter(BTreeSet::from_iter(rows.iter().map(|&row| given[row as usize])));
            Degeneracy::TooFewRows
                .unless(present.len() >= 2, "cross-validation needs rows of at least 2 folds")?;
            let fold_of =
                given.iter().map(|fold| present.partition_point(|other| other < fold) as u32).collect();
            return Ok(Self { data, rows, fold_of, count: present.len() });
        }
        let mut distinct = rows.clone();
        distinct.sort_unstable();
        distinct.dedup();
        let (units, distinct) = Units::of(data, distinct);
        let count = count.min(distinct.len());
        if count < 2 {
            return Err(Error::input(format!(
                "cross-validation needs at least 2 folds and 2 different {}",
                units.name()
            )));
        }
        let mut random = random_stream(seed, "folds", 0);
        let mut strata = units.by_event(distinct);
        strata.iter_mut().for_each(|stratum| stratum.shuffle(&mut random));
        let mut fold_of = vec![0; data.n()];
        for (place, unit) in strata.iter().flatten().enumerate() {
            units.rows_of(unit).iter().for_each(|&row| fold_of[row as usize] = (place % count) as u32);
        }
        Ok(Self { data, rows, fold_of, count })
    }

    /// The data set's rows in this fold, repeats included.
    pub fn held_out(&self, fold: usize) -> Vec<u32> {
        self.rows_where(|of_row| of_row == fold)
    }

    fn rows_where(&self, keep: impl Fn(usize) -> bool) -> Vec<u32> {
        self.rows.iter().copied().filter(|&row| keep(self.fold_of[row as usize] as usize)).collect()
    }
}

impl Source for Folds<'_> {
    fn count(&self) -> usize {
        self.count
    }

    fn draw(&self, fold: usize) -> Result<Draw<'_>> {
        Ok(Draw::Rows(self.data, self.rows_where(|of_row| of_row != fold)))
    }
}
