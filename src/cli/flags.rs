//! Flags that several commands share.

use crate::DEFAULT_SEED;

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
    #[arg(long, value_name = "SECONDS", value_parser = not_negative, allow_negative_numbers = true)]
    pub time_limit: Option<f64>,
    /// Seconds for each size
    #[arg(long, value_name = "SECONDS", value_parser = not_negative, allow_negative_numbers = true)]
    pub time_limit_per_k: Option<f64>,
    /// Counted effort, a unit being about a CPU second: the same result on every run
    #[arg(long, value_name = "UNITS", value_parser = not_negative, allow_negative_numbers = true)]
    pub work_limit: Option<f64>,
}

/// Parses a finite number that is 0 or more.
pub fn not_negative(text: &str) -> Result<f64, &'static str> {
    let number = text.parse().ok().filter(|number: &f64| number.is_finite() && *number >= 0.0);
    number.ok_or("expected a number, 0 or more")
}
