//! From a procedure's settings to the methods themselves: the default sizes, and a selector for each method.

use super::{Method, Procedure, Rule};
use crate::data::{Dataset, Sample};
use crate::method::best_subset::Backend;
use crate::method::elastic_net::{Accuracy, ElasticNet, Grid};
use crate::method::{BestSubset, Criterion, Direction, Selector, StepRule, Stepwise, Test};
use crate::{Limits, family};

/// The largest size of a path that is given no sizes.
const DEFAULT_LARGEST: usize = 15;
/// The largest size that a rule considers where p >= n, however many rows there are, as in Hanke et al. (2023).
const WIDE_CAP: usize = 50;
const DEFAULT_GRID_LENGTH: usize = 100;

/// How many terms can enter before noise alone fits wide data, and outruns every criterion's penalty.
///
/// The best of `p` noise terms lowers a deviance by about `2 ln p`. A search among them uses up a logistic or Cox
/// deviance, about one for each row or event, after `n / (2 ln p)` terms. Least squares, and a penalised path, which
/// does not search for the best fit, last about twice as long.
fn terms_before_noise_fits(sample: &Sample, searches: bool) -> usize {
    let fall = if searches && !family::is_least_squares(sample) { 2.0 } else { 1.0 };
    (family::effective_size(sample) as f64 / (fall * (sample.data().p() as f64).ln())).ceil() as usize
}

impl Procedure {
    /// The sizes of a path that no rule chooses from.
    pub(super) fn path_sizes(&self, data: &Dataset) -> Vec<usize> {
        if let Some(sizes) = &self.k {
            return sizes.as_slice().to_vec();
        }
        let forced = data.forced_terms().len();
        let room = data.n().saturating_sub(1 + usize::from(data.has_intercept())).max(1);
        let largest = DEFAULT_LARGEST.max(forced + 1).min(data.terms().len()).min(room);
        (forced.max(1)..=largest.max(forced)).collect()
    }

    /// The sizes that a rule chooses among.
    pub(crate) fn rule_sizes(&self, sample: &Sample) -> Vec<usize> {
        let (data, n) = (sample.data(), sample.n());
        let forced = data.forced_terms().len();
        let cap = match (&self.k, self.method) {
            (Some(sizes), _) => return sizes.as_slice().to_vec(),
            (None, Method::Backward) => usize::MAX,
            (None, method) if data.p() >= n => {
                let free = terms_before_noise_fits(sample, method.alpha().is_none());
                forced.saturating_add(free.min(WIDE_CAP)).min(n / 2)
            }
            (None, _) => n / 2,
        };
        let cap = self.tuning.max_terms.unwrap_or(cap);
        (forced..=cap.min(data.terms().len()).max(forced)).collect()
    }

    pub(crate) fn criterion(&self, rule: Rule) -> Option<Criterion> {
        match rule {
            Rule::Aic => Some(Criterion::Aic),
            Rule::Bic => Some(Criterion::Bic),
            Rule::Hqc => Some(Criterion::Hqc),
            Rule::Ebic => Some(Criterion::Ebic { gamma: self.tuning.gamma }),
            Rule::Mbic2 => Some(Criterion::Mbic2),
            Rule::Cp => Some(Criterion::Cp),
            Rule::Cv | Rule::CvOneSe | Rule::Stability | Rule::Significance(_) => None,
        }
    }

    /// The rule as one that picks stepwise selection's steps, if it is of that kind.
    pub(super) fn step_rule(&self, rule: Rule) -> Option<StepRule> {
        let test = if self.tuning.wald { Test::Wald } else { Test::LikelihoodRatio };
        match rule {
            Rule::Significance(level) => Some(StepRule::Significance { level, test }),
            _ => self.criterion(rule).map(StepRule::Criterion),
        }
    }

    pub(super) fn stepwise(&self, sizes: Option<Vec<usize>>, rule: Option<StepRule>) -> Stepwise {
        let direction =
            if self.method == Method::Backward { Direction::Backward } else { Direction::Forward };
        Stepwise { direction, sizes, rule }
    }

    pub(crate) fn best_subset(&self, backend: Backend, sizes: Vec<usize>, limits: Limits) -> BestSubset {
        let Self { nbest, ridge, big_m, .. } = *self;
        BestSubset { sizes, nbest, ridge, backend, big_m, limits, ..BestSubset::default() }
    }

    /// The elastic net over its grid, or through the given sizes.
    pub(super) fn elastic_net(&self, alpha: f64, sizes: Option<Vec<usize>>) -> ElasticNet {
        let length = self.lambdas.unwrap_or(DEFAULT_GRID_LENGTH);
        let automatic = Grid::Automatic { length, last_share: self.lambda_min_ratio };
        let accuracy = if self.lambda.is_some() || sizes.is_some() { Accuracy::Full } else { Accuracy::Grid };
        ElasticNet { alpha, grid: self.lambda.clone().map_or(automatic, Grid::Given), sizes, accuracy }
    }

    /// The method through these sizes, without a rule.
    pub(super) fn through_sizes(&self, sizes: Vec<usize>, limits: Limits) -> Box<dyn Selector> {
        match (self.method, self.method.alpha()) {
            (Method::BestSubset(backend), _) => Box::new(self.best_subset(backend, sizes, limits)),
            (_, Some(alpha)) => Box::new(self.elastic_net(alpha, Some(sizes))),
            (_, None) => Box::new(self.stepwise(Some(sizes), None)),
        }
    }

    /// The elastic net, if its models are those of penalties rather than of sizes.
    pub(super) fn over_grid(&self) -> Option<ElasticNet> {
        self.method.alpha().filter(|_| self.k.is_none()).map(|alpha| self.elastic_net(alpha, None))
    }

    /// The method without a rule.
    pub(super) fn plain(&self, data: &Dataset, limits: Limits) -> Box<dyn Selector> {
        match self.over_grid() {
            Some(net) => Box::new(net),
            None => self.through_sizes(self.path_sizes(data), limits),
        }
    }
}
