//! Best subset against the Lasso and an elastic net where the true predictors are correlated.
//!
//! `cargo run --release --example compare`

use bestsub::compare::{Settings, compare};
use bestsub::replicate::{DesignSettings, Structure};
use bestsub::report::Report;
use bestsub::{Control, Result};

fn main() -> Result<()> {
    let settings = Settings {
        design: DesignSettings { design: Some(Structure::Block), p: Some(50), ..DesignSettings::default() },
        methods: vec!["bss".parse()?, "lasso".parse()?, "enet:0.1".parse()?],
        rules: vec!["best".parse()?, "bic".parse()?],
        replicates: 10,
        ..Settings::default()
    };
    let comparison = compare(&settings, None, &Control::default())?;
    print!("{}", comparison.summary().to_text());
    Ok(())
}
