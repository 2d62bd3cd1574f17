//! Small seeded problems, from the ordinary to the hostile.

use bestsub_solver::{Candidates, Constraint, Constraints, Observations, Problem, Standardised};
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

#[derive(Clone, Debug, PartialEq)]
pub struct Case {
    /// The columns.
    pub x: Vec<Vec<f64>>,
    pub y: Vec<f64>,
    pub weights: Option<Vec<f64>>,
    pub intercept: bool,
    pub ridge: f64,
    pub candidates: Candidates,
    pub rules: Vec<Rule>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Rule {
    AtMostOne(Vec<usize>),
    AtLeastOne(Vec<usize>),
    Requires(usize, Vec<usize>),
    Budget(Vec<(usize, f64)>, f64),
}

impl Rule {
    pub fn admits(&self, subset: &[usize]) -> bool {
        let held = |terms: &[usize]| terms.iter().filter(|term| subset.contains(term)).count();
        match self {
            Self::AtMostOne(terms) => held(terms) <= 1,
            Self::AtLeastOne(terms) => held(terms) >= 1,
            Self::Requires(term, others) => !subset.contains(term) || held(others) >= 1,
            Self::Budget(costs, most) => subset.iter().map(|&term| costs[term].1).sum::<f64>() < most + 0.01,
        }
    }
}

pub fn normals(random: &mut ChaCha8Rng, n: usize) -> Vec<f64> {
    (0..n).map(|_| random.sample(StandardNormal)).collect()
}

/// The weighted sum of the vectors.
pub fn mix(parts: &[(f64, &[f64])]) -> Vec<f64> {
    (0..parts[0].1.len()).map(|i| parts.iter().map(|(weight, part)| weight * part[i]).sum()).collect()
}

impl Case {
    /// Sizes 1 to `largest` with no constraints.
    pub fn plain(x: Vec<Vec<f64>>, y: Vec<f64>, largest: usize) -> Self {
        let candidates = Candidates::columns(x.len(), 1..=largest.min(x.len()));
        Self { x, y, weights: None, intercept: true, ridge: 0.0, candidates, rules: Vec::new() }
    }

    /// Correlated columns of either sign, and a sparse signal at the given signal-to-noise ratio.
    pub fn correlated(seed: u64, n: usize, p: usize, largest: usize, snr: f64) -> Self {
        let random = &mut ChaCha8Rng::seed_from_u64(seed);
        let (rho, block): (f64, _) =
            (*[0.0, 0.35, 0.7, 0.9, 0.99].choose(random).unwrap(), random.random_range(2..=p.max(2)));
        let (chained, mut shared) = (random.random_bool(0.5), Vec::new());
        let mut x: Vec<Vec<f64>> = Vec::new();
        for j in 0..p {
            if j % block == 0 {
                shared = normals(random, n);
            }
            let sign = if random.random_bool(0.3) { -1.0 } else { 1.0 };
            x.push(mix(&[(sign * rho.sqrt(), &shared), ((1.0 - rho).sqrt(), &normals(random, n))]));
            if chained {
                shared = x[j].clone();
            }
        }
        let mut case = Self::plain(x, Vec::new(), largest);
        case.draw_response(random, snr);
        case
    }

    /// An ordinary problem of any shape, small enough for brute force.
    pub fn ordinary(seed: u64) -> Self {
        let random = &mut ChaCha8Rng::seed_from_u64(!seed);
        let shapes: &[(usize, usize)] = if random.random_bool(0.9) {
            &[(3, 3), (6, 6), (7, 7), (8, 8), (9, 5), (11, 4)]
        } else {
            &[(10, 10), (12, 6), (14, 5), (18, 4)]
        };
        let (p, largest) = *shapes.choose(random).unwrap();
        let n = *[4, 7, 9, p + 1, p + 4, 30].choose(random).unwrap();
        Self::correlated(seed, n, p, largest, *[0.01, 0.4, 3.0, 100.0].choose(random).unwrap())
    }

    /// An ordinary problem with up to three numerical traps.
    pub fn hostile(seed: u64) -> Self {
        let (mut case, random) = (Self::ordinary(seed), &mut ChaCha8Rng::seed_from_u64(seed ^ 0x5eed));
        let mut traps: Vec<u32> =
            (0..random.random_range(1..=3)).map(|_| random.random_range(0..11)).collect();
        traps.sort_unstable();
        // Rescaling twice would leave the range of a double.
        traps.dedup_by(|a, b| a == b && *a >= 9);
        traps.into_iter().for_each(|trap| case.set_trap(trap, random));
        case
    }

