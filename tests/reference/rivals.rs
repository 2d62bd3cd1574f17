//! The other methods against grpreg, ncvreg, glmnet, `step` and abe.

use bestsub::Control;
use bestsub::data::Sample;
use bestsub::method::Procedure;

use crate::support::assert_close;
use crate::support::models::{all_expected, data_of};

#[test]
fn every_model_has_the_same_columns_and_coefficients() {
    for file in all_expected("rivals_") {
        let data = data_of(&file, |_| ()).dataset;
        for fit in file["fits"].as_array().unwrap() {
            println!("{}: {fit}", file["data"]);
            let method = Procedure::new(fit["method"].as_str().unwrap().parse().unwrap());
            let select = fit["select"].as_str().map(|rule| rule.parse().unwrap());
            let procedure =
                Procedure { select, ..method }.with_options(fit["options"].as_object().unwrap()).unwrap();
            let model = procedure
                .selector(&data)
                .unwrap()
                .choose(&Sample::whole(&data), &Control::default())
                .unwrap();
            assert_eq!(model.degeneracy, None);
            for (j, name) in data.column_names().iter().enumerate() {
                let ours = model.columns.binary_search(&j).map_or(0.0, |place| model.coefficients[place]);
                assert_close(
                    ours,
                    fit["coef"][name].as_f64().unwrap_or(0.0),
                    fit["tolerance"].as_f64().unwrap(),
                );
            }
        }
    }
}
