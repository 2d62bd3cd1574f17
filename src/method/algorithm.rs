//! What a method provides, so that every rule and workflow can run it.

use serde::{Deserialize, Serialize};

use super::criterion::Criterion;
use super::selector::{Path, Selector};
use super::sizes::Sizes;
use crate::data::{Dataset, Sample};
use crate::family::{self, Model};
use crate::{Control, Limits, Result};

/// The largest size of a path that is given no sizes, as in Hanke et al. (2023).
const USUAL_LARGEST: usize = 15;
/// The largest size that a rule considers where p >= n, however many rows there are. It is theirs too.
const WIDE_CAP: usize = 50;

/// One run of a method.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Task<'a> {
    /// The rows to train on.
    pub sample: &'a Sample<'a>,
    /// Interruption and progress.
    pub control: &'a Control,
    /// The run's share of the limits, for a method that takes them.
    pub limits: Limits,
    /// Whether the path is reported. If not, whatever a rule does not read can be left out.
    pub is_shown: bool,
}

/// The models that a rule may choose among.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Scope {
    /// The numbers of terms, ascending.
    pub sizes: Vec<usize>,
    /// Those that the user listed, if they did.
    pub listed: Option<Sizes>,
    /// Whether the user set the sizes, by a list or a cap.
    pub is_given: bool,
    /// The most degrees of freedom for a criterion, where a few factors could fit wide data exactly.
    pub most_freedom: Option<usize>,
}

impl Scope {
    pub(super) fn new(
        method: &dyn Algorithm,
        sample: &Sample,
        listed: Option<&Sizes>,
        cap: Option<usize>,
    ) -> Self {
        let (data, is_given) = (sample.data(), listed.is_some() || cap.is_some());
        let forced = || data.terms().iter().filter(|term| term.forced);
        let up_to_cap = || {
            let (least, cap) = (forced().count(), cap.unwrap_or_else(|| method.cap(sample)));
            (least..=cap.min(data.terms().len()).max(least)).collect()
        };
        let could_saturate = !is_given && data.p() >= sample.n() && data.terms().len() < data.p();
        Self {
            sizes: listed.map_or_else(up_to_cap, |sizes| sizes.as_slice().to_vec()),
            listed: listed.cloned(),
            is_given,
            most_freedom: could_saturate
                .then(|| forced().map(|term| term.columns.len()).sum::<usize>().max(sample.n() / 2)),
        }
    }
}

/// The sizes of a path that no rule chooses from: those listed, or else the usual ones.
pub(super) fn path_sizes(data: &Dataset, listed: Option<&Sizes>) -> Vec<usize> {
    if let Some(sizes) = listed {
        return sizes.as_slice().to_vec();
    }
    let forced = data.forced_terms().len();
    let room = data.n().saturating_sub(1 + usize::from(data.has_intercept())).max(1);
    let largest = USUAL_LARGEST.max(forced + 1).min(data.terms().len()).min(room);
    (forced.max(1)..=largest.max(forced)).collect()
}

/// The test behind a p-value in a logistic or Cox model. Linear models always use the F test.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Test {
    /// The likelihood-ratio test.
    #[default]
    LikelihoodRatio,
    /// The Wald test, for backward elimination only.
    Wald,
}

/// A method with its checked settings. Only [`by_size`](Self::by_size) is required: the rest say what a method can do
/// better than that implies. Every [`Selector`] is one.
pub trait Algorithm: Send + Sync {
    /// The first model of each of these ascending numbers of terms. Those that it does not reach are left out.
    fn by_size(&self, task: Task, sizes: &[usize]) -> Result<Vec<Model>>;

    /// Refuses data, or listed sizes, that the method cannot take.
    fn check(&self, _data: &Dataset, _listed: Option<&Sizes>) -> Result<()> {
        Ok(())
    }

    /// Whether all its models keep the data's [constraints](Dataset::constraints). If not, those that the user gave are
    /// refused.
    fn keeps_constraints(&self) -> bool {
        false
    }

    /// The path where neither sizes nor a rule are given.
    fn path(&self, task: Task) -> Result<Path> {
        let by_size = || self.by_size(task, &path_sizes(task.sample.data(), None));
        self.grid().map_or_else(by_size, |grid| grid.models(task, usize::MAX)).map(Path::from)
    }

    /// The method's grid of penalties. Unless sizes are listed, rules choose along it.
    fn grid(&self) -> Option<&dyn PenaltyGrid> {
        None
    }

    /// For a method with a second parameter, the models of these sizes at each of its values, ascending by size and
    /// then from the most shrunken. Rules choose among these.
    fn variants(&self, _task: Task, _sizes: &[usize]) -> Option<Result<Vec<Model>>> {
        None
    }

    /// Whether its [`variants`](Self::variants) are a path of its own making, whatever the sizes. A path of one model is
    /// then its own choice, which every rule accepts.
    fn has_own_path(&self) -> bool {
        false
    }

