//! Comparisons, against scores worked out from each method's own path.

use bestsub::Control;
use bestsub::compare::{Comparison, Confusion, Settings, compare};
use bestsub::data::Sample;
use bestsub::method::Procedure;
use bestsub::replicate::{DesignSettings, Simulation, Structure};

use crate::support::assert_close;

fn settings(methods: &str, rules: &str) -> Settings {
    Settings {
        design: DesignSettings {
            design: Some(Structure::Toeplitz),
            n: Some(80),
            p: Some(16),
            true_count: Some(4),
            ..DesignSettings::default()
        },
        methods: methods.split(',').map(|method| method.parse().unwrap()).collect(),
        rules: rules.split(',').map(|rule| rule.parse().unwrap()).collect(),
        replicates: 9,
        lambdas: 200,
        ..Settings::default()
    }
}

fn run(settings: &Settings) -> Comparison {
    compare(settings, None, &Control::default()).unwrap()
}

/// The highest F1 on the path, or the F1 of the rule's choice, in each replicate.
fn f1_by_hand(settings: &Settings, procedure: &Procedure) -> Vec<f64> {
    let simulation = Simulation::new(&settings.design, None, settings.replicates, settings.seed).unwrap();
    let f1 = |index| {
        let data = simulation.replicate(index).unwrap().data;
        let path =
            procedure.selector(&data).unwrap().select(&Sample::whole(&data), &Control::default()).unwrap();
        let models = path.selected.map_or(path.models, |chosen| vec![chosen]);
        let hits = |terms: &[usize]| terms.iter().filter(|&&term| term < 4).count() as f64;
        models
            .iter()
            .map(|model| 2.0 * hits(&model.terms) / (model.terms.len() + 4) as f64)
            .fold(0.0, f64::max)
    };
    (0..settings.replicates).map(f1).collect()
}

#[test]
fn scores_follow_their_definitions() {
    // TP 3, FP 1, FN 2, TN 14.
    let scores = Confusion::new(&[0, 2, 4, 9], &[0, 1, 2, 3, 4], 20).scores();
    assert_eq!((scores.precision, scores.recall, scores.f1), (Some(0.75), 0.6, 6.0 / 9.0));
    assert_eq!((scores.f2, scores.mcc), (15.0 / 24.0, 40.0 / 4800f64.sqrt()));
    let empty = Confusion::new(&[], &[1], 20).scores();
    assert_eq!((empty.precision, empty.f1, empty.mcc), (None, 0.0, 0.0));
}

#[test]
fn summaries_equal_those_of_each_methods_own_path() {
    let settings = settings("bss,forward,backward,lasso,enet:0.2", "best,bic");
    let mut first = Vec::new();
    for row in run(&settings).summary {
        let lambdas = row.method.is_penalised().then_some(200);
        let procedure = Procedure { select: row.rule.rule(), lambdas, ..Procedure::new(row.method) };
        let mut f1 = f1_by_hand(&settings, &procedure);
        let mean = f1.iter().sum::<f64>() / 9.0;
        let deviation = (f1.iter().map(|f1| (f1 - mean).powi(2)).sum::<f64>() / 8.0).sqrt();
        assert_close(row.mean_f1.unwrap(), mean, 1e-12);
        assert!((row.se_f1.unwrap() - deviation / 3.0).abs() < 1e-12);
        if row.method == settings.methods[0] {
            assert_eq!((row.share_certified, row.f1_difference), (Some(1.0), None));
            first.clone_from(&f1);
        } else {
            assert_eq!(row.share_certified, None);
            assert!((row.f1_difference.unwrap() - (mean - first.iter().sum::<f64>() / 9.0)).abs() < 1e-12);
        }
        f1.sort_by(f64::total_cmp);
        let spread = row.f1_quartiles.unwrap();
        assert_eq!(
            [spread.min, spread.lower, spread.median, spread.upper, spread.max],
            [0, 2, 4, 6, 8].map(|i| f1[i])
        );
    }
}

#[test]
fn leaving_a_penalised_path_early_loses_no_score() {
    for (n, snr) in [(40, 0.1), (40, 3.0), (150, 0.1), (150, 1.0)] {
        let mut settings = settings("lasso,enet:0.1", "best");
        settings.design = DesignSettings { n: Some(n), p: Some(90), snr: Some(snr), ..settings.design };
        for row in run(&settings).summary {
            let f1 = f1_by_hand(&settings, &Procedure { lambdas: Some(200), ..Procedure::new(row.method) });
            assert_close(row.mean_f1.unwrap(), f1.iter().sum::<f64>() / 9.0, 1e-12);
        }
    }
}

