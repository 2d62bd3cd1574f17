//! Gaussian predictors with unit variance. Each structure has a recursion, so no p x p matrix is formed.

use rand::Rng;
use rand_distr::StandardNormal;

use super::predictors::Predictors;
use super::{Design, Position, Random, Structure};

const BLOCK: usize = 10;

pub(super) fn draw(design: &Design, random: &mut Random) -> Predictors {
    let (x, names) = (rows(design, design.n, random), (1..=design.p).map(|j| format!("x{j}")).collect());
    Predictors { x, names, truth: truth(design, random), genes: None }
}

/// `n` rows, column after column.
pub(super) fn rows(design: &Design, n: usize, random: &mut Random) -> Vec<f64> {
    let Design { p, rho, .. } = *design;
    let mut x = normals(n * p, random);
    if design.design == Structure::Toeplitz {
        // x_j = rho x_(j-1) + sqrt(1 - rho^2) z_j
        for j in 1..p {
            let (earlier, column) = x[(j - 1) * n..][..2 * n].split_at_mut(n);
            mix(column, (1.0 - rho * rho).sqrt(), earlier, rho);
        }
    } else if design.design == Structure::Block {
        // x_j = sqrt(rho) u + sqrt(1 - rho) z_j, with one u for each block
        for block in x.chunks_mut(BLOCK * n) {
            let shared = normals(n, random);
            block.chunks_mut(n).for_each(|column| mix(column, (1.0 - rho).sqrt(), &shared, rho.sqrt()));
        }
    }
    x
}

fn normals(count: usize, random: &mut Random) -> Vec<f64> {
    (0..count).map(|_| random.sample(StandardNormal)).collect()
}

fn mix(column: &mut [f64], own_weight: f64, other: &[f64], other_weight: f64) {
    column.iter_mut().zip(other).for_each(|(own, other)| *own = own_weight * *own + other_weight * other);
}

fn truth(design: &Design, random: &mut Random) -> Vec<usize> {
    let Design { p, true_count, .. } = *design;
    if design.position == Position::Random {
        let mut truth = rand::seq::index::sample(random, p, true_count).into_vec();
        truth.sort_unstable();
        return truth;
    }
    if design.position == Position::Spread {
        let place = |i: usize| {
            (1.0 + (i * (p - 1)) as f64 / (true_count - 1).max(1) as f64).round_ties_even() as usize - 1
        };
        return (0..true_count).map(place).collect();
    }
    let step = if design.position == Position::Spaced { BLOCK.min(p / true_count) } else { 1 };
    (0..true_count).map(|i| i * step).collect()
}

/// `b' Sigma b`.
pub(super) fn variance_of(design: &Design, b: &[f64]) -> f64 {
    // `earlier` is the covariance of one predictor with the combination of those before it.
    let (mut earlier, mut total) = (0.0, 0.0);
    for (j, &b) in b.iter().enumerate() {
        total += b * (b + 2.0 * earlier);
        earlier = match design.design {
            Structure::Toeplitz => (earlier + b) * design.rho,
            Structure::Block if (j + 1) % BLOCK > 0 => earlier + b * design.rho,
            _ => 0.0,
        };
    }
    total
}
