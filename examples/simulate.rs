//! Scores a selection method of your own on semi-synthetic expression data.
//!
//! `cargo run --release --example simulate`

use bestsub::compare::Confusion;
use bestsub::replicate::{DesignSettings, Loop, Replicate, Simulation};
use bestsub::{Control, DEFAULT_SEED, Result};

/// The F1 of the ten genes most correlated with the response.
fn screen(replicate: Replicate, _: &Control) -> Result<f64> {
    let correlations = replicate.sample.standardised()?.correlations();
    let mut genes: Vec<usize> = (0..correlations.len()).collect();
    genes.sort_by(|&a, &b| correlations[b].abs().total_cmp(&correlations[a].abs()));
    Ok(Confusion::new(&genes[..10], replicate.truth, genes.len()).scores().f1)
}

fn main() -> Result<()> {
    let simulation = Simulation::new(&DesignSettings::default(), None, 50, DEFAULT_SEED)?;
    println!("{}", simulation.design());
    println!("True in the first replicate: {}", simulation.replicate(0)?.true_names().join(", "));

    let mut total = 0.0;
    let tally = Loop::new("replicates", &Control::default()).over(&simulation, screen, |_, f1| {
        total += f1;
        Ok(())
    })?;
    println!("Mean F1 of screening by correlation: {:.3}", total / tally.succeeded() as f64);
    Ok(())
}
