//! Real predictors for semi-synthetic data: the user's, or a bundled expression matrix.

use std::io::Read;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use nalgebra::DMatrix;

use crate::data::{Frame, NamedMatrix, ReadOptions};
use crate::error::Message;
use crate::{Error, Result};

static PBMC: LazyLock<Arc<Matrix>> =
    LazyLock::new(|| unpack("pbmc", include_bytes!("../../data/pbmc.bin.gz")));
static ALL: LazyLock<Arc<Matrix>> = LazyLock::new(|| unpack("all", include_bytes!("../../data/all.bin.gz")));

/// Samples in rows, and genes or other variables in columns.
#[derive(Clone, Debug, PartialEq)]
pub struct Matrix {
    name: String,
    values: DMatrix<f64>,
    genes: Vec<String>,
}

impl Matrix {
    /// A matrix of finite values, with a name to show in results and a name for each column.
    ///
    /// A column called `y` is renamed, since that is the name of the simulated response.
    pub fn new(name: impl Into<String>, values: DMatrix<f64>, mut genes: Vec<String>) -> Result<Self> {
        let name = name.into();
        if genes.len() != values.ncols() {
            return Err(Error::input(format!(
                "{name} has {} columns but {} names",
                values.ncols(),
                genes.len()
            )));
        }
        if let Some(place) = values.iter().position(|value| !value.is_finite()) {
            let (row, gene) = (place % values.nrows() + 1, &genes[place / values.nrows()]);
            return Err(Error::input(format!(
                "{name}, row {row}, column {gene:?}: missing or infinite value"
            )));
        }
        if let Some(place) = genes.iter().position(|gene| gene == "y") {
            let free = (1..).map(|number| format!("y.{number}")).find(|name| !genes.contains(name));
            genes[place] = free.unwrap_or_default();
        }
        Ok(Self { name, values, genes })
    }

    /// The numeric columns and complete rows of a file, named after it, with notes on what was left out.
    pub fn read(path: &Path, options: &ReadOptions) -> Result<(Self, Vec<Message>)> {
        let NamedMatrix { values, names, description } = Frame::read(path, options)?.into_matrix()?;
        let file = Path::new(&description.source).file_name().unwrap_or_default().to_string_lossy();
        let name = Path::new(file.trim_end_matches(".gz")).file_stem().unwrap_or_default().to_string_lossy();
        Ok((Self::new(name, values, names)?, description.notes()))
    }

    /// 700 blood cells by 636 genes, from 10x Genomics (Zheng et al. 2017).
    pub fn pbmc() -> Arc<Self> {
        PBMC.clone()
    }

    /// 128 patients with acute lymphoblastic leukaemia by 2,000 probes (Chiaretti et al. 2004).
    pub fn all() -> Arc<Self> {
        ALL.clone()
    }

    /// The name shown in results.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The number of rows.
    pub fn samples(&self) -> usize {
        self.values.nrows()
    }

    /// The name of each column.
    pub fn genes(&self) -> &[String] {
        &self.genes
    }

    /// Column `gene`.
    pub fn column(&self, gene: usize) -> &[f64] {
        &self.values.as_slice()[gene * self.samples()..][..self.samples()]
    }
}

/// Reads the format that `data/README.md` describes.
fn unpack(name: &str, packed: &[u8]) -> Arc<Matrix> {
    let mut bytes = Vec::new();
    flate2::read::GzDecoder::new(packed).read_to_end(&mut bytes).expect("a bundled matrix is valid gzip");
    let end = memchr::memchr(b'\n', &bytes).expect("a bundled matrix starts with a line of names");
    let genes: Vec<_> = String::from_utf8_lossy(&bytes[..end]).split(',').map(str::to_owned).collect();
    let thousandths = bytes[end + 1..].as_chunks::<2>().0;
    let values = thousandths.iter().map(|&value| f64::from(u16::from_le_bytes(value)) / 1000.0).collect();
    let values = DMatrix::from_vec(thousandths.len() / genes.len(), genes.len(), values);
    Arc::new(Matrix { name: name.to_owned(), values, genes })
}