    /// Factors as people have them: with a shared level, nested, or as a full set of single dummies, beside a few
    /// numbers and perhaps their sum.
    pub fn aliased(seed: u64) -> Self {
        let random = &mut ChaCha8Rng::seed_from_u64(seed ^ 0xa11a5);
        let n = *[14, 30, 60].choose(random).unwrap();
        let none: Vec<bool> = (0..n).map(|_| random.random_bool(0.3)).collect();
        let (mut x, mut terms) =
            (Self::correlated(seed, n, random.random_range(2..=4), 1, 1.0).x, Vec::new());
        if random.random_bool(0.3) {
            x.push(mix(&[(1.0, &x[0]), (-2.0, &x[1])]));
        }
        terms.extend((0..x.len()).map(|j| j..j + 1));
        let mut previous: Vec<usize> = (0..n).map(|_| random.random_range(0..2)).collect();
        while terms.len() < 8 {
            let (kind, count) = (random.random_range(0..4), random.random_range(2..=4));
            let mut level = |row: usize| match kind {
                0 | 1 if none[row] => count,
                2 => previous[row] % 2 * 2 + random.random_range(0..2),
                _ => random.random_range(0..count),
            };
            previous = (0..n).map(&mut level).collect();
            let (singly, start) = (random.random_bool(0.3), x.len());
            let levels = usize::from(!singly)..=previous.iter().copied().max().unwrap().max(1);
            x.extend(levels.map(|level| previous.iter().map(|&own| f64::from(own == level)).collect()));
            if singly { terms.extend((start..x.len()).map(|j| j..j + 1)) } else { terms.push(start..x.len()) }
        }
        let mut case = Self::plain(x, Vec::new(), 0);
        case.draw_response(random, [0.3, 2.0, 30.0][seed as usize % 3]);
        let forced = Vec::from_iter(random.random_bool(0.3).then(|| random.random_range(0..terms.len())));
        let smallest = forced.len() + *[0, 0, 0, 1, 3].choose(random).unwrap();
        let (sizes, nbest) = ((smallest..=terms.len()).collect(), *[1, 1, 1, 3].choose(random).unwrap());
        case.candidates = Candidates { terms, forced, sizes, nbest, ..case.candidates };
        if random.random_bool(0.3) {
            case.weights = Some(normals(random, n).iter().map(|z| z.exp()).collect());
        }
        case
    }

    /// A dummy for each of a dozen levels or more, too many for a block to enumerate, beside a few other columns.
    pub fn many_levels(seed: u64) -> Self {
        let random = &mut ChaCha8Rng::seed_from_u64(seed ^ 0x1e7e15);
        let (levels, n) = (random.random_range(11..=12), 36);
        let level: Vec<usize> = (0..n)
            .map(|row| {
                if row < levels {
                    row
                } else {
                    random.random_range(0..levels).min(random.random_range(0..levels))
                }
            })
            .collect();
        let mut x = Self::correlated(seed, n, random.random_range(1..=2), 1, 1.0).x;
        x.extend((0..levels).map(|own| level.iter().map(|&level| f64::from(level == own)).collect()));
        let mut case = Self::plain(x, Vec::new(), if seed.is_multiple_of(4) { 20 } else { 5 });
        case.candidates.sizes.insert(0, 0);
        case.candidates.nbest = *[1, 1, 4].choose(random).unwrap();
        case.draw_response(random, [0.1, 1.0, 30.0][seed as usize % 3]);
        case
    }

    /// A problem with rows to spare, which the block bound takes on.
    pub fn for_blocks(seed: u64) -> Self {
        let draw = |seed: u64, kind: u64| match kind {
            0 => Self::many_levels(seed),
            1..=7 => Self::aliased(seed),
            8..=12 => Self::hostile(seed),
            _ => Self::hostile(seed).constrained(seed),
        };
        (64 * seed..)
            .map(|attempt| draw(attempt, seed % 23))
            .find(|case| case.y.len() > case.x.len() + 3 && case.x.len() > 5)
            .unwrap()
    }

    /// The same problem with a few side constraints of any kinds. Each is also kept as a test that shares no code with it.
    pub fn with_rules(mut self, seed: u64) -> Self {
        let (random, count) = (&mut ChaCha8Rng::seed_from_u64(seed ^ 0x2a1e5), self.candidates.terms.len());
        let mut rules = Vec::new();
        for _ in 0..random.random_range(1..=5) {
            let wanted = count.min(random.random_range(2..=4));
            let terms = rand::seq::index::sample(random, count, wanted).into_vec();
            let costs = Vec::from_iter(
                (0..count).map(|term| (term, [0.0, 0.1, 0.2, 1.0][random.random_range(0..4)])),
            );
            let (rule, test) = match random.random_range(0..6) {
                0 => (Constraint::at_most_one(&terms), Rule::AtMostOne(terms)),
                1 => (Constraint::at_least_one(&terms), Rule::AtLeastOne(terms)),
                2 => (Constraint::budget(&costs, 1.3), Rule::Budget(costs, 1.3)),
                _ => (
                    Constraint::requires(terms[0], &terms[1..wanted.min(3)]),
                    Rule::Requires(terms[0], terms[1..wanted.min(3)].to_vec()),
                ),
            };
            rules.push(rule);
            self.rules.push(test);
        }
        self.candidates.constraints = Constraints::new(count, rules).unwrap();
        self
    }

