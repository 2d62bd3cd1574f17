//! Elastic-net fits against glmnet's, refined by Newton steps.

use bestsub::Control;
use bestsub::data::{Dataset, Sample, Ties};
use bestsub::method::{Method, Model, Procedure};
use serde_json::Value;

use crate::support::assert_close;
use crate::support::models::{all_expected, data_of};

fn path(data: &Dataset, procedure: &Procedure) -> Vec<Model> {
    procedure.selector(data).unwrap().select(&Sample::whole(data), &Control::default()).unwrap().models
}

fn check_fit(data: &Dataset, model: &Model, polished: &Value) {
    for (j, name) in data.column_names().iter().enumerate() {
        let ours = model.columns.binary_search(&j).map_or(0.0, |place| model.coefficients[place]);
        assert_close(ours, polished["coef"][name].as_f64().unwrap(), 1e-6);
    }
    if let Some(intercept) = model.intercept {
        assert_close(intercept, polished["intercept"].as_f64().unwrap(), 1e-6);
    }
}

#[test]
fn every_fit_and_largest_penalty_matches() {
    for file in all_expected("glmnet_") {
        let name = file["data"].as_str().unwrap().trim_end_matches(".csv");
        let data = data_of(&file, |roles| {
            if file["family"] == "cox" {
                roles.ties = Ties::Breslow
            }
        })
        .dataset;
        assert_eq!(data.n(), file["n"], "{name}");
        for result in file["results"].as_array().unwrap() {
            let method = Method::ElasticNet(result["alpha"].as_f64().unwrap());
            let net = Procedure { split_factors: true, ..Procedure::new(method) };
            // Where pbc has a censored time equal to an event's, glmnet's own gradient is off by 2e-5. The value
            // here is from the martingale residuals of R's coxph.
            let alpha = net.method.parameter().unwrap();
            let largest = if name == "pbc" {
                0.310356277236651 / alpha
            } else {
                result["lambda_max"].as_f64().unwrap()
            };
            assert_close(path(&data, &net)[0].lambda.unwrap(), largest, 1e-6);
            let fits = result["fits"].as_array().unwrap();
            let lambda = fits.iter().map(|fit| fit["lambda"].as_f64()).collect();
            let models = path(&data, &Procedure { lambda, ..net });
            assert_eq!(models.len(), fits.len());
            for (model, fit) in models.iter().zip(fits) {
                println!("{name}: alpha {}, lambda {}", result["alpha"], fit["lambda"]);
                check_fit(&data, model, &fit["polished"]);
            }
        }
    }
}
