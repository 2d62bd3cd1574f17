//! The bounds against every subset below random nodes, on likelihoods that are written out term by term.

use rand::seq::{IndexedRandom, SliceRandom};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use rayon::prelude::*;

use super::*;
use crate::algebra::dot;
use crate::likelihood::design::Design;
use crate::search::{Budget, Entry, TOLERANCE};
use crate::{
    Candidates, Control, Criterion, Deviance, Expansion, Limits, Loss, Observations, PartialSum, Question,
    Splits, Standardised, Subset,
};

/// A logistic likelihood, or Breslow's for rows by falling time, with `tied` rows to a time.
struct Plain {
    design: Standardised,
    events: Vec<bool>,
    weights: Vec<f64>,
    tied: Option<usize>,
}

/// Each term's weight, its first row, and the shares of its rows. A logistic term also has an exponent of 0.
struct PlainExpansion<'a> {
    plain: &'a Plain,
    predictor: Vec<f64>,
    terms: Vec<(f64, usize, Vec<f64>)>,
    residuals: Vec<f64>,
}

impl Deviance for Plain {
    fn design(&self) -> &Standardised {
        &self.design
    }

    fn has_intercept(&self) -> bool {
        self.tied.is_none()
    }

    fn expansion(&self) -> Box<dyn Expansion + '_> {
        Box::new(PlainExpansion {
            plain: self,
            predictor: Vec::new(),
            terms: Vec::new(),
            residuals: Vec::new(),
        })
    }
}

impl Expansion for PlainExpansion<'_> {
    fn move_to(&mut self, predictor: &[f64]) -> f64 {
        let (Plain { events, weights, tied, .. }, n) = (self.plain, predictor.len());
        (self.predictor, self.terms, self.residuals) = (predictor.to_vec(), Vec::new(), vec![0.0; n]);
        let mut deviance = 0.0;
        for row in (0..n).filter(|&row| events[row] || tied.is_none()) {
            let rows = tied.map_or(row..row + 1, |tied| 0..n.min((row / tied + 1) * tied));
            let exponents =
                Vec::from_iter(predictor[rows.clone()].iter().copied().chain(tied.is_none().then_some(0.0)));
            let top = exponents.iter().copied().fold(f64::MIN, f64::max);
            let total: f64 = exponents.iter().map(|exponent| (exponent - top).exp()).sum();
            deviance += 2.0 * weights[row] * (top - f64::from(events[row]) * predictor[row] + total.ln());
            let shares = Vec::from_iter(rows.clone().map(|other| (predictor[other] - top).exp() / total));
            self.residuals[row] += weights[row] * f64::from(events[row]);
            rows.clone()
                .zip(&shares)
                .for_each(|(other, share)| self.residuals[other] -= weights[row] * share);
            self.terms.push((weights[row], rows.start, shares));
        }
        deviance
    }

    fn residuals(&self) -> &[f64] {
        &self.residuals
    }

    fn information(&self, columns: &[&[f64]], out: &mut [f64]) {
        let mut masses = vec![0.0; self.predictor.len()];
        self.terms.iter().for_each(|(weight, first, shares)| {
            crate::algebra::add_scaled(&mut masses[*first..][..shares.len()], *weight, shares)
        });
        crate::algebra::weighted_gram(&masses, columns, out);
        for (weight, first, shares) in &self.terms {
            let means = Vec::from_iter(columns.iter().map(|column| dot(shares, &column[*first..])));
            out.iter_mut()
                .enumerate()
                .for_each(|(at, out)| *out -= weight * means[at / means.len()] * means[at % means.len()]);
        }
    }

    fn spread(&self, change: &[f64]) -> f64 {
        let (least, most) =
            change.iter().fold((0.0f64, 0.0f64), |(least, most), &x| (least.min(x), most.max(x)));
        if self.plain.tied.is_some() { most - least } else { most.max(-least) }
    }

    fn splits(&self, splits: &mut Splits) -> bool {
        if self.plain.tied.is_none() {
            let curvature = |(eta, weight): (&f64, &f64)| weight / (2.0 + eta.exp() + (-eta).exp());
            let curvatures = Vec::from_iter(self.predictor.iter().zip(&self.plain.weights).map(curvature));
            splits.set_rows(&curvatures, self.terms.iter().map(|term| term.2[0]));
            return true;
        }
        splits.start(self.predictor.len());
        let (mut sum, mut done) = (None, 0);
        for (weight, _, shares) in &self.terms {
            (done..shares.len()).for_each(|row| {
                sum = Some(splits.join(sum, PartialSum::row(row, self.predictor[row].exp())))
            });
            done = shares.len();
            sum.into_iter().for_each(|sum| splits.add_term(sum, *weight));
        }
        splits.finish();
        self.predictor.iter().all(|eta| eta.abs() < 100.0)
    }
}

