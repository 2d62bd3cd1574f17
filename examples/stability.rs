//! How stable backward elimination is in a Cox model of the veterans' lung cancer trial.
//!
//! `cargo run --release --example stability`

use bestsub::data::{Frame, ReadOptions, Roles};
use bestsub::method::{Method, Procedure};
use bestsub::stability::{Resampling, stability};
use bestsub::{Control, Result};

fn main() -> Result<()> {
    let frame =
        Frame::read(concat!(env!("CARGO_MANIFEST_DIR"), "/data/veteran.csv"), &ReadOptions::default())?;
    let data = frame.prepare(&Roles::cox("time", "status"))?;
    let result =
        stability(&data, &Procedure::new(Method::Backward), &Resampling::default(), &Control::default())?;
    println!(
        "{:?} recurs in {:.1}% of half-samples",
        result.selected.terms,
        100.0 * result.selected.frequency
    );
    for row in &result.coefficients {
        let (percent, rmsdr) = (100.0 * row.inclusion_frequency, row.rmsdr.unwrap_or(f64::NAN));
        println!("{:18} selected in {percent:5.1}%, RMSDR {rmsdr:.2}", row.name);
    }
    Ok(())
}
