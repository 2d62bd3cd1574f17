//! `exp` and `ln` without branches or calls, so that loops over them compile to vector instructions.
//!
//! Both are good to about two units in the last place.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use pulp::Simd;

/// Adding this leaves a small number's nearest integer in the low bits.
const ROUNDER: f64 = (3u64 << 51) as f64;
/// `ln 2` in two parts, the first short enough that its product with an exponent is exact.
const LN_2_HIGH: f64 = f64::from_bits(LN_2.to_bits() & !0xffff);
const LN_2_LOW: f64 = (LN_2 - LN_2_HIGH) + 2.319_046_813_846_3e-17;
const MANTISSA_BITS: u32 = 52;

/// `1 / k!`: enough for arguments up to `ln 2 / 2`.
const EXP_SERIES: [f64; 14] = {
    let (mut series, mut k) = ([1.0; 14], 1);
    while k < series.len() {
        series[k] = series[k - 1] / k as f64;
        k += 1;
    }
    series
};

/// `2 / (2k + 1)`, for `ln m = 2 atanh((m - 1) / (m + 1))`: enough for `m` within a factor `sqrt 2` of 1.
const LN_SERIES: [f64; 10] = {
    let (mut series, mut k) = ([0.0; 10], 0);
    while k < series.len() {
        series[k] = 2.0 / (2 * k + 1) as f64;
        k += 1;
    }
    series
};

/// `a b + c`. Only the scalar instruction set lacks a fused instruction.
#[inline(always)]
pub fn fused<S: Simd>(a: f64, b: f64, c: f64) -> f64 {
    if S::IS_SCALAR { a * b + c } else { a.mul_add(b, c) }
}

#[inline(always)]
fn polynomial<S: Simd, const N: usize>(series: &[f64; N], x: f64) -> f64 {
    let mut sum = series[N - 1];
    for k in (0..N - 1).rev() {
        sum = fused::<S>(sum, x, series[k]);
    }
    sum
}

/// `e^x` for `x <= 0`, and never less than `e^-600`, which keeps later products clear of subnormal numbers.
#[inline(always)]
pub fn exp_of_negative<S: Simd>(x: f64) -> f64 {
    let (power, reduced) = reduce::<S>(if x < -600.0 { -600.0 } else { x });
    power * polynomial::<S, 14>(&EXP_SERIES, reduced)
}

/// `e^x` and `e^x - 1`, with `x` held within 600 of 0.
#[inline(always)]
pub fn exp_and_less_one<S: Simd>(x: f64) -> (f64, f64) {
    let (power, reduced) = reduce::<S>(x.clamp(-600.0, 600.0));
    let [_, series @ ..] = EXP_SERIES;
    let rest = reduced * polynomial::<S, 13>(&series, reduced);
    (fused::<S>(power, rest, power), fused::<S>(power, rest, power - 1.0))
}

/// The power of 2 nearest to `e^x`, and what is left of `x`.
#[inline(always)]
fn reduce<S: Simd>(x: f64) -> (f64, f64) {
    let rounded = fused::<S>(x, LOG2_E, ROUNDER);
    let exponent = rounded - ROUNDER;
    let reduced = fused::<S>(exponent, -LN_2_LOW, fused::<S>(exponent, -LN_2_HIGH, x));
    (f64::from_bits((rounded.to_bits() << MANTISSA_BITS).wrapping_add(1f64.to_bits())), reduced)
}

/// `ln x` for a positive, normal `x`.
#[inline(always)]
pub fn ln<S: Simd>(x: f64) -> f64 {
    let biased = x.to_bits().wrapping_add(1f64.to_bits() - FRAC_1_SQRT_2.to_bits()) >> MANTISSA_BITS;
    let mantissa =
        f64::from_bits(x.to_bits().wrapping_add(1f64.to_bits()).wrapping_sub(biased << MANTISSA_BITS));
    let exponent = f64::from_bits(ROUNDER.to_bits() | biased) - (ROUNDER + 1023.0);
    let ratio = (mantissa - 1.0) / (mantissa + 1.0);
    fused::<S>(exponent, LN_2, ratio * polynomial::<S, 10>(&LN_SERIES, ratio * ratio))
}

#[cfg(test)]
mod tests {
    use pulp::Scalar;

    use super::*;

    #[test]
    fn both_agree_with_the_standard_library() {
        for step in 0..20_000 {
            let x = -(f64::from(step) * 0.001_22).powi(2);
            assert!((exp_of_negative::<Scalar>(x) / x.exp() - 1.0).abs() <= 3.0 * f64::EPSILON, "exp {x}");
            for x in [x, -x] {
                let (exp, less_one) = exp_and_less_one::<Scalar>(x);
                assert!((exp / x.exp() - 1.0).abs() <= 3.0 * f64::EPSILON, "exp {x}");
                assert!((less_one - x.exp_m1()).abs() <= 4.0 * f64::EPSILON * less_one.abs(), "exp - 1 {x}");
            }
            for y in [x.exp(), 1.0 - x] {
                assert!((ln::<Scalar>(y) - y.ln()).abs() <= 3.0 * f64::EPSILON * y.ln().abs(), "ln {y}");
            }
        }
    }
}
