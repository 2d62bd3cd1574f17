//! Handing a linear model to HiGHS, with the options that make its verdict safe and its search quick.

use std::ops::ControlFlow;

use good_lp::{Expression, ProblemVariables, SolverModel, variable};
use highs::HighsModelStatus;

use super::callback::{self, Report};
use super::model::{Model, Role, Sense, Variable};
use super::round::{CUTOFF, End, Event, Round, TARGET};

/// A solution below this ends the round, since the model or the target will have to change.
const IMPROVEMENT: f64 = TARGET * (1.0 - 5e-7);

impl Round {
    /// Runs HiGHS on a model without SOS-1 pairs. `None` if it fails.
    pub(super) fn solve(&self, model: &Model, send: &dyn Fn(Event)) -> Option<End> {
        let (mut improved, mut gave_up, mut reported) = (false, false, (f64::NEG_INFINITY, 0));
        let mut watcher = |report: Report| {
            match report {
                Report::Solution(objective, values) if !improved => {
                    improved = objective < IMPROVEMENT;
                    send(Event::Subset(chosen_terms(model, values)));
                }
                Report::Log(line) => gave_up |= admits_failure(line),
                Report::Progress(bound, nodes) if (bound, nodes) != reported => {
                    reported = (bound, nodes);
                    send(Event::Progress(bound.min(CUTOFF), nodes));
                }
                _ => {}
            }
            let stop = improved || gave_up || reported.1 >= self.most_nodes || self.stop.is_interrupted();
            if stop { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let ending = callback::solve(self.configured(translated(model)?), &mut watcher).ok()?;
        send(Event::Progress(f64::NEG_INFINITY, ending.nodes));
        match ending.status {
            _ if gave_up => None,
            _ if improved => Some(End::Improved),
            HighsModelStatus::Optimal => Some(End::Solved(ending.dual_bound)),
            HighsModelStatus::Infeasible => Some(End::Solved(f64::INFINITY)),
            HighsModelStatus::ReachedInterrupt | HighsModelStatus::ReachedTimeLimit => Some(End::Limit),
            _ => None,
        }
    }

    fn configured(&self, mut highs: highs::Model) -> highs::Model {
        // Sizes run in parallel instead. Presolve ignores the time limit on dense models.
        highs.set_option("threads", 1);
        highs.set_option("presolve", "off");
        highs.set_option("time_limit", self.seconds.max(0.0));
        // The log goes to the callback alone.
        highs.set_option("log_to_console", false);
        highs.set_option("output_flag", true);
        // The default gaps would call a subset optimal that is not.
        highs.set_option("mip_rel_gap", 1e-7);
        highs.set_option("mip_abs_gap", 0.0);
        highs.set_option("mip_feasibility_tolerance", 1e-7);
        highs.set_option("objective_bound", CUTOFF);
        // The target is nearly always the optimum, so only the proof is worth any time.
        highs.set_option("mip_heuristic_effort", 0.0);
        highs.set_option("mip_pscost_minreliable", 0);
        // The tangents are the cuts that matter, and a pool of others takes longer to keep than it saves.
        highs.set_option("mip_pool_soft_limit", 1);
        for option in [
            "mip_heuristic_run_rins",
            "mip_heuristic_run_rens",
            "mip_heuristic_run_root_reduced_cost",
            "mip_heuristic_run_feasibility_jump",
            "mip_allow_restart",
            "mip_allow_cut_separation_at_nodes",
            "mip_detect_symmetry",
        ] {
            highs.set_option(option, false);
        }
        highs
    }
}

/// Whether HiGHS says that it has discarded a node that it could not solve, of which its status tells nothing.
fn admits_failure(line: &str) -> bool {
    line.contains("Failed to solve node")
}

/// The linear model in HiGHS. Each variable is measured in its own largest magnitude, so that a tolerance on a
/// reduced cost is one on the objective, whatever the big-M values.
fn translated(model: &Model) -> Option<highs::Model> {
    let mut variables = ProblemVariables::new();
    let mut scaled = Vec::with_capacity(model.variables.len());
    for own in &model.variables {
        let unit = own.lower.abs().max(own.upper.abs()).max(1.0);
        let definition = variable().min(own.lower / unit).max(own.upper / unit);
        // With no integer at all, HiGHS would solve a linear program and report neither subset nor bound.
        let is_integer = own.is_integer() || own.role == Role::One;
        scaled.push((variables.add(if is_integer { definition.integer() } else { definition }), unit));
    }
    let sum = |entries: &mut dyn Iterator<Item = (usize, f64)>| {
        let mut sum = Expression::default();
        entries.for_each(|(id, factor)| sum.add_mul(factor * scaled[id].1, scaled[id].0));
        sum
    };
    let objective = sum(&mut model.variables.iter().map(|own| own.cost).enumerate());
    let mut problem = variables.minimise(objective).using(good_lp::highs);
    for row in &model.rows {
        let left = sum(&mut row.entries.iter().copied());
        problem.add_constraint(match row.sense {
            Sense::AtMost => left.leq(row.right),
            Sense::AtLeast => left.geq(row.right),
            Sense::Equal => left.eq(row.right),
        });
    }
    problem.try_into_inner().ok()
}

fn chosen_terms(model: &Model, values: &[f64]) -> Vec<usize> {
    let chosen = |(variable, &value): (&Variable, &f64)| match variable.role {
        Role::Chosen(term) if value > 0.5 => Some(term),
        _ => None,
    };
    model.variables.iter().zip(values).filter_map(chosen).collect()
}
