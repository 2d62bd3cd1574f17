//! What the mixed-integer model offers beyond a search: a second opinion, and a file for other solvers.

use bestsub_solver::{ExportedModel, Formulation, Highs};

use super::search::Search;
use super::{Backend, BestSubset};
use crate::data::Sample;
use crate::error::{option, option_set};
use crate::method::Path;
use crate::{Control, Error, Result, family};

impl BestSubset {
    /// The path and the choice according to the back end that these settings do not name.
    ///
    /// HiGHS then gets every term, unscreened, so that the two proofs share as little as they can.
    pub(crate) fn second_opinion(&self, sample: &Sample, control: &Control) -> Result<Path> {
        require_linear(sample, "verify")?;
        let native = Self { backend: Backend::Native, nbest: 1, ..self.clone() };
        let mut search = Search::new(&native, sample, control)?;
        if self.backend == Backend::Native {
            search = search.by(Highs { screening: false, ..self.highs() });
        }
        native.path(&search, &self.sizes)
    }

    /// The mixed-integer model of these settings, which must have one size.
    pub(crate) fn export(&self, sample: &Sample, formulation: Formulation) -> Result<ExportedModel> {
        require_linear(sample, "export_model")?;
        if self.sizes.len() != 1 {
            return Err(Error::input(format!(
                "{} writes the model of one size: give it, as in {}",
                option("export_model"),
                option_set("k", 5)
            )));
        }
        let control = Control::default();
        Ok(self.highs().export(&Search::new(self, sample, &control)?.problem(&self.sizes)?, formulation)?)
    }

    pub(super) fn highs(&self) -> Highs {
        Highs { big_m: self.big_m, ..Highs::default() }
    }
}

fn require_linear(sample: &Sample, name: &str) -> Result<()> {
    if family::is_least_squares(sample) {
        return Ok(());
    }
    Err(Error::input(format!("{} is for linear models: no other has a mixed-integer form", option(name))))
}
