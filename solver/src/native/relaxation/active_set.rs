//! The perspective relaxation at one node, solved by an active-set method that starts from its parent's answer.
//!
//! With `G = Q + I`, `g = c - Q x` and any x and t, no r free columns can gain more than
//!
//! ```text
//! x'Q x + r t^2 + sum over included columns of g_i^2 + sum over free columns of max(0, g_i^2 - t^2)
//! ```
//!
//! So an inexact x only weakens the bound. At the best x each column is idle (`x_i = 0`, `|g_i| <= t`),
//! fractional (`|g_i| = t >= |x_i|`) or whole (`g_i = x_i`). Given those roles, with u the signs of the fractional
//! columns, M the inverse of Q on the active columns plus 1 for each whole one, and r' what the whole ones
//! leave of r: `x = M (c - t u)` and `t = u'M c / (r' + u'M u)`. A change of role is a rank-one update of M.
//!
//! A column of a term of width w costs `1 / w` of r, and t is scaled by the root of that cost.

use pulp::Simd;

use super::split::Scaled;
use crate::algebra::lanes;
use crate::algebra::padded::{BLOCK, Padded, add_outer, combine, vectors, vectors_mut};
use crate::{effort, vectorised};

/// The cost of a column that is out, which keeps it from counting or entering.
const OUT: f64 = 1e250;
/// Less of r than this counts as none.
const NO_ROOM: f64 = 1e-9;
/// A solve ends when it could lower the bound by no more than this share of the gap.
const SLACK_SHARE: f64 = 0.2;

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Fractional,
    Whole,
    Included,
}

#[derive(Clone, Copy)]
struct Slot {
    column: usize,
    role: Role,
    /// The sign of `x_i` over the root of the column's cost, so that `x_i * direction / t` is its share.
    direction: f64,
    cost: f64,
}

/// The roles of the active columns, enough to start another solve near this one.
#[derive(Clone, Default)]
pub(crate) struct WarmStart(Vec<(usize, f64, bool)>);

impl WarmStart {
    /// The same roles under new column numbers, without the columns that have none.
    pub(crate) fn renumbered(&self, number: impl Fn(usize) -> Option<usize>) -> Self {
        Self(
            self.0.iter().filter_map(|&(column, sign, whole)| Some((number(column)?, sign, whole))).collect(),
        )
    }
}

/// Columns of `ActiveSet::by_slot`.
const FIT: usize = 0; // M c
const SLOPE: usize = 1; // M u
const SIGNS: usize = 2; // u
const SOLUTION: usize = 3; // x
/// Columns of `ActiveSet::by_column`.
const COSTS: usize = 0; // 0 if included, OUT if excluded
const ENTRY_COSTS: usize = 1; // OUT unless free and idle
const GRADIENT: usize = 2; // g

#[derive(Default)]
pub(crate) struct ActiveSet {
    slots: Vec<Slot>,
    inverse: Padded,
    by_slot: Padded,
    by_column: Padded,
    pivot: Padded,
    violations: Padded,
    /// r, and r' of the formulas.
    count: f64,
    room: f64,
    threshold: f64,
    /// t is never taken below this, which makes r a limit and gives each term a price of its own.
    pub(crate) least_threshold: f64,
    pub(crate) work: u64,
}

