//! The nodes of the native search, and which method takes on each.

use std::sync::{Arc, OnceLock};

use super::blocks::Blocks;
use super::enumerate::MOST_ENUMERATED;
use super::pairs::{PairSearch, Pairs};
use super::reduced::{Reduced, SMALL_PIVOT};
use super::relaxation::{Inheritance, MOST_REFITTED_COLUMNS, Relaxation, Roles, Splitter, factor_work};
use crate::Problem;
use crate::algebra::Cholesky;
use crate::search::{Entry, Tree, Visit, Widths};

/// With more columns than this, cross-products are only ever formed for a few blocks at a time.
const MOST_DENSE_COLUMNS: usize = 4096;
/// More dependent columns than this are too many to branch away one by one.
const MOST_DEPENDENT: usize = 12;
/// Ridge penalties below which the relaxation of a wide problem is loose, and below which it is useless.
const WEAK_RIDGE: f64 = 0.2;
const NEGLIGIBLE_RIDGE: f64 = 1e-4;

pub(super) enum Node {
    /// Choose this many of the free terms.
    Root(usize),
    Blocks(Blocks),
    Region(Region),
    Pairs(Pairs),
}

/// The subsets that hold `included` and `count` of `free`, all of them terms of `base`.
pub(super) struct Region {
    pub(super) base: Arc<Reduced>,
    pub(super) included: Vec<usize>,
    pub(super) free: Vec<usize>,
    pub(super) count: usize,
    pub(super) inheritance: Option<Inheritance>,
}

/// A lane's visit, seen on the unit scale of the standardised data.
pub(super) struct Explorer<'e, 'a, 'h> {
    problem: &'e Problem<'e>,
    pub(super) visit: &'e mut Visit<'a, 'h, Node>,
}

impl Explorer<'_, '_, '_> {
    /// Subsets of these widths matter only if their objective is at most this.
    pub(super) fn cutoff(&self, widths: Widths) -> f64 {
        self.visit.ledger.cutoff(widths) / self.problem.data.total_sum_of_squares()
    }

    pub(super) fn defer(&mut self, node: Node, bound: f64, widths: Widths, fraction: f64) {
        self.visit.defer(node, bound * self.problem.data.total_sum_of_squares(), widths, fraction);
    }

    /// Refits a subset and shows it to the ledger.
    pub(super) fn offer(&mut self, mut terms: Vec<usize>) {
        terms.sort_unstable();
        if !self.visit.ledger.holds(&terms) {
            let entry = Entry::least_squares(self.problem, terms);
            self.visit.work += (500 + self.problem.data.n() * (entry.columns + 2).pow(2) / 12) as u64;
            self.visit.ledger.offer(entry);
        }
    }

    /// Offers the one subset, if any, of a node that has no choice left.
    pub(super) fn offer_all(&mut self, base: &Reduced, included: &[usize], free: &[usize], count: usize) {
        if free.len() == count {
            self.offer(base.with_fixed(&[included, free].concat()));
        }
    }
}

#[derive(Default)]
pub(super) struct Scratch {
    relaxation: Relaxation,
    pairs: PairSearch,
    cholesky: Cholesky,
}

pub(super) struct SubsetTree<'a> {
    problem: &'a Problem<'a>,
    free: &'a [usize],
    /// What all sizes share: the problem with the forced terms in, and its first diagonal.
    root: Option<Arc<Reduced>>,
    root_diagonal: OnceLock<Option<Vec<f64>>>,
}

impl<'a> SubsetTree<'a> {
    pub(super) fn new(problem: &'a Problem<'a>, free: &'a [usize], halt: &dyn Fn() -> bool) -> Self {
        let mut tree = Self { problem, free, root: None, root_diagonal: OnceLock::new() };
        if problem.data.p() <= MOST_DENSE_COLUMNS.max(problem.data.n()) && !halt() {
            tree.root = Some(Arc::new(tree.reduce_from_scratch(free.to_vec())));
        }
        tree
    }

    /// Whether the rows are too few for a diagonal to be of use, ridge apart.
    fn lacks_rows(&self, base: &Reduced) -> bool {
        let (m, rows) = (base.size(), self.problem.data.n().saturating_sub(base.fixed_columns + 1));
        m > rows + 2 || (m > 150 && 4 * m > 3 * rows)
    }

