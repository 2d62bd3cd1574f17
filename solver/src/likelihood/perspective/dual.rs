//! The bound itself: one dual point for each subset of a node, all of them checked at once.
//!
//! Give each split a ratio `rho <= 1`, and let G be the information at b with each split's curvature times its ratio.
//! For any vector u, move each split's shares by its ratio times the contrast of `G^-1 u`. That takes u off the
//! score s, so as long as every share stays positive, for every b',
//!
//! ```text
//! f(b') >= f(b) - 2 (s - u)'(b' - b) - u'M u
//! ```
//!
//! where M is `G^-1` but for the factors of `divergence`. A subset takes `u_j = s_j` for its own and the fixed
//! columns, which removes their unknown coefficients, and a set value for the others, whose coefficients are 0. With
//! M under a diagonal, the bound is then a sum over terms. So is each split's move, which gives its range.

use std::ops::Range;

use super::aliases::Alias;
use super::divergence::{Combinations, Demands, LARGEST_LOSS, extreme_sums, larger};
use super::layout::{Layout, dependent_columns};
use super::worths::Worths;
use crate::algebra::padded::Padded;
use crate::algebra::{Cholesky, add_combination, add_scaled, dot, lanes, multiply, products, weighted_gram};
use crate::likelihood::fit::Fitter;
use crate::likelihood::newton::hidden_gain;
use crate::likelihood::quadratic_model::RESIDUAL;
use crate::likelihood::splits::{Abreast, Splits};
use crate::{effort, vectorised};

/// Rounding leaves of `G G^-1 - I` about eps times the condition number. This many times that is allowed for.
pub(super) const ROUNDING: f64 = 16.0 * f64::EPSILON;
/// With a greater allowance the bound is given up.
pub(super) const LARGEST_ROUNDING: f64 = 1e-4;
/// Tries at moving the centres of the splits whose ranges overstep. They stop sooner if they make more overstep.
const REPAIRS: usize = 5;
/// If more than this share of the splits overstep, the ratios are at fault and no repair is tried.
const MOST_REPAIRED: f64 = 0.2;
/// Where no term takes this much of a split's share, it oversteps because the fixed columns have yet to settle.
const CULPABLE_LOSS: f64 = 0.3;
/// A lower multiple of `G^-1` than this is not expected of M: the ranges then change too much from node to node.
const LEAST_SCALE: f64 = 0.3;
/// The multiple of the diagonal that covers M is sought to within this factor.
const SCALE_PRECISION: f64 = 1.01;

/// The dual points to try: any values are valid, and those of the relaxation's solution are best.
pub(super) struct Proposal<'a> {
    /// b, with f and s there.
    pub point: &'a [f64],
    pub objective: f64,
    pub score: &'a [f64],
    /// For each priced column, u is a common part plus `inside` or `outside`.
    pub inside: &'a [f64],
    pub outside: &'a [f64],
    /// About one over the diagonal that M lies under.
    pub diagonal: &'a [f64],
    /// The fewest and the most priced terms that a subset holds.
    pub counts: (usize, usize),
}

impl Proposal<'_> {
    pub fn jumps(&self) -> Vec<f64> {
        self.inside.iter().zip(self.outside).map(|(inside, outside)| inside - outside).collect()
    }

    /// What a subset adds to the u of the one with no priced term, in directions scaled by the diagonal's root.
    fn combinations<'l>(&self, layout: &'l Layout) -> Combinations<'l> {
        let (mut jumps, root) = (self.jumps(), |j: usize| self.diagonal[j].sqrt());
        let scaled = |(j, least, most): (usize, f64, f64)| (j, least / root(j), most / root(j));
        let moves = |alias: &Alias| {
            (alias.term, alias.moves(&jumps, self.diagonal).into_iter().map(scaled).collect())
        };
        let intervals = layout.aliases.iter().map(moves).collect();
        jumps.iter_mut().enumerate().for_each(|(j, jump)| *jump /= root(j));
        Combinations { spans: &layout.spans, jumps, counts: self.counts, intervals }
    }
}

/// Why there is no bound.
#[derive(Debug)]
pub(super) enum Obstacle {
    /// Many ranges overstep: the ratios were too high.
    Ratios,
    /// This term all but separates some rows.
    Term(usize),
    /// The fixed columns are nearly dependent, or separate rows and have not been followed to the end.
    Fixed,
}

