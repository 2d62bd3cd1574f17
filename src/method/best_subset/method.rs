//! Best subset as a method that procedures name and rules tune.

use std::sync::Arc;

use super::settings::{Backend, BestSubset};
use crate::data::{Dataset, Sample};
use crate::error::{option, option_set, require_all};
use crate::family::{self, Model};
use crate::method::algorithm::{Algorithm, Scope, Task, largest_up_to, path_sizes};
use crate::method::criterion::Criterion;
use crate::method::named::Definition;
use crate::method::procedure::{BuildMethod, Procedure};
use crate::method::selector::{Path, Selector, run};
use crate::method::sizes::Sizes;
use crate::options::Options;
use crate::{Control, Result};

const OPTIONS: &[&str] =
    &["big_m", "ridge", "nbest", "within", "max_models", "time_limit", "time_limit_per_k", "work_limit"];

pub static NATIVE: Definition<BuildMethod> = Definition {
    options: OPTIONS.split_at(1).1,
    ..Definition::new("bss", "best subset", &|_, procedure| Exact::checked(Backend::Native, procedure))
};
pub static HIGHS: Definition<BuildMethod> = Definition {
    options: OPTIONS,
    ..Definition::new("bss-highs", "best subset (HiGHS)", &|_, procedure| {
        Exact::checked(Backend::Highs, procedure)
    })
};

/// The settings that hold for every search of a procedure.
struct Exact(BestSubset);

impl Exact {
    fn checked(backend: Backend, procedure: &Procedure) -> Result<Arc<dyn Algorithm>> {
        let (is_plain, within) = (procedure.within.is_none(), option("within"));
        let apart = |name: &str, is_absent: bool| {
            (is_plain || is_absent, format!("give {within} or {}, not both", option(name)))
        };
        require_all([
            (
                is_plain || procedure.criterion().is_some(),
                format!("{within} needs a criterion, as in {}", option_set("select", "bic")),
            ),
            (
                !is_plain || !procedure.given().contains_key("max_models"),
                format!("{} is for {within}", option("max_models")),
            ),
            apart("firth", !procedure.firth),
            apart("nbest", procedure.nbest == 1),
            // A ridge makes the degrees of freedom depend on the subset, so nothing bounds the score.
            apart("ridge", procedure.ridge == 0.0),
        ])?;
        Ok(Arc::new(Self::new(backend, procedure)))
    }

    fn new(backend: Backend, procedure: &Procedure) -> Self {
        let within = procedure.within.map(|delta| (delta, procedure.max_models));
        let Procedure { nbest, ridge, big_m, .. } = *procedure;
        Self(BestSubset { sizes: Vec::new(), nbest, within, ridge, backend, big_m, ..BestSubset::default() })
    }

    fn search(&self, task: Task, sizes: &[usize]) -> BestSubset {
        let (nbest, within) = if task.is_shown { (self.0.nbest, self.0.within) } else { (1, None) };
        BestSubset { sizes: sizes.to_vec(), nbest, within, limits: task.limits, ..self.0.clone() }
    }
}

impl BestSubset {
    /// The search of a procedure on this sample for the given sizes, and for the choice of its criterion, if any.
    pub(crate) fn of(procedure: &Procedure, backend: Backend, sample: &Sample, sizes: &[usize]) -> Self {
        let method = Exact::new(backend, procedure);
        let task = Task { sample, control: &Control::default(), limits: procedure.limits(), is_shown: true };
        let scope = Scope::new(&method, sample, procedure.k.as_ref(), procedure.tuning.max_terms);
        method.search(task, sizes).choosing(procedure.criterion(), &scope)
    }

    fn choosing(self, criterion: Option<Criterion>, scope: &Scope) -> Self {
        Self {
            criterion,
            criterion_sizes: Some(scope.sizes.clone()),
            most_freedom: scope.most_freedom,
            ..self
        }
    }
}

impl Algorithm for Exact {
    fn by_size(&self, task: Task, sizes: &[usize]) -> Result<Vec<Model>> {
        Ok(self.search(task, sizes).select(task.sample, task.control)?.models)
    }

    fn keeps_constraints(&self) -> bool {
        true
    }

    fn check(&self, data: &Dataset, _: Option<&Sizes>) -> Result<()> {
        let suits = self.0.backend == Backend::Native || family::is_least_squares(&Sample::whole(data));
        require_all([(
            suits,
            format!("HiGHS solves linear models only: use {}", option_set("backend", "native")),
        )])
    }

    fn can_outgrow_rows(&self) -> bool {
        self.0.ridge > 0.0
    }

    fn by_criterion(&self, task: Task, criterion: Criterion, scope: &Scope) -> Option<Result<Path>> {
        let search = self.search(task, &path_sizes(task.sample.data(), scope.listed.as_ref()));
        Some(run(&search.choosing(Some(criterion), scope), task.sample, task.is_shown, task.control))
    }

    fn by_freedom(&self, task: Task, budgets: &[usize]) -> Option<Result<Vec<Model>>> {
        let search = BestSubset { sizes_count_rank: true, ..self.search(task, budgets) };
        Some(search.select(task.sample, task.control).map(|path| path.models))
    }

    /// By fit alone a useless factor of many levels would be among the terms of every half-sample. BIC charges each
    /// its degrees of freedom and, unlike a budget of q of those, still admits a factor that matters.
    fn at_most(&self, task: Task, size: usize) -> Result<Model> {
        let data = task.sample.data();
        let is_admitted = || data.constraints().admits_size(&data.forced_terms(), size) == Some(true);
        if data.terms().len() < data.p() && size < task.sample.n() && is_admitted() {
            let search = BestSubset { criterion: Some(Criterion::Bic), ..self.search(task, &[size]) };
            return search.choose(task.sample, task.control);
        }
        largest_up_to(self, task, size)
    }

    fn refit(&self, sample: &Sample, terms: &[usize]) -> Result<Model> {
        if self.0.ridge > 0.0 {
            family::fit_ridge(sample, terms, self.0.ridge)
        } else {
            family::fit_terms(sample, terms)
        }
    }
}