/// Eight columns that may be rare, heavy-tailed, collinear, aliased or separating, with effects of any strength.
fn draw(random: &mut ChaCha8Rng) -> Plain {
    let (n, tied) =
        (*[25, 40, 80].choose(random).unwrap(), *[None, None, Some(1), Some(4)].choose(random).unwrap());
    let mut x: Vec<Vec<f64>> = Vec::new();
    while x.len() < 8 {
        let (kind, noise) = (
            random.random_range(0..10),
            Vec::<f64>::from_iter((0..n).map(|_| random.sample(StandardNormal))),
        );
        let column = |value: &dyn Fn(usize) -> f64| Vec::from_iter((0..n).map(value));
        match (kind, &x[..]) {
            (0, _) => x.push(column(&|i| f64::from(noise[i] > 1.2))),
            (1, _) => x.push(column(&|i| noise[i].powi(3))),
            (2, [.., last]) => x.push(column(&|i| last[i] + 0.2 * noise[i])),
            (3, [.., first, second]) => x.push(column(&|i| first[i] - 0.5 * second[i])),
            (4, _) => x.extend(
                (0..4).map(|level| column(&|i| f64::from((noise[i].abs() * 2.0).min(3.0) as u8 == level))),
            ),
            _ => x.push(noise),
        }
    }
    let effects = Vec::from_iter((0..8).map(|_| [0.0, 0.3, -0.5, 1.5].choose(random).unwrap()));
    let mut latent = Vec::from_iter(
        (0..n).map(|i| (0..8).map(|j| effects[j] * x[j][i]).sum::<f64>() + random.random_range(-3.0..3.0)),
    );
    let mut rows = Vec::from_iter(0..n as u32);
    rows.sort_by(|&a, &b| latent[a as usize].total_cmp(&latent[b as usize]));
    latent.sort_by(f64::total_cmp);
    let events = (0..n)
        .map(|i| if tied.is_some() { i == n - 1 || random.random_bool(0.7) } else { 3 * i >= 2 * n })
        .collect();
    let spread = *[0.0, 0.0, 3.0].choose(random).unwrap();
    let weights = (0..n).map(|_| f64::exp(spread * random.random_range(-1.0..1.0))).collect();
    let observations = Observations { rows: Some(&rows), ..Observations::new(&[], &latent) };
    Plain {
        design: Standardised::new(Observations { x: &x[..8].concat(), ..observations }).unwrap(),
        events,
        weights,
        tied,
    }
}

fn holds(node: &Node, terms: &[usize]) -> bool {
    let count = terms.iter().filter(|term| node.free.contains(term)).count();
    node.chosen.iter().all(|term| terms.contains(term))
        && terms.len() == node.chosen.len() + count
        && (node.fewest..=node.most).contains(&count)
}

