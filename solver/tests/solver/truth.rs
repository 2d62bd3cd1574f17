//! Brute force in double-double arithmetic on the raw numbers, sharing no code with the solver.

use std::cell::RefCell;
use std::ops::{Add, Div, Mul, Sub};
use std::rc::Rc;

use crate::cases::Case;

/// A number held as the sum of two doubles, good to about 31 digits.
#[derive(Clone, Copy)]
struct Wide(f64, f64);

impl From<f64> for Wide {
    fn from(value: f64) -> Self {
        Self(value, 0.0)
    }
}

fn exact_sum(a: f64, b: f64) -> Wide {
    let sum = a + b;
    let from_b = sum - a;
    Wide(sum, (a - (sum - from_b)) + (b - from_b))
}

impl Add for Wide {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        let (high, low) = (exact_sum(self.0, other.0), exact_sum(self.1, other.1));
        let partial = exact_sum(high.0, high.1 + low.0);
        exact_sum(partial.0, partial.1 + low.1)
    }
}

impl Sub for Wide {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        self.add(Wide(-other.0, -other.1))
    }
}

impl Mul for Wide {
    type Output = Self;
    fn mul(self, other: Self) -> Self {
        let product = self.0 * other.0;
        exact_sum(product, self.0.mul_add(other.0, -product) + (self.0 * other.1 + self.1 * other.0))
    }
}

impl Div for Wide {
    type Output = Self;
    fn div(self, other: Self) -> Self {
        let first = self.0 / other.0;
        exact_sum(first, (self - other * first.into()).0 / other.0)
    }
}

/// Weighted rows, and then a row for each column that holds its length. Those rows carry the ridge penalty,
/// and in a residual they show the coefficients.
struct Space {
    weights: Vec<f64>,
}

impl Space {
    fn dot(&self, a: &[Wide], b: &[Wide]) -> Wide {
        let terms = a.iter().zip(b).zip(&self.weights);
        terms.fold(0.0.into(), |sum: Wide, ((&a, &b), &weight)| sum + a * b * weight.into())
    }

    fn remove(&self, vector: &mut [Wide], (direction, square): &(Vec<Wide>, Wide)) {
        let along = self.dot(vector, direction) / *square;
        vector.iter_mut().zip(direction).for_each(|(value, &part)| *value = *value - along * part);
    }
}

/// A subset with its true objective.
#[derive(Clone, Debug)]
pub struct Exact {
    pub terms: Vec<usize>,
    pub rank: usize,
    pub objective: f64,
    /// One plus the sum of the absolute coefficients, with unit columns and a unit response.
    pub magnification: f64,
}

/// Every subset of the case's sizes.
pub struct Truth {
    pub subsets: Vec<Exact>,
    /// The objective of the empty model.
    pub total: f64,
    /// Whether some column is so near the span of others that calling it dependent is a matter of convention.
    pub is_borderline: bool,
}

impl Truth {
    /// Brute force takes far longer than any search, so each thread keeps its last few results.
    pub fn of(case: &Case) -> Rc<Self> {
        thread_local!(static RECENT: RefCell<Vec<(Case, Rc<Truth>)>> = RefCell::default());
        RECENT.with_borrow_mut(|recent| {
            if recent.iter().all(|(known, _)| known != case) {
                recent.truncate(3);
                recent.insert(0, (case.clone(), Rc::new(Self::new(case))));
            }
            recent
                .iter()
                .find(|(known, _)| known == case)
                .map_or_else(|| Rc::new(Self::new(case)), |(_, truth)| truth.clone())
        })
    }

