//! Which resamples are drawn, and for what.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::data::{Dataset, Sample};
use crate::replicate::{Replay, Resamples, Scheme, Source};
use crate::{Error, Result, family};

const MOST_RESAMPLES: usize = 10_000_000;

/// Which kind of resample serves which measures.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Plan {
    /// Subsamples for frequencies, and the bootstrap for bias and variance
    #[default]
    Wallisch,
    /// The bootstrap for everything; it overstates how often noise is selected
    Bootstrap,
    /// Subsamples for everything
    Subsample,
}

/// How a data set is resampled.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(default, deny_unknown_fields)]
#[command(next_help_heading = "Resampling")]
pub struct Resampling {
    /// How many resamples of each kind to draw
    #[arg(long, value_name = "N", default_value_t = Resampling::default().resamples)]
    pub resamples: usize,
    /// Which kind of resample serves which measures
    #[arg(long, default_value = "wallisch", ignore_case = true)]
    pub scheme: Plan,
    /// The share of the rows in a subsample
    #[arg(long, default_value_t = Resampling::default().fraction, allow_negative_numbers = true)]
    pub fraction: f64,
    /// Keep the share of events in every resample
    #[arg(long)]
    pub stratified: bool,
    /// Replay these bootstrap samples: one a line, as comma-separated rows counted from 1
    #[arg(long, value_name = "FILE")]
    pub bootstrap_rows: Option<PathBuf>,
    /// Replay these subsamples, written in the same way
    #[arg(long, value_name = "FILE")]
    pub subsample_rows: Option<PathBuf>,
    /// Leave predictors uncentred in leave-one-out shrinkage factors, as R's shrink does
    #[arg(long)]
    pub uncentred_shrinkage: bool,
}

impl Default for Resampling {
    fn default() -> Self {
        Self {
            resamples: 1000,
            scheme: Plan::default(),
            fraction: 0.5,
            stratified: false,
            bootstrap_rows: None,
            subsample_rows: None,
            uncentred_shrinkage: false,
        }
    }
}

/// A kind of resample.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Draws {
    /// Rows with replacement.
    Bootstrap,
    /// Rows without replacement.
    Subsample,
}

impl Draws {
    /// The resamples in words, in the plural.
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Bootstrap => "bootstrap samples",
            Self::Subsample => "subsamples",
        }
    }
}

/// Resamples of one kind.
pub(crate) struct Supply<'a> {
    pub draws: Draws,
    pub source: Box<dyn Source + 'a>,
}

impl Resampling {
    /// Checks the settings against each other, so that they can be refused before any data are read.
    pub fn check(&self) -> Result<()> {
        let (resamples, fraction) = (self.resamples, self.fraction);
        if !(2..=MOST_RESAMPLES).contains(&resamples) {
            return Err(Error::input(format!(
                "--resamples must be from 2 to {MOST_RESAMPLES}, not {resamples}"
            )));
        }
        if !(fraction > 0.0 && fraction < 1.0) {
            return Err(Error::input(format!("--fraction must lie between 0 and 1, not {fraction}")));
        }
        let unused = [
            ("--bootstrap-rows", self.bootstrap_rows.is_some(), Draws::Bootstrap),
            ("--subsample-rows", self.subsample_rows.is_some(), Draws::Subsample),
            ("--fraction", fraction != Self::default().fraction, Draws::Subsample),
        ];
        match unused.into_iter().find(|&(_, given, draws)| given && !self.uses(draws)) {
            Some((flag, _, draws)) => Err(Error::input(format!(
                "{flag} is for {}, of which this --scheme has none",
                draws.in_words()
            ))),
            None => Ok(()),
        }
    }

    fn uses(&self, draws: Draws) -> bool {
        !matches!(
            (self.scheme, draws),
            (Plan::Bootstrap, Draws::Subsample) | (Plan::Subsample, Draws::Bootstrap)
        )
    }

    fn replayed(&self, draws: Draws) -> Option<&PathBuf> {
        match draws {
            Draws::Bootstrap => self.bootstrap_rows.as_ref(),
            Draws::Subsample => self.subsample_rows.as_ref(),
        }
    }

    /// The resamples of one kind that are drawn with this seed, for instance to export them.
    pub fn drawn<'a>(&self, data: &'a Dataset, draws: Draws, seed: u64) -> Result<Resamples<'a>> {
        if !self.uses(draws) || self.replayed(draws).is_some() {
            return Err(Error::input(format!("no {} are drawn with these settings", draws.in_words())));
        }
        let whole = Sample::whole(data);
        if self.stratified && family::is_least_squares(&whole) {
            return Err(Error::input("--stratified keeps the share of events, and a linear model has none"));
        }
        let scheme =
            if draws == Draws::Bootstrap { Scheme::Bootstrap } else { Scheme::Subsample(self.fraction) };
        let resamples = Resamples::new(&whole, scheme, self.resamples, seed)?;
        Ok(if self.stratified { resamples.stratified() } else { resamples })
    }

    /// The resamples for frequencies, and those for bias and variance if they are others.
    pub(super) fn sources<'a>(
        &self,
        data: &'a Dataset,
        seed: u64,
    ) -> Result<(Supply<'a>, Option<Supply<'a>>)> {
        self.check()?;
        let supply = |draws| -> Result<Supply<'a>> {
            let source: Box<dyn Source> = match self.replayed(draws) {
                Some(path) => Box::new(Replay::open(data, path)?),
                None => Box::new(self.drawn(data, draws, seed)?),
            };
            Ok(Supply { draws, source })
        };
        Ok(match self.scheme {
            Plan::Wallisch => (supply(Draws::Subsample)?, Some(supply(Draws::Bootstrap)?)),
            Plan::Bootstrap => (supply(Draws::Bootstrap)?, None),
            Plan::Subsample => (supply(Draws::Subsample)?, None),
        })
    }
}
