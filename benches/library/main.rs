//! Timings through the library, without reading or printing: `library TOPIC [ARGUMENT...]` prints them as JSON.
//!
//! `benches/run.py` draws the data, runs this program, and puts each figure beside its peer's.

mod elastic_net;
mod matrix;
mod python;
mod stepwise;

use std::hint::black_box;
use std::time::{Duration, Instant};

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

/// The median seconds of a call, repeated for about half a second.
fn median_seconds<T>(mut call: impl FnMut() -> bestsub::Result<T>) -> Outcome<f64> {
    let (begun, mut seconds) = (Instant::now(), Vec::new());
    while seconds.is_empty() || begun.elapsed() < Duration::from_millis(500) {
        let start = Instant::now();
        black_box(call()?);
        seconds.push(start.elapsed().as_secs_f64());
    }
    seconds.sort_by(f64::total_cmp);
    Ok(seconds[seconds.len() / 2])
}

fn main() -> Outcome<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    let timings: serde_json::Value = match arguments.as_slice() {
        ["steps", file, family, direction] => stepwise::steps(file, family, direction)?,
        ["ten_paths", file] => elastic_net::ten_paths(file)?,
        ["path_and_cv", file, family, alpha] => elastic_net::path_and_cv(file, family, alpha)?,
        ["paths", file, family, methods @ ..] => elastic_net::paths(file, family, methods)?,
        ["fit_columns", file, rows, procedure] => python::fit_columns(file, rows, procedure)?,
        ["workflow", name, file, family, procedure, resamples] => {
            matrix::workflow(name, file, family, procedure, resamples)?
        }
        _ => "run the benchmarks with: python3 benches/run.py".into(),
    };
    println!("{timings}");
    Ok(())
}
