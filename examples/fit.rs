//! Reads a file, proves the best subset of each size, chooses one by BIC and predicts from it.
//!
//! `cargo run --release --example fit`

use bestsub::Control;
use bestsub::data::{Frame, ReadOptions, Roles};
use bestsub::fit::{Pick, SavedFit, fit};
use bestsub::method::{Procedure, Rule};
use bestsub::report::Report;

fn main() -> bestsub::Result<()> {
    let frame =
        Frame::read(concat!(env!("CARGO_MANIFEST_DIR"), "/data/diabetes.csv"), &ReadOptions::default())?;
    let data = frame.clone().prepare(&Roles { factors: vec!["sex".into()], ..Roles::linear("y") })?;
    let procedure = Procedure { select: Some(Rule::Bic), ..Procedure::default() };
    let result = fit(&data, &procedure, &Control::default())?;
    print!("{}", result.summary().to_text());

    let predictions = SavedFit::from(&result).equation(Pick::Selected)?.predict(&frame)?;
    println!("\nThe first three predictions: {:.1?}", &predictions[..3]);
    Ok(())
}
