//! Running a procedure on a sample.

use super::{Procedure, Rule};
use crate::data::Sample;
use crate::method::{Model, Path, Selector};
use crate::{Certificate, Control, Error, Result};

/// The terms of a model, without its coefficients.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Support {
    /// The selected terms, ascending.
    pub terms: Vec<usize>,
    /// What best subset proved.
    pub certificate: Option<Box<Certificate>>,
}

impl From<Model> for Support {
    fn from(model: Model) -> Self {
        Self { terms: model.terms, certificate: model.certificate }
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
        let path = Checked(Self { select: None, ..self.clone() }).select(sample, control)?;
        let choose =
            |&rule| Checked(Self { k: None, select: Some(rule), ..self.clone() }).choose(sample, control);
        Ok(Survey {
            by_size: path.models.into_iter().map(Support::from).collect(),
            along_grid: Vec::new(),
            chosen: rules.iter().map(|rule| choose(rule).map(Support::from)).collect(),
        })
    }
}

/// A procedure that suits the data.
pub(super) struct Checked(pub(super) Procedure);

impl Selector for Checked {
    fn select(&self, _sample: &Sample, _control: &Control) -> Result<Path> {
        Err(Error::Failed(format!("{} is not available yet", self.0.method)))
    }
}
