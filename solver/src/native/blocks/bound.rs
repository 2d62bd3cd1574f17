//! The block bound at one node.
//!
//! With `G = Q + D`, Q positive definite, any x and `g = c - Q x`, no set of free terms gains more than
//!
//! ```text
//! x'Q x + sum over blocks of g_T' (D_TT)^-1 g_T,      T being the set's terms in the block.
//! ```

use super::block::{Block, Mask, subtract};
use super::goal::Goal;
use super::knapsack::Knapsack;
use super::menu::{Menu, Tariff};
use super::shares::{Allowance, Shares};
use crate::algebra::padded::{Padded, combine};
use crate::algebra::{dot, lanes};
use crate::native::reduced::Reduced;
use crate::{effort, vectorised};

/// A solve that cannot close its node ends once the bound is within this share of the price, and this of the excess, of
/// the best that it could be.
const NEAR: (f64, f64) = (0.1, 0.3);
/// The most that one Newton step may multiply or divide the price by.
const PRICE_STEP: f64 = 3.0;
/// A term's claim to room in D is the variance of its share. It gets a little more if its worth is near the price, as
/// the next branchings may bring it in, and any term a little.
const NEAR_CLAIM: f64 = 0.05;
const LEAST_CLAIM: f64 = 0.008;

#[derive(Default)]
pub(super) struct BlockBound {
    menus: Vec<Menu>,
    quadratic: Padded,
    pub shares: Shares,
    knapsack: Knapsack,
    pub x: Padded,
    best_x: Padded,
    g: Padded,
    /// `x'Q x`, and what rounding could add.
    constant: f64,
    /// The bound on the value at each total cost.
    pub values: Vec<f64>,
    /// For each term, by how much the bound exceeds what is needed without it and with it.
    pub excesses: Vec<[f64; 2]>,
    /// The total cost of the relaxed solution.
    pub cost: f64,
    pub work: u64,
}

impl BlockBound {
    /// Factors the blocks. It fails with a term whose gain has no bound. `is_aliased` is asked whether a column, by its
    /// term and offset, adds nothing to some earlier terms of its block.
    pub fn prepare(
        &mut self,
        base: &Reduced,
        blocks: &[Block],
        is_aliased: impl Fn(&Block, Mask, usize, usize) -> bool,
    ) -> Result<(), usize> {
        self.menus.resize_with(self.menus.len().max(blocks.len()), Menu::default);
        self.work += 2 * menu_work(blocks);
        let factor = |(block, menu): (&Block, &mut Menu)| {
            menu.factor(base, block, &mut |mask, term, offset| is_aliased(block, mask, term, offset))
        };
        blocks.iter().zip(&mut self.menus).try_for_each(factor)
    }

    /// By how much the bound exceeds what is needed; negative if the node is closed. It takes up to `steps` Newton
    /// steps, and stops once more would change little. A price of 0 asks for a start from nothing.
    pub fn solve(
        &mut self,
        base: &Reduced,
        blocks: &mut [Block],
        goal: &Goal,
        price: &mut f64,
        steps: usize,
    ) -> f64 {
        subtract(&mut self.quadratic, &base.gram, blocks);
        self.x.reset(base.size(), 1);
        let allowance = Allowance { least: goal.least as f64, most: goal.most() as f64, slope: goal.slope() };
        if *price <= 0.0 {
            *price = self.start(base, blocks, allowance, goal.tariff);
        }
        let (mut best, mut excess) = ((f64::INFINITY, *price), f64::INFINITY);
        for step in 0..=steps {
            let menus = &self.menus[..blocks.len()];
            let is_fitted = self.shares.fit(&self.quadratic, &base.correlations, blocks, menus, &mut self.x);
            excess = self.evaluate(base, blocks, goal, *price);
            if excess < best.0 {
                best = (excess, *price);
                self.best_x.copy_from(&self.x);
            }
            // The relaxation's own value, which the bound cannot get below.
            let (mut cost, mut value) = (0.0, dot(&self.x, &base.correlations));
            for (block, menu) in blocks.iter().zip(&self.menus) {
                for &(mask, share) in &block.shares {
                    let (own, charge) = goal.tariff.of(mask, 0.0, menu.rank(mask));
                    (cost, value) = (cost + share * own as f64, value + share * charge);
                }
            }
            self.cost = cost.clamp(allowance.least, allowance.most);
            let reached = value - (cost - self.cost) * *price - goal.chord(self.cost);
            let is_near = reached > 0.0 && best.0 - reached < NEAR.0 * *price + NEAR.1 * reached;
            if excess < 0.0 || is_near || step == steps || !is_fitted {
                break;
            }
            let menus = &self.menus[..blocks.len()];
            let before = *price;
            self.shares.step(&self.quadratic, &self.g, (blocks, menus), (goal.tariff, allowance), price);
            *price = price.clamp(before / PRICE_STEP, before * PRICE_STEP);
        }
        if excess > best.0 {
            self.x.copy_from(&self.best_x);
            *price = best.1;
            excess = self.evaluate(base, blocks, goal, *price);
        }
        if excess >= 0.0 && excess.is_finite() {
            self.appraise_terms(base, blocks, goal, *price);
        }
        self.work += std::mem::take(&mut self.shares.work);
        excess
    }

