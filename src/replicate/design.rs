//! The settings of a simulation, their defaults and their checks.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Coefficients, Matrix};
use crate::data::FamilyName;
use crate::error::{option, option_set};
use crate::options::keywords;
use crate::{Error, Result};

/// Values in one simulated data set: 4 GB, far above real use.
const MOST_VALUES: usize = 500_000_000;
/// The genes of the PBMC matrix, known here so that choosing the other matrix does not load this one.
const PBMC_GENES: usize = 636;

keywords! {
    /// Where the predictors come from.
    pub enum Structure {
        /// Independent standard normal predictors
        Independent = "independent",
        /// Predictors i and j have correlation rho^|i-j|
        Toeplitz = "toeplitz",
        /// Blocks of 10 predictors, with correlation rho inside a block
        Block = "block",
        /// The bundled PBMC expression matrix, 700 cells by 636 genes
        Pbmc = "pbmc",
        /// The bundled ALL expression matrix, 128 patients by 2,000 probes
        All = "all",
        /// The user's own matrix
        Matrix = "matrix",
    }
}

keywords! {
    /// Which predictors are true.
    pub enum Position {
        /// The first ones
        Consecutive = "consecutive",
        /// Every tenth, or as far apart as p allows
        Spaced = "spaced",
        /// Evenly from the first to the last
        Spread = "spread",
        /// In a matrix: the most correlated pair, and those most correlated with the first of the two
        Correlated = "correlated",
        /// The same by absolute correlation
        CorrelatedAbsolute = "correlated-absolute",
        /// Drawn afresh in each replicate
        Random = "random",
    }
}

/// A simulation as asked for. What is left out takes the default that suits the rest.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DesignSettings {
    /// By default the given matrix, or else PBMC, or ALL where `p` exceeds PBMC's genes.
    pub design: Option<Structure>,
    /// Rows: 1,000 for a synthetic design, 594 of PBMC, 100 of ALL, all of another matrix.
    pub n: Option<usize>,
    /// Predictors: 100, or 1,000 of ALL.
    pub p: Option<usize>,
    /// The correlation of a Toeplitz or block design: 0.7.
    pub rho: Option<f64>,
    /// The number of true predictors: 10.
    #[serde(rename = "true")]
    pub true_count: Option<usize>,
    /// Consecutive in a synthetic design, correlated in a matrix.
    pub position: Option<Position>,
    /// The variance of the signal over that of the noise: 0.42. Outside linear models it scales the coefficients, and
    /// listed ones only if it is given.
    pub snr: Option<f64>,
    /// The family of the response: linear.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub family: Option<FamilyName>,
    /// The true predictors' coefficients: all 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub coefficients: Option<Coefficients>,
    /// The expected share of events in a logistic response: 0.5.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prevalence: Option<f64>,
    /// The expected share of censored times in a Cox response: 0.3.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub censoring: Option<f64>,
    /// Whether methods fit no intercept.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub no_intercept: bool,
}

/// A simulation with every setting decided.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Design {
    /// Where the predictors come from.
    pub design: Structure,
    /// The name of the matrix, if there is one.
    pub matrix: Option<String>,
    /// The number of rows.
    pub n: usize,
    /// The number of predictors.
    pub p: usize,
    /// The correlation of a Toeplitz or block design, otherwise 0.
    pub rho: f64,
    /// The number of true predictors.
    #[serde(rename = "true")]
    pub true_count: usize,
    /// Which predictors are true.
    pub position: Position,
    /// The variance of the signal over that of the noise. It is NaN, and null in JSON, where listed coefficients
    /// decide it.
    #[serde(deserialize_with = "number_or_nan")]
    pub snr: f64,
    /// The family of the response.
    #[serde(default)]
    pub family: FamilyName,
    /// The true predictors' coefficients, before any scaling.
    #[serde(default)]
    pub coefficients: Coefficients,
    /// The expected share of events in a logistic response.
    pub prevalence: Option<f64>,
    /// The expected share of censored times in a Cox response.
    pub censoring: Option<f64>,
    /// Whether methods fit no intercept.
    #[serde(default)]
    pub no_intercept: bool,
}

fn number_or_nan<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
    Ok(Option::deserialize(deserializer)?.unwrap_or(f64::NAN))
}

