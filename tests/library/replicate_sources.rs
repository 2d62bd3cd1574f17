//! Resamples, folds and simulated designs, against their definitions.

use std::collections::BTreeSet;
use std::sync::Arc;

use bestsub::data::{Dataset, Response, Sample};
use bestsub::replicate::{
    DesignSettings, Draw, Folds, Matrix, Position, Replay, Resamples, Scheme, Simulated, Simulation, Source,
    Structure, write_rows,
};
use nalgebra::{DMatrix, DVector};

/// The first fifth of the rows are events.
fn classes(n: usize) -> Dataset {
    let response = Response::Logistic((0..n).map(|row| row < n / 5).collect());
    Dataset::new(DMatrix::from_fn(n, 1, |row, _| row as f64), vec!["x".into()], response).unwrap()
}

fn rows(source: &dyn Source, index: usize) -> Vec<u32> {
    let Draw::Rows(_, rows) = source.draw(index).unwrap() else { panic!("not a resample") };
    rows
}

fn response(simulated: &Simulated) -> DVector<f64> {
    let Response::Linear(y) = simulated.data.response() else { panic!("not linear") };
    DVector::from_column_slice(y)
}

fn correlations(x: &DMatrix<f64>) -> DMatrix<f64> {
    let columns: Vec<_> =
        x.column_iter().map(|column| column.add_scalar(-column.mean()).normalize()).collect();
    DMatrix::from_fn(x.ncols(), x.ncols(), |i, j| columns[i].dot(&columns[j]))
}

fn noise_variance(simulated: &Simulated) -> f64 {
    (response(simulated) - simulated.data.x().select_columns(&simulated.truth).column_sum()).variance()
}

#[test]
fn resamples_have_the_right_size_and_give_each_row_the_same_chance() {
    let data = classes(100);
    let cases = [(Scheme::Bootstrap, 100, 1.0 - 0.99f64.powi(100)), (Scheme::Subsample(0.29), 29, 0.29)];
    for (scheme, size, chance) in cases {
        let resamples = Resamples::new(&Sample::whole(&data), scheme, 2000, 1).unwrap();
        let mut shares = [0.0; 100];
        for index in 0..2000 {
            let drawn = rows(&resamples, index);
            let distinct = BTreeSet::from_iter(drawn.clone());
            assert!(drawn.len() == size && (scheme == Scheme::Bootstrap || distinct.len() == size));
            distinct.into_iter().for_each(|row| shares[row as usize] += 1.0 / 2000.0);
        }
        assert!(shares.iter().all(|share| (share - chance).abs() < 0.045), "{shares:?}");
    }
}

#[test]
fn stratified_draws_keep_the_share_of_events() {
    let data = classes(100);
    for (scheme, events, size) in [(Scheme::Bootstrap, 20, 100), (Scheme::Subsample(0.632), 13, 63)] {
        let resamples = Resamples::new(&Sample::whole(&data), scheme, 20, 1).unwrap().stratified();
        for drawn in (0..20).map(|index| rows(&resamples, index)) {
            assert_eq!((drawn.iter().filter(|&&row| row < 20).count(), drawn.len()), (events, size));
        }
    }
}

#[test]
fn folds_partition_a_bootstrap_sample_by_class_and_keep_copies_together() {
    let data = classes(200);
    let drawn = rows(&Resamples::new(&Sample::whole(&data), Scheme::Bootstrap, 1, 1).unwrap(), 0);
    let folds = Folds::new(&Sample::of_rows(&data, drawn.clone()), 10, 5).unwrap();
    let (mut events, mut tested) = (BTreeSet::new(), 0);
    for fold in 0..10 {
        let (training, held_out) = (rows(&folds, fold), folds.held_out(fold));
        assert_eq!(training.len() + held_out.len(), drawn.len());
        assert!(held_out.iter().all(|row| drawn.contains(row) && !training.contains(row)));
        tested += held_out.len();
        events.insert(BTreeSet::from_iter(held_out).range(..40).count());
    }
    assert_eq!(tested, drawn.len());
    assert!(events.last().unwrap() - events.first().unwrap() <= 1);
}

