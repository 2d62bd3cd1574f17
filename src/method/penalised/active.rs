//! The variables with a coefficient, their signs, and their recent course along the path.

use bestsub_solver::vectorised;

/// Solutions kept for extrapolation: a parabola's worth.
const KNOTS: usize = 3;

/// An inactive column that breaks the optimality conditions.
#[derive(Clone, Copy)]
pub(super) struct Violator {
    pub column: usize,
    /// Minus the derivative of the loss.
    pub gradient: f64,
    /// By how much its size exceeds the penalty.
    pub excess: f64,
}

/// Column `j` costs `l1 w_j |b_j| + l2 w_j^2 b_j^2 / 2`. A weight of 0 leaves it unpenalised and free in sign.
pub(super) struct Active {
    pub columns: Vec<usize>,
    pub coefficients: Vec<f64>,
    /// Each active column's weight, with the sign that its coefficient must keep.
    pub signed_weights: Vec<f64>,
    /// Each column's weight while it is inactive, and infinity while it is active.
    thresholds: Vec<f64>,
    /// The latest solutions, newest first, with their penalties.
    past: [Vec<f64>; KNOTS],
    knots: Vec<f64>,
    /// How many of those have the present signs.
    unchanged: usize,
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
            past: Default::default(),
            knots: Vec::new(),
            unchanged: 0,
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

    /// Whether a column came or went between the last two solutions.
    pub fn has_changed(&self) -> bool {
        self.unchanged <= 1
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
        // Most of a long list would leave again, each at the cost of an update of the factor.
        let most = 8 + self.len() / 4;
        if violators.len() > most {
            // A cut by value keeps equal columns together, so that position never decides.
            let cut = violators.select_nth_unstable_by(most, |a, b| b.excess.total_cmp(&a.excess)).1.excess;
            violators.retain(|violator| violator.excess >= cut);
        }
        violators
    }

    /// Makes a column active at 0, with the sign of `direction`.
    pub fn push(&mut self, column: usize, direction: f64) {
        let weight = std::mem::replace(&mut self.thresholds[column], f64::INFINITY);
        let rank = self.order.partition_point(|&place| self.columns[place] < column);
        self.order.insert(rank, self.len());
        self.columns.push(column);
        self.signed_weights.push(weight.copysign(direction));
        self.past.iter_mut().chain([&mut self.coefficients]).for_each(|values| values.push(0.0));
        self.unchanged = 0;
    }

    pub fn remove(&mut self, place: usize) {
        self.thresholds[self.columns.remove(place)] = self.signed_weights.remove(place).abs();
        for values in self.past.iter_mut().chain([&mut self.coefficients]) {
            values.remove(place);
        }
        self.order.retain(|&other| other != place);
        self.order.iter_mut().for_each(|other| *other -= usize::from(*other > place));
        self.unchanged = 0;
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

    /// Keeps the coefficients as the solution at this penalty.
    pub fn remember(&mut self, penalty: f64) {
        self.past.rotate_right(1);
        self.past[0].clone_from(&self.coefficients);
        self.knots.truncate(KNOTS - 1);
        self.knots.insert(0, penalty);
        self.unchanged += 1;
    }

    /// Carries the latest solutions on to this penalty: by a parabola where the path is smooth, else by a line.
    pub fn extrapolate(&mut self, penalty: f64) {
        // A step far longer than the last would magnify its errors, and a far shorter one needs no prediction.
        let onwards = |knots: &[f64]| (0.2..5.0).contains(&((penalty - knots[0]) / (knots[0] - knots[1])));
        if self.knots.len() < 2 || !onwards(&self.knots) {
            return self.knots.truncate(1);
        }
        let knots = &self.knots[..self.unchanged.clamp(2, self.knots.len())];
        let lagrange: [f64; KNOTS] = std::array::from_fn(|i| {
            let others = knots.iter().enumerate().filter(|(k, _)| *k != i);
            knots
                .get(i)
                .map_or(0.0, |own| others.map(|(_, other)| (penalty - other) / (own - other)).product())
        });
        let [newest, middle, oldest] = &self.past;
        vectorised!(|_simd| {
            for (((b, x), y), z) in self.coefficients.iter_mut().zip(newest).zip(middle).zip(oldest) {
                *b = lagrange[0] * x + lagrange[1] * y + lagrange[2] * z;
            }
        });
    }
}