#[test]
fn the_number_of_threads_changes_nothing() {
    let settings = Settings { replicates: 3, work_limit: Some(1e-4), ..settings("bss,lasso", "best,cv") };
    let on = |threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| run(&settings))
    };
    assert!(on(1) == on(2) && on(1) == on(7));
}

#[test]
fn without_a_signal_no_method_beats_chance() {
    let mut settings = Settings {
        replicates: 150,
        k: "4".parse().ok(),
        lambdas: 20,
        ..settings("bss,forward,enet:0.1", "best")
    };
    settings.design =
        DesignSettings { design: Some(Structure::Independent), snr: Some(1e-12), ..settings.design };
    for row in run(&settings).by_k {
        // Four of 16 drawn blindly hit one of the four true ones, with variance 0.6.
        assert!((row.mean_tp.unwrap() - 1.0).abs() < 4.0 * (0.6 / row.replicates as f64).sqrt(), "{row:?}");
    }
}

#[test]
fn sizes_widen_with_the_truth_and_a_rule_goes_only_to_methods_that_it_suits() {
    let mut settings = Settings { replicates: 1, ..settings("forward,lasso", "bic,p=0.05") };
    settings.design = DesignSettings { p: Some(40), true_count: Some(15), ..settings.design };
    let comparison = run(&settings);
    assert_eq!(comparison.settings.sizes(), Vec::from_iter(1..=23));
    let rows: Vec<_> = comparison.summary.iter().map(|row| format!("{} {}", row.method, row.rule)).collect();
    assert_eq!(rows, ["forward bic", "lasso bic", "forward p=0.05"]);
}

#[test]
fn rule_sizes_bound_the_criteria_of_unpenalised_methods_and_the_cap_is_counted() {
    let mut settings = Settings { rule_k: "1..2".parse().ok(), ..settings("bss,forward,lasso", "bic") };
    settings.design.snr = Some(100.0);
    let rows = run(&settings).summary;
    assert!(rows[..2].iter().all(|row| row.mean_size == Some(2.0) && row.at_cap == 9), "{rows:?}");
    assert!(rows[2].mean_recall == Some(1.0) && rows[2].at_cap == 0);
}

#[test]
fn an_interrupted_comparison_equals_a_shorter_one() {
    let stop = Control::default();
    let control = stop.clone().observed_by(move |progress| {
        if progress.done >= 5 {
            stop.interrupt();
        }
    });
    let long = Settings { replicates: 10_000, ..settings("forward", "best") };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    let cut = pool.install(|| compare(&long, None, &control)).unwrap();
    assert!((5..100).contains(&cut.replicates));
    assert_eq!(cut.summary, run(&Settings { replicates: cut.replicates, ..long }).summary);
}

#[test]
fn a_method_leads_only_if_a_paired_t_test_says_so() {
    let mut verdicts = Vec::new();
    for (rho, snr) in [(0.9, 0.3), (0.7, 0.42), (0.7, 2.0), (0.0, 1.0)] {
        let mut settings = settings("forward,lasso,enet:0.1", "best");
        settings.design = DesignSettings { rho: Some(rho), snr: Some(snr), ..settings.design };
        let lead = run(&settings).leads.remove(0).lead;
        let f1 = |method: bestsub::method::Method| {
            f1_by_hand(
                &settings,
                &Procedure { lambdas: method.is_penalised().then_some(200), ..Procedure::new(method) },
            )
        };
        let lower_end = |rival| {
            let differences: Vec<_> = f1(lead.best).iter().zip(f1(rival)).map(|(a, b)| a - b).collect();
            let mean = differences.iter().sum::<f64>() / 9.0;
            let variance =
                differences.iter().map(|difference| (difference - mean).powi(2)).sum::<f64>() / 8.0;
            assert!(mean >= 0.0);
            // R's qt(0.975, 8).
            mean - 2.306004135 * variance.sqrt() / 3.0
        };
        assert!((lead.interval.unwrap()[0] - lower_end(lead.rival)).abs() < 1e-6);
        let mut rivals = settings.methods.iter().filter(|&&method| method != lead.best);
        assert_eq!(lead.clear, rivals.all(|&rival| lower_end(rival) > 0.0));
        verdicts.push(lead.clear);
    }
    assert!(verdicts.contains(&true) && verdicts.contains(&false), "{verdicts:?}");
}
