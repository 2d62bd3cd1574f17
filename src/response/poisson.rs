//! A count: the loss is the sum of `w (exp(eta) - y eta + ln y!)`.
//!
//! Those three parts cancel for a large count. So with `d = eta - ln y` a row has `w y (e^d - 1 - d)`, plus a constant.

use bestsub_solver::algebra::lanes;
use bestsub_solver::{Splits, vectorised};
use pulp::Simd;
use rand::Rng;
use statrs::function::gamma::ln_gamma;

use super::elementary::exp_and_less_one;
use super::{Definition, Derivatives, Family, Proof, Reader, Response, Rows};
use crate::error::option;
use crate::{Degeneracy, Error, Result};

/// No exposure, in any unit, is as far from 1 as the exponential of this.
const LARGEST_OFFSET: f64 = 50.0;

pub(super) const DEFINITION: Definition = Definition {
    title: "Poisson",
    read,
    has_labels: false,
    has_baseline: false,
    may_be_overdispersed: true,
    skewness: None,
    check: |rows| {
        Degeneracy::NoEvents
            .unless(rows.of(rows.observed.y).any(|y| y > 0.0), "there are no events: every count is 0")
    },
    loss: |rows| Box::new(Poisson::new(rows)),
    is_least_squares: false,
    proof: Some(Proof::Likelihood),
    inverse_link: f64::exp,
    scale: "log rate",
    ratio: Some("rate ratio"),
    divergence: "the predictors set apart some rows whose counts are all 0",
    simulate: |eta, _, random| {
        let draw =
            |eta: &f64| rand_distr::Poisson::new(eta.exp()).map_or(eta.exp(), |law| random.sample(law));
        Response::Poisson(eta.iter().map(draw).collect())
    },
};

fn read(reader: &mut dyn Reader) -> Result<Response> {
    let (y, name) = (reader.numbers(), reader.name());
    if let Some(place) = y.iter().position(|&count| count < 0.0) {
        return Err(
            reader.fault(place, &format!("is a negative count; use {} for a missing value", option("na")))
        );
    }
    if y.iter().any(|count| count.fract() != 0.0) {
        reader.remark(format!(
            "The response {name} is not always a whole number. Tests and criteria assume counts: for a rate, give the \
            count, and the logarithm of its exposure as the offset."
        ));
    }
    let offsets = reader.offsets().unwrap_or_default();
    let advice = "it is on the scale of the log rate, so give the logarithm of the exposure";
    if let Some(offset) = offsets.iter().find(|offset| offset.abs() > LARGEST_OFFSET) {
        return Err(Error::input(format!("{} holds {offset}: {advice}", option("offset"))));
    }
    if offsets.iter().all(|offset| offset.fract() == 0.0) && offsets.iter().any(|&offset| offset > 1.0) {
        reader.remark(format!("The offset is always a whole number: {advice}."));
    }
    Ok(Response::Poisson(y))
}

struct Poisson {
    rows: Vec<u32>,
    /// `w y`, and `-w` where the count is 0.
    scales: Vec<f64>,
    /// What turns `eta` into `d`. A count of 0 is taken for 1 here.
    shifts: Vec<f64>,
    /// The loss where every count is fitted exactly.
    saturated: f64,
    null_intercept: f64,
}

/// `y - y ln y + ln y!`, by Stirling's series where that is exact to rounding.
fn saturated_loss(y: f64) -> f64 {
    match y {
        0.0 => 0.0,
        ..100.0 => y - y * y.ln() + ln_gamma(y + 1.0),
        _ => {
            0.5 * (std::f64::consts::TAU * y).ln()
                + (1.0 / 12.0 - (1.0 / 360.0 - 1.0 / (1260.0 * y * y)) / (y * y)) / y
        }
    }
}

impl Poisson {
    fn new(rows: Rows) -> Self {
        let (y, weights) = (Vec::from_iter(rows.of(rows.observed.y)), rows.own_weights());
        let weighted = || y.iter().copied().zip(&weights);
        let offsets = || rows.indices.iter().map(|&row| rows.offset_of(row));
        let shifts = y
            .iter()
            .zip(offsets())
            .map(|(&y, offset)| if y > 0.0 { offset - y.ln() } else { offset })
            .collect();
        let exposure: f64 = weights.iter().zip(offsets()).map(|(weight, offset)| weight * offset.exp()).sum();
        Self {
            scales: weighted().map(|(y, w)| if y > 0.0 { w * y } else { -w }).collect(),
            shifts,
            saturated: weighted().map(|(y, w)| w * saturated_loss(y)).sum(),
            null_intercept: (weighted().map(|(y, w)| w * y).sum::<f64>() / exposure).ln(),
            rows: rows.indices,
        }
    }

    #[inline(always)]
    fn evaluate_with<S: Simd>(&self, simd: S, eta: &[f64], at: &mut Derivatives) -> f64 {
        let outputs = at.residuals.iter_mut().zip(&mut at.weights).zip(&mut at.losses);
        let inputs = self.scales.iter().zip(&self.shifts).zip(eta);
        for (((residual, curvature), loss), ((&scale, shift), eta)) in outputs.zip(inputs) {
            let d = eta + shift;
            let (ratio, excess) = exp_and_less_one::<S>(d);
            *curvature = scale.abs() * ratio;
            (*residual, *loss) =
                if scale > 0.0 { (-scale * excess, scale * (excess - d)) } else { (-*curvature, *curvature) };
        }
        lanes::sum(simd, &at.losses) + self.saturated
    }
}

impl Family for Poisson {
    fn rows(&self) -> &[u32] {
        &self.rows
    }

    fn evaluate(&self, eta: &[f64], at: &mut Derivatives) -> f64 {
        at.resize(self.rows.len());
        vectorised!(|simd| self.evaluate_with(simd, eta, at))
    }

    fn null_intercept(&self) -> f64 {
        self.null_intercept
    }

    fn least_loss(&self) -> f64 {
        self.saturated
    }

    fn splits(&self, at: &Derivatives, splits: &mut Splits) -> bool {
        splits.set_rows(&at.weights, std::iter::repeat_n(0.0, self.rows.len()));
        true
    }

    fn reach(&self, change: &[f64]) -> f64 {
        vectorised!(|simd| lanes::largest_magnitude(simd, change))
    }
}
