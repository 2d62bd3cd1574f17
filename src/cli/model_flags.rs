//! The method and its rule, for `fit` and `stability`.

use super::flags::Flags;
use crate::Result;
use crate::method::best_subset::Backend;
use crate::method::{Method, Procedure, Rule, Tuning};

#[derive(clap::Args)]
#[command(next_help_heading = "Method")]
pub struct ModelFlags {
    #[arg(long, short, help = format!("One of {} [default: bss in fit, backward in stability]", Method::known()))]
    method: Option<Method>,
    #[arg(long, short, value_name = "RULE", help = format!("Choose one model by one of {}", Rule::known()))]
    select: Option<Rule>,
    /// Who solves linear best subset: native or highs [default: native]
    #[arg(long)]
    backend: Option<Backend>,
    /// The Lasso's share of the elastic net's penalty [default: 0.5]
    #[arg(long, allow_negative_numbers = true)]
    alpha: Option<f64>,
    #[command(flatten)]
    tuning: Flags<Tuning>,
    #[command(flatten)]
    options: Flags<Procedure>,
}

impl ModelFlags {
    /// The procedure, checked as far as it can be without the data. It has no rule or limit that was not given.
    pub fn procedure(&self, default: Method) -> Result<Procedure> {
        let mut method = self.method.unwrap_or(default);
        if let Some(alpha) = self.alpha {
            method = method.with_alpha(alpha)?;
        }
        if let Some(backend) = self.backend {
            method = method.with_backend(backend)?;
        }
        let procedure = Procedure {
            method,
            select: self.select,
            tuning: self.tuning.0.clone(),
            ..self.options.0.clone()
        };
        procedure.check().map(|()| procedure)
    }
}
