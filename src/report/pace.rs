//! Early word that work will take over a minute, with the option that shortens it.

use crate::data::Dataset;
use crate::error::{option, option_set};
use crate::method::{Method, Procedure, Rule};
use crate::stability::{Draws, Plan, Resampling};
use crate::validate::Scheme;
use crate::{Message, Progress};

/// Seconds of work that deserve a word.
const LONG: f64 = 60.0;
/// Seconds of one stage before its pace is believed.
const SETTLING: f64 = 3.0;
/// The sizes that a search takes up unless it is given some.
const USUAL_SIZES: usize = 15;

/// What a workflow has ahead of it, and how far it has come.
#[derive(Clone, Debug, Default)]
pub struct Pace {
    /// The selections that follow that of the whole data.
    resamples: usize,
    /// Those of them that follow the subsamples.
    after_subsamples: usize,
    /// The seconds that a search may use. Its progress says nothing of how many it will.
    ceiling: Option<f64>,
    remedy: String,
    /// The current stage as it was first seen, and when.
    stage: Option<(Progress, f64)>,
    is_said: bool,
}

fn smaller(name: &str) -> String {
    format!("a smaller {}", option(name))
}

impl Pace {
    fn new(resamples: usize, remedy: String) -> Self {
        Self { resamples, remedy, ..Self::default() }
    }

    /// For a fit that is made this many times.
    pub fn of_fit(procedure: &Procedure, times: usize) -> Self {
        let Procedure { method, select, tuning, time_limit, time_limit_per_k, work_limit, k, .. } =
            procedure.clone().or_time_limit(crate::fit::DEFAULT_TIME_LIMIT);
        let pace = match select {
            Some(rule) if [Rule::Cv, Rule::CvOneSe].contains(&rule) => {
                Self::new(tuning.folds, smaller("folds"))
            }
            Some(rule) if rule == Rule::Stability => Self::new(tuning.half_samples, smaller("half_samples")),
            _ if method.is_penalised() => Self::new(0, smaller("lambdas")),
            _ if method == Method::Forward => Self::new(0, smaller("k")),
            _ => Self::new(0, option_set("method", "forward")),
        };
        let (searches, sizes) = ((1 + pace.resamples) as f64, k.map_or(USUAL_SIZES, |k| k.as_slice().len()));
        let limits = [
            ("time_limit", time_limit),
            ("time_limit_per_k", time_limit_per_k.map(|seconds| seconds * sizes as f64 * searches)),
            ("work_limit", work_limit.map(|units| units * searches)),
        ];
        let given = limits.into_iter().filter_map(|(name, seconds)| Some((name, seconds?)));
        match given.min_by(|a, b| a.1.total_cmp(&b.1)) {
            Some((name, seconds)) => {
                Self { ceiling: Some(seconds * times as f64), ..Self::new(0, smaller(name)) }
            }
            None => pace,
        }
    }

    /// For `stability`.
    pub fn of_stability(resampling: &Resampling, data: &Dataset) -> Self {
        // Without a model of all terms the bootstrap has nothing to compare with, and is left out.
        let has_both = resampling.scheme == Plan::Wallisch && data.n() > data.p() + 1;
        let after_subsamples = if has_both { resampling.resamples } else { 0 };
        Self { after_subsamples, ..Self::new(resampling.resamples + after_subsamples, smaller("resamples")) }
    }

    /// For `validate`.
    pub fn of_validation(settings: &crate::validate::Settings, has_test_data: bool) -> Self {
        match settings.scheme {
            _ if has_test_data => Self::new(0, format!("a shorter list of {}", option("methods"))),
            Scheme::Cv if settings.repeats == 1 => Self::new(settings.folds, smaller("folds")),
            Scheme::Cv => Self::new(settings.folds * settings.repeats, smaller("repeats")),
            _ => Self::new(settings.resamples, smaller("resamples")),
        }
    }

    /// For `compare`.
    pub fn of_comparison() -> Self {
        Self::new(0, smaller("replicates"))
    }

    /// For `study`.
    pub fn of_study() -> Self {
        Self::new(0, format!("{} or {}", option("only"), smaller("replicates")))
    }

