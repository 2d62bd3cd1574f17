//! The relaxed Lasso (Meinshausen 2007), as Hastie, Tibshirani and Tibshirani (2020) simplify it: gamma times the Lasso
//! plus `1 - gamma` times the unpenalised fit of its columns.

use std::sync::Arc;

use super::path::Penalised;
use super::refits::{Fitter, fitter};
use super::solver::Shape;
use crate::data::{Dataset, Sample};
use crate::evaluation::linear_predictor;
use crate::family::{self, Derivatives, Family, Model, Variant};
use crate::method::algorithm::{Algorithm, PenaltyGrid, Task};
use crate::method::named::Definition;
use crate::method::procedure::{BuildMethod, Procedure};
use crate::method::selector::Path;
use crate::method::sizes::Sizes;
use crate::{Degeneracy, Result};

const GAMMAS: usize = 10;

pub static RELAXED: Definition<BuildMethod> =
    Definition { options: super::OPTIONS, ..Definition::new("relaxed", "relaxed Lasso", &build) };

struct Relaxed {
    lasso: Penalised,
    /// Descending, so that the most shrunken model of a penalty comes first.
    gammas: Vec<f64>,
}

fn build(_: Option<f64>, procedure: &Procedure) -> Result<Arc<dyn Algorithm>> {
    let even = || Vec::from_iter((0..GAMMAS).map(|step| step as f64 / (GAMMAS - 1) as f64));
    let mut gammas = procedure.relax.clone().filter(|listed| !listed.is_empty()).unwrap_or_else(even);
    gammas.sort_by(|a, b| b.total_cmp(a));
    gammas.dedup();
    Ok(Arc::new(Relaxed { lasso: Penalised::new(Shape::LASSO, procedure)?, gammas }))
}

/// Blends the models of a Lasso path with their refits.
struct Blender<'a> {
    sample: &'a Sample<'a>,
    family: Box<dyn Family>,
    fit: Fitter<'a>,
    /// The last refit, which the next model often shares.
    refit: Option<Model>,
}

impl<'a> Blender<'a> {
    fn new(sample: &'a Sample) -> Result<Self> {
        Ok(Self { sample, family: family::of(sample), fit: fitter(sample)?, refit: None })
    }

    /// The model at each gamma. Columns without a finite unpenalised fit have none but the Lasso itself.
    fn blends(&mut self, lasso: &Model, gammas: &[f64]) -> Result<Vec<Option<Model>>> {
        // Separation takes many steps to establish, and more columns from the same path will hardly undo it.
        let has_failed = |refit: &Model| {
            refit.degeneracy == Some(Degeneracy::Separation) && refit.columns.len() < lasso.columns.len()
        };
        let known = self.refit.take().filter(|refit| refit.columns == lasso.columns || has_failed(refit));
        let refit = &*self.refit.insert(known.map_or_else(|| (self.fit)(&lasso.columns), Ok)?);
        let is_finite =
            matches!(refit.degeneracy, None | Some(Degeneracy::Aliased | Degeneracy::MissingLevel));
        let predictors = (is_finite && lasso.rss.is_none())
            .then(|| [lasso, refit].map(|model| predictor(self.sample.data(), self.family.rows(), model)));
        let mut at = Derivatives::default();
        let blend = |&gamma: &f64| {
            let mut model = Model { variant: Some(Variant::Gamma(gamma)), ..lasso.clone() };
            if gamma == 1.0 || !is_finite {
                return (gamma == 1.0).then_some(model);
            }
            let mix = |(shrunken, free): (&f64, &f64)| gamma * shrunken + (1.0 - gamma) * free;
            model.coefficients = lasso.coefficients.iter().zip(&refit.coefficients).map(mix).collect();
            model.intercept = lasso.intercept.as_ref().zip(refit.intercept.as_ref()).map(mix);
            // The refit's residuals are orthogonal to the difference of the two fits.
            model.rss = lasso.rss.zip(refit.rss).map(|(rss, least)| least + gamma * gamma * (rss - least));
            let loss = match &predictors {
                Some([shrunken, free]) => {
                    self.family.loss(&Vec::from_iter(shrunken.iter().zip(free).map(mix)), &mut at)
                }
                None => 0.5 * model.rss?,
            };
            let degeneracy = lasso.degeneracy.or(refit.degeneracy);
            Some(Model { log_likelihood: self.family.log_likelihood(loss), degeneracy, ..model })
        };
        Ok(gammas.iter().map(blend).collect())
    }
}

fn predictor(data: &Dataset, rows: &[u32], model: &Model) -> Vec<f64> {
    let eta = linear_predictor(data, model);
    rows.iter().map(|&row| eta[row as usize]).collect()
}

impl Relaxed {
    fn blended(task: Task, path: &[Model], gammas: &[f64]) -> Result<Vec<Model>> {
        let (mut blender, mut models) = (Blender::new(task.sample)?, Vec::new());
        for lasso in path.iter().take_while(|_| !task.control.is_interrupted()) {
            models.extend(blender.blends(lasso, gammas)?.into_iter().flatten());
        }
        Ok(models)
    }

    /// The gamma of a path that no rule chooses from.
    fn least_gamma(&self) -> &[f64] {
        &self.gammas[self.gammas.len() - 1..]
    }
}

impl Algorithm for Relaxed {
    fn by_size(&self, task: Task, sizes: &[usize]) -> Result<Vec<Model>> {
        Self::blended(task, &self.lasso.by_size(task, sizes)?, self.least_gamma())
    }

    fn variants(&self, task: Task, sizes: &[usize]) -> Option<Result<Vec<Model>>> {
        Some(self.lasso.by_size(task, sizes).and_then(|path| Self::blended(task, &path, &self.gammas)))
    }

    fn check(&self, data: &Dataset, _: Option<&Sizes>) -> Result<()> {
        self.lasso.grid.check(data.p().min(data.n()), self.gammas.len())
    }

    fn path(&self, task: Task) -> Result<Path> {
        Self::blended(task, &self.lasso.models(task, usize::MAX)?, self.least_gamma()).map(Path::from)
    }

    fn grid(&self) -> Option<&dyn PenaltyGrid> {
        Some(self)
    }
}

impl PenaltyGrid for Relaxed {
    fn models(&self, task: Task, most_terms: usize) -> Result<Vec<Model>> {
        Self::blended(task, &self.lasso.models(task, most_terms)?, &self.gammas)
    }

    /// Where these rows have no finite refit, the Lasso stands in.
    fn counterparts(&self, task: Task, others: &[Model]) -> Result<Vec<Model>> {
        let (mut blender, mut models) = (Blender::new(task.sample)?, Vec::new());
        let of_one_penalty = others.chunk_by(|a, b| a.lambda == b.lambda);
        for (lasso, others) in self.lasso.counterparts(task, others)?.iter().zip(of_one_penalty) {
            let gammas = Vec::from_iter(others.iter().filter_map(|other| other.variant).map(Variant::value));
            let blends = blender.blends(lasso, &gammas)?;
            models.extend(blends.into_iter().map(|blend| blend.unwrap_or_else(|| lasso.clone())));
        }
        Ok(models)
    }

    fn supports(&self, task: Task, go_on: &mut dyn FnMut(&[usize]) -> bool) -> Result<Vec<Model>> {
        let mut blender = Blender::new(task.sample)?;
        let blend =
            |lasso: Model| Ok(blender.blends(&lasso, self.least_gamma())?.pop().flatten().unwrap_or(lasso));
        self.lasso.supports(task, go_on)?.into_iter().map(blend).collect()
    }

    fn is_listed(&self) -> bool {
        self.lasso.is_listed()
    }
}
