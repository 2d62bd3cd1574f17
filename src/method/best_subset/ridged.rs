//! Best subset over a grid of ridge penalties as well as sizes (Mazumder, Radchenko and Dedieu 2023).

use std::sync::Arc;

use super::settings::BestSubset;
use crate::family::{Model, Variant};
use crate::method::algorithm::{Algorithm, Task, one_of_each_size};
use crate::method::named::Definition;
use crate::method::procedure::{BuildMethod, Procedure};
use crate::method::selector::Selector;
use crate::{Limits, Result};

/// On unit columns that are not correlated, these keep from a quarter of each coefficient to all of it.
const RIDGES: [f64; 7] = [3.0, 1.0, 0.3, 0.1, 0.03, 0.01, 0.0];

pub static RIDGED: Definition<BuildMethod> = Definition {
    options: &["ridges", "time_limit", "time_limit_per_k", "work_limit"],
    ..Definition::new("bss-ridge", "best subset with a tuned ridge", &build)
};

/// The penalties, descending.
struct Ridged(Vec<f64>);

fn build(_: Option<f64>, procedure: &Procedure) -> Result<Arc<dyn Algorithm>> {
    let mut ridges = procedure.ridges.clone().filter(|listed| !listed.is_empty()).unwrap_or(RIDGES.into());
    ridges.sort_by(|a, b| b.total_cmp(a));
    ridges.dedup();
    Ok(Arc::new(Ridged(ridges)))
}

impl Ridged {
    /// The penalties share the limits equally.
    fn search(&self, task: Task, sizes: &[usize]) -> Result<Vec<Model>> {
        let (count, Limits { time, time_per_size, work }) = (self.0.len() as u32, task.limits);
        let limits = Limits {
            time: time.map(|time| time / count),
            time_per_size: time_per_size.map(|time| time / count),
            work: work.map(|work| work / f64::from(count)),
        };
        let mut models = Vec::new();
        for &ridge in &self.0 {
            let search = BestSubset { sizes: sizes.to_vec(), ridge, limits, ..BestSubset::default() };
            let path = search.select(task.sample, task.control)?.models;
            models.extend(
                path.into_iter().map(|model| Model { variant: Some(Variant::Ridge(ridge)), ..model }),
            );
        }
        models.sort_by_key(|model| model.terms.len());
        Ok(models)
    }
}

impl Algorithm for Ridged {
    fn by_size(&self, task: Task, sizes: &[usize]) -> Result<Vec<Model>> {
        one_of_each_size(task.sample, &self.search(task, sizes)?)
    }

    fn variants(&self, task: Task, sizes: &[usize]) -> Option<Result<Vec<Model>>> {
        Some(self.search(task, sizes))
    }

    fn keeps_constraints(&self) -> bool {
        true
    }

    fn usual_rule(&self, _: bool) -> &'static str {
        "cv"
    }
}