    fn reduce_from_scratch(&self, free: Vec<usize>) -> Reduced {
        let forced = &self.problem.candidates.forced;
        // Groups go through the data, where each is made orthonormal.
        if free.iter().all(|&term| self.problem.candidates.terms[term].len() == 1) {
            let all = Reduced::of_terms(self.problem, [forced.as_slice(), &free].concat());
            if forced.is_empty() && (0..all.size()).all(|j| all.gram.column(j)[j] > SMALL_PIVOT) {
                return all;
            }
            let places: Vec<usize> = (0..all.terms.len()).collect();
            if let Some(reduced) = all.narrowed(&places[..forced.len()], &places[forced.len()..]) {
                return reduced;
            }
        }
        Reduced::from_data(self.problem, forced.clone(), free)
    }

    fn expand_blocks(&self, blocks: Blocks, scratch: &mut Scratch, explorer: &mut Explorer) {
        let Some(terms) = blocks.terms(self.free) else {
            return blocks
                .split()
                .into_iter()
                .for_each(|(part, share)| explorer.visit.defer_unbounded(Node::Blocks(part), share));
        };
        explorer.visit.work += (self.problem.data.n() + 100) as u64 * (terms.len() as u64).pow(2) / 50;
        self.search(Arc::new(self.reduce_from_scratch(terms)), blocks.count, None, scratch, explorer);
    }

    fn expand_region(&self, region: Region, scratch: &mut Scratch, explorer: &mut Explorer) {
        let Region { base, included, free, count, inheritance } = &region;
        if free.len() <= *count {
            return explorer.offer_all(base, included, free, *count);
        }
        if let Some(inheritance) = inheritance.as_ref().filter(|inheritance| !inheritance.refit) {
            return scratch.relaxation.inherit(&region, inheritance, explorer);
        }
        let m = free.len();
        explorer.visit.work += (500 + m * m * (10 + included.len()) / 20) as u64;
        if let Some(narrowed) = base.narrowed(included, free) {
            let inherited = inheritance.as_ref().map(|inheritance| inheritance.narrowed(free));
            return self.search(Arc::new(narrowed), *count, inherited, scratch, explorer);
        }
        let (fixed, terms) = (base.with_fixed(included), free.iter().map(|&term| base.terms[term]).collect());
        let data = self.problem.data;
        let rows = if data.is_compressible() { data.p() } else { data.n() };
        explorer.visit.work += ((rows + 50) * (m + fixed.len()) * (m / 8 + fixed.len() + 4) / 4) as u64;
        self.search(
            Arc::new(Reduced::from_data(self.problem, fixed, terms)),
            *count,
            None,
            scratch,
            explorer,
        );
    }

    /// Searches for `count` of all the terms of `base`, by the method that suits it.
    fn search(
        &self,
        base: Arc<Reduced>,
        count: usize,
        inherited: Option<(Vec<f64>, Roles)>,
        scratch: &mut Scratch,
        explorer: &mut Explorer,
    ) {
        let all: Vec<usize> = (0..base.terms.len()).collect();
        if all.len() <= count {
            return explorer.offer_all(&base, &[], &all, count);
        }
        if count <= MOST_ENUMERATED {
            scratch.relaxation.enumerator.restart(&base);
            return scratch.relaxation.enumerator.run(&base, &[], &all, count, explorer);
        }
        let needed = base.rss - explorer.cutoff(base.widths(&[], &all, count));
        if needed <= 0.0 {
            return branch(base.clone(), strongest(&base), count, explorer);
        }
        let (m, halt) = (base.size(), explorer.visit.halt);
        // A ridge term gives a diagonal at any p, but a small one loses to the pairs for as long as they can cope.
        let weak_ridge = match count {
            ..=4 => self.problem.ridge < 0.5,
            5..=6 => self.problem.ridge < WEAK_RIDGE,
            _ => self.problem.ridge < NEGLIGIBLE_RIDGE,
        };
        if inherited.is_none() && weak_ridge && self.lacks_rows(&base) {
            return search_pairs(base, count, needed, scratch, explorer);
        }
        let splitter = &mut scratch.relaxation.splitter;
        let (diagonal, roles) = inherited.unzip();
        let diagonal = match diagonal {
            Some(diagonal) => splitter.shrunk_to_fit(&base.gram, diagonal, halt),
            None => self.first_diagonal(&base, splitter, halt),
        };
        if let Some(diagonal) = diagonal {
            scratch.relaxation.start(base, diagonal, roles, count, explorer);
            return explorer.visit.work += std::mem::take(&mut scratch.relaxation.splitter.work);
        }
        splitter.work = 0;
        explorer.visit.work += 2 * factor_work(m);
        let dependent = if halt() {
            Vec::new()
        } else {
            scratch.cholesky.dependent_columns(&base.gram, SMALL_PIVOT, MOST_DEPENDENT)
        };
        if dependent.len() == MOST_DEPENDENT && count <= 6 {
            return search_pairs(base, count, needed, scratch, explorer);
        }
        // Leaving a dependent term out restores the rank. Putting it in moves the dependence to fewer columns.
        let term = dependent.first().map_or_else(
            || strongest(&base),
            |&column| base.starts.partition_point(|&start| start <= column) - 1,
        );
        branch(base, term, count, explorer);
    }

