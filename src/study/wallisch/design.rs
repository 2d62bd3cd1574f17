//! The simulated medical study of Wallisch et al. (2021), after Binder, Sauerbrei and Royston (2011):
//! 17 covariates made from 15 correlated normal deviates, the first 8 with an effect.

use std::sync::LazyLock;

use nalgebra::{DMatrix, DVector, SMatrix, SVector};
use rand::Rng;
use rand_distr::StandardNormal;

use crate::data::{Dataset, FamilyName};
use crate::replicate::Random;
use crate::response::Noise;
use crate::{Error, Result};

const DEVIATES: usize = 15;
pub(super) const COVARIATES: usize = 17;
pub(super) const TRUE_TERMS: [usize; 8] = [0, 1, 2, 3, 4, 5, 6, 7];
const EFFECTS: [f64; 8] = [0.040, -1.040, 0.250, 0.624, 0.402, 0.021, -0.398, -0.0094];
/// The covariates, counted from 1, of whose variance the others explain less than 20%. For the rest it is over 30%.
const NEARLY_INDEPENDENT: [usize; 6] = [5, 6, 11, 15, 16, 17];
const NOISE_VARIANCE: f64 = 0.868;

/// The deviates, counted from 1, that are correlated.
const CORRELATIONS: [(usize, usize, f64); 17] = [
    (1, 2, 0.8),
    (1, 9, 0.3),
    (3, 5, 0.3),
    (3, 9, -0.5),
    (4, 6, -0.5),
    (4, 7, -0.3),
    (5, 6, -0.3),
    (5, 12, 0.5),
    (6, 7, 0.5),
    (6, 9, 0.3),
    (6, 11, 0.5),
    (6, 14, 0.3),
    (7, 11, 0.3),
    (7, 14, 0.3),
    (8, 9, -0.3),
    (8, 11, 0.3),
    (11, 14, 0.5),
];

static MIXING: LazyLock<SMatrix<f64, DEVIATES, DEVIATES>> = LazyLock::new(|| {
    let mut correlations = SMatrix::<f64, DEVIATES, DEVIATES>::identity();
    for (i, j, value) in CORRELATIONS {
        (correlations[(i - 1, j - 1)], correlations[(j - 1, i - 1)]) = (value, value);
    }
    correlations.cholesky().expect("the correlations are positive definite").unpack()
});

pub(super) fn name(covariate: usize) -> String {
    format!("X{}", covariate + 1)
}

pub(super) fn effect(covariate: usize) -> f64 {
    EFFECTS.get(covariate).copied().unwrap_or(0.0)
}

pub(super) fn is_correlated(covariate: usize) -> bool {
    !NEARLY_INDEPENDENT.contains(&(covariate + 1))
}

fn covariates(random: &mut Random) -> [f64; COVARIATES] {
    let deviates = *MIXING * SVector::<f64, DEVIATES>::from_fn(|_, _| random.sample(StandardNormal));
    let z = |number: usize| deviates[number - 1];
    let age_like = |number| (10.0 * z(number) + 55.0).floor();
    let count_like = |scale: f64, number| (scale * z(number).exp() - 20.0).max(0.0).floor();
    [
        age_like(11),
        ((0.5 * z(5) + 1.5).exp() + 1.5).ln(),
        count_like(100.0, 6).ln_1p(),
        0.4 * z(3) + 3.0,
        f64::from(z(8) < -0.35),
        (z(10) + 4.0).powi(2),
        f64::from(-1.2 < z(4) && z(4) < 0.75),
        age_like(1),
        f64::from(z(2) < 0.6),
        f64::from(z(4) >= 0.75),
        count_like(80.0, 7),
        f64::from((0.5..1.5).contains(&z(9))),
        f64::from(z(9) >= 1.5),
        age_like(12),
        age_like(13),
        f64::from(z(14) < 0.0),
        f64::from(z(15) < 0.0),
    ]
}

/// The intercept of each family in the study.
const INTERCEPTS: [(FamilyName, f64); 3] =
    // The cumulative hazard is 0.2 t^3 exp(eta - 3.5).
    [
        (FamilyName::Linear, 0.0),
        (FamilyName::Logistic, -2.9),
        (FamilyName::Cox, -3.5 - 1.609_437_912_434_100_3),
    ];

pub(super) fn intercept(family: FamilyName) -> Result<f64> {
    let found = INTERCEPTS.iter().find(|(name, _)| *name == family).map(|(_, intercept)| *intercept);
    found.ok_or_else(|| Error::input(format!("the design of Wallisch et al. has no {family} model")))
}

/// A data set of `n` rows.
pub(super) fn draw(family: FamilyName, n: usize, random: &mut Random) -> Result<Dataset> {
    let x = DMatrix::from_row_iterator(n, COVARIATES, (0..n).flat_map(|_| covariates(random)));
    let eta = &x * DVector::from_fn(COVARIATES, |j, _| effect(j));
    let noise = Noise { deviation: NOISE_VARIANCE.sqrt(), shape: 3.0, censoring: 0.001..3.851 };
    let response =
        (family.definition().simulate)(eta.add_scalar(intercept(family)?).as_slice(), &noise, random);
    Dataset::new(x, (0..COVARIATES).map(name).collect(), response)
}
