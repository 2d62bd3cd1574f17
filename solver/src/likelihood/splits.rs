//! A likelihood as a network of two-way splits, in which Cox's looks like a logistic one.
//!
//! A term `log sum exp` is built up by joining two partial sums at a time, and a term's weight flows back down through
//! the joins, each of which splits it in the shares r and 1 - r of its two sides. The flows that reach the rows are
//! the dual variables. With a *contrast* being the mean of a column over one side less that over the other,
//!
//! ```text
//! information = sum over splits of  flow r (1 - r) contrast contrast'
//! ```
//!
//! A logistic row is one split, between its predictor and 0. A Poisson row is the limit where r goes to 0. Nested
//! risk sets share their joins, so a Cox model has about one split for each row.

/// The splits of a likelihood at one predictor. Weights are those of the log-likelihood.
#[derive(Debug, Default)]
pub struct Splits {
    rows: usize,
    /// `flow r (1 - r)` for each split.
    pub(super) curvatures: Vec<f64>,
    /// r, the share of the first side.
    pub(super) shares: Vec<f64>,
    /// Empty where each row is a split of its own.
    joins: Vec<Join>,
}

/// A sum of `a exp(predictor)` over some rows.
#[derive(Clone, Copy, Debug)]
pub struct PartialSum {
    /// A row, or the number of rows plus that of a join.
    source: usize,
    value: f64,
}

#[derive(Clone, Copy, Debug)]
struct Join {
    sources: [u32; 2],
    shares: [f64; 2],
    flow: f64,
}

impl PartialSum {
    /// One row's `a exp(predictor)`, which must be positive.
    pub fn row(row: usize, value: f64) -> Self {
        Self { source: row, value }
    }

    /// The same rows, with every `a` multiplied by a positive factor.
    pub fn times(self, factor: f64) -> Self {
        Self { value: factor * self.value, ..self }
    }
}

impl Splits {
    /// Makes each row a split, given its second derivative and the share that rises with its predictor.
    pub fn set_rows(&mut self, curvatures: &[f64], shares: impl Iterator<Item = f64>) {
        self.start(curvatures.len());
        self.curvatures.extend_from_slice(curvatures);
        self.shares.extend(shares);
    }

    /// Starts a network on this many rows, to be built by [`join`](Self::join) and [`add_term`](Self::add_term) and
    /// ended by [`finish`](Self::finish).
    pub fn start(&mut self, rows: usize) {
        self.rows = rows;
        self.curvatures.clear();
        self.shares.clear();
        self.joins.clear();
    }

    /// The sum of two partial sums, or the second alone. Each may be used any number of times.
    #[inline]
    pub fn join(&mut self, first: Option<PartialSum>, second: PartialSum) -> PartialSum {
        let Some(first) = first else { return second };
        let (value, sources) = (first.value + second.value, [first.source as u32, second.source as u32]);
        self.joins.push(Join { sources, shares: [first.value / value, second.value / value], flow: 0.0 });
        PartialSum { source: self.rows + self.joins.len() - 1, value }
    }

    /// Adds `weight * log(sum)` to the loss.
    #[inline]
    pub fn add_term(&mut self, sum: PartialSum, weight: f64) {
        if let Some(join) = sum.source.checked_sub(self.rows) {
            self.joins[join].flow += weight;
        }
    }

    /// Lets the terms' weights flow down to the rows.
    pub fn finish(&mut self) {
        for index in (0..self.joins.len()).rev() {
            let Join { sources, shares, flow } = self.joins[index];
            for (source, share) in sources.into_iter().zip(shares) {
                self.add_term(PartialSum { source: source as usize, value: 0.0 }, flow * share);
            }
        }
        self.curvatures.extend(self.joins.iter().map(|join| join.flow * join.shares[0] * join.shares[1]));
        self.shares.extend(self.joins.iter().map(|join| join.shares[0]));
    }
}
