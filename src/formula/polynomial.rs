//! Polynomials that are orthonormal on the data, as R's `poly` gives them.
//!
//! With `q_0` constant they follow `length_{j+1} q_{j+1} = (x - centre_j) q_j - length_j q_{j-1}` (Stieltjes).

use bestsub_solver::algebra::dot;

/// The centres and lengths of the recurrence. The first length is that of a column of ones.
pub(super) fn recurrence(x: &[f64], degree: usize) -> (Vec<f64>, Vec<f64>) {
    let (mut centres, mut lengths) = (Vec::new(), vec![(x.len() as f64).sqrt()]);
    let (mut before, mut last) = (vec![0.0; x.len()], vec![1.0 / lengths[0]; x.len()]);
    for j in 0..degree {
        centres.push(x.iter().zip(&last).map(|(x, q)| x * q * q).sum());
        (0..x.len()).for_each(|i| before[i] = (x[i] - centres[j]) * last[i] - lengths[j] * before[i]);
        lengths.push(dot(&before, &before).sqrt());
        before.iter_mut().for_each(|value| *value /= lengths[j + 1]);
        std::mem::swap(&mut before, &mut last);
    }
    (centres, lengths)
}

/// The value of each polynomial, from the first degree on.
pub(super) fn at(x: f64, centres: &[f64], lengths: &[f64]) -> Vec<f64> {
    let (mut before, mut last) = (0.0, 1.0 / lengths[0]);
    let next = |(centre, lengths): (&f64, &[f64])| {
        (before, last) = (last, ((x - centre) * last - lengths[0] * before) / lengths[1]);
        last
    };
    centres.iter().zip(lengths.windows(2)).map(next).collect()
}