impl ActiveSet {
    /// Starts afresh, with `count` terms to choose among the `free` columns.
    pub(crate) fn reset(
        &mut self,
        split: &Scaled,
        included: impl Iterator<Item = usize>,
        free: impl Iterator<Item = usize>,
        count: usize,
        roles: &WarmStart,
    ) {
        self.slots.clear();
        let capacity = (roles.0.len() + BLOCK).next_multiple_of(BLOCK);
        self.inverse.reset(capacity, capacity);
        self.by_slot.reset(capacity, 4);
        self.by_column.reset(split.costs.len(), 3);
        for costs in [COSTS, ENTRY_COSTS] {
            self.by_column.column_mut(costs).fill(OUT);
        }
        for column in free {
            self.by_column.column_mut(COSTS)[column] = split.costs[column];
            self.by_column.column_mut(ENTRY_COSTS)[column] = split.costs[column];
        }
        (self.count, self.room) = (count as f64, count as f64);
        for column in included {
            self.by_column.column_mut(COSTS)[column] = 0.0;
            self.activate(split, column, 1.0, Role::Included);
        }
        for &(column, sign, whole) in &roles.0 {
            if self.by_column.column(ENTRY_COSTS)[column] < OUT {
                let whole = whole && self.room - split.costs[column] > NO_ROOM;
                self.activate(split, column, sign, if whole { Role::Whole } else { Role::Fractional });
            }
        }
    }

    pub(crate) fn copy_from(&mut self, other: &Self) {
        self.slots.clone_from(&other.slots);
        self.inverse.copy_from(&other.inverse);
        self.by_slot.copy_from(&other.by_slot);
        self.by_column.copy_from(&other.by_column);
        (self.count, self.room) = (other.count, other.room);
        self.work += effort::rank_one(self.inverse.count(), self.inverse.count());
    }

    pub(crate) fn roles(&self) -> WarmStart {
        let free = self.slots.iter().filter(|slot| slot.role != Role::Included);
        WarmStart(free.map(|slot| (slot.column, slot.direction.signum(), slot.role == Role::Whole)).collect())
    }

    /// `t^2` at the last solve: what one more term is worth.
    pub(crate) fn price(&self) -> f64 {
        self.threshold * self.threshold
    }

    /// g at the last solve.
    pub(crate) fn gradient(&self) -> &[f64] {
        self.by_column.column(GRADIENT)
    }

    /// The active columns at the last solve, each with its x.
    pub(crate) fn solution(&self) -> impl Iterator<Item = (usize, f64)> {
        self.slots.iter().zip(self.by_slot.column(SOLUTION)).map(|(slot, &x)| (slot.column, x))
    }

    /// For each free active column at the last solve: its number, its share `|x_i| / t`, and about how much the
    /// bound would fall without it.
    pub(crate) fn active(&self, split: &Scaled) -> impl Iterator<Item = (usize, f64, f64)> {
        let x = self.by_slot.column(SOLUTION);
        self.slots.iter().enumerate().filter(|(_, slot)| slot.role != Role::Included).map(move |(i, slot)| {
            // The curvature with the others refitted says what excluding a column costs, and its own curvature what
            // including it settles. Their geometric mean gives smaller trees on collinear data than either.
            let refitted = 1.0 / self.inverse.column(i)[i] + f64::from(slot.role == Role::Fractional);
            let own = split.quadratic.column(slot.column)[slot.column] + 1.0;
            let loss = x[i] * x[i] * (refitted * own).sqrt();
            (slot.column, x[i] * slot.direction / self.threshold, loss)
        })
    }

    /// Takes a column out for good.
    pub(crate) fn exclude(&mut self, column: usize) {
        if let Some(slot) = self.slot_of(column) {
            self.deactivate(slot);
        }
        self.by_column.column_mut(COSTS)[column] = OUT;
        self.by_column.column_mut(ENTRY_COSTS)[column] = OUT;
    }

    /// Puts a term in for good. At least one more must remain to be chosen.
    pub(crate) fn include(&mut self, split: &Scaled, columns: std::ops::Range<usize>) {
        for column in columns {
            self.by_column.column_mut(COSTS)[column] = 0.0;
            match self.slot_of(column) {
                Some(slot) => self.change_role(slot, Role::Included),
                None => self.activate(split, column, 1.0, Role::Included),
            }
        }
        self.count -= 1.0;
        self.room -= 1.0;
        while self.room <= NO_ROOM {
            let share =
                |slot: usize| (self.by_slot.column(SOLUTION)[slot] * self.slots[slot].direction).abs();
            let whole = (0..self.slots.len()).filter(|&slot| self.slots[slot].role == Role::Whole);
            let Some(least) = whole.min_by(|&a, &b| share(a).total_cmp(&share(b))) else { break };
            self.change_role(least, Role::Fractional);
        }
    }

