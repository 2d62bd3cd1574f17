//! Which resamples are drawn, and for what.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::data::{Dataset, Sample};
use crate::error::option;
use crate::options::{Options, keywords, options};
use crate::replicate::{Replay, Resamples, Scheme, Source};
use crate::{Error, Result};

const MOST_RESAMPLES: usize = 10_000_000;

keywords! {
    /// Which kind of resample serves which measures.
    #[derive(Default)]
    pub enum Plan {
        /// Subsamples for frequencies, and the bootstrap for bias and variance
        #[default]
        Wallisch = "wallisch",
        /// The bootstrap for everything; it overstates how often noise is selected
        Bootstrap = "bootstrap",
        /// Subsamples for everything
        Subsample = "subsample",
    }
}

options! {
    /// How a data set is resampled.
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[serde(default, deny_unknown_fields)]
    pub struct Resampling {
        "Resampling" {
            /// How many resamples of each kind to draw.
            resamples: usize = 1000, "N", |n| (2..=MOST_RESAMPLES).contains(n) => "from 2 to {MOST_RESAMPLES}";
            /// Which kind of resample serves which measures.
            scheme: Plan = Plan::Wallisch, "SCHEME";
            /// The share of the rows in a subsample.
            fraction: f64 = 0.5, "FRACTION", |&share| share > 0.0 && share < 1.0 => "between 0 and 1";
            /// Keep the share of events in every resample.
            stratified: bool = false;
            /// Replay these bootstrap samples: one a line, as comma-separated rows counted from 1.
            bootstrap_rows: Option<PathBuf> = None, "FILE";
            /// Replay these subsamples, written in the same way.
            subsample_rows: Option<PathBuf> = None, "FILE";
            /// Leave predictors uncentred in leave-one-out shrinkage factors, as R's shrink does.
            uncentred_shrinkage: bool = false;
        }
    }
}

/// A kind of resample.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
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
        self.check_values()?;
        let unused = [
            ("bootstrap_rows", self.bootstrap_rows.is_some(), Draws::Bootstrap),
            ("subsample_rows", self.subsample_rows.is_some(), Draws::Subsample),
            ("fraction", self.fraction != Self::default().fraction, Draws::Subsample),
        ];
        match unused.into_iter().find(|&(_, given, draws)| given && !self.uses(draws)) {
            Some((name, _, draws)) => Err(Error::input(format!(
                "{} is for {}, of which this {} has none",
                option(name),
                draws.in_words(),
                option("scheme")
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
        if self.stratified && data.response().observed().event.is_empty() {
            return Err(Error::input(format!(
                "{} keeps the share of events, and a {} model has none",
                option("stratified"),
                data.family().title
            )));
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
