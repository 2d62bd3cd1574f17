//! The variables with a coefficient, their signs, and their recent course along the path.

use bestsub_solver::vectorised;

use super::course::Course;

/// An inactive column that breaks the optimality conditions.
#[derive(Clone, Copy)]
pub(super) struct Violator {
    pub column: usize,
    /// Minus the derivative of the loss.
    pub gradient: f64,
    /// By how much its size exceeds the penalty.
    pub excess: f64,
}

/// Cuts a list that is long for this many active columns, since most of it would leave again.
pub(super) fn keep_strongest<T>(violators: &mut Vec<T>, active: usize, excess: impl Fn(&T) -> f64) {
    let most = 8 + active / 4;
    if violators.len() > most {
        // A cut by value keeps equal columns together, so that position never decides.
        let cut = excess(violators.select_nth_unstable_by(most, |a, b| excess(b).total_cmp(&excess(a))).1);
        violators.retain(|violator| excess(violator) >= cut);
    }
}

/// Column `j` costs `l1 w_j |b_j| + l2 w_j^2 b_j^2 / 2`. A weight of 0 leaves it unpenalised and free in sign.
pub(super) struct Active {
    pub columns: Vec<usize>,
    pub coefficients: Vec<f64>,
    /// Each active column's weight, with the sign that its coefficient must keep.
    pub signed_weights: Vec<f64>,
    /// Each column's weight while it is inactive, and infinity while it is active.
    thresholds: Vec<f64>,
    pub course: Course,
    /// The places of the columns, in ascending order of the columns.
    order: Vec<usize>,
}

impl Active {
    pub fn new(weights: Vec<f64>) -> Self {
        Self {
            columns: Vec::new(),
            coefficients: Vec::new(),
            signed_weights: Vec::new(),
            thresholds: weights,
            course: Course::default(),
            order: Vec::new(),
        }
    }

    pub fn len(&self) -> usize {
        self.columns.len()
    }

    pub fn inactive_count(&self) -> usize {
        self.thresholds.len() - self.len()
    }

    pub fn thresholds(&self) -> &[f64] {
        &self.thresholds
    }

    /// The active columns, ascending.
    pub fn sorted_columns(&self) -> impl Iterator<Item = usize> {
        self.order.iter().map(|&place| self.columns[place])
    }

    /// The active columns, ascending, and their coefficients.
    pub fn sorted(&self) -> (Vec<usize>, Vec<f64>) {
        (self.sorted_columns().collect(), self.order.iter().map(|&place| self.coefficients[place]).collect())
    }

    /// Where an active column stands.
    pub fn place_of(&self, column: usize) -> Option<usize> {
        let rank = self.order.binary_search_by_key(&column, |&place| self.columns[place]).ok()?;
        Some(self.order[rank])
    }

    /// Those candidates whose gradient exceeds their penalty; only the strongest, if they are many.
    pub fn violators(
        &self,
        gradients: impl Iterator<Item = (usize, f64)>,
        l1: f64,
        tolerance: f64,
    ) -> Vec<Violator> {
        let violator = |(column, gradient): (usize, f64)| Violator {
            column,
            gradient,
            excess: gradient.abs() - l1 * self.thresholds[column],
        };
        let mut violators: Vec<Violator> =
            gradients.map(violator).filter(|violator| violator.excess > tolerance).collect();
        keep_strongest(&mut violators, self.len(), |violator| violator.excess);
        violators
    }

    /// Makes a column active at 0, with the sign of `direction`.
    pub fn push(&mut self, column: usize, direction: f64) {
        let weight = std::mem::replace(&mut self.thresholds[column], f64::INFINITY);
        let rank = self.order.partition_point(|&place| self.columns[place] < column);
        self.order.insert(rank, self.len());
        self.columns.push(column);
        self.signed_weights.push(weight.copysign(direction));
        self.coefficients.push(0.0);
        self.course.push();
        self.course.turn();
    }

    pub fn remove(&mut self, place: usize) {
        self.thresholds[self.columns.remove(place)] = self.signed_weights.remove(place).abs();
        self.coefficients.remove(place);
        self.course.remove(place);
        self.order.retain(|&other| other != place);
        self.order.iter_mut().for_each(|other| *other -= usize::from(*other > place));
        self.course.turn();
    }

    /// Moves along `step` to its end, or until a coefficient reaches 0: then gives its place and the share moved.
    pub fn advance(&mut self, step: &[f64]) -> Option<(usize, f64)> {
        vectorised!(|_simd| {
            let moves = || self.coefficients.iter().zip(step).zip(&self.signed_weights);
            let crosses = |((b, step), sign): ((&f64, &f64), &f64)| (b + step) * sign < 0.0;
            let mut blocked = None;
            if moves().fold(false, |any, one| any | crosses(one)) {
                let crossing = moves().enumerate().filter(|(_, one)| crosses(*one));
                let shares = crossing.map(|(place, ((b, step), _))| (place, (-b / step).clamp(0.0, 1.0)));
                blocked = shares.min_by(|a, b| a.1.total_cmp(&b.1));
            }
            let share = blocked.map_or(1.0, |(_, share)| share);
            self.coefficients.iter_mut().zip(step).for_each(|(b, step)| *b += share * step);
            blocked
        })
    }

    /// The place of a coefficient that has the wrong sign, if there is one.
    pub fn crossed(&self) -> Option<usize> {
        let products = || self.coefficients.iter().zip(&self.signed_weights).map(|(b, sign)| b * sign);
        let any = vectorised!(|_simd| products().fold(false, |any, product| any | (product < 0.0)));
        if any { products().position(|product| product < 0.0) } else { None }
    }
}
