//! Penalised paths and cross-validation on one thread.

use bestsub::Control;
use bestsub::data::{Dataset, Frame, ReadOptions, Response, Roles, Sample, Ties};
use bestsub::method::{Method, Procedure, Rule};
use cpu_time::ProcessTime;
use serde_json::{Value, json};

use crate::Outcome;

/// A simulated file with its response turned into one of the family, as `peers/timed_fits.R` does it.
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
    let rows = 1..=data.n() as u32;
    let data = Dataset::new(data.x().clone(), data.column_names().to_vec(), response)?
        .with_terms(data.terms().to_vec())?;
    Ok(match (family, data.response().clone()) {
        ("strata", _) => data.with_strata(rows.map(|row| row % 3).collect())?,
        ("intervals", Response::Cox { time, .. }) => {
            data.with_starts(rows.zip(time).map(|(row, time)| time * f64::from(row % 5) / 5.0).collect())?
        }
        _ => data,
    })
}

/// The mean CPU seconds of as many calls as fill a fifth of a second, as for the peers. Each call starts from the raw
/// data, so standardising and cross-products are counted.
fn time(data: &Dataset, procedures: &[Procedure], supports_only: bool) -> Outcome<f64> {
    let (control, start, mut calls) = (Control::default(), ProcessTime::now(), 0.0);
    while calls == 0.0 || start.elapsed().as_secs_f64() < 0.2 {
        let sample = Sample::whole(data);
        procedures.iter().try_for_each(|procedure| match supports_only {
            true => procedure.supports(&sample, &[], &control).map(drop),
            false => procedure.selector(data)?.select(&sample, &control).map(drop),
        })?;
        calls += 1.0;
    }
    Ok(start.elapsed().as_secs_f64() / calls)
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

pub fn paths(file: &str, family: &str, methods: &[&str]) -> Outcome<Value> {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global()?;
    let data = read(file, family)?;
    methods.iter().map(|&name| Ok((name, time(&data, &[Procedure::new(name.parse()?)], false)?))).collect()
}
