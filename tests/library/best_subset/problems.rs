//! Random problems that are made to trip a proof.

use bestsub::data::{Dataset, Response, Term, TermKind, Ties};
use bestsub::replicate::random_stream;
use nalgebra::{DMatrix, DVector};
use rand::Rng;
use rand::seq::IndexedRandom;
use rand_distr::StandardNormal;

use crate::support::models::{dataset, draw};

pub const LIKELIHOODS: [&str; 3] = ["logistic", "efron", "breslow"];

/// Independent terms with one effect, so that bounds are close calls and must count several terms at once.
pub fn evenly_matched(seed: u64) -> Dataset {
    let random = &mut random_stream(seed, "evenly matched", 0);
    let (n, effect) = (*[100, 400].choose(random).unwrap(), *[0.1, 0.3].choose(random).unwrap());
    let x = DMatrix::from_fn(n, 9, |_, _| random.sample::<f64, _>(StandardNormal));
    let time: Vec<f64> =
        x.row_iter().map(|row| -random.random::<f64>().ln() / (effect * row.sum()).exp()).collect();
    let event = time.iter().map(|&time| time < 1.0).collect();
    dataset(
        x,
        if seed.is_multiple_of(2) {
            Response::Logistic(event)
        } else {
            Response::Cox { time, event, ties: Ties::Efron }
        },
    )
}

/// A small problem with up to three traps: collinearity, separation, outliers, extreme scales and weights.
pub fn hostile(seed: u64) -> Dataset {
    let random = &mut random_stream(seed, "hostile", 0);
    let (n, p) = (*[8, 15, 30, 60, 120].choose(random).unwrap(), random.random_range(3..=7));
    let plain = draw(LIKELIHOODS.choose(random).unwrap(), n, p, seed);
    let outcome: Vec<f64> = match plain.response() {
        Response::Logistic(event) => event.iter().map(|&event| f64::from(event) - 0.5).collect(),
        Response::Cox { time, .. } | Response::Linear(time) => time.iter().map(|time| -time).collect(),
        other => panic!("no check for {other:?}"),
    };
    let (mut x, mut weights) = (plain.x().clone(), plain.weights().map(<[f64]>::to_vec));
    for _ in 0..random.random_range(0..=3) {
        let (trap, tiny) = (random.random_range(0..11), 10f64.powi(-random.random_range(1..=5)));
        let [a, b, c] = rand::seq::index::sample_array(random, p).unwrap();
        let top = outcome.iter().copied().fold(f64::MIN, f64::max);
        for row in 0..n {
            let noise: f64 = random.sample(StandardNormal);
            x[(row, a)] = match trap {
                0 => -2.0 * x[(row, b)],
                1 => x[(row, b)] + x[(row, c)],
                2 => x[(row, b)] + tiny * noise,
                3 => x[(row, b)] + tiny * (outcome[row] + noise),
                4 => outcome[row] + tiny * noise,
                5 => f64::from(outcome[row] == top && noise > 0.5),
                6 => f64::from(noise > 1.0),
                7 => noise.powi(7),
                8 => 3.0,
                9 => x[(row, a)] * tiny.powi(20),
                _ => x[(row, a)].round(),
            };
        }
        if random.random_bool(0.1) {
            weights =
                Some((0..n).map(|_| tiny * 100.0 * random.sample::<f64, _>(StandardNormal).exp()).collect());
        }
    }
    let mut data = dataset(x, plain.response().clone()).with_terms(plain.terms().to_vec()).unwrap();
    if let Some(weights) = weights {
        data = data.with_weights(weights).unwrap();
    }
    if random.random_bool(0.1) { data.without_intercept() } else { data }
}

