//! The bundled matrices against their sources, and simulations against the results of Hanke et al.

use bestsub::replicate::Matrix;

use crate::support::{bestsub, json, reference};

#[test]
#[ignore = "needs ../shared/reference"]
fn bundled_matrices_equal_their_sources() {
    for (bundled, file) in [(Matrix::pbmc(), "data/pbmc_expr.csv"), (Matrix::all(), "data/all_expr.csv")] {
        let (source, _) = Matrix::read(&reference(file), &Default::default()).unwrap();
        assert_eq!(bundled.genes(), source.genes());
        assert!((0..source.genes().len()).all(|gene| bundled.column(gene) == source.column(gene)));
    }
}

#[test]
#[ignore = "needs ../shared/reference"]
fn the_time_limit_design_is_proved_throughout_with_the_papers_true_positives() {
    let ours = json(&mut bestsub(
        "compare --design block --rho 0.7 --n 1000 --p 100 --replicates 100 --methods bss",
    ));
    let published = std::fs::read_to_string(reference("hanke2023/time_limits.csv")).unwrap();
    let rows = published.lines().filter_map(|line| line.strip_prefix("block,1000,100,0.42,3600,"));
    let rows: Vec<Vec<f64>> =
        rows.map(|row| row.split(',').map(|cell| cell.parse().unwrap()).collect()).collect();
    assert_eq!(rows.len(), 15);
    for (theirs, ours) in rows.iter().zip(ours["by_k"].as_array().unwrap()) {
        let [k, replicates, _, mean, deviation] = theirs[..] else { panic!("five columns follow the limit") };
        assert!(ours["k"] == k && ours["share_certified"] == 1.0, "{ours}");
        let error = (deviation.powi(2) / replicates + ours["sd_tp"].as_f64().unwrap().powi(2) / 100.0).sqrt();
        assert!((ours["mean_tp"].as_f64().unwrap() - mean).abs() <= 3.0 * error, "{ours} against {mean}");
    }
}
