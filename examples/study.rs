//! Runs `study.toml` in two shards, then summarises it. A second run finds its work already done.
//!
//! `cargo run --release --example study`

use std::path::Path;

use bestsub::report::{Report, save_study};
use bestsub::study::{Options, Study};
use bestsub::{Control, Result};

fn main() -> Result<()> {
    let study = Study::parse(include_str!("study.toml"), Path::new("study.toml"), &Options::default())?;
    let folder = Path::new("target/example-study");
    for shard in ["1/2", "2/2"] {
        let completion = study.run(folder, Some(shard.parse()?), &Control::default())?;
        println!("Shard {shard}: {} computed, {} already stored", completion.computed, completion.resumed);
    }
    let summary = study.summarise(folder)?;
    save_study(&study, &summary, folder)?;
    print!("{}", summary.summary().to_text());
    Ok(())
}