/// Working memory, which holds the splits from [`weigh`](Self::weigh) to [`bound`](Self::bound).
#[derive(Default)]
pub(super) struct DualBound {
    pub splits: Splits,
    pub abreast: Abreast,
    pub contrasts: Padded,
    pub ratios: Vec<f64>,
    /// Each split's curvature times its ratio.
    pub weights: Vec<f64>,
    pub factor: Cholesky,
    inverse: Padded,
    /// Values of `G^-1 u`, the contrasts of those, and the changes in the flows that they make.
    pub directions: Padded,
    pub moves: Padded,
    pub flows: Padded,
    /// The parts of the last [`Demands`], before any repair. The first is empty unless those were found.
    centres: [Padded; 2],
    ranges: [Vec<f64>; 3],
    /// Once the ranges are covered, each split's weight in M.
    pub scratch: Vec<f64>,
}

impl DualBound {
    /// Takes up the splits at the point where the fitter stands, if there are any. The caller then sets the ratios.
    pub fn expand(&mut self, fitter: &mut Fitter) -> Option<()> {
        self.centres[0].reshape(0, 0);
        fitter.newton.work += effort::deviance(self.splits.len());
        (fitter.newton.expansion.splits(&mut self.splits) && self.splits.len() > 0).then_some(())
    }

    /// G on the layout's columns.
    pub fn weigh(&mut self, fitter: &mut Fitter, layout: &Layout) -> Padded {
        let (count, values) = (self.splits.len(), fitter.design.values(&layout.all_columns));
        if self.splits.is_network() {
            self.splits.contrasts(&values, &mut self.abreast, &mut self.contrasts);
            fitter.newton.work += effort::network_pass(count, values.len());
        }
        self.apply_ratios();
        self.information(&self.weights, &layout.columns, fitter)
    }

    fn apply_ratios(&mut self) {
        self.weights.clear();
        self.weights.extend(self.splits.curvatures.iter().zip(&self.ratios).map(|(w, ratio)| w * ratio));
    }

    /// For the first of the columns that were last weighed.
    fn information(&self, weights: &[f64], columns: &[usize], fitter: &mut Fitter) -> Padded {
        let contrasts = self.splits.contrasts_in(&self.contrasts, fitter.design.values(columns));
        let mut information = Padded::filled(columns.len(), |out| weighted_gram(weights, &contrasts, out));
        information.add_to_diagonal(&fitter.design.ridges(columns));
        fitter.newton.work += effort::weighted_gram(self.splits.len(), columns.len());
        information
    }

    /// Sets each ratio to the one that would have suited the last bound's range, or with `only_lower` to no more than
    /// it was. Gives the multiple of `G^-1` that M should then be.
    pub fn suit_ratios(&mut self, only_lower: bool) -> f64 {
        let (count, [centres, flows], [down, up, least_flows]) =
            (self.splits.len(), &self.centres, &self.ranges);
        if centres.is_empty() {
            return 1.0;
        }
        let demands = Demands {
            shares: &self.splits.shares,
            centres,
            flows,
            ranges: [down, up, least_flows],
            blur: 0.0,
        };
        let (ratios, products, curvatures) = (&mut self.ratios, &mut self.scratch, &self.splits.curvatures);
        vectorised!(|simd| {
            let (demands, ratios, products) =
                (demands.first(count), &mut ratios[..count], &mut products[..count]);
            for i in 0..count {
                let (best, product) = demands.on(i).best_ratio();
                ratios[i] = if (best > 0.0) & (!only_lower | (best < ratios[i])) { best } else { ratios[i] };
                products[i] = ratios[i] * product;
            }
            larger(lanes::dot(simd, products, curvatures) / lanes::dot(simd, ratios, curvatures), LEAST_SCALE)
                .min(1.0)
        })
    }

    /// The whole information at the same point, and G for the ratios as they now are, with the aliases' columns too.
    pub fn weigh_again(&mut self, fitter: &mut Fitter, layout: &Layout) -> [Padded; 2] {
        self.apply_ratios();
        [&self.splits.curvatures, &self.weights]
            .map(|weights| self.information(weights, &layout.all_columns, fitter))
    }

    /// The mean of the ratios, by curvature.
    pub fn mean_ratio(&self) -> f64 {
        dot(&self.splits.curvatures, &self.ratios) / self.splits.curvatures.iter().sum::<f64>()
    }

