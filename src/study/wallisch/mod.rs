//! The kind `stability`: how well each resampling scheme estimates the stability of a procedure.
//!
//! A replicate is one data set of Wallisch et al.'s design with all its resamples, and some further data sets
//! that are not resampled. Over all replicates, those give the estimands.

mod design;
mod record;
mod summary;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub use summary::{Arm, ModelRow, SchemeLead, StabilityFindings, VariableRow};

use super::checkpoints::Checkpoints;
use super::file::StudyFile;
use super::grid::Values;
use super::scenario::{Layout, Scenario, seed_of};
use crate::data::FamilyName;
use crate::error::{option, require_all};
use crate::method::{Method, Procedure, Rule};
use crate::replicate::{Scheme, derive_seed};
use crate::stability::{DEFAULT_WORK_LIMIT, Resampling};
use crate::{Control, Error, Result};
use record::{Estimates, Record, Trial};

/// Enough rows for a global model in any subsample worth drawing, and far more than real use.
const ROWS: std::ops::RangeInclusive<usize> = 40..=10_000_000;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Body {
    resamples: usize,
    fractions: Vec<f64>,
    estimand_draws: usize,
    n: Values<usize>,
    family: Values<FamilyName>,
    procedure: Vec<ProcedureTable>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct ProcedureTable {
    method: Method,
    select: Rule,
    /// Best subset's effort on each resample.
    work_limit: Option<f64>,
}

pub(super) struct StabilityStudy {
    body: Body,
    schemes: Vec<Scheme>,
    /// For each scenario: what it is, its procedure, and the seed of its data.
    arms: Vec<(Arm, Procedure, u64)>,
}

impl StabilityStudy {
    pub fn read(file: &StudyFile) -> Result<(Layout, Self)> {
        let body: Body = file.body(&[])?;
        body.check(file)?;
        let mut all: Vec<(Scenario, _)> = Vec::new();
        for (&family, table) in
            body.family.0.iter().flat_map(|family| body.procedure.iter().map(move |t| (family, t)))
        {
            let ProcedureTable { method, select, work_limit } = *table;
            let work_limit = work_limit.filter(|_| method.is_search());
            let procedure = Procedure { select: Some(select), work_limit, ..Procedure::new(method) };
            let procedure = procedure.or_work_limit(DEFAULT_WORK_LIMIT);
            procedure.check()?;
            for &n in &body.n.0 {
                let data = vec![("n", n.to_string()), ("family", family.to_string().to_lowercase())];
                // Without the procedure in it, so that all procedures see the same data and resamples.
                let seed = seed_of(&data, file.header.seed);
                let fields =
                    [data, vec![("method", method.to_string()), ("rule", select.to_string())]].concat();
                let scenario = Scenario::new(fields, file.header.replicates, (n, design::COVARIATES));
                if all.iter().any(|(other, _)| other.key == scenario.key) {
                    return Err(Error::input(format!("the scenario {} is listed twice", scenario.key)));
                }
                all.push((scenario, (Arm { n, family, method, rule: select }, procedure.clone(), seed)));
            }
        }
        let (scenarios, arms) = file.options.narrow(all)?.into_iter().unzip();
        let schemes =
            body.fractions.iter().map(|&share| Scheme::Subsample(share)).chain([Scheme::Bootstrap]).collect();
        Ok((Layout { settings: json!(body), scenarios }, Self { body, schemes, arms }))
    }

    pub fn run(&self, scenario: usize, replicate: usize, control: &Control) -> Result<Record> {
        let (Arm { n, family, .. }, ref procedure, seed) = self.arms[scenario];
        let trial = Trial { n, family, procedure, seed: derive_seed(seed, "replicate", replicate), control };
        trial.record(&self.schemes, self.body.resamples, self.body.estimand_draws)
    }

    pub fn summarise(&self, stored: &Checkpoints) -> Result<StabilityFindings> {
        let mut findings = StabilityFindings { resamples: self.body.resamples, ..Default::default() };
        for (scenario, (arm, ..)) in self.arms.iter().enumerate() {
            findings.add(*arm, &self.scheme_names(), stored.records(scenario).map(|entry| Ok(entry?.1)))?;
        }
        Ok(findings)
    }

    /// A tidy row for each scheme.
    pub fn rows(&self, scenario: usize, replicate: usize, record: &Record) -> Vec<Value> {
        let row = |(scheme, estimates): (String, &Estimates)| {
            let mut row = json!(self.arms[scenario].0);
            (row["replicate"], row["scheme"]) = (replicate.into(), scheme.into());
            estimates.add_to(&mut row);
            row
        };
        self.scheme_names().into_iter().zip(&record.estimates).map(row).collect()
    }

    /// The paper's names for the schemes, in the order of a record's estimates.
    fn scheme_names(&self) -> Vec<String> {
        let name = |scheme: &Scheme| match scheme {
            Scheme::Subsample(fraction) => format!("S{fraction}"),
            Scheme::Bootstrap => summary::BOOTSTRAP.into(),
        };
        self.schemes.iter().map(name).chain([summary::OMISSION.into()]).collect()
    }
}

impl Body {
    fn check(&self, file: &StudyFile) -> Result<()> {
        let demands = [
            (
                self.n.0.iter().all(|n| ROWS.contains(n)),
                format!("n must be from {} to {}", ROWS.start(), ROWS.end()),
            ),
            (self.estimand_draws >= 1, "estimand_draws must be at least 1".into()),
            (!self.procedure.is_empty(), "a stability study needs at least one [[procedure]] table".into()),
            (self.fractions.is_sorted_by(|a, b| a < b), "fractions must be in ascending order".into()),
            (!file.options.has_limits(), "a stability study takes a work_limit in each [[procedure]]".into()),
            (
                file.options.matrix.is_none(),
                format!("a stability study has its own design, and takes no {}", option("matrix")),
            ),
        ];
        require_all(demands)?;
        let mut fractions = self.fractions.iter().copied().chain([Resampling::default().fraction]);
        fractions.try_for_each(|fraction| {
            Resampling { resamples: self.resamples, fraction, ..Resampling::default() }.check()
        })
    }
}