impl DesignSettings {
    /// Fills in the defaults and checks the result. Also gives the matrix to draw from, if any.
    pub(crate) fn resolve(&self, given: Option<Arc<Matrix>>) -> Result<(Design, Option<Arc<Matrix>>)> {
        let (structure, matrix) = self.predictors(given)?;
        let (n, p) = match (structure, &matrix) {
            (Structure::Pbmc, _) => (594, 100),
            (Structure::All, _) => (100, 1000),
            (_, Some(matrix)) => (matrix.samples(), matrix.genes().len().min(100)),
            (_, None) => (1000, 100),
        };
        if matrix.is_some() && self.rho.is_some_and(|rho| rho != 0.0) {
            return Err(Error::input(
                "rho needs the toeplitz or block design: a matrix has its own correlations",
            ));
        }
        let correlated = matches!(structure, Structure::Toeplitz | Structure::Block);
        let position = if matrix.is_some() { Position::Correlated } else { Position::Consecutive };
        let (family, coefficients) =
            (self.family.unwrap_or_default(), self.coefficients.clone().unwrap_or_default());
        let is_as_listed = coefficients.listed().is_some() && !family.definition().is_least_squares;
        let design = Design {
            design: structure,
            matrix: matrix.as_ref().map(|matrix| matrix.name().to_owned()),
            n: self.n.unwrap_or(n),
            p: self.p.unwrap_or(p),
            rho: if correlated { self.rho.unwrap_or(0.7) } else { 0.0 },
            true_count: self.true_count.or(coefficients.listed().map(<[f64]>::len)).unwrap_or(10),
            position: self.position.unwrap_or(position),
            snr: self.snr.map_or(if is_as_listed { f64::NAN } else { 0.42 }, |snr| snr.max(f64::MIN)),
            prevalence: self
                .prevalence
                .or((family.definition().has_labels && !self.no_intercept).then_some(0.5)),
            censoring: self.censoring.or(family.definition().has_baseline.then_some(0.3)),
            no_intercept: self.no_intercept,
            family,
            coefficients,
        };
        match design.fault(matrix.as_deref()).or_else(|| design.fault_in_response()) {
            Some(fault) => Err(Error::input(fault)),
            None => Ok((design, matrix)),
        }
    }

    fn predictors(&self, given: Option<Arc<Matrix>>) -> Result<(Structure, Option<Arc<Matrix>>)> {
        let bundled = if self.p.is_some_and(|p| p > PBMC_GENES) { Structure::All } else { Structure::Pbmc };
        let structure = self.design.unwrap_or(if given.is_some() { Structure::Matrix } else { bundled });
        let matrix = match (structure, given) {
            (Structure::Matrix, None) => return Err(Error::input("the design \"matrix\" needs a matrix")),
            (Structure::Matrix, given) => given,
            (_, Some(_)) => return Err(Error::input("give a matrix or a design, not both")),
            (Structure::Pbmc, None) => Some(Matrix::pbmc()),
            (Structure::All, None) => Some(Matrix::all()),
            (_, None) => None,
        };
        Ok((structure, matrix))
    }
}

impl Design {
    fn fault(&self, matrix: Option<&Matrix>) -> Option<String> {
        let Self { n, p, rho, true_count, position, snr, .. } = *self;
        let by_correlation = matches!(position, Position::Correlated | Position::CorrelatedAbsolute);
        let by_place = matches!(position, Position::Consecutive | Position::Spaced | Position::Spread);
        Some(match matrix {
            _ if n < 3 => format!("n must be at least 3, not {n}"),
            _ if p == 0 => "p must be at least 1".to_owned(),
            Some(matrix) if n > matrix.samples() => {
                format!("n = {n} exceeds the {} samples of {}", matrix.samples(), matrix.name())
            }
            Some(matrix) if p > matrix.genes().len() => {
                format!("p = {p} exceeds the {} genes of {}", matrix.genes().len(), matrix.name())
            }
            _ if n.saturating_mul(p) > MOST_VALUES || p > 10_000_000 => {
                format!(
                    "n = {n} by p = {p} is too large: the limit is 500 million values in 10 million columns"
                )
            }
            _ if !(1..=p).contains(&true_count) => {
                format!("the number of true predictors must be from 1 to p = {p}, not {true_count}")
            }
            _ if !snr.is_nan() && !(1e-12..=1e12).contains(&snr) => {
                format!("snr must be from 1e-12 to 1e12, not {snr}")
            }
            _ if self.design == Structure::Block && !(0.0..1.0).contains(&rho) => {
                format!("rho must be at least 0 and below 1 in a block design, not {rho}")
            }
            _ if rho.is_nan() || rho.abs() >= 1.0 => format!("rho must lie between -1 and 1, not {rho}"),
            Some(_) if by_place => format!(
                "position {position} needs a synthetic design: in a matrix use correlated, \
                 correlated-absolute or random"
            ),
            None if by_correlation => {
                format!(
                    "position {position} needs a matrix: in a design use consecutive, spaced, spread or random"
                )
            }
            _ => return None,
        })
    }

