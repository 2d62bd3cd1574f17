//! What each step of a search costs, in rough nanoseconds on one core with wide vectors.
//!
//! Limits and schedules count these in place of the clock, so that results depend on neither the machine's load
//! nor its threads. Each is the size of the step's loops over their measured speed, plus a fixed cost for the call.

/// The effort in one unit of a work limit.
pub(crate) const UNIT: f64 = 1e9;
/// Taking up a node that was deferred.
pub(crate) const NODE: u64 = 200;

/// A Cholesky factorisation of order m. Inverting takes twice as much again.
pub(crate) fn cholesky(m: usize) -> u64 {
    (20 * m + m * m / 3 + m * m * m / 100) as u64
}

/// Rescaling a matrix of order m, or a few products of it with a vector.
pub(crate) fn matrix_pass(m: usize) -> u64 {
    (m * m / 4 + 10 * m) as u64
}

/// A combination of `count` columns of length m.
pub(crate) fn combination(m: usize, count: usize) -> u64 {
    (30 + (count + 8) * (m + 24) / 24) as u64
}

/// A rank-one update, or a copy, of a matrix with these sides.
pub(crate) fn rank_one(height: usize, count: usize) -> u64 {
    (40 + count * (height + 16) / 16) as u64
}

/// A scalar pass over a list.
pub(crate) fn scan(length: usize) -> u64 {
    20 + length as u64
}

/// The inner products of `left` columns with `right` columns.
pub(crate) fn cross_products(rows: usize, left: usize, right: usize) -> u64 {
    ((rows + 100) * left * right / 25) as u64
}

/// A QR fit of a subset.
pub(crate) fn refit(rows: usize, columns: usize) -> u64 {
    (500 + rows * (columns + 2).pow(2) / 12) as u64
}

/// Projecting `included` columns out of the cross-products of m others.
pub(crate) fn narrowing(m: usize, included: usize) -> u64 {
    (500 + m * m * (10 + included) / 20) as u64
}

/// The same from the data, by Gram-Schmidt.
pub(crate) fn residuals(rows: usize, m: usize, fixed: usize) -> u64 {
    ((rows + 50) * (m + fixed) * (m / 8 + fixed + 4) / 4) as u64
}

/// One update of a tableau of `count` among m columns, or one pricing of all its exchanges.
pub(crate) fn tableau_step(m: usize, count: usize) -> u64 {
    (60 + (count + 3) * (m + 40) / 16) as u64
}

/// Building the matrix of pairs and listing each column's largest entries.
pub(crate) fn pair_matrix(m: usize) -> u64 {
    5 * (m * m) as u64
}

/// Conditioning m columns on the last of `pairs` pairs.
pub(crate) fn pair_pass(m: usize, pairs: usize) -> u64 {
    (40 + m * (2 + pairs) / 12) as u64
}

/// Scanning one column against m others, given those pairs.
pub(crate) fn pair_scan(m: usize, pairs: usize) -> u64 {
    (30 + m * (2 + pairs) / 20) as u64
}

/// Listing strong pairs: the columns marked, the neighbours looked at, and the pairs found.
pub(crate) fn pair_listing(m: usize, looked_at: usize, found: usize) -> u64 {
    (m / 2 + 4 * looked_at + 12 * found) as u64
}

/// Setting up the working memory of a likelihood's node.
pub(crate) fn likelihood_node(rows: usize) -> u64 {
    (1000 + rows) as u64
}

/// A likelihood and its derivatives by row: an exponential and a logarithm for each.
pub(crate) fn deviance(rows: usize) -> u64 {
    (100 + 3 * rows) as u64
}

/// A product of the data with a vector.
pub(crate) fn data_pass(rows: usize, columns: usize) -> u64 {
    (100 + rows * (columns + 2) / 12) as u64
}

/// The cross-products of weighted columns.
pub(crate) fn weighted_gram(rows: usize, columns: usize) -> u64 {
    (500 + (rows + 100) * (columns + 2) * (columns + 16) / 70) as u64
}

/// A likelihood's information, and a Newton step from it.
pub(crate) fn information(rows: usize, columns: usize) -> u64 {
    weighted_gram(rows, columns) + newton_step(columns)
}

/// A Newton step from given derivatives.
pub(crate) fn newton_step(columns: usize) -> u64 {
    (500 + 6 * columns * columns + columns.pow(3) / 20) as u64
}

/// Columns on their way through a network of splits.
pub(crate) fn network_pass(splits: usize, columns: usize) -> u64 {
    (splits * (columns + 12) * 3 / 4) as u64
}

/// The perspective bound of a likelihood, once the information on m columns is formed, of which some are priced.
pub(crate) fn dual_bound(splits: usize, m: usize, priced: usize, is_network: bool) -> u64 {
    let moves = (splits * (priced + 2) * (m + 20) / 40 + 8 * splits) as u64;
    let flows = if is_network { 2 * network_pass(splits, priced) } else { 0 };
    moves + flows + weighted_gram(splits, priced) + 4 * cholesky(m) + 5 * cholesky(priced)
}

/// Pricing every set of a block's terms, or sweeping those of a block too large for that.
pub(crate) fn block_menu(terms: usize, width: usize) -> u64 {
    (30 + 2 * width * width + (2 << terms.min(10))) as u64
}

/// The curvature of `count` directions with so many entries, for a fit of `lifted` coefficients among m columns.
pub(crate) fn block_step(m: usize, lifted: usize, count: usize, entries: usize) -> u64 {
    (300 + entries * (20 + count / 2 + m / 16) + lifted * (count + 8) * (lifted / 2 + count + 16) / 16) as u64
}

/// About what a node of the block bound takes in all.
pub(crate) fn block_node(m: usize) -> u64 {
    10_000 + 10 * cholesky(m)
}

/// Trying every set of `count` among m single columns, by their minors.
pub(crate) fn minors(m: usize, count: usize) -> u64 {
    let sets =
        |count: usize| (0..count).map(|i| m.saturating_sub(i) as f64 / (i + 1) as f64).product::<f64>();
    (0.08 * sets(count) + 0.5 * sets(count.saturating_sub(1)) + 30.0 * sets(count.saturating_sub(2)))
        .min(1e15) as u64
}

/// The first Newton steps of some terms, with their divergences, once the information on m columns is formed.
pub(crate) fn first_steps(splits: usize, m: usize, terms: usize, is_network: bool) -> u64 {
    let flows = if is_network { network_pass(splits, terms) } else { 0 };
    (terms * (400 + splits * (m + 30) / 40)) as u64 + flows + 2 * cholesky(m)
}
