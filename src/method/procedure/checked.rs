//! From a procedure's description to what runs it.

use std::sync::Arc;
use std::time::Duration;

use super::description::{Procedure, Rule};
use super::with_firth::WithFirth;
use crate::data::{Dataset, Sample};
use crate::error::{option, option_set, require_all};
use crate::family::{self, Model};
use crate::method::algorithm::{Algorithm, Scope, Task, path_sizes};
use crate::method::candidates::{Candidates, Tuner};
use crate::method::criterion::Criterion;
use crate::method::selector::{Path, Selector};
use crate::method::sizes::Sizes;
use crate::options::Options;
use crate::{Control, Error, Limits, Result};

/// A procedure whose settings have been checked against each other.
struct Checked {
    method: Arc<dyn Algorithm>,
    rule: Option<Arc<dyn Tuner>>,
    k: Option<Sizes>,
    max_terms: Option<usize>,
    limits: Limits,
}

impl Procedure {
    /// Checks the settings against each other, so that they can be refused before any data are read.
    pub fn check(&self) -> Result<()> {
        self.checked().map(drop)
    }

    /// Checks the settings against each other and against the data.
    pub fn check_for(&self, data: &Dataset) -> Result<()> {
        self.selector(data).map(drop)
    }

    /// Whether its rule tunes on a second data set.
    pub(crate) fn needs_validation_set(&self) -> bool {
        self.select.and_then(|rule| self.tuner(rule).ok()).is_some_and(|tuner| tuner.needs_validation_set())
    }

    /// Checks the procedure against the data, and gives what runs it on any sample of them.
    ///
    /// Sizes that the data allow but a smaller sample does not are left out of that sample's path.
    pub fn selector(&self, data: &Dataset) -> Result<Box<dyn Selector>> {
        let checked = self.checked()?;
        let lacking = "a validation set must be simulated, so that rule is for comparisons: here use cv";
        require_all([(!self.needs_validation_set(), lacking)])?;
        self.k.iter().try_for_each(|sizes| check_sizes(sizes, &*checked.method, data))?;
        if let Some(name) = data.asked().first_asked().filter(|_| !checked.method.keeps_constraints()) {
            let (method, name) = (self.method, option(&name));
            return Err(Error::input(format!(
                "{method} cannot keep {name}: use best subset or a stepwise method"
            )));
        }
        if let Some(sizes) = self.k.as_ref().filter(|_| checked.method.keeps_constraints()) {
            let is_infeasible =
                |&size: &usize| data.constraints().admits_size(&data.forced_terms(), size) == Some(false);
            let impossible = format!(
                "{} is impossible: the constraints admit no subset of that size",
                option_set("k", sizes)
            );
            require_all([(!sizes.as_slice().iter().all(is_infeasible), impossible)])?;
        }
        checked.method.check(data, self.k.as_ref())?;
        checked.rule.iter().try_for_each(|rule| rule.check(data))?;
        if !self.firth {
            return Ok(Box::new(checked));
        }
        family::check_firth(data)?;
        Ok(Box::new(WithFirth { selector: checked, procedure: self.clone() }))
    }

    /// Those of the sizes asked for, and without a model here, at which the constraints admit no subset.
    pub(crate) fn infeasible_sizes(&self, data: &Dataset, models: &[Model]) -> Vec<usize> {
        let (rules, forced) = (data.constraints(), data.forced_terms());
        if rules.is_empty() || !self.algorithm().is_ok_and(|method| method.keeps_constraints()) {
            return Vec::new();
        }
        let mut sizes = path_sizes(data, self.k.as_ref());
        sizes.retain(|&size| {
            models.iter().all(|model| model.terms.len() != size)
                && rules.admits_size(&forced, size) == Some(false)
        });
        sizes
    }

    /// The rule's criterion, if it is one.
    pub fn criterion(&self) -> Option<Criterion> {
        self.tuner(self.select?).ok()?.criterion()
    }

    /// The limits in the solver's terms. One too long to count is no limit.
    pub fn limits(&self) -> Limits {
        let duration = |seconds| Duration::try_from_secs_f64(seconds).ok();
        Limits {
            time: self.time_limit.and_then(duration),
            time_per_size: self.time_limit_per_k.and_then(duration),
            work: self.work_limit,
        }
    }

    pub(super) fn algorithm(&self) -> Result<Arc<dyn Algorithm>> {
        self.method.builder()?(self.method.parameter(), self)
    }

    pub(super) fn tuner(&self, rule: Rule) -> Result<Arc<dyn Tuner>> {
        rule.builder()?(rule.parameter(), self)
    }

    fn checked(&self) -> Result<Checked> {
        self.check_values()?;
        self.tuning.check_values()?;
        let method = self.algorithm()?;
        if let Some(name) = self.given().keys().find(|name| !self.reads(name)) {
            return Err(self.method.refusal_of(name));
        }
        let has_sizes = self.k.is_none() || method.selects();
        require_all([(
            has_sizes,
            format!("{} keeps every term, so it takes no {}", self.method, option("k")),
        )])?;
        let tuner = self.select.map(|rule| self.tuner(rule)).transpose()?;
        if let Some((rule, owners)) =
            self.select.zip(tuner.as_ref().and_then(|tuner| tuner.only_for(&*method)))
        {
            return Err(Error::input(format!("{rule} is for {owners}, not {}", self.method)));
        }
        Ok(Checked {
            method,
            rule: tuner,
            k: self.k.clone(),
            max_terms: self.tuning.max_terms,
            limits: self.limits(),
        })
    }
}

fn check_sizes(sizes: &Sizes, method: &dyn Algorithm, data: &Dataset) -> Result<()> {
    let (smallest, largest) = (sizes.as_slice()[0], sizes.largest());
    let (terms, forced, n) = (data.terms().len(), data.forced_terms().len(), data.n());
    let room = n.saturating_sub(usize::from(data.has_intercept()));
    let impossible = |size, reason| format!("{} is impossible: {reason}", option_set("k", size));
    require_all([
        (largest <= terms, impossible(largest, format!("the data have {terms} terms"))),
        (
            smallest >= forced,
            impossible(smallest, format!("k counts the {forced} terms of {}", option("include"))),
        ),
        (
            largest <= room || method.can_outgrow_rows(),
            impossible(largest, format!("{n} rows can estimate at most {room} terms")),
        ),
    ])
}

impl Checked {
    fn run(&self, sample: &Sample, is_shown: bool, control: &Control) -> Result<Path> {
        let (method, task) = (&*self.method, Task { sample, control, limits: self.limits, is_shown });
        let Some(rule) = &self.rule else {
            let listed = |sizes: &Sizes| method.by_size(task, sizes.as_slice()).map(Path::from);
            return self.k.as_ref().map_or_else(|| method.path(task), listed);
        };
        let mut candidates =
            Candidates::new(method, task, Scope::new(method, sample, self.k.as_ref(), self.max_terms));
        let chosen = candidates.choose(&**rule);
        let models = if is_shown {
            candidates.into_path(chosen.as_ref().ok().map(|chosen| &chosen.0))
        } else {
            Vec::new()
        };
        match chosen {
            Ok((selected, choice)) => Ok(Path { models, selected: Some(selected), choice: Some(choice) }),
            Err(Error::Interrupted) if !models.is_empty() => Ok(models.into()),
            Err(error) => Err(error),
        }
    }
}

impl Selector for Checked {
    fn select(&self, sample: &Sample, control: &Control) -> Result<Path> {
        self.run(sample, true, control)
    }

    fn decide(&self, sample: &Sample, control: &Control) -> Result<Path> {
        self.run(sample, false, control)
    }
}