    /// Gives every term the same share, and returns what a unit of cost then earns on average. From no shares at all,
    /// Newton's method would creep wherever D is small.
    fn start(&mut self, base: &Reduced, blocks: &mut [Block], allowance: Allowance, tariff: Tariff) -> f64 {
        let total = if let Tariff::Rank = tariff { base.size() } else { base.terms.len() } as f64;
        let share = (allowance.most / total).clamp(0.01, 0.3);
        for block in blocks.iter_mut() {
            let most =
                Mask::MAX >> (Mask::BITS as usize - block.terms.len() + usize::from(block.axis.is_some()));
            block.shares = vec![(0, 1.0 - share), (most, share)];
        }
        self.shares.fit(&self.quadratic, &base.correlations, blocks, &self.menus, &mut self.x);
        let form = |j: usize| self.x[j] * (base.correlations[j] - dot(&self.x, self.quadratic.column(j)));
        let earned = (0..base.size()).map(form).sum::<f64>() / (share * total);
        earned.max(allowance.slope).max(1e-12 * base.rss.abs())
    }

    /// Finds each term's excesses, and from them its claim.
    fn appraise_terms(&mut self, base: &Reduced, blocks: &mut [Block], goal: &Goal, price: f64) {
        self.excesses.resize(base.terms.len(), [0.0; 2]);
        self.knapsack.turn_back(&goal.needed);
        vectorised!(
            |_simd| for (index, (block, menu)) in blocks.iter().zip(&mut self.menus).enumerate().rev() {
                let rest = self.knapsack.step_back(index, &menu.values);
                menu.best_by_term(goal.tariff, price, rest, &mut self.excesses[block.terms.clone()]);
            }
        );
        self.excesses.iter_mut().flatten().for_each(|excess| *excess += self.constant);
        self.work += 2 * menu_work(blocks);
        for block in blocks {
            for (i, term) in block.terms.clone().enumerate() {
                let (cost, share) =
                    (goal.tariff.of(1, 0.0, base.term_ranks[term].max(1)).0 as f64, block.share(i));
                let [without, with] = self.excesses[term];
                let nearness = (1.0 + (with - without) / (cost * price)).clamp(0.0, 1.0);
                block.claims[i] =
                    cost * ((share * (1.0 - share)).max(0.0) + NEAR_CLAIM * nearness + LEAST_CLAIM);
            }
        }
    }

    fn evaluate(&mut self, base: &Reduced, blocks: &[Block], goal: &Goal, price: f64) -> f64 {
        let (quadratic, x, m) = (&self.quadratic, &self.x[..base.size()], base.size());
        self.g.copy_from(&base.correlations);
        self.values.clear();
        let is_finite = vectorised!(|simd| {
            let active = x.iter().enumerate().filter(|(_, x)| **x != 0.0);
            combine(simd, &mut self.g, quadratic, active.map(|(j, x)| (j * quadratic.stride(), -x)));
            self.constant = lanes::dot(simd, x, &base.correlations) - lanes::dot(simd, x, &self.g)
                + base.guard * lanes::dot(simd, x, x);
            let mut is_finite = self.constant.is_finite();
            for (block, menu) in blocks.iter().zip(&mut self.menus) {
                is_finite &= menu.evaluate(&self.g[block.columns.clone()], goal.tariff, price);
            }
            let menus = self.menus[..blocks.len()].iter().map(|menu| &menu.values[..]);
            self.values.extend(
                self.knapsack.solve(menus, goal.needed.len()).iter().map(|value| value + self.constant),
            );
            is_finite
        });
        self.work += effort::combination(m, m / 2) + menu_work(blocks);
        if !is_finite {
            self.values.fill(f64::INFINITY);
        }
        self.values.iter().zip(&goal.needed).map(|(value, needed)| value - needed).fold(f64::MIN, f64::max)
    }
}

fn menu_work(blocks: &[Block]) -> u64 {
    blocks.iter().map(|block| effort::block_menu(block.terms.len(), block.width())).sum()
}