    /// A bound on the gain. It stops once that is below `needed`, or plainly cannot get there.
    pub(crate) fn solve(&mut self, split: &Scaled, needed: f64) -> f64 {
        self.solve_while(split, |gain, slack, price| {
            gain >= needed && slack > SLACK_SHARE * (gain - needed).min(price)
        })
    }

    /// The same for as long as `is_worth_it` says so of the gain, its slack and the price. The relaxation's own value
    /// lies within the slack below the gain.
    pub(crate) fn solve_while(&mut self, split: &Scaled, is_worth_it: impl Fn(f64, f64, f64) -> bool) -> f64 {
        let mut moves_left = 24 + split.costs.len() + 4 * self.count as usize;
        loop {
            while let Some(slot) = self.worst_misfit().filter(|_| moves_left > 0) {
                moves_left -= 1;
                let Slot { role, direction, .. } = self.slots[slot];
                match role {
                    Role::Fractional if self.by_slot.column(SOLUTION)[slot] * direction < 0.0 => {
                        self.deactivate(slot)
                    }
                    Role::Fractional => self.change_role(slot, Role::Whole),
                    _ => self.change_role(slot, Role::Fractional),
                }
            }
            let (gain, slack, entering) = vectorised!(|simd| self.evaluate(simd, split));
            let worth_going_on = is_worth_it(gain, slack, self.price()) && moves_left > 0;
            // Once rounding has blown x up, even a column that is out can look violated.
            let is_idle = |column: usize| self.by_column.column(ENTRY_COSTS)[column] < OUT;
            let Some(column) = entering.filter(|&column| worth_going_on && is_idle(column)) else {
                return gain;
            };
            moves_left -= 1;
            self.activate(split, column, self.gradient()[column].signum(), Role::Fractional);
        }
    }

    /// Computes t and x for the present roles, and finds the column whose x most contradicts its role.
    fn worst_misfit(&mut self) -> Option<usize> {
        let used = self.slots.len().next_multiple_of(BLOCK);
        let (stride, least) = (self.by_slot.stride(), self.least_threshold);
        let (known, x) = self.by_slot.split_at_column(SOLUTION);
        let part = |index: usize| &known[index * stride..][..used];
        let t = vectorised!(|simd| place(simd, [part(FIT), part(SLOPE), part(SIGNS)], self.room, least, x));
        self.threshold = t;
        let (mut worst, mut worst_slot) = (1e-9 * t.abs(), usize::MAX);
        for (index, (slot, &x)) in self.slots.iter().zip(x.iter()).enumerate() {
            let share = x * slot.direction;
            let above = if self.room - slot.cost > NO_ROOM { share - t } else { 0.0 };
            let fractional = if -share > above { -share } else { above };
            let other = if slot.role == Role::Whole { t - share } else { 0.0 };
            let misfit = if slot.role == Role::Fractional { fractional } else { other };
            if misfit > worst {
                (worst, worst_slot) = (misfit, index);
            }
        }
        self.work += effort::scan(self.slots.len());
        (worst_slot != usize::MAX).then_some(worst_slot)
    }