    fn new(case: &Case) -> Self {
        let (n, p) = (case.y.len(), case.x.len());
        let mut weights = case.weights.clone().unwrap_or(vec![1.0; n]);
        weights.resize(n + p, case.ridge);
        let space = Space { weights };
        let widen = |values: &[f64], scale: f64| -> Vec<Wide> {
            (0..space.weights.len())
                .map(|i| values.get(i).map_or(0.0, |value| value / scale).into())
                .collect()
        };
        let ones = widen(&vec![1.0; n], 1.0);
        let constant = (ones.clone(), space.dot(&ones, &ones));
        let centred = |values: &[f64], scale: f64| {
            let mut vector = widen(values, scale);
            if case.intercept {
                space.remove(&mut vector, &constant);
            }
            if case.intercept && values.iter().all(|value| *value == values[0]) {
                vector.fill(0.0.into());
            }
            vector
        };
        let column = |(j, values): (usize, &Vec<f64>)| {
            let largest = values.iter().fold(1e-300, |most: f64, value| most.max(value.abs()));
            let mut vector = centred(values, largest.log2().floor().exp2());
            vector[n + j] = space.dot(&vector, &vector).0.sqrt().into();
            vector
        };
        let columns: Vec<_> = case.x.iter().enumerate().map(column).collect();
        let y = centred(&case.y, 1.0);
        // Variation in the last bit or two of a column's mean counts as none.
        let barely_varies = |values: &Vec<f64>| {
            let spread = values.iter().fold(0.0, |most: f64, value| most.max((value - values[0]).abs()));
            spread > 0.0 && spread < 16.0 * f64::EPSILON * values[0].abs()
        };
        let is_borderline = case.intercept && case.x.iter().chain([&case.y]).any(barely_varies);
        let mut truth = Self { subsets: Vec::new(), total: space.dot(&y, &y).0, is_borderline };
        truth.extend(case, &space, &columns, &mut Vec::new(), &mut Vec::new(), &y);
        truth.subsets.sort_by(|a, b| a.objective.total_cmp(&b.objective));
        truth
    }

    /// The subsets of one size, best first.
    pub fn of_size(&self, size: usize) -> impl Iterator<Item = &Exact> {
        self.subsets.iter().filter(move |subset| subset.terms.len() == size)
    }

    pub fn find(&self, terms: &[usize]) -> &Exact {
        self.subsets.iter().find(|subset| subset.terms == terms).expect("the subset breaks a constraint")
    }

    fn extend(
        &mut self,
        case: &Case,
        space: &Space,
        columns: &[Vec<Wide>],
        terms: &mut Vec<usize>,
        basis: &mut Vec<(Vec<Wide>, Wide)>,
        residual: &[Wide],
    ) {
        let candidates = &case.candidates;
        if candidates.sizes.contains(&terms.len())
            && candidates.forced.iter().all(|term| terms.contains(term))
            && case.rules.iter().all(|rule| rule.admits(terms))
        {
            // A ridge penalty makes every column count.
            let rank = if case.ridge > 0.0 { candidates.columns_of(terms).len() } else { basis.len() };
            let objective = space.dot(residual, residual).0;
            let coefficients: f64 = residual[case.y.len()..].iter().map(|part| part.0.abs()).sum();
            let magnification = 1.0 + coefficients / self.total.sqrt().max(f64::MIN_POSITIVE);

            self.subsets.push(Exact { terms: terms.clone(), rank, objective, magnification });
        }
        if candidates.sizes.last().is_none_or(|&largest| terms.len() >= largest) {
            return;
        }
        for term in terms.last().map_or(0, |last| last + 1)..candidates.terms.len() {
            let (depth, mut residual) = (basis.len(), residual.to_vec());
            for column in &columns[candidates.terms[term].clone()] {
                let mut vector = column.clone();
                basis.iter().for_each(|direction| space.remove(&mut vector, direction));
                let square = space.dot(&vector, &vector);
                // The least distance of one of these unit columns from the span of the rest.
                let largest =
                    vector[case.y.len()..].iter().fold(0.0, |most: f64, part| most.max(part.0.abs()));
                let pivot = square.0.sqrt() / largest;
                self.is_borderline |= (1e-13..1e-10).contains(&pivot);
                if pivot > 1e-11 {
                    basis.push((vector, square));
                    space.remove(&mut residual, &basis[basis.len() - 1]);
                }
            }
            terms.push(term);
            self.extend(case, space, columns, terms, basis, &residual);
            terms.pop();
            basis.truncate(depth);
            if candidates.forced.contains(&term) {
                break;
            }
        }
    }
}
