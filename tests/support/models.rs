//! Data sets in every family: seeded draws, and the files behind the reference results.

use bestsub::data::{Dataset, Frame, Prepared, ReadOptions, Response, Roles, Term, TermKind, Ties};
use bestsub::replicate::random_stream;
use nalgebra::DMatrix;
use rand::Rng;
use rand_distr::StandardNormal;
use serde_json::Value;

/// The kinds of response that [`draw`] makes.
pub const FAMILIES: [&str; 4] = ["linear", "logistic", "efron", "breslow"];

/// A data set with the columns `x0`, `x1` and so on.
pub fn dataset(x: DMatrix<f64>, response: Response) -> Dataset {
    let names = (0..x.ncols()).map(|j| format!("x{j}")).collect();
    Dataset::new(x, names, response).unwrap()
}

/// Correlated columns with effects that fade, and tied times. Odd seeds have weights. Every third seed has a
/// forced term and a term of two columns.
pub fn draw(family: &str, n: usize, p: usize, seed: u64) -> Dataset {
    let mut random = random_stream(seed, family, 0);
    let mut x = DMatrix::from_fn(n, p, |_, _| random.sample::<f64, _>(StandardNormal));
    (1..p).for_each(|j| x.set_column(j, &(x.column(j) + 0.6 * x.column(j - 1))));
    let effect = |j: usize| (-0.6f64).powi(j as i32);
    let eta: Vec<f64> =
        x.row_iter().map(|row| row.iter().enumerate().map(|(j, x)| effect(j) * x).sum()).collect();
    let mut uniform = || random.random::<f64>();
    let response = match family {
        "linear" => Response::Linear(eta.iter().map(|eta| eta + 5.0 * uniform()).collect()),
        "logistic" => {
            Response::Logistic(eta.iter().map(|eta| uniform() * (1.0 + (-eta).exp()) < 1.0).collect())
        }
        _ => Response::Cox {
            time: eta.iter().map(|eta| (-8.0 * uniform().ln() / eta.exp()).ceil()).collect(),
            event: (0..n).map(|_| uniform() < 0.7).collect(),
            ties: if family == "efron" { Ties::Efron } else { Ties::Breslow },
        },
    };
    let mut data = dataset(x, response);
    if seed % 2 == 1 {
        data = data.with_weights((0..n).map(|_| 0.3 + 2.0 * uniform()).collect()).unwrap();
    }
    if seed.is_multiple_of(3) && p >= 5 {
        let mut terms = data.terms().to_vec();
        terms.splice(
            2..4,
            [Term {
                name: "pair".into(),
                columns: 2..4,
                kind: TermKind::Group,
                forced: false,
                margins: Vec::new(),
            }],
        );
        terms[3].forced = true;
        data = data.with_terms(terms).unwrap();
    }
    data
}

/// The strings of a JSON array.
pub fn strings(array: &Value) -> Vec<String> {
    array.as_array().into_iter().flatten().map(|text| text.as_str().unwrap().to_owned()).collect()
}

/// The data of a reference result, with any change to the roles that it names.
pub fn data_of(expected: &Value, adjust: impl FnOnce(&mut Roles)) -> Prepared {
    let response = &expected["response"];
    let mut roles = match expected["family"].as_str().unwrap() {
        "gaussian" => Roles::linear(response.as_str().unwrap()),
        "binomial" => Roles::logistic(response.as_str().unwrap()),
        "poisson" => Roles::poisson(response.as_str().unwrap()),
        _ => Roles::cox(response[0].as_str().unwrap(), response[1].as_str().unwrap()),
    };
    roles.predictors = strings(&expected["predictors"]);
    adjust(&mut roles);
    let path = super::reference(&format!("data/{}", expected["data"].as_str().unwrap()));
    Frame::read(path, &ReadOptions::default()).unwrap().prepare(&roles).unwrap()
}

/// Every reference result whose name starts with the prefix.
pub fn all_expected(prefix: &str) -> Vec<Value> {
    let folders = super::REFERENCE_FOLDERS.map(|folder| super::in_repository(folder).join("expected"));
    let files = folders.iter().flat_map(std::fs::read_dir).flatten();
    let mut names: Vec<_> = files.map(|file| file.unwrap().file_name().into_string().unwrap()).collect();
    names.retain(|name| name.starts_with(prefix) && name.ends_with(".json"));
    names.sort();
    names.dedup();
    assert!(!names.is_empty(), "no reference result starts with {prefix}");
    names.iter().map(|name| super::expected(name.trim_end_matches(".json"))).collect()
}

/// One of the bundled files.
pub fn bundled(name: &str, roles: &Roles) -> Prepared {
    let frame = Frame::read(super::in_repository(&format!("data/{name}.csv")), &ReadOptions::default());
    frame.unwrap().prepare(roles).unwrap()
}
