//! Best subset through HiGHS: the proof, the native search's second opinion, and the model for other solvers.
//!
//! Run it with `cargo run --release --example highs`.

use bestsub::Control;
use bestsub::data::{Frame, ReadOptions, Roles};
use bestsub::fit::{ModelFile, fit_and_verify};
use bestsub::method::Procedure;
use bestsub::solver::{FileFormat, Formulation};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let data = Frame::read("data/diabetes.csv", &ReadOptions::default())?.prepare(&Roles::linear("y"))?;
    let procedure = Procedure { k: Some("1..6".parse()?), ..Procedure::new("bss-highs".parse()?) };
    let fit = fit_and_verify(&data, &procedure, &Control::default())?;

    let checks = fit.verification.iter().flat_map(|verification| &verification.sizes);
    for (model, check) in fit.models.iter().zip(checks) {
        let Some(proof) = &model.certificate else { continue };
        let (status, verdict) = (proof.status.name(), check.verdict.name());
        println!(
            "k = {}: {} ({status} after {} nodes; {verdict})",
            model.k,
            model.terms.join(", "),
            proof.nodes
        );
    }

    let one_size = Procedure { k: Some("3".parse()?), ..procedure };
    let mut text = Vec::new();
    ModelFile::new(&data.dataset, &one_size, Formulation::Sos1)?.write(&mut text, FileFormat::Lp)?;
    println!("\nThe SOS-1 model for k = 3 begins:");
    String::from_utf8(text)?.lines().take(4).for_each(|line| println!("{line}"));
    Ok(())
}
