//! Elastic-net paths and cross-validation on one thread, so that their time is CPU time.

use bestsub::Control;
use bestsub::data::{Dataset, Frame, ReadOptions, Response, Roles, Sample, Ties};
use bestsub::method::{Method, Procedure, Rule};
use serde_json::{Value, json};

use crate::{Outcome, median_seconds};

/// A simulated file with its response turned into one of the family, as `peers/glmnet.R` does it.
pub fn read(file: &str, family: &str) -> Outcome<Dataset> {
    let data = Frame::read(file, &ReadOptions::default())?.prepare(&Roles::linear("y"))?.dataset;
    let response = match (family, data.response()) {
        ("logistic", Response::Linear(y)) => Response::Logistic(y.iter().map(|&y| y > 0.0).collect()),
        ("poisson", Response::Linear(y)) => {
            Response::Poisson(y.iter().map(|y| (y / 10.0 + 0.5).exp().floor()).collect())
        }
        ("cox" | "strata" | "intervals", Response::Linear(y)) => Response::Cox {
            time: y.iter().map(|y| (-y / 10.0).exp()).collect(),
            event: (1..=y.len()).map(|row| row % 4 != 0).collect(),
            ties: Ties::Breslow,
        },
        _ => return Ok(data),
    };
    let (rows, data) =
        (1..=data.n() as u32, Dataset::new(data.x().clone(), data.column_names().to_vec(), response)?);
    Ok(match (family, data.response().clone()) {
        ("strata", _) => data.with_strata(rows.map(|row| row % 3).collect())?,
        ("intervals", Response::Cox { time, .. }) => {
            data.with_starts(rows.zip(time).map(|(row, time)| time * f64::from(row % 5) / 5.0).collect())?
        }
        _ => data,
    })
}

/// Each call starts from the raw data, so standardising and cross-products are counted.
fn time(data: &Dataset, procedures: &[Procedure], supports_only: bool) -> Outcome<f64> {
    let control = Control::default();
    median_seconds(|| {
        let sample = Sample::whole(data);
        procedures.iter().try_for_each(|procedure| match supports_only {
            true => procedure.supports(&sample, &[], &control).map(drop),
            false => procedure.selector(data)?.select(&sample, &control).map(drop),
        })
    })
}

pub fn ten_paths(file: &str) -> Outcome<Value> {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global()?;
    let data = read(file, "linear")?;
    let path = |tenths| Procedure {
        lambdas: Some(1000),
        ..Procedure::new(Method::ElasticNet(f64::from(tenths) / 10.0))
    };
    let paths: Vec<Procedure> = (1..=10).map(path).collect();
    Ok(json!({ "paths": time(&data, &paths, false)?, "supports": time(&data, &paths, true)? }))
}

pub fn path_and_cv(file: &str, family: &str, alpha: &str) -> Outcome<Value> {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global()?;
    let (data, path) = (read(file, family)?, Procedure::new(Method::ElasticNet(alpha.parse()?)));
    let validated = Procedure { select: Some(Rule::Cv), ..path.clone() };
    Ok(json!({ "path": time(&data, &[path], false)?, "cv": time(&data, &[validated], false)? }))
}