    /// The same data under a random combination of constraints.
    pub fn constrained(mut self, seed: u64) -> Self {
        let random = &mut ChaCha8Rng::seed_from_u64(seed ^ 0xc0de);
        let (p, mut largest) = (self.x.len(), self.candidates.sizes.len());
        if random.random_bool(0.4) {
            let (mut terms, mut start) = (Vec::new(), 0);
            while start < p {
                let end = p.min(start + [1, 1, 1, 2, 3].choose(random).unwrap());
                terms.push(start..end);
                start = end;
            }
            largest = terms.len().min(largest + 1);
            self.candidates.terms = terms;
        }
        if random.random_bool(0.3) {
            let count = self.candidates.terms.len();
            self.candidates.forced =
                rand::seq::index::sample(random, count, count.min(1 + seed as usize % 2)).into_vec();
            self.candidates.forced.sort_unstable();
        }
        self.candidates.sizes = (self.candidates.forced.len()..=largest).collect();
        self.candidates.nbest = *[1, 1, 2, 5].choose(random).unwrap();
        self.ridge = *[0.0, 0.0, 0.0, 1e-8, 0.01, 2.0].choose(random).unwrap();
        self.intercept = random.random_bool(0.8);
        if random.random_bool(0.3) {
            self.weights = Some(normals(random, self.y.len()).iter().map(|z| z.exp()).collect());
        }
        self
    }

    /// Hands the case to `solve` as the solver's own problem.
    pub fn with_problem<T>(&self, solve: impl FnOnce(&Problem) -> T) -> T {
        let x = self.x.concat();
        let observations = Observations {
            weights: self.weights.as_deref(),
            intercept: self.intercept,
            ..Observations::new(&x, &self.y)
        };
        let data = Standardised::new(observations).unwrap();
        solve(&Problem::new(&data, self.candidates.clone(), self.ridge).unwrap())
    }

    fn draw_response(&mut self, random: &mut ChaCha8Rng, snr: f64) {
        let (n, count) = (self.x[0].len(), random.random_range(1..=self.x.len().min(6)));
        let truth: Vec<&Vec<f64>> = self.x.choose_multiple(random, count).collect();
        let parts: Vec<(f64, &[f64])> = truth
            .iter()
            .map(|column| (*[1.0, 1.0, -1.0, 0.5].choose(random).unwrap(), &column[..]))
            .collect();
        self.y = mix(&[(1.0, &mix(&parts)), ((count as f64 / snr).sqrt(), &normals(random, n))]);
    }

    fn set_trap(&mut self, trap: u32, random: &mut ChaCha8Rng) {
        let n = self.y.len();
        let mut order: Vec<usize> = (0..self.x.len()).collect();
        order.shuffle(random);
        let (a, b, c) = (order[0], order[1], order[2]);
        let tiny = 10f64.powi(-*[2, 3, 4, 5, 6, 7, 8, 9, 14, 15].choose(random).unwrap());
        match trap {
            // Few distinct values give exact ties and exact dependence.
            0 => self
                .x
                .iter_mut()
                .chain([&mut self.y])
                .flatten()
                .for_each(|value| *value = value.round().clamp(-1.0, 1.0)),
            1 => self.x[a] = vec![*[0.0, 0.1, 7.0].choose(random).unwrap(); n],
            2 => self.x[a] = mix(&[(*[1.0, -2.0].choose(random).unwrap(), &self.x[b])]),
            3 if random.random_bool(0.5) => self.x[a] = mix(&[(1.0, &self.x[b]), (1.0, &self.x[c])]),
            // A start, an end and the short duration between them.
            3 => self.x[a] = mix(&[(1.0, &self.x[b]), (tiny, &self.x[c])]),
            4 => self.x[a] = mix(&[(1.0, &self.x[b]), (tiny, &normals(random, n))]),
            // A suppressor pair: only the tiny difference of two columns explains y.
            5 => self.x[a] = mix(&[(1.0, &self.x[b]), (tiny, &self.y), (0.3 * tiny, &normals(random, n))]),
            6 | 7 => {
                let snr = *[1e4, 1e8, 1e12, 1e18, f64::INFINITY].choose(random).unwrap();
                self.draw_response(random, snr);
            }
            8 => self.x[c].iter_mut().for_each(|value| *value += 1e9),
            9 => self
                .x
                .iter_mut()
                .for_each(|column| *column = mix(&[(2f64.powi(random.random_range(-600..600)), column)])),
            _ => self.y = mix(&[(10f64.powi(random.random_range(-100..100)), &self.y)]),
        }
    }
}
