//! Elastic-net fits against glmnet's, refined by Newton steps.

use bestsub::Control;
use bestsub::data::{Dataset, Roles, Sample, Ties};
use bestsub::method::{Method, Model, Procedure};
use serde_json::Value;

use crate::support::{assert_close, dataset, expected, reference};

fn texts(value: &Value) -> Vec<String> {
    serde_json::from_value(value.clone()).unwrap()
}

fn data_of(file: &Value) -> Dataset {
    let roles = match file["family"].as_str().unwrap() {
        "gaussian" => Roles::linear(file["response"].as_str().unwrap()),
        "binomial" => Roles::logistic(file["response"].as_str().unwrap()),
        _ => {
            let names = texts(&file["response"]);
            Roles { ties: Ties::Breslow, ..Roles::cox(&names[0], &names[1]) }
        }
    };
    let path = reference(&format!("data/{}", file["data"].as_str().unwrap()));
    dataset(path, &Roles { predictors: texts(&file["predictors"]), ..roles })
}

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
#[ignore = "needs ../shared/reference"]
fn every_fit_and_largest_penalty_matches() {
    let names = "birthwt bodyfat diabetes diabetes64 hitters pbc prostate saheart semisyn_all veteran";
    for name in names.split(' ') {
        let file = expected(&format!("glmnet_{name}"));
        let data = data_of(&file);
        assert_eq!(data.n(), file["n"], "{name}");
        for result in file["results"].as_array().unwrap() {
            let net = Procedure::new(Method::ElasticNet(result["alpha"].as_f64().unwrap()));
            // Where pbc has a censored time equal to an event's, glmnet's own gradient is off by 2e-5. The value
            // here is from the martingale residuals of R's coxph.
            let alpha = net.method.alpha().unwrap();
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