    /// The bound, given the G that was last weighed with any ridge added.
    pub fn bound(
        &mut self,
        fitter: &mut Fitter,
        layout: &Layout,
        information: &Padded,
        proposal: &Proposal,
    ) -> Result<Worths, Obstacle> {
        let (design, count, width) = (fitter.design, self.splits.len(), layout.width());
        let held = dependent_columns(information, &mut self.factor);
        if held.last().is_some_and(|&position| position >= layout.fixed) {
            return Err(Obstacle::Fixed);
        }
        let kept: Vec<usize> =
            (0..layout.columns.len()).filter(|position| !held.contains(position)).collect();
        let (m, fixed) = (kept.len(), kept.len() - width);
        let information = Padded::submatrix(&kept, |j| information.column(j));
        if !self.factor.factor(&information, &vec![0.0; m], fitter.newton.halt) {
            return Err(Obstacle::Fixed);
        }
        self.factor.invert(&mut self.inverse);
        let rounding = ROUNDING * information.trace() * self.inverse.trace();
        if !(0.0..=LARGEST_ROUNDING).contains(&rounding) {
            return Err(Obstacle::Fixed);
        }
        fitter.newton.work += effort::dual_bound(count, m, width, self.splits.is_network());

        // The directions: one for each priced column, scaled so that M should lie under the identity; then the part
        // that all subsets share; and that of the subset with no priced term.
        let roots: Vec<f64> = proposal.diagonal.iter().map(|d| d.sqrt()).collect();
        let mut common: Vec<f64> = kept.iter().map(|&position| proposal.score[position]).collect();
        add_scaled(&mut common[fixed..], -1.0, proposal.inside);
        let mut emptiest = common.clone();
        add_scaled(&mut emptiest[fixed..], 1.0, proposal.outside);
        self.directions.reset(m, width + 2);
        for (j, &root) in roots.iter().enumerate() {
            add_scaled(self.directions.column_mut(j), root, self.inverse.column(fixed + j));
        }
        for (j, mut direction) in [(width, common), (width + 1, emptiest)] {
            self.factor.solve(&mut direction);
            self.directions.column_mut(j)[..m].copy_from_slice(&direction);
        }
        let jumps = proposal.combinations(layout);
        let stored = std::mem::take(&mut self.contrasts);
        let all = self.splits.contrasts_in(&stored, design.values(&layout.columns));
        let contrasts: Vec<&[f64]> = kept.iter().map(|&position| all[position]).collect();
        multiply(&contrasts, &self.directions, &mut self.moves);

        // No u is longer than this in `G^-1`, and so rounding hides no more of a split's move than `blur`.
        let length = |j: usize| {
            let direction = &self.directions.column(j)[..m];
            (0..m).map(|i| direction[i] * dot(direction, information.column(i))).sum::<f64>().abs().sqrt()
        };
        let own_length = |j: usize| (self.inverse.column(fixed + j)[fixed + j] * proposal.diagonal[j]).sqrt();
        let longest = length(width + 1) + jumps.largest(own_length);
        let blur = rounding * longest * self.inverse.trace().sqrt() * design.longest_contrast / m as f64;
        let outcome = self.cover_ranges(layout, &jumps, (&contrasts, blur)).and_then(|()| {
            let hidden = self.hidden_gain(fitter, layout, proposal, (&all, &held, &jumps))?;
            let ridges =
                design.ridges(&kept.iter().map(|&position| layout.columns[position]).collect::<Vec<_>>());
            let mut worths = self.sum_up(layout, proposal, &roots, &ridges).ok_or(Obstacle::Fixed)?;
            let size = proposal.objective + worths.of_terms.iter().map(|worth| worth.abs()).sum::<f64>();
            worths.without_all -= hidden + 1e-10 * size + rounding * longest * longest / m as f64;
            // A NaN or an infinity anywhere reaches this.
            if worths.without_all.is_finite() { Ok(worths) } else { Err(Obstacle::Fixed) }
        });
        self.contrasts = stored;
        outcome
    }

