//! The `[[grid]]` tables of a study file: every combination of a table's lists is a design.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::file::StudyFile;
use super::scenario::{Fields, Scenario};
use crate::data::{FamilyName, ReadOptions};
use crate::error::option;
use crate::method::Sizes;
use crate::replicate::{Coefficients, Design, DesignSettings, Matrix, Position, Structure};
use crate::{Error, Result};

const MOST_DESIGNS: usize = 10_000;

/// A setting with one value, a list of values, or none.
#[derive(Clone, Debug, Serialize)]
pub(super) struct Values<T>(pub Vec<T>);

impl<T> Values<T> {
    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl<T> Default for Values<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Values<T> {
    // An untagged enum would hide which value is wrong, and why.
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let values = match toml::Value::deserialize(deserializer)? {
            toml::Value::Array(values) if values.is_empty() => {
                return Err(serde::de::Error::custom("a list needs at least one value"));
            }
            toml::Value::Array(values) => values,
            value => vec![value],
        };
        let values = values.into_iter().map(T::deserialize).collect::<Result<_, _>>();
        values.map(Self).map_err(|error| serde::de::Error::custom(error.message()))
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Grid {
    design: Values<Structure>,
    /// Stored by content, not by path: see [`Designs::matrices`].
    #[serde(skip_serializing)]
    matrix: Option<PathBuf>,
    #[serde(skip_serializing)]
    reading: ReadOptions,
    /// Whether n and p shrink to what the matrix has.
    cut_to_matrix: bool,
    /// Pairs of n and p, where not every combination is wanted.
    shapes: Vec<[usize; 2]>,
    n: Values<usize>,
    p: Values<usize>,
    rho: Values<f64>,
    position: Values<Position>,
    #[serde(rename = "true")]
    true_count: Values<usize>,
    snr: Values<f64>,
    #[serde(skip_serializing_if = "Values::is_empty")]
    family: Values<FamilyName>,
    #[serde(skip_serializing_if = "Values::is_empty", deserialize_with = "coefficients")]
    coefficients: Values<Coefficients>,
    #[serde(skip_serializing_if = "Values::is_empty")]
    prevalence: Values<f64>,
    #[serde(skip_serializing_if = "Values::is_empty")]
    censoring: Values<f64>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    no_intercept: bool,
    /// The sizes of these designs, for paths and rules alike, in place of the study's.
    #[serde(skip_serializing_if = "Option::is_none")]
    k: Option<Sizes>,
    /// Best subset's effort in these designs, in place of the study's limits.
    pub work_limit: Option<f64>,
}

/// A list of numbers is one setting, and not several.
fn coefficients<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Values<Coefficients>, D::Error> {
    let value = toml::Value::deserialize(deserializer)?;
    let one = Coefficients::deserialize(value.clone()).map(|one| Values(vec![one]));
    one.or_else(|_| Values::deserialize(value)).map_err(|error| serde::de::Error::custom(error.message()))
}

/// One combination.
#[derive(Clone)]
pub(super) struct GridPoint {
    pub settings: DesignSettings,
    pub matrix: Option<Arc<Matrix>>,
    pub design: Design,
    pub k: Option<Sizes>,
    pub work_limit: Option<f64>,
}

/// All the combinations of a file's grids.
pub(super) struct Designs {
    pub points: Vec<GridPoint>,
    /// For each grid, the name and checksum of the user's matrix.
    pub matrices: Vec<Value>,
}

impl Designs {
    pub fn new(grids: &[Grid], file: &StudyFile) -> Result<Self> {
        if grids.is_empty() {
            return Err(Error::input("a study needs at least one [[grid]] table"));
        }
        let (mut designs, mut seen) = (Self { points: Vec::new(), matrices: Vec::new() }, HashSet::new());
        for (grid, number) in grids.iter().zip(1..) {
            let in_grid = |error: Error| error.within(format!("grid {number}"));
            let matrix = grid.matrix(file).map_err(in_grid)?;
            for settings in grid.combinations(MOST_DESIGNS - designs.points.len()).map_err(in_grid)? {
                let point = grid.point(settings, matrix.clone()).map_err(in_grid)?;
                // Independent predictors, for one, are the same at every rho.
                if seen.insert(point.fields()) {
                    designs.points.push(point);
                }
            }
            let fingerprint =
                |matrix: Arc<Matrix>| json!({ "matrix": matrix.name(), "checksum": checksum(&matrix) });
            let own = matrix.map_or(Value::Null, fingerprint);
            // Scenarios know a matrix by its name, so those of a namesake would pass for repeats.
            if designs.matrices.iter().any(|other| other["matrix"] == own["matrix"] && *other != own) {
                let message =
                    format!("another grid has a different matrix called {}: rename one file", own["matrix"]);
                return Err(in_grid(Error::input(message)));
            }
            designs.matrices.push(own);
        }
        if file.options.matrix.is_some() && designs.matrices.iter().all(Value::is_null) {
            return Err(Error::input(format!(
                "{} is for semi-synthetic studies, and every design here is synthetic",
                option("matrix")
            )));
        }
        Ok(designs)
    }
}

impl Grid {
    fn matrix(&self, file: &StudyFile) -> Result<Option<Arc<Matrix>>> {
        let real =
            |design: &Structure| matches!(design, Structure::Pbmc | Structure::All | Structure::Matrix);
        file.files.borrow_mut().extend(self.matrix.iter().map(|path| file.folder.join(path)));
        match (&file.options.matrix, &self.matrix) {
            (_, Some(_)) if self.design.0.iter().any(|&design| design != Structure::Matrix) => {
                Err(Error::input("give a matrix or a design, not both"))
            }
            (Some(given), _) if self.design.0.iter().all(real) => Ok(Some(given.clone())),
            (_, Some(path)) => {
                let (matrix, notes) = Matrix::read(&file.folder.join(path), &self.reading)?;
                file.notes.borrow_mut().extend(notes);
                Ok(Some(Arc::new(matrix)))
            }
            _ => Ok(None),
        }
    }

    fn combinations(&self, room: usize) -> Result<Vec<DesignSettings>> {
        if !(self.shapes.is_empty() || self.n.0.is_empty() && self.p.0.is_empty()) {
            return Err(Error::input("give shapes, or n and p, not both"));
        }
        let mut all = vec![DesignSettings { no_intercept: self.no_intercept, ..DesignSettings::default() }];
        vary(&mut all, room, &self.shapes, |design, [n, p]| (design.n, design.p) = (Some(n), Some(p)))?;
        vary(&mut all, room, &self.n.0, |design, n| design.n = Some(n))?;
        vary(&mut all, room, &self.p.0, |design, p| design.p = Some(p))?;
        vary(&mut all, room, &self.true_count.0, |design, count| design.true_count = Some(count))?;
        vary(&mut all, room, &self.design.0, |design, structure| design.design = Some(structure))?;
        vary(&mut all, room, &self.rho.0, |design, rho| design.rho = Some(rho))?;
        vary(&mut all, room, &self.position.0, |design, position| design.position = Some(position))?;
        vary(&mut all, room, &self.family.0, |design, value| design.family = Some(value))?;
        vary(&mut all, room, &self.coefficients.0, |design, value| design.coefficients = Some(value))?;
        vary(&mut all, room, &self.prevalence.0, |design, value| design.prevalence = Some(value))?;
        vary(&mut all, room, &self.censoring.0, |design, value| design.censoring = Some(value))?;
        vary(&mut all, room, &self.snr.0, |design, snr| design.snr = Some(snr))?;
        Ok(all)
    }

    fn point(&self, mut settings: DesignSettings, matrix: Option<Arc<Matrix>>) -> Result<GridPoint> {
        if let Some(matrix) = &matrix {
            settings.design = None;
            if self.cut_to_matrix {
                settings.n = settings.n.map(|n| n.min(matrix.samples()));
                settings.p = settings.p.map(|p| p.min(matrix.genes().len()));
            }
        }
        let (design, _) = settings.resolve(matrix.clone())?;
        Ok(GridPoint { settings, matrix, design, k: self.k.clone(), work_limit: self.work_limit })
    }
}

/// Replaces each design by one for each of the values, if there are any.
fn vary<T: Clone>(
    all: &mut Vec<DesignSettings>,
    room: usize,
    values: &[T],
    set: fn(&mut DesignSettings, T),
) -> Result<()> {
    let copies = values.len().max(1);
    if all.len() * copies > room {
        return Err(Error::input(format!("a study may have at most {MOST_DESIGNS} designs")));
    }
    *all = all.iter().flat_map(|design| vec![design.clone(); copies]).collect();
    all.iter_mut().zip(values.iter().cycle()).for_each(|(design, value)| set(design, value.clone()));
    Ok(())
}

impl GridPoint {
    pub fn scenario(&self, further: Option<(&'static str, String)>, replicates: usize) -> Scenario {
        Scenario::new(
            self.fields().into_iter().chain(further).collect(),
            replicates,
            (self.design.n, self.design.p),
        )
    }

    /// What tells the design from the others. Stored records are found by these, so they never change.
    pub fn fields(&self) -> Fields {
        let Design { n, p, rho, true_count, position, snr, .. } = self.design;
        let fields = vec![
            ("n", n.to_string()),
            ("p", p.to_string()),
            ("correlation", self.design.correlation()),
            ("rho", rho.to_string()),
            ("position", position.to_string()),
            ("snr", snr.to_string()),
            ("true", true_count.to_string()),
        ];
        [fields, self.design.particulars()].concat()
    }
}

fn checksum(matrix: &Matrix) -> String {
    let mut crc = flate2::Crc::new();
    for gene in 0..matrix.genes().len() {
        crc.update(&matrix.column(gene).iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<_>>());
    }
    format!("{}x{}:{:08x}", matrix.samples(), matrix.genes().len(), crc.sum())
}