#[test]
fn written_resamples_replay_and_bad_lines_are_named() {
    let (data, file) = (classes(30), tempfile::NamedTempFile::new().unwrap());
    let resamples = Resamples::new(&Sample::whole(&data), Scheme::Bootstrap, 5, 1).unwrap();
    write_rows(&resamples, &mut file.as_file()).unwrap();
    let replay = Replay::open(&data, file.path()).unwrap();
    assert_eq!(replay.count(), 5);
    assert!((0..5).rev().all(|index| rows(&replay, index) == rows(&resamples, index)));
    for (text, cause) in
        [("1,2\r\n\n3,31", "line 3: \"31\""), ("0,1", "line 1: \"0\""), ("\n", "no resamples")]
    {
        std::fs::write(file.path(), text).unwrap();
        assert!(Replay::open(&data, file.path()).unwrap_err().to_string().contains(cause));
    }
}

#[test]
fn synthetic_designs_have_the_stated_covariance_truth_and_noise() {
    let sigma = |design, i: usize, j: usize| match design {
        _ if i == j => 1.0,
        Structure::Toeplitz => 0.7f64.powi(i.abs_diff(j) as i32),
        Structure::Block if i / 10 == j / 10 => 0.7,
        _ => 0.0,
    };
    let cases = [
        (Structure::Independent, Position::Consecutive, vec![0, 1, 2]),
        (Structure::Toeplitz, Position::Consecutive, vec![0, 1, 2]),
        (Structure::Toeplitz, Position::Spaced, vec![0, 4, 8]),
        (Structure::Block, Position::Spaced, vec![0, 3, 6, 9]),
        (Structure::Block, Position::Consecutive, (0..12).collect()),
    ];
    for (design, position, truth) in cases {
        let settings = DesignSettings {
            design: Some(design),
            n: Some(10_000),
            p: Some(13),
            true_count: Some(truth.len()),
            position: Some(position),
            ..DesignSettings::default()
        };
        let simulated = Simulation::new(&settings, None, 1, 3).unwrap().replicate(0).unwrap();
        let (x, sigma) = (simulated.data.x(), DMatrix::from_fn(13, 13, |i, j| sigma(design, i, j)));
        assert_eq!(simulated.truth, truth);
        assert!((x.tr_mul(x) / 10_000.0 - &sigma).amax() < 0.06);
        let signal = sigma.select_rows(&truth).select_columns(&truth).sum();
        assert!((signal / noise_variance(&simulated) / 0.42 - 1.0).abs() < 0.06);
    }
}

#[test]
fn methods_see_the_same_data_with_the_truth_anywhere() {
    let settings = DesignSettings { design: Some(Structure::Block), n: Some(5), ..DesignSettings::default() };
    let simulation = Simulation::new(&settings, None, 100, 1).unwrap();
    let mut places = 0;
    for index in 0..100 {
        let (Draw::Simulated(shuffled), plain) =
            (simulation.draw(index).unwrap(), simulation.replicate(index).unwrap())
        else {
            panic!("not simulated")
        };
        for (j, name) in shuffled.data.column_names().iter().enumerate() {
            assert_eq!(shuffled.data.column(j), plain.data.column(name[1..].parse::<usize>().unwrap() - 1));
        }
        assert_eq!(BTreeSet::from_iter(shuffled.true_names()), BTreeSet::from_iter(plain.true_names()));
        assert_eq!(response(&shuffled), response(&plain));
        places += shuffled.truth.iter().sum::<usize>();
    }
    assert!((places as f64 / 1000.0 - 49.5).abs() < 4.0);
}

#[test]
fn true_genes_are_those_closest_to_one_of_the_closest_pair() {
    for position in [Position::Correlated, Position::CorrelatedAbsolute] {
        let closeness = |r: f64| if position == Position::Correlated { r } else { r.abs() };
        let settings = DesignSettings {
            n: Some(700),
            p: Some(70),
            position: Some(position),
            ..DesignSettings::default()
        };
        let simulated = Simulation::new(&settings, None, 1, 9).unwrap().replicate(0).unwrap();
        let (truth, r) = (&simulated.truth, correlations(simulated.data.x()));
        let mut close = r.map(closeness);
        close.fill_diagonal(-1.0);
        let pairs = (0..70).flat_map(|i| (0..i).map(move |j| (j, i)));
        let (first, second) = pairs.max_by(|&a, &b| close[a].total_cmp(&close[b])).unwrap();
        let weakest = truth.iter().filter(|&&j| j != first).map(|&j| close[(first, j)]).fold(1.0, f64::min);
        assert!(truth.len() == 10 && truth.contains(&first) && truth.contains(&second));
        assert!((0..70).all(|j| truth.contains(&j) || close[(first, j)] <= weakest));
        assert!(
            simulated.data.x().column_iter().all(|gene| (gene.variance() * 700.0 / 699.0 - 1.0).abs() < 1e-9)
        );
        let signal = r.select_rows(truth).select_columns(truth).sum();
        assert!((signal / noise_variance(&simulated) / 0.42 - 1.0).abs() < 0.2);
    }
}