/// A problem with enough rows for the perspective bound, and with what strains it: rare and separating dummies, full
/// sets of dummies, sums, heavy tails, strong effects, heavy ties, strata and extreme weights.
pub fn rugged(seed: u64) -> Dataset {
    let random = &mut random_stream(seed, "rugged", 0);
    let (n, p) = (*[20, 40, 80].choose(random).unwrap(), random.random_range(6..=7));
    let (mut columns, mut widths) = (Vec::<DVector<f64>>::new(), Vec::new());
    while columns.len() < p {
        let (noise, before) =
            (DVector::from_fn(n, |_, _| random.sample::<f64, _>(StandardNormal)), columns.len());
        let dummies = |levels| {
            (0..levels)
                .map(|level| {
                    noise.map(|x| f64::from((1.5 * x.abs()).min(f64::from(levels - 1)) as u8 == level))
                })
                .collect::<Vec<_>>()
        };
        let kind = random.random_range(0..12);
        match (kind, &columns[..]) {
            (0 | 1, _) => columns.push(noise.map(|x| f64::from(x > 1.3))),
            (2, _) => columns.push(noise.map(|x| x.powi(5))),
            (3, [.., last]) => columns.push(last + noise * 10f64.powi(-random.random_range(0..5))),
            (4, [.., first, second]) => columns.push(first + second),
            (5, _) => columns.extend(dummies(random.random_range(2..=4))),
            (6, _) => columns.extend(dummies(3).split_off(1)),
            _ => columns.push(noise),
        }
        columns.truncate(p);
        let added = columns.len() - before;
        widths.extend(if kind == 6 { vec![added] } else { vec![1; added] });
    }
    let x = DMatrix::from_columns(&columns);
    let eta = (&x * DVector::from_fn(p, |_, _| *[0.0, 0.0, 0.4, -0.6, 2.0].choose(random).unwrap()))
        .map(|eta| eta.clamp(-6.0, 6.0));
    let (family, grain) = (random.random_range(0..5), *[1.0, 5.0, 1e6].choose(random).unwrap());
    let waits: Vec<f64> = eta.iter().map(|eta| -random.random::<f64>().ln() / eta.exp()).collect();
    let response = match family {
        0 | 1 => Response::Logistic(waits.iter().map(|&wait| wait < 0.6).collect()),
        2 => Response::Poisson(waits.iter().map(|wait| (1.0 / wait).min(20.0).floor()).collect()),
        _ => Response::Cox {
            time: waits.iter().map(|wait| (grain * wait).ceil()).collect(),
            event: (0..n).map(|_| random.random_bool(0.7)).collect(),
            ties: if family == 3 { Ties::Efron } else { Ties::Breslow },
        },
    };
    let (mut data, mut end) = (dataset(x, response), 0);
    let term = |&width: &usize| {
        end += width;
        let (kind, forced) = (
            if width > 1 { TermKind::Group } else { data.terms()[0].kind.clone() },
            random.random_bool(0.03),
        );
        Term { columns: end - width..end, kind, forced, ..data.terms()[end - 1].clone() }
    };
    let terms = widths.iter().map(term).collect();
    data = data.with_terms(terms).unwrap();
    if family > 2 && random.random_bool(0.2) {
        data = data.with_strata((0..n).map(|_| random.random_range(0..3)).collect()).unwrap();
    }
    let decades = *[0.0, 0.0, 0.5, 3.0].choose(random).unwrap();
    data.with_weights((0..n).map(|_| 10f64.powf(decades * random.random_range(-1.0..1.0))).collect()).unwrap()
}

/// Three factors that share their last level, and a number.
pub fn shared_level(family: &str, seed: u64) -> Dataset {
    let (plain, random) = (draw(family, 90, 7, 6 * seed + 2), &mut random_stream(seed, "shared level", 0));
    let mut x = plain.x().clone();
    for row in 0..90 {
        let none = plain.x()[(row, 0)] > 0.6;
        for factor in 0..3 {
            let yes = plain.x()[(row, factor + 1)] + random.sample::<f64, _>(StandardNormal) > 0.0;
            (x[(row, 2 * factor)], x[(row, 2 * factor + 1)]) = (f64::from(yes && !none), f64::from(none));
        }
    }
    let term = |at: usize| Term {
        name: format!("t{at}"),
        columns: 2 * at..7.min(2 * at + 2),
        kind: TermKind::Group,
        forced: false,
        margins: Vec::new(),
    };
    dataset(x, plain.response().clone()).with_terms((0..4).map(term).collect()).unwrap()
}