    fn first_diagonal(
        &self,
        base: &Arc<Reduced>,
        splitter: &mut Splitter,
        halt: &dyn Fn() -> bool,
    ) -> Option<Vec<f64>> {
        let (m, ridge) = (base.size(), self.problem.ridge);
        // Only Newton steps need the factor of a diagonal that is known to fit.
        let needs_factor = m <= MOST_REFITTED_COLUMNS;
        if ridge >= NEGLIGIBLE_RIDGE && self.lacks_rows(base) {
            // The penalty itself, on columns brought back to unit length. What is held back far exceeds the guard.
            let own = vec![0.98 * ridge / (1.0 + ridge); m];
            return if needs_factor || base.has_groups() {
                splitter.shrunk_to_fit(&base.gram, own, halt)
            } else {
                Some(own)
            };
        }
        if !self.root.as_ref().is_some_and(|root| Arc::ptr_eq(root, base)) {
            return splitter.first(&base.gram, halt);
        }
        // Whichever size gets here first does the work, so none is charged for it.
        let diagonal = self.root_diagonal.get().cloned().unwrap_or_else(|| splitter.first(&base.gram, halt));
        // What one size's clock cut short is no answer for the others.
        if !halt() {
            self.root_diagonal.get_or_init(|| diagonal.clone());
        }
        splitter.work = 0;
        if needs_factor { splitter.shrunk_to_fit(&base.gram, diagonal?, halt) } else { diagonal }
    }
}

impl Tree for SubsetTree<'_> {
    type Node = Node;
    type Scratch = Scratch;

    fn is_wide(&self) -> bool {
        self.root.as_ref().is_none_or(|root| self.problem.ridge < WEAK_RIDGE && self.lacks_rows(root))
    }

    fn expand(&self, node: Node, scratch: &mut Scratch, visit: &mut Visit<Node>) {
        let explorer = &mut Explorer { problem: self.problem, visit };
        explorer.visit.work += 200;
        match (node, &self.root) {
            (Node::Root(count), Some(root)) => self.search(root.clone(), count, None, scratch, explorer),
            (Node::Root(count), None) => {
                self.expand_blocks(Blocks::all(count, self.free.len()), scratch, explorer)
            }
            (Node::Blocks(blocks), _) => self.expand_blocks(blocks, scratch, explorer),
            (Node::Region(region), _) => self.expand_region(region, scratch, explorer),
            (Node::Pairs(pairs), _) => scratch.pairs.resume(pairs, explorer),
        }
    }
}

/// The search by pairs takes single columns, so groups are branched on first.
fn search_pairs(
    base: Arc<Reduced>,
    count: usize,
    needed: f64,
    scratch: &mut Scratch,
    explorer: &mut Explorer,
) {
    let group = (0..base.terms.len()).find(|&term| base.columns(term).len() > 1);
    if let Some(term) = group.or_else(|| scratch.pairs.start(base.clone(), count, needed, explorer).err()) {
        branch(base, term, count, explorer);
    }
}

/// The term that is most correlated with the residual.
fn strongest(base: &Reduced) -> usize {
    let gain = |term: usize| -> f64 {
        base.columns(term).map(|j| base.correlations[j].powi(2) / base.gram.column(j)[j]).sum()
    };
    (0..base.terms.len()).max_by(|&a, &b| gain(a).total_cmp(&gain(b))).unwrap_or(0)
}

/// Splits the search into the subsets with a term and those without, with no bound on either.
fn branch(base: Arc<Reduced>, term: usize, count: usize, explorer: &mut Explorer) {
    let free: Vec<usize> = (0..base.terms.len()).filter(|&other| other != term).collect();
    let share = count as f64 / base.terms.len() as f64;
    explorer.visit.nodes += 1;
    for (included, fraction) in [(vec![], 1.0 - share), (vec![term], share)] {
        let count = count - included.len();
        let widths = base.widths(&included, &free, count);
        let region = Region { base: base.clone(), included, free: free.clone(), count, inheritance: None };
        explorer.defer(Node::Region(region), 0.0, widths, fraction);
    }
}