    /// The bound, the part of it that idle columns add, and the best of those to activate.
    #[inline(always)]
    fn evaluate<S: Simd>(&mut self, simd: S, split: &Scaled) -> (f64, f64, Option<usize>) {
        let (x, stride, price) = (self.by_slot.column(SOLUTION), split.quadratic.stride(), self.price());
        let (costs, gradient) = self.by_column.split_at_column(GRADIENT);
        lanes::copy(simd, gradient, &split.linear);
        combine(
            simd,
            gradient,
            &split.quadratic,
            self.slots.iter().zip(x).map(|(slot, x)| (slot.column * stride, -x)),
        );
        let (mut quadratic, mut size) = (0.0, 0.0);
        for (slot, x) in self.slots.iter().zip(x) {
            quadratic += x * (split.linear[slot.column] - gradient[slot.column]);
            size += x * x * (split.quadratic.column(slot.column)[slot.column] + 1.0);
        }
        self.violations.reshape(stride, 1);
        let (zero, minus_price) = (simd.splat_f64s(0.0), simd.splat_f64s(-price.max(1e-200)));
        let (mut surplus, mut slack) = (zero, zero);
        let costs = vectors::<S>(&costs[..stride]).iter().zip(vectors::<S>(&costs[stride..]));
        let ranks = vectors_mut::<S>(&mut self.violations).iter_mut().zip(vectors::<S>(&split.fidelity));
        for ((&g, (&cost, &entry_cost)), (rank, &fidelity)) in
            vectors::<S>(gradient).iter().zip(costs).zip(ranks)
        {
            let square = simd.mul_f64s(g, g);
            surplus =
                simd.add_f64s(surplus, simd.max_f64s(zero, simd.mul_add_e_f64s(minus_price, cost, square)));
            let violation = simd.max_f64s(zero, simd.mul_add_e_f64s(minus_price, entry_cost, square));
            slack = simd.add_f64s(slack, violation);
            *rank = simd.mul_f64s(violation, fidelity);
        }
        self.work += effort::combination(stride, self.slots.len());
        // A NaN or an infinity in x or t reaches this sum, and such a bound closes nothing.
        let gain = quadratic + self.count * price + simd.reduce_sum_f64s(surplus) + split.guard * size;
        let gain = if gain.is_finite() { gain } else { f64::INFINITY };
        (gain, simd.reduce_sum_f64s(slack), lanes::largest(simd, &self.violations).map(|(column, _)| column))
    }

    fn slot_of(&self, column: usize) -> Option<usize> {
        let idle = self.by_column.column(ENTRY_COSTS)[column] < OUT;
        if idle { None } else { self.slots.iter().position(|slot| slot.column == column) }
    }

    fn activate(&mut self, split: &Scaled, column: usize, sign: f64, role: Role) {
        let (slot, cost, cross) = (self.slots.len(), split.costs[column], split.quadratic.column(column));
        if slot == self.inverse.count() {
            self.inverse.grow(slot + BLOCK, slot + BLOCK);
            self.by_slot.grow(slot + BLOCK, 4);
        }
        self.by_column.column_mut(ENTRY_COSTS)[column] = OUT;
        self.pivot.reset(slot + 1, 1);
        let stride = self.inverse.stride();
        let parts = self.slots.iter().enumerate().map(|(i, slot)| (i * stride, cross[slot.column]));
        vectorised!(|simd| combine(simd, &mut self.pivot, &self.inverse, parts));
        let signed_cost = if role == Role::Fractional { sign * cost.sqrt() } else { 0.0 };
        let mut curvature = cross[column] + if role == Role::Fractional { 0.0 } else { 1.0 };
        let (mut fit, mut slope) = (-split.linear[column], -signed_cost);
        let known = self.by_slot.column(FIT).iter().zip(self.by_slot.column(SLOPE));
        for ((slot, along), (known_fit, known_slope)) in self.slots.iter().zip(self.pivot.iter()).zip(known) {
            let product = cross[slot.column];
            curvature -= product * along;
            fit += product * known_fit;
            slope += product * known_slope;
        }
        self.pivot[slot] = -1.0;
        self.by_slot.column_mut(SIGNS)[slot] = signed_cost;
        self.slots.push(Slot { column, role, direction: sign / cost.sqrt(), cost });
        self.room -= if role == Role::Whole { cost } else { 0.0 };
        let factor = 1.0 / curvature.max(1e-13 * (1.0 + cross[column]));
        self.update(factor, factor * fit, factor * slope);
    }

