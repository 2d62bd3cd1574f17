//! Columns that another language learnt from the rows, such as R's splines, and learns again from some of them.

use std::fmt;
use std::sync::Arc;

use super::Prepared;
use crate::data::Dataset;
use crate::{Error, Result};

type Learn = dyn Fn(&[u32]) -> Result<Vec<(String, Vec<f64>)>> + Send + Sync;

#[derive(Clone)]
pub(super) struct Learner(Arc<Learn>);

impl fmt::Debug for Learner {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("Learner")
    }
}

impl Prepared {
    /// Has validation ask `learn` for the columns that were learnt from the data before they came into the frame.
    ///
    /// It is given the frame's rows in a training set, repeats included. It answers with those columns by name, for
    /// every row of the frame, as they are when learnt from the training set alone.
    pub fn learning_by(
        self,
        learn: impl Fn(&[u32]) -> Result<Vec<(String, Vec<f64>)>> + Send + Sync + 'static,
    ) -> Self {
        Self { learner: Some(Learner(Arc::new(learn))), ..self }
    }

    /// As [`relearnt`](Self::relearnt), and with the columns of [`learning_by`](Self::learning_by).
    pub(crate) fn trained_on(&self, rows: &[u32]) -> Result<Option<Dataset>> {
        let relearnt = self.relearnt(rows);
        let Some(Learner(learn)) = &self.learner else { return Ok(relearnt) };
        let mut dataset = relearnt.unwrap_or_else(|| self.dataset.clone());
        for (name, values) in learn(&Vec::from_iter(rows.iter().map(|&row| self.frame_rows[row as usize])))? {
            // A column that was set aside stays so.
            let Some(j) = dataset.column_names().iter().position(|other| *other == name) else { continue };
            for (cell, &row) in dataset.column_mut(j).iter_mut().zip(&self.frame_rows) {
                let value = values.get(row as usize).filter(|value| value.is_finite());
                *cell =
                    *value.ok_or_else(|| Error::input(format!("'{name}' was not learnt for every row")))?;
            }
        }
        Ok(Some(dataset))
    }
}