    /// Finds each split's range, and its weight in M over that range, if every share stays positive.
    ///
    /// A split whose range oversteps has its centre moved away, and the others make up for that in the score. That
    /// costs little where the split has little weight, and fails where a term separates it.
    fn cover_ranges(
        &mut self,
        layout: &Layout,
        terms: &Combinations,
        (contrasts, blur): (&[&[f64]], f64),
    ) -> Result<(), Obstacle> {
        let (count, width, is_network) = (self.splits.len(), layout.width(), self.splits.is_network());
        self.ranges.iter_mut().chain([&mut self.scratch]).for_each(|values| values.resize(count, 0.0));
        let [down, up, least_flows] = &mut self.ranges;
        extreme_sums(&self.moves, terms, [down, up]);
        least_flows.fill(0.0);
        if is_network {
            let moves: Vec<&[f64]> = (0..width).map(|j| self.moves.column(j)).collect();
            self.splits.flow_changes(&self.weights, &moves, &mut self.abreast, &mut self.flows);
            extreme_sums(&self.flows, terms, [least_flows, &mut self.scratch]);
        }
        let (mut flows, mut shifts) = (Padded::zeros(count, 1), Vec::new());
        let (ratios, weights, scratch) = (&self.ratios, &self.weights, &mut self.scratch);
        let (mut repairs, mut tolerated) = (0, (MOST_REPAIRED * count as f64) as usize);
        loop {
            let centres = &self.moves.column(width + 1)[..count];
            if is_network {
                self.splits.flow_changes(weights, &[centres], &mut self.abreast, &mut flows);
            }
            if repairs == 0 {
                self.centres = [Padded::vector(centres.iter().copied()), flows.clone()];
            }
            let demands = Demands {
                shares: &self.splits.shares,
                centres,
                flows: &flows,
                ranges: [down, up, least_flows],
                blur,
            };
            let overstepping = vectorised!(|_simd| {
                let (demands, mut overstepping) = (demands.first(count), 0);
                let (ratios, weights, scratch) = (&ratios[..count], &weights[..count], &mut scratch[..count]);
                for i in 0..count {
                    scratch[i] = weights[i] * ratios[i] * demands.on(i).factor(ratios[i]);
                    overstepping += usize::from(!demands.on(i).is_feasible(ratios[i]));
                }
                overstepping
            });
            if overstepping == 0 {
                return Ok(());
            } else if repairs == 0 && overstepping > tolerated.max(REPAIRS) {
                return Err(Obstacle::Ratios);
            } else if repairs == REPAIRS
                || overstepping > tolerated.max(REPAIRS)
                || (repairs > 1 && overstepping == tolerated)
            {
                let excess = |i: usize| {
                    weights[i] * (demands.on(i).loss(ratios[i]) - LARGEST_LOSS * demands.on(i).flow)
                };
                let worst = (0..count)
                    .map(|i| (excess(i), i))
                    .max_by(|a, b| a.0.total_cmp(&b.0))
                    .map_or(0, |worst| worst.1);
                let move_by = |span: &Range<usize>| {
                    span.clone().map(|j| terms.jumps[j] * self.moves.column(j)[worst]).sum::<f64>()
                };
                let losses =
                    layout.spans.iter().map(|span| ratios[worst] * move_by(span).abs()).zip(&layout.priced);
                let culprit =
                    losses.max_by(|a, b| a.0.total_cmp(&b.0)).filter(|culprit| culprit.0 > CULPABLE_LOSS);
                return Err(culprit.map_or(Obstacle::Fixed, |(_, &term)| Obstacle::Term(term)));
            }
            (repairs, tolerated) = (repairs + 1, overstepping);
            shifts.resize(count, 0.0);
            vectorised!(|_simd| {
                let (demands, shifts) = (demands.first(count), &mut shifts[..count]);
                let (ratios, weights, scratch) = (&ratios[..count], &weights[..count], &mut scratch[..count]);
                for i in 0..count {
                    shifts[i] = demands.on(i).shift(ratios[i]);
                    scratch[i] = shifts[i] * weights[i];
                }
            });
            let mut step = products(contrasts, scratch);
            self.factor.solve(&mut step);
            add_combination(|j| contrasts[j], &step, -1.0, &mut shifts);
            for j in [width, width + 1] {
                add_scaled(&mut self.directions.column_mut(j)[..step.len()], -1.0, &step);
                add_scaled(&mut self.moves.column_mut(j)[..count], 1.0, &shifts);
            }
        }
    }