    fn deactivate(&mut self, slot: usize) {
        let (fit, slope, factor) =
            (self.by_slot.column(FIT)[slot], self.by_slot.column(SLOPE)[slot], -1.0 / self.load_pivot(slot));
        self.update(factor, factor * fit, factor * slope);
        let (Slot { column, role, cost, .. }, last) = (self.slots.swap_remove(slot), self.slots.len());
        self.room += if role == Role::Whole { cost } else { 0.0 };
        self.by_column.column_mut(ENTRY_COSTS)[column] = cost;
        self.inverse.swap_remove_symmetric(slot, last);
        for part in [FIT, SLOPE, SIGNS, SOLUTION] {
            let values = self.by_slot.column_mut(part);
            values[slot] = values[last];
            values[last] = 0.0;
        }
    }

    fn change_role(&mut self, slot: usize, role: Role) {
        let Slot { role: old, direction, cost, .. } = self.slots[slot];
        self.slots[slot].role = role;
        self.room += cost * (f64::from(old == Role::Whole) - f64::from(role == Role::Whole));
        if old != Role::Fractional && role != Role::Fractional {
            return;
        }
        // The diagonal entry gains or loses its 1, and u loses or gains the sign.
        let shift = if role == Role::Fractional { -1.0 } else { 1.0 };
        let sign_change = -shift * direction * cost;
        self.by_slot.column_mut(SIGNS)[slot] = if role == Role::Fractional { sign_change } else { 0.0 };
        let damping = 1.0 / (1.0 + shift * self.load_pivot(slot));
        let (fit, slope) = (self.by_slot.column(FIT)[slot], self.by_slot.column(SLOPE)[slot]);
        self.update(-shift * damping, -shift * damping * fit, damping * (sign_change - shift * slope));
    }

    /// Makes column `slot` of M the pivot, and returns its diagonal entry.
    fn load_pivot(&mut self, slot: usize) -> f64 {
        self.pivot.reshape(self.slots.len(), 1);
        let column = &self.inverse.column(slot)[..self.pivot.stride()];
        self.pivot.copy_from_slice(column);
        column[slot]
    }

    /// With h the pivot: `M += factor h h'`, `M c += fit h` and `M u += slope h`.
    fn update(&mut self, factor: f64, fit: f64, slope: f64) {
        let (pivot, count): (&[f64], _) = (&self.pivot, self.slots.len());
        vectorised!(|simd| {
            add_outer(simd, &mut self.inverse, pivot, pivot[..count].iter().map(|along| factor * along));
            add_outer(simd, &mut self.by_slot, pivot, [fit, slope].into_iter());
        });
        self.work += effort::rank_one(count, count);
    }
}

/// Writes `x = M c - t M u` and returns t.
#[inline(always)]
fn place<S: Simd>(simd: S, [fit, slope, signs]: [&[f64]; 3], room: f64, least: f64, x: &mut [f64]) -> f64 {
    let parts = vectors::<S>(fit).iter().zip(vectors::<S>(slope));
    let (mut above, mut below) = (simd.splat_f64s(0.0), simd.splat_f64s(0.0));
    for ((&fit, &slope), &sign) in parts.clone().zip(vectors::<S>(signs)) {
        (above, below) = (simd.mul_add_e_f64s(sign, fit, above), simd.mul_add_e_f64s(sign, slope, below));
    }
    let t = simd.reduce_sum_f64s(above) / (room + simd.reduce_sum_f64s(below));
    let t = if least > 0.0 { t.max(least) } else { t };
    for (x, (&fit, &slope)) in vectors_mut::<S>(x).iter_mut().zip(parts) {
        *x = simd.mul_add_e_f64s(simd.splat_f64s(-t), slope, fit);
    }
    t
}