    /// The note, the first time that it is due. Ask a few times a second, with the latest progress and the seconds
    /// since the work began.
    pub fn note(&mut self, progress: Progress, seconds: f64, threads: usize) -> Option<Message> {
        let stage =
            self.stage.filter(|(first, _)| first.unit == progress.unit && first.done <= progress.done);
        let (first, began) = *self.stage.insert(stage.unwrap_or((progress, seconds)));
        let outlook = match self.ceiling {
            Some(most) => (most >= LONG && seconds >= SETTLING)
                .then(|| format!("The search may take up to {}", duration(most))),
            None => {
                // What the threads have in hand counts as finished, so the estimate errs on the short side.
                let each = (seconds - began) / (progress.done - first.done + threads) as f64;
                let stage_ends = seconds + each * progress.total.saturating_sub(progress.done) as f64;
                let all = stage_ends + self.after(progress.unit, each, stage_ends / threads as f64);
                (all > LONG && seconds - began >= SETTLING)
                    .then(|| format!("At this pace the work will take {} or more", duration(all)))
            }
        };
        let outlook = outlook.filter(|_| !std::mem::replace(&mut self.is_said, true))?;
        Some(match progress.unit {
            "leave-one-out fits" => format!("{outlook}, for the leave-one-out shrinkage factors.").into(),
            _ => format!("{outlook}; {} shortens it.", self.remedy).into(),
        })
    }

    /// The seconds of the stages after this one, from those for each of its units or for a selection on the whole data.
    fn after(&self, unit: &str, each: f64, selection: f64) -> f64 {
        match unit {
            "" | "sizes" | "penalties" => selection * self.resamples as f64,
            _ if unit == Draws::Subsample.in_words() => each * self.after_subsamples as f64,
            _ => 0.0,
        }
    }
}

fn duration(seconds: f64) -> String {
    let (length, unit) = [(86_400.0, "days"), (3600.0, "hours"), (60.0, "minutes")]
        .into_iter()
        .find(|&(length, _)| seconds >= 2.0 * length)
        .unwrap_or((1.0, "seconds"));
    format!("{:.0} {unit}", seconds / length)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each note and its second, where two threads finish `rate` of a stage's units a second.
    fn notes(mut pace: Pace, unit: &'static str, total: usize, rate: f64) -> Vec<(usize, String)> {
        let note = |second: usize| {
            let progress = Progress { unit, done: total.min((second as f64 * rate) as usize), total };
            Some((second, pace.note(progress, second as f64, 2)?.to_string()))
        };
        (0..20).filter_map(note).collect()
    }

    #[test]
    fn long_work_is_announced_once_and_early_and_short_work_never() {
        let expected =
            "At this pace the work will take 6 minutes or more; a smaller `replicates` shortens it.";
        assert_eq!(notes(Pace::of_comparison(), "replicates", 1000, 2.0), [(3, expected.into())]);
        assert_eq!(notes(Pace::of_comparison(), "replicates", 1000, 25.0), []);
        assert_eq!(notes(Pace::of_comparison(), "replicates", 1000, 0.0)[0].0, 3);
    }

    #[test]
    fn later_stages_count() {
        let pace = Pace { after_subsamples: 1000, ..Pace::new(2000, smaller("resamples")) };
        assert_eq!(notes(pace.clone(), "subsamples", 1000, 25.0)[0].0, 3);
        assert_eq!(notes(pace.clone(), "bootstrap samples", 1000, 25.0), []);
        assert_eq!(notes(pace, "", 0, 0.0)[0].0, 3);
    }

    #[test]
    fn a_search_is_judged_by_its_limit() {
        let search = |time_limit| Pace::of_fit(&Procedure { time_limit, ..Procedure::default() }, 1);
        let expected = "The search may take up to 60 seconds; a smaller `time_limit` shortens it.";
        assert_eq!(notes(search(None), "sizes", 15, 0.5), [(3, expected.into())]);
        assert_eq!(notes(search(Some(30.0)), "sizes", 15, 0.0), []);
    }
}
