//! The methods and rules that users can name. A new one is a line here.

use super::best_subset::{self, Backend};
use super::named::{Catalogue, Definition};
use super::procedure::{BuildMethod, BuildRule, Method, Rule};
use super::rules::{criteria, cross_validation, significance, stability, validation};
use super::{penalised, stepwise};
use crate::Result;

static METHODS: &[&Definition<BuildMethod>] = &[
    &best_subset::NATIVE,
    &best_subset::HIGHS,
    &best_subset::RIDGED,
    &stepwise::FORWARD,
    &stepwise::BACKWARD,
    &stepwise::BOTH_WAYS,
    &stepwise::AUGMENTED,
    &penalised::LASSO,
    &penalised::ELASTIC_NET,
    &penalised::RELAXED,
    &penalised::ADAPTIVE,
    &penalised::MCP,
    &penalised::SCAD,
    &penalised::RIDGE,
];

static RULES: &[&Definition<BuildRule>] = &[
    &criteria::AIC,
    &criteria::AICC,
    &criteria::BIC,
    &criteria::HQC,
    &criteria::EBIC,
    &criteria::MBIC2,
    &criteria::CP,
    &cross_validation::LOWEST,
    &cross_validation::ONE_STANDARD_ERROR,
    &validation::VALIDATION,
    &stability::STABILITY,
    &significance::SIGNIFICANCE,
];

impl Catalogue for BuildMethod {
    const KIND: &str = "method";

    fn all() -> &'static [&'static Definition<Self>] {
        METHODS
    }
}

impl Catalogue for BuildRule {
    const KIND: &str = "rule";

    fn all() -> &'static [&'static Definition<Self>] {
        RULES
    }
}

impl Default for Method {
    fn default() -> Self {
        Self::BestSubset(Backend::Native)
    }
}

/// Some methods as values. Any can be had from its name by `parse`.
#[allow(non_upper_case_globals, non_snake_case, reason = "they are used as the variants of an enum are")]
impl Method {
    /// `forward`.
    pub const Forward: Self = Self::of(&stepwise::FORWARD, None);
    /// `backward`.
    pub const Backward: Self = Self::of(&stepwise::BACKWARD, None);
    /// `lasso`.
    pub const Lasso: Self = Self::of(&penalised::LASSO, None);

    /// `enet:ALPHA`.
    pub fn ElasticNet(alpha: f64) -> Self {
        Self::of(&penalised::ELASTIC_NET, Some(alpha))
    }

    /// `bss`, or `bss-highs`.
    pub fn BestSubset(backend: Backend) -> Self {
        Self::of(if backend == Backend::Highs { &best_subset::HIGHS } else { &best_subset::NATIVE }, None)
    }

    /// Who solves it, if the method is best subset.
    pub fn backend(self) -> Option<Backend> {
        [Backend::Native, Backend::Highs].into_iter().find(|&backend| self == Self::BestSubset(backend))
    }

    /// The elastic net with this mixing.
    pub fn with_alpha(self, alpha: f64) -> Result<Self> {
        let net = Self::ElasticNet(alpha);
        net.builder()?;
        match self {
            _ if self.name() == net.name() => Ok(net),
            _ if self == Self::Lasso && alpha == 1.0 => Ok(self),
            _ => Err(self.refusal_for("alpha", ["enet"])),
        }
    }

    /// Best subset with this back end.
    pub fn with_backend(self, backend: Backend) -> Result<Self> {
        self.backend().map(|_| Self::BestSubset(backend)).ok_or_else(|| self.refusal_for("backend", ["bss"]))
    }
}

/// Some rules as values. Any can be had from its name by `parse`.
#[allow(non_upper_case_globals, non_snake_case, reason = "they are used as the variants of an enum are")]
impl Rule {
    /// `aic`.
    pub const Aic: Self = Self::of(&criteria::AIC, None);
    /// `bic`.
    pub const Bic: Self = Self::of(&criteria::BIC, None);
    /// `ebic`.
    pub const Ebic: Self = Self::of(&criteria::EBIC, None);
    /// `cv`.
    pub const Cv: Self = Self::of(&cross_validation::LOWEST, None);
    /// `cv-1se`.
    pub const CvOneSe: Self = Self::of(&cross_validation::ONE_STANDARD_ERROR, None);
    /// `stability`.
    pub const Stability: Self = Self::of(&stability::STABILITY, None);

    /// `p=LEVEL`.
    pub fn Significance(level: f64) -> Self {
        Self::of(&significance::SIGNIFICANCE, Some(level))
    }

    /// Whether the rule is `p=LEVEL`.
    pub fn is_by_tests(self) -> bool {
        self.name() == significance::SIGNIFICANCE.name
    }
}
