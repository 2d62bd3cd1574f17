//! The kind `time-limits`: what best subset has found and proved after each of several times.
//!
//! A search stopped after t seconds holds what a longer one held at that moment. So one traced run at the
//! longest limit answers for all of them.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::checkpoints::Checkpoints;
use super::file::StudyFile;
use super::grid::{Designs, Grid, GridPoint};
use super::scenario::{Layout, seed_of};
use crate::compare::{Confusion, Experiment, Settings, SizeRow, SizeTotals};
use crate::error::require_all;
use crate::method::{Method, Sizes, Support};
use crate::replicate::{Design, Distribution, Replicate, share_proved};
use crate::{Control, Error, Result, Status};

/// The results of a `time-limits` study.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct TimeLimitFindings {
    /// A row for each design, back end and limit.
    pub limits: Vec<LimitRow>,
}

/// One back end at one limit.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct LimitRow {
    /// The design.
    pub design: Design,
    /// The back end.
    pub method: Method,
    /// The limit on each size.
    pub seconds_per_k: f64,
    /// The replicates behind the figures.
    pub replicates: usize,
    /// The mean of the best possible F1 among the subsets found by then.
    pub mean_f1: Option<f64>,
    /// Its standard deviation over replicates.
    pub sd_f1: Option<f64>,
    /// The Monte Carlo error of the mean.
    pub se_f1: Option<f64>,
    /// The share of sizes proved by then.
    pub share_certified: Option<f64>,
    /// The same for each size. A size without a subset yet counts as an empty selection.
    pub by_k: Vec<SizeRow>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Body {
    seconds_per_k: Vec<f64>,
    k: Option<Sizes>,
    backend: Vec<BackendTable>,
    grid: Vec<Grid>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct BackendTable {
    method: Method,
    /// Longer limits are left out for this back end.
    longest: Option<f64>,
    #[serde(skip_serializing)]
    most_replicates: Option<usize>,
}

/// The stored course of the search for one size.
#[derive(Serialize, Deserialize)]
pub(super) struct Course {
    k: usize,
    /// When each better subset was found, and its true positives.
    incumbents: Vec<(f64, usize)>,
    seconds_to_proof: Option<f64>,
}

/// One back end on one design.
pub(super) struct TimedSearch {
    experiment: Experiment,
    limits: Vec<f64>,
}

pub(super) fn read(file: &StudyFile) -> Result<(Layout, Vec<TimedSearch>)> {
    let body: Body = file.body(&[])?;
    body.check(file)?;
    let Designs { points, matrices } = Designs::new(&body.grid, file)?;
    let mut all = Vec::new();
    for (point, backend) in points.iter().flat_map(|point| body.backend.iter().map(move |b| (point, b))) {
        let replicates = file.header.replicates.min(backend.most_replicates.unwrap_or(usize::MAX));
        all.push((
            point.scenario(Some(("method", backend.method.to_string())), replicates),
            (point, backend),
        ));
    }
    let (scenarios, kept): (_, Vec<_>) = file.options.narrow(all)?.into_iter().unzip();
    let searches = kept.into_iter().map(|(point, backend)| body.search(point, backend, file.header.seed));
    let mut settings = json!(body);
    settings["matrices"] = matrices.into();
    Ok((Layout { settings, scenarios }, searches.collect::<Result<_>>()?))
}

pub(super) fn summarise(searches: &[TimedSearch], stored: &Checkpoints) -> Result<TimeLimitFindings> {
    let mut limits = Vec::new();
    for (scenario, search) in searches.iter().enumerate() {
        for &seconds in &search.limits {
            limits.push(search.row(seconds, stored.records(scenario))?);
        }
    }
    limits.retain(|row| row.replicates > 0);
    Ok(TimeLimitFindings { limits })
}

impl Body {
    fn check(&self, file: &StudyFile) -> Result<()> {
        let (limits, methods) = (&self.seconds_per_k, || self.backend.iter().map(|backend| backend.method));
        let demands = [
            (
                limits.is_sorted_by(|a, b| a < b)
                    && limits.iter().all(|limit| limit.is_finite() && *limit > 0.0),
                "seconds_per_k must list positive times in ascending order",
            ),
            (!self.backend.is_empty(), "a time-limit study needs at least one [[backend]] table"),
            (methods().all(|method| method.is_search()), "a backend's method is bss or bss-highs"),
            (
                methods().all(|method| methods().filter(|&other| other == method).count() == 1),
                "a backend is listed twice",
            ),
            (!file.options.has_limits(), "a time-limit study takes its limits from seconds_per_k alone"),
        ];
        require_all(demands)
    }

    fn search(&self, point: &GridPoint, backend: &BackendTable, study_seed: u64) -> Result<TimedSearch> {
        let allowed = |&limit: &f64| backend.longest.is_none_or(|longest| limit <= longest);
        let limits: Vec<f64> = self.seconds_per_k.iter().copied().filter(allowed).collect();
        if limits.is_empty() {
            return Err(Error::input(format!("seconds_per_k leaves no limit for {}", backend.method)));
        }
        if point.work_limit.is_some() {
            return Err(Error::input("a grid of a time-limit study cannot have a work_limit"));
        }
        let settings = Settings {
            design: point.settings.clone(),
            methods: vec![backend.method],
            k: self.k.clone(),
            time_limit_per_k: limits.last().copied(),
            // Without the back end in it, so that all of them see the same data.
            seed: seed_of(&point.fields(), study_seed),
            ..Settings::default()
        };
        Ok(TimedSearch { experiment: Experiment::new(&settings, point.matrix.clone())?, limits })
    }
}

impl Course {
    fn of(support: &Support, replicate: Replicate) -> Option<Self> {
        let (certificate, candidates) = (support.certificate.as_ref()?, replicate.sample.data().p());
        let hits = |terms: &[usize]| Confusion::new(terms, replicate.truth, candidates).true_positives;
        let found = certificate.trace.iter().filter(|point| point.seconds < certificate.seconds_to_best);
        let earlier = found.filter(|point| point.terms.len() == support.terms.len());
        let mut incumbents: Vec<_> = earlier.map(|point| (point.seconds, hits(&point.terms))).collect();
        incumbents.push((certificate.seconds_to_best, hits(&support.terms)));
        incumbents.dedup_by_key(|incumbent| incumbent.1);
        let seconds_to_proof = certificate.seconds_to_proof.filter(|_| certificate.status == Status::Optimal);
        Some(Self { k: support.terms.len(), incumbents, seconds_to_proof })
    }

    fn at(&self, seconds: f64, design: &Design) -> (Confusion, Status) {
        let held = self.incumbents.iter().rfind(|incumbent| incumbent.0 <= seconds);
        let (hits, selected) = held.map_or((0, 0), |&(_, hits)| (hits, self.k));
        let proved = self.seconds_to_proof.is_some_and(|proof| proof <= seconds);
        let status = if proved { Status::Optimal } else { Status::TimeLimit };
        (Confusion::from_counts(hits, selected, design.true_count, design.p), status)
    }
}

impl TimedSearch {
    pub fn run(&self, replicate: usize, control: &Control) -> Result<Vec<Course>> {
        let courses = self.experiment.each_method(replicate, |procedure, replicate| {
            let supports = procedure.supports(replicate.sample, &[], control)?;
            Ok(Vec::from_iter(supports.by_size.iter().flat_map(|support| Course::of(support, replicate))))
        })?;
        Ok(courses.into_iter().flatten().collect())
    }

    /// A tidy row for each limit.
    pub fn rows(&self, replicate: usize, courses: &[Course]) -> Vec<Value> {
        let row = |&seconds: &f64| {
            let (f1, share) = self.outcome(courses, seconds);
            self.experiment.design().before(json!({
                "replicate": replicate, "method": self.method(), "seconds_per_k": seconds,
                "f1": f1, "share_certified": share,
            }))
        };
        self.limits.iter().map(row).collect()
    }

    fn method(&self) -> Method {
        self.experiment.settings().methods[0]
    }

    /// The best possible F1 and the share of sizes proved after this time.
    fn outcome(&self, courses: &[Course], seconds: f64) -> (Option<f64>, Option<f64>) {
        let states = || courses.iter().map(|course| course.at(seconds, self.experiment.design()));
        let best = states().map(|state| state.0.scores().f1).reduce(f64::max);
        (best, share_proved(states().map(|state| state.1)))
    }

    fn row(
        &self,
        seconds: f64,
        records: impl Iterator<Item = Result<(usize, Vec<Course>)>>,
    ) -> Result<LimitRow> {
        let (design, sizes) = (self.experiment.design(), self.experiment.settings().sizes());
        let (mut f1, mut certified) = (Distribution::default(), Distribution::default());
        let mut by_size = vec![SizeTotals::default(); sizes.len()];
        for entry in records {
            let (_, courses) = entry?;
            let (best, proved) = self.outcome(&courses, seconds);
            f1.add(best);
            certified.add(proved);
            for course in &courses {
                let (confusion, status) = course.at(seconds, design);
                if let Ok(place) = sizes.binary_search(&course.k) {
                    by_size[place].add(confusion, Some(status));
                }
            }
        }
        Ok(LimitRow {
            design: design.clone(),
            method: self.method(),
            seconds_per_k: seconds,
            replicates: f1.count(),
            mean_f1: f1.mean(),
            sd_f1: f1.standard_deviation(),
            se_f1: f1.standard_error(),
            share_certified: certified.mean(),
            by_k: sizes.iter().zip(&by_size).map(|(&k, totals)| totals.row(self.method(), k)).collect(),
        })
    }
}
