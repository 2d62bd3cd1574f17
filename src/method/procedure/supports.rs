//! A method's supports on one sample, for comparison with the truth.

use super::description::{Procedure, Rule};
use crate::data::{Dataset, Sample};
use crate::family::Model;
use crate::method::algorithm::{Scope, Task, one_of_each_size, path_sizes};
use crate::method::candidates::Candidates;
use crate::method::sizes::Sizes;
use crate::{Certificate, Control, Result};

/// A model, with what a comparison reads of it.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Support {
    /// The selected terms, ascending.
    pub terms: Vec<usize>,
    /// What best subset proved.
    pub certificate: Option<Box<Certificate>>,
    /// Whether a rule chose it, and it is as large as the rule was allowed to choose.
    pub at_cap: bool,
    /// The fit. It lacks coefficients where a method has only one set of terms, and no rule has chosen a penalty.
    pub model: Model,
}

impl From<Model> for Support {
    fn from(mut model: Model) -> Self {
        Self { terms: model.terms.clone(), certificate: model.certificate.take(), at_cap: false, model }
    }
}

/// All that a comparison reads of one method on one sample.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Supports {
    /// The method's first model of each size that was asked for and that it reaches, ascending.
    pub by_size: Vec<Support>,
    /// The supports along a penalised method's grid, a run of equal ones given once, or at each value of a
    /// second parameter. Empty for other methods, whose path is `by_size`.
    pub along_grid: Vec<Support>,
    /// What each rule chose, in the order of the rules.
    pub chosen: Vec<Result<Support>>,
}

impl Procedure {
    /// The supports of the method's path, and the choices of several rules, which share what work they can.
    ///
    /// `k` gives the sizes of `by_size` alone: rules range over the sizes that they take without it.
    /// `select` is not read.
    pub fn supports(&self, sample: &Sample, rules: &[Rule], control: &Control) -> Result<Supports> {
        self.supports_while(sample, rules, None, None, |_| true, control)
    }

    /// The same, with `along_grid` ending at the first support after which `go_on` says no.
    ///
    /// Rules choose among `rule_sizes`, if given, in a method that is not penalised.
    pub fn supports_while(
        &self,
        sample: &Sample,
        rules: &[Rule],
        rule_sizes: Option<&Sizes>,
        validation: Option<&Dataset>,
        mut go_on: impl FnMut(&[usize]) -> bool,
        control: &Control,
    ) -> Result<Supports> {
        let (method, task) =
            (&*self.algorithm()?, Task { sample, control, limits: self.limits(), is_shown: false });
        let sizes = path_sizes(sample.data(), self.k.as_ref());
        let variants =
            method.grid().is_none().then(|| method.variants(task, &sizes)).flatten().transpose()?;
        let by_size = match &variants {
            Some(variants) => one_of_each_size(sample, variants)?,
            None => method.by_size(task, &sizes)?,
        };
        let mut along_grid =
            method.grid().map(|grid| grid.supports(task, &mut go_on)).transpose()?.unwrap_or_default();
        for model in variants.iter().flatten() {
            go_on(&model.terms);
            along_grid.push(model.clone());
        }
        let scope =
            Scope::new(method, sample, rule_sizes.filter(|_| method.grid().is_none()), self.tuning.max_terms);
        let (mut candidates, unlisted) =
            (Candidates::new(method, task, scope), Self { k: None, ..self.clone() });
        candidates.validation = validation;
        let has_wide_terms = sample.data().terms().len() < sample.data().p();
        if method.grid().is_none()
            && (method.has_own_path() || (candidates.scope.sizes == sizes && !has_wide_terms))
        {
            candidates.preset(variants.unwrap_or_else(|| by_size.clone()));
        }
        let choose = |&rule: &Rule| {
            let (model, choice) = candidates.choose(&*unlisted.tuner(rule)?)?;
            Ok(Support { at_cap: choice.at_cap, ..model.into() })
        };
        Ok(Supports {
            by_size: by_size.into_iter().map(Support::from).collect(),
            along_grid: along_grid.into_iter().map(Support::from).collect(),
            chosen: rules.iter().map(choose).collect(),
        })
    }
}
