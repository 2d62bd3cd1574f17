//! The measures of prediction, against their definitions.

use bestsub::data::Response;
use bestsub::data::{Dataset, Sample};
use bestsub::evaluation::{Assessor, Measure, linear_predictor};
use bestsub::family::fit_terms;
use bestsub::replicate::random_stream;
use rand::Rng;

use crate::support::assert_close;
use crate::support::models::draw;

/// The weighted share of the pairs that `precedes` admits in which the first row has the higher risk.
fn by_pairs(data: &Dataset, rows: &[u32], eta: &[f64], precedes: impl Fn(usize, usize) -> bool) -> f64 {
    let risk = |row: usize| eta[row] + data.offsets().map_or(0.0, |offsets| offsets[row]);
    let weight = |row: usize| data.weights().map_or(1.0, |weights| weights[row]);
    let (mut right, mut all) = (0.0, 0.0);
    for (i, j) in rows.iter().flat_map(|&i| rows.iter().map(move |&j| (i as usize, j as usize))) {
        if precedes(i, j) {
            right +=
                weight(i) * weight(j) * if risk(i) == risk(j) { 0.5 } else { f64::from(risk(i) > risk(j)) };
            all += weight(i) * weight(j);
        }
    }
    right / all
}

#[test]
fn auc_and_concordance_count_the_pairs() {
    for seed in 0..48 {
        let mut random = random_stream(seed, "pairs", 0);
        let mut whole = |most: u32| Vec::from_iter((0..60).map(|_| random.random_range(0..most)));
        let floats = |values: Vec<u32>| Vec::from_iter(values.into_iter().map(f64::from));
        let (rows, eta, offsets, strata, gaps) =
            (whole(60), floats(whole(9)), floats(whole(3)), whole(3), whole(6));
        let [mut classes, mut times] = ["logistic", "efron"].map(|family| draw(family, 60, 3, seed));
        let (Response::Logistic(class), Response::Cox { time, event, .. }) =
            (classes.response().clone(), times.response().clone())
        else {
            unreachable!()
        };
        if seed & 2 > 0 {
            [classes, times] = [classes, times].map(|data| data.with_offsets(offsets.clone()).unwrap());
        }
        if seed & 4 > 0 {
            times = times.with_strata(strata).unwrap();
        }
        if seed & 8 > 0 {
            times = times
                .with_starts(time.iter().zip(floats(gaps)).map(|(time, gap)| time - 1.0 - gap).collect())
                .unwrap();
        }
        let measure = |data, measure| {
            Assessor::new(&Sample::of_rows(data, rows.clone())).measure(measure, &eta).unwrap()
        };
        assert_close(
            measure(&classes, Measure::Auc),
            by_pairs(&classes, &rows, &eta, |i, j| class[i] && !class[j]),
            1e-12,
        );
        let precedes = |i: usize, j: usize| {
            event[i]
                && (time[j] > time[i] || (time[j] == time[i] && !event[j]))
                && times.starts().is_none_or(|starts| starts[j] < time[i])
                && times.strata().is_none_or(|strata| strata[i] == strata[j])
        };
        assert_close(measure(&times, Measure::Concordance), by_pairs(&times, &rows, &eta, precedes), 1e-12);
    }
}

#[test]
fn a_model_on_its_own_rows_has_its_own_loss_and_a_slope_of_one() {
    for (family, seed) in
        ["linear", "logistic", "efron", "breslow"].into_iter().flat_map(|family| [(family, 1), (family, 2)])
    {
        let data = draw(family, 80, 4, seed)
            .with_offsets((0..80).map(|row| f64::from(row % 3) / 4.0).collect())
            .unwrap();
        let sample = Sample::whole(&data);
        let (model, empty) = (fit_terms(&sample, &[0, 1, 3]).unwrap(), fit_terms(&sample, &[]).unwrap());
        let (assessor, eta) = (Assessor::new(&sample), linear_predictor(&data, &model));
        let weight = data.weights().map_or(80.0, |weights| weights.iter().sum());
        let loss = model.rss.unwrap_or(-2.0 * model.log_likelihood);
        assert_close(assessor.measure(Measure::Deviance, &eta).unwrap(), loss / weight, 1e-10);
        assert_eq!(assessor.measure(Measure::RSquared, &eta).is_some(), family == "linear");
        if let Some(total) = empty.rss {
            assert_close(assessor.measure(Measure::RSquared, &eta).unwrap(), 1.0 - loss / total, 1e-10);
            assert_close(assessor.measure(Measure::Rmse, &eta).unwrap(), (loss / weight).sqrt(), 1e-10);
        }
        let extreme = Vec::from_iter(eta.iter().map(|eta| 4.0 * eta - 1.0));
        assert_close(assessor.measure(Measure::CalibrationSlope, &eta).unwrap(), 1.0, 1e-7);
        assert_close(assessor.measure(Measure::CalibrationSlope, &extreme).unwrap(), 0.25, 1e-7);
        assert_eq!(assessor.measure(Measure::CalibrationSlope, &linear_predictor(&data, &empty)), None);
    }
}
