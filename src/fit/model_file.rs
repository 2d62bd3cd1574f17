//! A fit's mixed-integer model, for another solver to read.

use std::io::{self, Write};

use bestsub_solver::{ExportedModel, FileFormat, Formulation};

use super::verification::best_subset;
use crate::Result;
use crate::data::{Dataset, Sample};
use crate::method::{Procedure, Sizes};

/// The mixed-integer model of linear best subset at one size, with the data's names.
pub struct ModelFile<'a> {
    model: ExportedModel,
    data: &'a Dataset,
}

impl<'a> ModelFile<'a> {
    /// The model of a procedure that is best subset with one `k`.
    pub fn new(data: &'a Dataset, procedure: &Procedure, formulation: Formulation) -> Result<Self> {
        procedure.check_for(data)?;
        let (sample, sizes) = (Sample::whole(data), procedure.k.as_ref().map_or(&[][..], Sizes::as_slice));
        let model = best_subset(procedure, &sample, sizes, "export_model")?.export(&sample, formulation)?;
        Ok(Self { model, data })
    }

    /// Whether the model confines the coefficients to a box that could exclude the best subset.
    pub fn assumes_bounds(&self) -> bool {
        self.model.assumes_bounds()
    }

    /// What turns the model's objective into the RSS, plus any ridge penalty: 1 unless that is huge or tiny.
    pub fn objective_unit(&self) -> f64 {
        self.model.objective_unit()
    }

    /// Writes the model.
    pub fn write(&self, out: &mut dyn Write, format: FileFormat) -> io::Result<()> {
        let terms: Vec<&str> = self.data.terms().iter().map(|term| term.name.as_str()).collect();
        let columns: Vec<&str> = self.data.column_names().iter().map(String::as_str).collect();
        self.model.write(out, format, &terms, &columns)
    }
}
