//! A method's supports on one sample, for comparison with the truth.

use super::chooser::Chooser;
use super::{Procedure, Rule, Sizes};
use crate::data::Sample;
use crate::method::Model;
use crate::method::elastic_net::{Accuracy, ElasticNet};
use crate::{Certificate, Control, Result};

/// The terms of a model, without its coefficients.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Support {
    /// The selected terms, ascending.
    pub terms: Vec<usize>,
    /// What best subset proved.
    pub certificate: Option<Box<Certificate>>,
    /// Whether a rule chose it, and it is as large as the rule was allowed to choose.
    pub at_cap: bool,
}

impl From<Model> for Support {
    fn from(model: Model) -> Self {
        Self { terms: model.terms, certificate: model.certificate, at_cap: false }
    }
}

/// All that a comparison reads of one method on one sample.
#[derive(Debug, Default)]
pub struct Survey {
    /// The method's first model of each size that was asked for and that it reaches, ascending.
    pub by_size: Vec<Support>,
    /// The supports along a penalised method's grid, a run of equal ones given once. Empty for other methods,
    /// whose path is `by_size`.
    pub along_grid: Vec<Support>,
    /// What each rule chose, in the order of the rules.
    pub chosen: Vec<Result<Support>>,
}

impl Procedure {
    /// The supports of the method's path, and the choices of several rules, which share what work they can.
    ///
    /// `k` gives the sizes of `by_size` alone: rules range over the sizes that they take without it.
    /// `select` is not read.
    pub fn survey(&self, sample: &Sample, rules: &[Rule], control: &Control) -> Result<Survey> {
        self.survey_while(sample, rules, None, |_| true, control)
    }

    /// The same, with `along_grid` ending at the first support after which `go_on` says no.
    ///
    /// Criteria and cross-validation choose among `rule_sizes`, if given, in a method that is not penalised.
    pub(crate) fn survey_while(
        &self,
        sample: &Sample,
        rules: &[Rule],
        rule_sizes: Option<Sizes>,
        go_on: impl FnMut(&[usize]) -> bool,
        control: &Control,
    ) -> Result<Survey> {
        let by_size =
            self.through_sizes(self.path_sizes(sample.data()), self.limits()).select(sample, control)?;
        let unbounded = Self { k: None, ..self.clone() };
        let along_grid = match unbounded.over_grid() {
            Some(net) => {
                ElasticNet { accuracy: Accuracy::Scoring, ..net }.supports(sample, go_on, control)?
            }
            None => Vec::new(),
        };
        let bounded = Self { k: rule_sizes.filter(|_| self.method.alpha().is_none()), ..self.clone() };
        let mut chooser = Chooser::new(&bounded, sample, control);
        let choose = |&rule: &Rule| {
            let (model, choice) = match rule {
                // Its size comes from its error bound.
                Rule::Stability => Chooser::new(&unbounded, sample, control).choose(rule)?,
                _ => chooser.choose(rule)?,
            };
            Ok(Support { at_cap: choice.at_cap, ..model.into() })
        };
        Ok(Survey {
            by_size: by_size.models.into_iter().map(Support::from).collect(),
            along_grid: along_grid.into_iter().map(|terms| Support { terms, ..Support::default() }).collect(),
            chosen: rules.iter().map(choose).collect(),
        })
    }
}
