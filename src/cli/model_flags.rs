//! The method and its rule, for `fit` and `stability`.

use super::flags::{LimitFlags, SeedFlag};
use crate::Result;
use crate::method::best_subset::Backend;
use crate::method::{Method, Procedure, Rule, Sizes, Tuning};

#[derive(clap::Args)]
#[command(next_help_heading = "Method")]
pub struct ModelFlags {
    /// bss (best subset), forward, backward, lasso or enet [default: bss in fit, backward in stability]
    #[arg(long, short)]
    method: Option<Method>,
    /// The numbers of terms: 5, 1..15 or 2,4,8 [default: 1..15, or with --select all that the rule may choose]
    #[arg(long, short, value_name = "SIZES", allow_negative_numbers = true)]
    k: Option<Sizes>,
    /// Choose one model by aic, bic, hqc, ebic, mbic2, cp, cv, cv-1se, stability or p=LEVEL
    #[arg(long, short, value_name = "RULE")]
    select: Option<Rule>,
    /// Who solves linear best subset: native or highs [default: native]
    #[arg(long)]
    backend: Option<Backend>,
    /// For HiGHS, assume that no coefficient exceeds M in size, in place of proved bounds
    #[arg(long, value_name = "M", allow_negative_numbers = true)]
    big_m: Option<f64>,
    /// Find this many of the best subsets of each size
    #[arg(long, value_name = "N", default_value_t = 1)]
    nbest: usize,
    /// For best subset, add L times the squared coefficients of unit-length columns
    #[arg(long, value_name = "L", default_value_t = 0.0, allow_negative_numbers = true)]
    ridge: f64,
    /// The Lasso's share of the elastic net's penalty [default: 0.5]
    #[arg(long, allow_negative_numbers = true)]
    alpha: Option<f64>,
    /// Penalties on glmnet's scale, in place of the automatic grid
    #[arg(long, value_name = "L,...", value_delimiter = ',', allow_negative_numbers = true)]
    lambda: Option<Vec<f64>>,
    /// The length of the automatic grid [default: 100]
    #[arg(long, value_name = "N")]
    lambdas: Option<usize>,
    /// The grid's last penalty over its first [default: 0.0001, or 0.01 where n < p]
    #[arg(long, value_name = "RATIO")]
    lambda_min_ratio: Option<f64>,
    #[command(flatten)]
    tuning: TuningFlags,
    #[command(flatten)]
    limits: LimitFlags,
    #[command(flatten)]
    seed: SeedFlag,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Rules")]
pub struct TuningFlags {
    /// The folds of cross-validation
    #[arg(long, value_name = "N", default_value_t = Tuning::default().folds)]
    folds: usize,
    /// EBIC's weight on the number of models of a size
    #[arg(long, default_value_t = Tuning::default().gamma, allow_negative_numbers = true)]
    gamma: f64,
    /// The share of half-samples that must select a term in stability selection
    #[arg(long, default_value_t = Tuning::default().tau)]
    tau: f64,
    /// The expected number of false selections that stability selection may make
    #[arg(long, value_name = "N", default_value_t = Tuning::default().false_selections)]
    false_selections: f64,
    /// The half-samples of stability selection
    #[arg(long, value_name = "N", default_value_t = Tuning::default().half_samples)]
    half_samples: usize,
    /// With p=LEVEL, use Wald tests in place of F or likelihood-ratio tests
    #[arg(long)]
    wald: bool,
    /// The most terms that a rule considers without --k [default: n/2, or about n / ln p where p >= n]
    #[arg(long, value_name = "N")]
    max_terms: Option<usize>,
}

impl TuningFlags {
    pub fn tuning(&self) -> Tuning {
        let Self { folds, gamma, tau, false_selections, half_samples, wald, max_terms } = *self;
        Tuning { folds, gamma, tau, false_selections, half_samples, wald, max_terms }
    }
}

impl ModelFlags {
    /// The procedure, checked as far as it can be without the data. It has no rule or limit that was not given.
    pub fn procedure(&self, default: Method) -> Result<Procedure> {
        let mut method = self.method.unwrap_or(default);
        if let Some(alpha) = self.alpha {
            method = method.with_alpha(alpha)?;
        }
        if let Some(backend) = self.backend {
            method = method.with_backend(backend)?;
        }
        let procedure = Procedure {
            k: self.k.clone(),
            select: self.select,
            lambda: self.lambda.clone(),
            lambdas: self.lambdas,
            lambda_min_ratio: self.lambda_min_ratio,
            ridge: self.ridge,
            nbest: self.nbest,
            big_m: self.big_m,
            time_limit: self.limits.time_limit,
            time_limit_per_k: self.limits.time_limit_per_k,
            work_limit: self.limits.work_limit,
            tuning: self.tuning.tuning(),
            seed: self.seed.seed,
            ..Procedure::new(method)
        };
        procedure.check().map(|()| procedure)
    }
}