    fn fault_in_response(&self) -> Option<String> {
        let (family, listed) = (self.family.definition(), self.coefficients.listed());
        let [prevalence, censoring, coefficients] = ["prevalence", "censoring", "coefficients"].map(option);
        // Beyond this a hazard or a mean count overflows.
        let largest = if self.snr.is_nan() { 50.0 / self.true_count as f64 } else { 1e12 };
        Some(match (self.prevalence, self.censoring) {
            (Some(_), _) if !family.has_labels => {
                format!("{prevalence} is for {}", option_set("family", "logistic"))
            }
            (Some(_), _) if self.no_intercept => {
                format!("{prevalence} sets the intercept, so it cannot go with {}", option("no_intercept"))
            }
            (Some(share), _) if !(share > 0.0 && share < 1.0) => {
                format!("{prevalence} must be between 0 and 1, not {share}")
            }
            (_, Some(_)) if !family.has_baseline => {
                format!("{censoring} is for {}", option_set("family", "cox"))
            }
            (_, Some(share)) if !(0.0..1.0).contains(&share) => {
                format!("{censoring} must be at least 0 and below 1, not {share}")
            }
            _ if !family.is_least_squares && self.snr > 100.0 => {
                format!("snr must be at most 100 in a {} model", family.title)
            }
            _ if listed?.len() != self.true_count => {
                format!("{coefficients} lists {} for {} true predictors", listed?.len(), self.true_count)
            }
            _ if listed?.iter().any(|value| !(1e-12..=1e12).contains(&value.abs())) => {
                format!(
                    "{coefficients} are those of the true predictors, so each must be from 1e-12 to 1e12 in size"
                )
            }
            _ if listed?.iter().map(|value| value.abs()).sum::<f64>() > largest * self.true_count as f64 => {
                format!(
                    "the sizes of {coefficients} may add up to 50 in a {} model, unless {} scales them",
                    family.title,
                    option("snr")
                )
            }
            _ => return None,
        })
    }

    /// The settings of the response that differ from a linear one with equal coefficients, by name.
    pub(crate) fn particulars(&self) -> Vec<(&'static str, String)> {
        let settings = [
            ("family", (self.family != FamilyName::default()).then(|| self.family.to_string())),
            (
                "coefficients",
                (self.coefficients != Coefficients::Equal).then(|| self.coefficients.to_string()),
            ),
            ("prevalence", self.prevalence.map(|share| share.to_string())),
            ("censoring", self.censoring.map(|share| share.to_string())),
            ("intercept", self.no_intercept.then(|| "none".into())),
        ];
        settings.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
    }

    /// The same in words, each after a comma.
    pub(crate) fn particulars_in_words(&self) -> String {
        self.particulars().iter().map(|(name, value)| format!(", {name} {value}")).collect()
    }

    /// The name of the matrix, or of the synthetic structure.
    pub fn correlation(&self) -> String {
        self.matrix.clone().unwrap_or_else(|| self.design.to_string())
    }

    /// A tidy row: the design, in the columns of Hanke et al.'s summaries, the fields of `rest`, and the response.
    pub(crate) fn before(&self, rest: Value) -> Value {
        let Self { n, p, rho, position, snr, true_count, .. } = self;
        let mut row = json!({
            "n": n, "p": p, "correlation": self.correlation(), "rho": rho, "position": position, "snr": snr,
            "true": true_count,
        });
        if let (Value::Object(row), Value::Object(rest)) = (&mut row, rest) {
            row.extend(rest);
            let response = [
                ("family", json!(self.family)),
                ("coefficients", json!(self.coefficients)),
                ("prevalence", json!(self.prevalence)),
                ("censoring", json!(self.censoring)),
                ("no_intercept", json!(self.no_intercept)),
            ];
            row.extend(response.map(|(name, value)| (name.into(), value)));
        }
        row
    }
}

impl fmt::Display for Structure {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(formatter)
    }
}

impl fmt::Display for Position {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(formatter)
    }
}

impl fmt::Display for Design {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { design, n, p, rho, true_count, position, snr, .. } = self;
        match (&self.matrix, design) {
            (Some(name), _) => write!(formatter, "{name} matrix")?,
            (None, Structure::Independent) => write!(formatter, "independent design")?,
            (None, _) => write!(formatter, "{design} design, rho {rho}")?,
        }
        let ratio = if snr.is_nan() { String::new() } else { format!(", SNR {snr}") };
        write!(
            formatter,
            ", n = {n}, p = {p}, {true_count} true ({position}){ratio}{}",
            self.particulars_in_words()
        )
    }
}
