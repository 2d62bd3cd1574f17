//! Penalised likelihood: the Lasso and its relatives, along a grid of penalties.
//!
//! The elastic net (Zou and Hastie 2005), of which the Lasso (Tibshirani 1996) is the case alpha = 1, minimises
//! `L/n + lambda (alpha |b|_1 + (1 - alpha) |b|^2 / (2 s))` on standardised columns, as glmnet does (Friedman, Hastie and
//! Tibshirani 2010). On single columns its path is followed by an active-set method (Osborne, Presnell and Turlach
//! 2000) in predictor-corrector form (Park and Hastie 2007): solutions are extrapolated from one penalty to the next,
//! and corrected with a Cholesky factor that is updated as columns come and go. Where that path is not piecewise
//! smooth in the signs alone, [`groups`] solves it. Every model meets the optimality conditions on all columns to a
//! stated share of its penalty.

mod active;
mod adaptive;
mod by_rows;
mod continuation;
mod course;
mod curvature;
mod groups;
mod kernels;
mod least_squares;
mod likelihood;
mod linear;
mod path;
mod refits;
mod relaxed;
mod rounded;
mod screen;
mod secants;
mod solver;
mod system;

use std::sync::Arc;

pub(super) use refits::refits;
pub(super) use relaxed::RELAXED;

use self::path::Penalised;
use self::solver::Shape;
use super::algorithm::Algorithm;
use super::named::{Definition, Parameter};
use super::procedure::{BuildMethod, Procedure};
use crate::Result;

/// The relaxed Lasso's own option, and then those of every penalised method.
const OPTIONS: &[&str] = &["relax", "lambda", "lambdas", "lambda_min_ratio", "split_factors"];

const fn define(
    name: &'static str,
    words: &'static str,
    parameter: Option<Parameter>,
    build: &'static BuildMethod,
) -> Definition<BuildMethod> {
    Definition { name, words, parameter, options: OPTIONS.split_at(1).1, build }
}

const fn parameter(
    name: &'static str,
    default: f64,
    allowed: fn(f64) -> bool,
    range: &'static str,
) -> Option<Parameter> {
    Some(Parameter { name, separator: ':', default: Some(default), allowed, range })
}

fn build(shape: Shape, procedure: &Procedure) -> Result<Arc<dyn Algorithm>> {
    Ok(Arc::new(Penalised::new(shape, procedure)?))
}

pub(super) static LASSO: Definition<BuildMethod> =
    define("lasso", "Lasso", None, &|_, procedure| build(Shape::LASSO, procedure));
pub(super) static ELASTIC_NET: Definition<BuildMethod> = define(
    "enet",
    "elastic net (alpha {})",
    parameter("alpha", 0.5, |alpha| alpha > 0.0 && alpha <= 1.0, "above 0 and at most 1"),
    &|alpha, procedure| build(Shape::Net { alpha: alpha.unwrap_or(1.0) }, procedure),
);
/// Hoerl and Kennard (1970).
pub(super) static RIDGE: Definition<BuildMethod> =
    define("ridge", "ridge regression", None, &|_, procedure| build(Shape::Ridge, procedure));
/// Zou (2006).
pub(super) static ADAPTIVE: Definition<BuildMethod> =
    define("adaptive", "adaptive Lasso", None, &|_, procedure| {
        Ok(Arc::new(Penalised::new(Shape::LASSO, procedure)?.weighted_by(adaptive::Pilot::new(procedure))))
    });
/// Zhang (2010).
pub(super) static MCP: Definition<BuildMethod> = define(
    "mcp",
    "MCP (gamma {})",
    parameter("gamma", 3.0, |gamma| gamma > 1.0 && gamma.is_finite(), "finite and above 1"),
    &|gamma, procedure| build(Shape::Folded { knee: 0.0, gamma: gamma.unwrap_or_default() }, procedure),
);
/// Fan and Li (2001).
pub(super) static SCAD: Definition<BuildMethod> = define(
    "scad",
    "SCAD (gamma {})",
    parameter("gamma", 3.7, |gamma| gamma > 2.0 && gamma.is_finite(), "finite and above 2"),
    &|gamma, procedure| build(Shape::Folded { knee: 1.0, gamma: gamma.unwrap_or_default() }, procedure),
);