    /// What the fixed columns without information could still gain. Each is a combination of the others, or varies
    /// only in rows that are fitted perfectly, which is believed only if no dual point leaves a score on it.
    fn hidden_gain(
        &self,
        fitter: &mut Fitter,
        layout: &Layout,
        proposal: &Proposal,
        (contrasts, held, jumps): (&[&[f64]], &[usize], &Combinations),
    ) -> Result<f64, Obstacle> {
        let unaliased = layout.unaliased(held, fitter).ok_or(Obstacle::Fixed)?;
        let (count, width, mut residual) = (self.splits.len(), layout.width(), 0.0);
        let moves: Vec<&[f64]> = (0..width + 2).map(|j| &self.moves.column(j)[..count]).collect();
        for position in unaliased {
            let weighted: Vec<f64> =
                contrasts[position].iter().zip(&self.weights).map(|(x, v)| x * v).collect();
            let taken = products(&moves, &weighted);
            residual += (proposal.score[position] - taken[width + 1]).abs();
            residual += jumps.largest(|j| taken[j]);
            fitter.newton.work += effort::data_pass(count, width);
        }
        let is_rounding = 2.0 * residual <= RESIDUAL * fitter.design.magnitudes.slope_length;
        is_rounding.then(|| hidden_gain(2.0 * residual, proposal.point)).ok_or(Obstacle::Fixed)
    }

    /// Forms M, puts it under a multiple of the diagonal, and adds up the bound for each term in and out.
    fn sum_up(
        &mut self,
        layout: &Layout,
        proposal: &Proposal,
        roots: &[f64],
        ridges: &[f64],
    ) -> Option<Worths> {
        let (count, width) = (self.splits.len(), layout.width());
        let moves: Vec<&[f64]> = (0..=width).map(|j| &self.moves.column(j)[..count]).collect();
        let divergence = Padded::filled(width + 1, |out| {
            weighted_gram(&self.scratch, &moves, out);
            if !ridges.is_empty() {
                let directions: Vec<&[f64]> = (0..=width).map(|j| self.directions.column(j)).collect();
                let mut penalty = vec![0.0; out.len()];
                weighted_gram(ridges, &directions, &mut penalty);
                add_scaled(out, 1.0, &penalty);
            }
        });
        let mut negated = Padded::submatrix(&Vec::from_iter(0..width), |j| divergence.column(j));
        negated.iter_mut().for_each(|entry| *entry = -*entry);
        let scale = largest_eigenvalue_bound(&negated, &mut self.factor)?;
        let (cross, point) = (divergence.column(width), &proposal.point[layout.fixed..]);
        let value = |j: usize, u: f64| {
            let scaled = u / roots[j];
            2.0 * (proposal.inside[j] - u) * point[j] - scaled * (2.0 * cross[j] + scale * scaled)
        };
        let worth = |j: usize| value(j, proposal.outside[j]) - value(j, proposal.inside[j]);
        let mut of_terms: Vec<f64> = layout.spans.iter().map(|span| span.clone().map(worth).sum()).collect();
        let slope =
            |j: usize| -2.0 * (point[j] + (cross[j] + scale * proposal.outside[j] / roots[j]) / roots[j]);
        for alias in &layout.aliases {
            of_terms[alias.term] = alias.worth(&proposal.jumps(), proposal.diagonal, scale, slope);
        }
        Some(Worths {
            without_all: proposal.objective - cross[width]
                + (0..width).map(|j| value(j, proposal.outside[j])).sum::<f64>(),
            of_terms,
        })
    }
}

/// A little more than the largest eigenvalue of minus `negated`, which is expected near 1. A Cholesky factorisation
/// vouches for it.
fn largest_eigenvalue_bound(negated: &Padded, factor: &mut Cholesky) -> Option<f64> {
    let mut covers = |scale: f64| factor.factor(negated, &vec![-scale; negated.count()], &|| false);
    let (mut low, mut high, mut stride) = (0.0, f64::INFINITY, SCALE_PRECISION.powi(8));
    let mut trial = 1.0;
    while high > SCALE_PRECISION * low && high > 1e-3 {
        *(if covers(trial) { &mut high } else { &mut low }) = trial;
        trial = if low == 0.0 { high / stride } else { (low * high).sqrt().min(low * stride) };
        stride *= stride;
        if low > 1e6 {
            return None;
        }
    }
    Some(high * (1.0 + 1e-9))
}