    /// Whether it leaves terms out. If not, it has no sizes, and its degrees of freedom are effective ones.
    fn selects(&self) -> bool {
        true
    }

    /// Whether its models can have more terms than there are rows.
    fn can_outgrow_rows(&self) -> bool {
        false
    }

    /// The name of the rule for work that needs one model, where p is or is not large for n.
    fn usual_rule(&self, many_columns: bool) -> &'static str {
        match (self.grid(), many_columns) {
            (Some(_), _) => "cv",
            (None, true) => "ebic",
            (None, false) => "bic",
        }
    }

    /// The most terms that a rule considers unless it is told.
    fn cap(&self, sample: &Sample) -> usize {
        usual_cap(sample, self.grid().is_none())
    }

    /// The choice, with the path if that is shown, where the method has its own way of optimising a criterion.
    fn by_criterion(&self, _task: Task, _criterion: Criterion, _scope: &Scope) -> Option<Result<Path>> {
        None
    }

    /// The method with tests at this level to decide its steps, if it takes steps.
    fn by_tests(&self, _level: f64, _test: Test, _scope: &Scope) -> Option<Box<dyn Selector>> {
        None
    }

    /// The best model within each of these ascending numbers of degrees of freedom, from a method whose models of a
    /// size would favour wide terms. Rules then choose among these.
    fn by_freedom(&self, _task: Task, _budgets: &[usize]) -> Option<Result<Vec<Model>>> {
        None
    }

    /// A half-sample's model in stability selection: of this size, or else the largest below it.
    fn at_most(&self, task: Task, size: usize) -> Result<Model> {
        largest_up_to(self, task, size)
    }

    /// The model of terms that a rule arrived at by other means than the path.
    fn refit(&self, sample: &Sample, terms: &[usize]) -> Result<Model> {
        family::fit_terms(sample, terms)
    }
}

/// The models of a penalised method along its penalties, most penalised first.
pub trait PenaltyGrid {
    /// The models, ending before the first with more than `most_terms`.
    fn models(&self, task: Task, most_terms: usize) -> Result<Vec<Model>>;

    /// The models at the penalties of these others, in their order. They are only scored.
    fn counterparts(&self, task: Task, others: &[Model]) -> Result<Vec<Model>>;

    /// The first model of each run with equal terms along the grid, for as long as `go_on` agrees.
    fn supports(&self, task: Task, go_on: &mut dyn FnMut(&[usize]) -> bool) -> Result<Vec<Model>>;

    /// Whether the user listed the penalties, so that no cap applies.
    fn is_listed(&self) -> bool;
}

impl<S: Selector> Algorithm for S {
    fn by_size(&self, task: Task, sizes: &[usize]) -> Result<Vec<Model>> {
        let Path { models, selected, .. } = self.path(task)?;
        let first =
            |&size: &usize| models.iter().chain(&selected).find(|model| model.terms.len() == size).cloned();
        Ok(sizes.iter().filter_map(first).collect())
    }

    fn path(&self, task: Task) -> Result<Path> {
        self.select(task.sample, task.control)
    }
}

/// Of a method's variants, that of each size with the lowest AIC.
pub(super) fn one_of_each_size(sample: &Sample, variants: &[Model]) -> Result<Vec<Model>> {
    let scorer = Criterion::Aic.on(sample)?;
    let sizes = variants.chunk_by(|a, b| a.terms.len() == b.terms.len());
    Ok(sizes.filter_map(|models| scorer.best(models).cloned()).collect())
}

pub(super) fn largest_up_to(method: &(impl Algorithm + ?Sized), task: Task, size: usize) -> Result<Model> {
    let smaller = || Vec::from_iter(task.sample.data().forced_terms().len()..size);
    match method.by_size(task, &[size])?.pop() {
        Some(model) => Ok(model),
        None => Path::from(method.by_size(task, &smaller())?).into_final(),
    }
}

/// Half the rows, and on wide data as many terms as can enter before noise alone outruns every criterion's penalty.
///
/// The best of `p` noise terms lowers a deviance by about `2 ln p`. A search among them uses up a logistic or Cox
/// deviance, about one for each row or event, after `n / (2 ln p)` terms. Least squares, and a penalised path, which
/// does not search for the best fit, last about twice as long.
pub(super) fn usual_cap(sample: &Sample, searches: bool) -> usize {
    let (data, n) = (sample.data(), sample.n());
    if data.p() < n {
        return n / 2;
    }
    let fall = if searches && !family::is_least_squares(sample) { 2.0 } else { 1.0 };
    let free = (family::effective_size(sample) as f64 / (fall * (data.p() as f64).ln())).ceil() as usize;
    (data.forced_terms().len() + free.min(WIDE_CAP)).min(n / 2)
}