/// Bounds a random node against a cutoff that a few of its subsets just reach. Says whether the bound ruled any out.
fn check_node(seed: u64) -> bool {
    let random = &mut ChaCha8Rng::seed_from_u64(seed);
    let (plain, ridge, control) =
        (draw(random), *[0.0, 0.0, 0.0, 0.0, 0.02, 0.5].choose(random).unwrap(), Control::default());
    let mut candidates = Candidates::columns(8, []);
    if random.random_bool(0.25) {
        candidates.terms.splice(0..2, std::iter::once(0..2));
    }
    candidates.nbest = random.random_range(1..=2);
    let ridges =
        Vec::from_iter((0..8).filter(|_| ridge > 0.0).map(|_| ridge * random.random_range(0.5..2.0)));
    let design = Design::new(&plain, &candidates, &ridges, &Budget::start(&Limits::default(), &control));
    let (fitter, perspective) = (&mut Fitter::new(&design, &|| false), Perspective::default());
    let mut free = Vec::from_iter(0..candidates.terms.len());
    free.shuffle(random);
    let mut node = Node { free: free.clone(), most: free.len(), ..Node::default() };
    node.fit_in_full(fitter, f64::INFINITY);
    perspective.prepare(&mut node, fitter);
    let (chosen, left_out, count) =
        (random.random_range(0..3), random.random_range(0..2), random.random_range(2..4));
    let node = node
        .including(&free[..chosen])
        .and_then(|node| node.excluding(&free[chosen..chosen + left_out]))
        .unwrap();
    let (question, node) = if random.random_bool(0.4) {
        let penalties = (0..=8).map(|rank| random.random_range(2.0..2.2) * f64::from(rank)).collect();
        (
            Question::lowest(
                Criterion { loss: Loss::Proportional(1.0), penalties },
                (0..=free.len()).collect(),
            ),
            node,
        )
    } else {
        (Question::size(chosen + count), Node { fewest: count, most: count, ..node })
    };
    let subsets = (0..1 << free.len())
        .map(|mask: u32| Vec::from_iter((0..free.len()).filter(|term| mask >> term & 1 == 1)));
    let fit = |terms: Vec<usize>| {
        fitter.entry(terms.clone(), Coefficients::default().on(design.columns_of(&terms)))
    };
    let mut entries: Vec<Entry> = subsets.filter(|terms| holds(&node, terms)).map(fit).collect();
    let key = |entry: &Entry| {
        question.criterion.as_ref().map_or(entry.high, |criterion| criterion.score(entry.high, entry.rank))
    };
    entries.sort_by(|a, b| key(a).total_cmp(&key(b)));

    let base =
        RoughFit::new(fitter, node.start(design.columns_of(&node.chosen)), (0.0, f64::INFINITY)).unwrap();
    for FirstStep { term, bound, .. } in perspective.first_steps(&node, &base, fitter).unwrap_or_default() {
        let terms = node.subset_with(&[term]);
        assert!(
            bound <= fitter.entry(terms.clone(), Coefficients::default().on(design.columns_of(&terms))).high,
            "seed {seed}"
        );
    }

    // With one best subset, those that a redundant term makes equal may be passed over, so the best alone must stay.
    let wanted = if candidates.nbest == 1 { 1 } else { random.random_range(1..4).min(entries.len()) };
    let single = Candidates { nbest: 1, ..candidates.clone() };
    let (mut pool, last) = (SolutionPool::new(&question, &single, TOLERANCE), &entries[wanted - 1]);
    pool.offer(Entry {
        subset: Subset { terms: last.subset.terms.clone(), objective: last.high },
        high: last.high * 1.0001 + 1e-4,
        ..last.clone()
    });
    let mut node = Node { bound: 0.0, ..node };
    while node.most > 1 && node.only_subset().is_none() {
        let verdict = match ridge > 0.1 {
            true => perspective.with_workspace(|workspace| workspace.bound_by_ridge(node, fitter, &pool)),
            false => perspective.bound(node, fitter, &pool),
        };
        match verdict {
            Verdict::Closed => {
                assert!(
                    candidates.nbest == 1 && chosen > 0 && entries[0].rank < entries[0].subset.terms.len(),
                    "seed {seed}"
                );
                return true;
            }
            Verdict::Again(next) => node = next,
            Verdict::Branch(next, _) | Verdict::SplitSizes(next) | Verdict::NoBound(next) => {
                node = next;
                break;
            }
        }
    }
    let stays = |entry: &Entry| holds(&node, &entry.subset.terms);
    assert!(entries.iter().filter(|entry| stays(entry)).all(|entry| node.bound <= entry.high), "seed {seed}");
    let mut ties = entries.iter().take_while(|entry| key(entry) <= key(last) + 1e-7);
    let has_redundant = |entry: &Entry| entry.rank < entry.subset.terms.len();
    assert!(
        if candidates.nbest == 1 {
            ties.any(|entry| stays(entry) || (question.criterion.is_some() && has_redundant(entry)))
        } else {
            ties.all(stays)
        },
        "seed {seed}"
    );
    !entries.iter().all(stays) && node.bound > 0.0
}

#[test]
fn no_bound_passes_a_subset_below_its_node() {
    let nodes = std::env::var("BESTSUB_PROBLEMS").map_or(200u64, |count| count.parse().unwrap());
    // In the further node, a second pass bounds fewer sizes than the first.
    let narrowed = (0..nodes).into_par_iter().chain([4801]).filter(|&seed| check_node(seed)).count();
    println!("{narrowed} of {nodes} nodes were narrowed");
    assert!(4 * narrowed as u64 > nodes, "only {narrowed} nodes were narrowed");
}
