//! Flags that several commands share.

use std::time::Duration;

use crate::{DEFAULT_SEED, Limits};

#[derive(clap::Args)]
#[command(next_help_heading = "Running")]
pub struct SeedFlag {
    /// The seed of every random draw
    #[arg(long, value_name = "N", default_value_t = DEFAULT_SEED)]
    pub seed: u64,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Limits on best subset (any one cancels the default)")]
pub struct LimitFlags {
    /// Seconds for all sizes of one data set
    #[arg(long, value_name = "SECONDS", value_parser = seconds, allow_negative_numbers = true)]
    time_limit: Option<Duration>,
    /// Seconds for each size
    #[arg(long, value_name = "SECONDS", value_parser = seconds, allow_negative_numbers = true)]
    time_limit_per_k: Option<Duration>,
    /// Counted effort, a unit being about a CPU second: the same result on every machine
    #[arg(long, value_name = "UNITS", value_parser = not_negative, allow_negative_numbers = true)]
    work_limit: Option<f64>,
}

impl LimitFlags {
    /// The limits, if the user gave any.
    pub fn given(&self) -> Option<Limits> {
        let limits =
            Limits { time: self.time_limit, time_per_size: self.time_limit_per_k, work: self.work_limit };
        (limits != Limits::default()).then_some(limits)
    }
}

/// Parses a finite number that is 0 or more.
pub fn not_negative(text: &str) -> Result<f64, &'static str> {
    let number = text.parse().ok().filter(|number: &f64| number.is_finite() && *number >= 0.0);
    number.ok_or("expected a number, 0 or more")
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    // Far longer than any run, and short enough to add to the clock.
    const CENTURY: f64 = 3.2e9;
    not_negative(text).map(|seconds| Duration::from_secs_f64(seconds.min(CENTURY)))
}