#[test]
fn genes_that_are_constant_in_the_drawn_samples_are_never_drawn() {
    // Each of the first 20 genes is seen in one sample only.
    let values =
        DMatrix::from_fn(
            20,
            25,
            |row, gene| if gene < 20 { f64::from(row == gene) } else { (row * gene % 19) as f64 },
        );
    let matrix =
        Arc::new(Matrix::new("sparse", values, (0..25).map(|gene| format!("g{gene}")).collect()).unwrap());
    let simulation = |p| {
        let settings =
            DesignSettings { n: Some(5), p: Some(p), true_count: Some(2), ..DesignSettings::default() };
        Simulation::new(&settings, Some(matrix.clone()), 30, 1).unwrap()
    };
    for index in 0..30 {
        assert!(
            simulation(10)
                .replicate(index)
                .unwrap()
                .data
                .x()
                .column_iter()
                .all(|gene| gene.max() > gene.min())
        );
    }
    assert!(simulation(11).replicate(0).unwrap_err().to_string().contains("only 10 genes of sparse vary"));
}

#[test]
fn the_bundled_matrix_is_chosen_by_p() {
    let design = |p| Simulation::new(&DesignSettings { p, ..DesignSettings::default() }, None, 1, 1).unwrap();
    let genes = Matrix::pbmc().genes().len();
    for (p, name, n) in [(None, "pbmc", 594), (Some(genes), "pbmc", 594), (Some(genes + 1), "all", 100)] {
        assert_eq!((design(p).design().correlation().as_str(), design(p).design().n), (name, n));
    }
}

/// A study may resume after an upgrade, so every kind of draw must stay that of the first release.
#[test]
fn the_random_streams_never_change() {
    use rand::Rng;
    let data = classes(10);
    let whole = Sample::whole(&data);
    let resample = |scheme| Resamples::new(&whole, scheme, 2, 2023).unwrap();
    let simulation = |design| {
        let (n, p, true_count, position) = (Some(5), Some(4), Some(2), Some(Position::Random));
        let settings =
            DesignSettings { design: Some(design), n, p, true_count, position, ..Default::default() };
        let simulation = Simulation::new(&settings, None, 1, 2023).unwrap();
        let Draw::Simulated(drawn) = simulation.draw(0).unwrap() else { panic!("not simulated") };
        format!("{:?} {:?} {:.9}", drawn.data.column_names(), drawn.truth, response(&drawn)[0])
    };
    let mut random = bestsub::replicate::random_stream(2023, "any", 1);
    let uniforms: [f64; 2] = [random.random(), random.sample(rand::distr::Open01)];
    let coins: String = (0..16).map(|_| if random.random_bool(0.3) { '1' } else { '0' }).collect();
    // Enough normal deviates to reach the rare branches of their sampler.
    let normals: f64 = (0..100_000).map(|_| random.sample::<f64, _>(rand_distr::StandardNormal)).sum();
    let drawn = [
        format!("{:?}", resample(Scheme::Bootstrap).rows(1)),
        format!("{:?}", resample(Scheme::Subsample(0.5)).stratified().rows(1)),
        format!("{:?}", Folds::new(&whole, 3, 2023).unwrap().held_out(0)),
        simulation(Structure::Block),
        simulation(Structure::Pbmc),
        format!("{uniforms:?} {coins} {normals:.6}"),
    ];
    let pinned = [
        "[7, 9, 1, 6, 2, 2, 1, 3, 2, 2]",
        "[0, 7, 8, 4, 2]",
        "[0, 4, 6, 7]",
        r#"["x4", "x3", "x1", "x2"] [0, 1] -0.542765270"#,
        r#"["UQCRC1", "YWHAB", "SRGN", "PRMT2"] [0, 3] 5.578732521"#,
        "[0.6539252343651913, 0.3227164900737939] 1010000011010000 152.463761",
    ];
    assert_eq!(drawn, pinned);
}
