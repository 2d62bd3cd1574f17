//! Real predictors, with true ones chosen as by Bühlmann and Mandozzi (2014).

use bestsub_solver::algebra::{cross_products, dot};
use bestsub_solver::{Observations, Standardised};
use rand::seq::{SliceRandom, index};

use super::predictors::Predictors;
use super::{Design, Matrix, Position, Random};
use crate::{Error, Result};

/// Columns whose correlations with all earlier ones are held at once.
const BAND: usize = 64;

pub(super) fn draw(design: &Design, matrix: &Matrix, random: &mut Random) -> Result<Predictors> {
    let samples = matrix.samples();
    let mut rows = index::sample(random, samples, design.n).into_vec();
    rows.sort_unstable();
    let genes = varying_genes(matrix, &rows, design.p, random)?;
    // Genes are standardised over all samples, so inner products are the correlations in Sigma.
    let raw = genes.iter().map(|&gene| matrix.column(gene)).collect::<Vec<_>>().concat();
    let unit = Standardised::new(Observations::new(&raw, &vec![0.0; samples]))?;
    let columns: Vec<_> = (0..design.p).map(|j| unit.column(j)).collect();
    let truth = match design.position {
        Position::Correlated => most_correlated(&columns, design.true_count, |r| r),
        Position::CorrelatedAbsolute => most_correlated(&columns, design.true_count, f64::abs),
        _ => index::sample(random, design.p, design.true_count).into_vec(),
    };
    let names = genes.iter().map(|&gene| matrix.genes()[gene].clone()).collect();
    Ok(Predictors { x: rows_of(&unit, &rows), names, truth, genes: Some(unit) })
}

/// These rows of the genes, which have variance 1 over all samples.
pub(super) fn rows_of(genes: &Standardised, rows: &[usize]) -> Vec<f64> {
    let (unit_variance, mut x) =
        (((genes.n() - 1) as f64).sqrt(), Vec::with_capacity(rows.len() * genes.p()));
    for column in genes.x().chunks(genes.n()) {
        x.extend(rows.iter().map(|&row| unit_variance * column[row]));
    }
    x
}

/// `p` genes that are not constant in these rows, in random order.
fn varying_genes(matrix: &Matrix, rows: &[usize], p: usize, random: &mut Random) -> Result<Vec<usize>> {
    let mut order: Vec<usize> = (0..matrix.genes().len()).collect();
    order.shuffle(random);
    let varies = |&gene: &usize| {
        let column = matrix.column(gene);
        rows.iter().any(|&row| column[row] != column[rows[0]])
    };
    let genes: Vec<_> = order.into_iter().filter(varies).take(p).collect();
    if genes.len() < p {
        return Err(Error::input(format!(
            "only {} genes of {} vary in the {} samples drawn, fewer than p = {p}",
            genes.len(),
            matrix.name(),
            rows.len()
        )));
    }
    Ok(genes)
}

/// The first column of the closest pair, and the columns closest to it: its partner is one of them.
fn most_correlated(columns: &[&[f64]], count: usize, closeness: impl Fn(f64) -> f64) -> Vec<usize> {
    let (mut first, mut closest) = (0, f64::NEG_INFINITY);
    let mut products = Vec::new();
    for start in (0..columns.len()).step_by(BAND) {
        let end = columns.len().min(start + BAND);
        products.resize(end * (end - start), 0.0);
        cross_products(&columns[..end], &columns[start..end], &mut products);
        for (j, with_earlier) in (start..).zip(products.chunks(end)) {
            for (i, &correlation) in with_earlier[..j].iter().enumerate() {
                if closeness(correlation) > closest {
                    (first, closest) = (i, closeness(correlation));
                }
            }
        }
    }
    let mut to_first: Vec<_> = columns.iter().map(|column| closeness(dot(column, columns[first]))).collect();
    to_first[first] = f64::INFINITY;
    let mut order: Vec<usize> = (0..columns.len()).collect();
    order.sort_by(|&a, &b| to_first[b].total_cmp(&to_first[a]));
    order.truncate(count);
    order
}
