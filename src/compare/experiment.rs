//! A checked comparison, run one replicate at a time.

use std::sync::Arc;

use super::prediction::prediction;
use super::record::{Outcome, Record, Selection};
use super::scores::Best;
use super::{Choosing, Confusion, Settings};
use crate::data::{Dataset, Sample};
use crate::error::excused;
use crate::method::{Method, Procedure, Rule, Support};
use crate::replicate::{Design, Draw, Matrix, Replicate, Simulated, Simulation, derive_seed, share_proved};
use crate::{Control, Degeneracy, Error, Result, Status, clock};

/// The fewest rows of a test set, where the design has so many.
const TEST_ROWS: usize = 1000;

pub(crate) struct Experiment {
    settings: Settings,
    simulation: Simulation,
}

impl Experiment {
    /// Refuses now whatever would be refused in every replicate.
    pub fn new(settings: &Settings, matrix: Option<Arc<Matrix>>) -> Result<Self> {
        let simulation = Simulation::new(&settings.design, matrix, settings.replicates, settings.seed)?;
        let experiment = Self { settings: settings.resolve(simulation.design())?, simulation };
        experiment.check()?;
        Ok(experiment)
    }

    fn check(&self) -> Result<()> {
        let data = self.simulation.replicate(0)?.data.with_constraints(self.settings.constraints.clone())?;
        for rule in self.settings.rules.iter().flat_map(|rule| rule.rule()) {
            let verdicts = self.settings.methods.iter().map(|&method| check_pair(method, rule));
            verdicts.reduce(Result::or).unwrap_or(Ok(()))?;
        }
        for &method in &self.settings.methods {
            let procedure = self.settings.procedure(method)?;
            procedure.check_for(&data)?;
            let bounded = Procedure {
                k: self.settings.rule_k.clone().filter(|_| method.selects()),
                ..procedure.clone()
            };
            let renamed = |error: Error| Error::input(error.message().renaming("k", "rule_k"));
            bounded.check_for(&data).map_err(renamed)?;
            let rules = self.rules_for(method);
            if rules.is_empty() {
                return Err(Error::input(format!("none of the rules suits the method {method}")));
            }
            rules.iter().try_for_each(|rule| {
                let tuned = Procedure { select: rule.rule(), ..procedure.clone() };
                if tuned.needs_validation_set() { tuned.check() } else { tuned.check_for(&data) }
            })?;
        }
        Ok(())
    }

    /// The settings, with the sizes and the limit filled in.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn design(&self) -> &Design {
        self.simulation.design()
    }

    /// The rules that suit the method: significance levels suit stepwise methods alone.
    pub fn rules_for(&self, method: Method) -> Vec<Choosing> {
        let suits = |rule: Rule| check_pair(method, rule).is_ok();
        self.settings.rules.iter().copied().filter(|rule| rule.rule().is_none_or(suits)).collect()
    }

    /// Runs each method on replicate `index`, and gives its procedure and the replicate to `work`.
    pub fn each_method<T>(
        &self,
        index: usize,
        work: impl Fn(&Procedure, Replicate) -> Result<T>,
    ) -> Result<Vec<T>> {
        Draw::Simulated(self.simulated(index)?.into()).lend(index, |replicate| {
            let run = |&method| work(&self.procedure(method, index)?, replicate);
            self.settings.methods.iter().map(run).collect()
        })
    }

    fn simulated(&self, index: usize) -> Result<Simulated> {
        let mut drawn = self.simulation.shuffled(index)?;
        drawn.data = drawn.data.with_constraints(self.settings.constraints.clone())?;
        Ok(drawn)
    }

    /// Methods share their folds and half-samples, as they share the data.
    fn procedure(&self, method: Method, index: usize) -> Result<Procedure> {
        Ok(Procedure {
            seed: derive_seed(self.settings.seed, "tuning", index),
            ..self.settings.procedure(method)?
        })
    }

    /// A record for each method on replicate `index`.
    pub fn run(&self, index: usize, control: &Control) -> Result<Vec<Record>> {
        let (simulated, n) = (&self.simulated(index)?, self.design().n);
        let further = |is_needed: bool, purpose, rows| {
            is_needed.then(|| self.simulation.further(simulated, index, purpose, rows)).transpose()
        };
        let validates = |rule: &Choosing| {
            Procedure { select: rule.rule(), ..Procedure::default() }.needs_validation_set()
        };
        let validation = further(self.settings.rules.iter().any(validates), Simulation::VALIDATION, n)?;
        let test = further(!simulated.data.family().is_least_squares, "test set", n.max(TEST_ROWS))?;
        let (shared, test) = (Sample::whole(&simulated.data), test.as_ref().map(Sample::whole));
        let run = |&method: &Method| {
            // A timed method pays for the cross-products that it would otherwise share.
            let own = self.settings.timing.then(|| Sample::whole(&simulated.data));
            let sample = own.as_ref().unwrap_or(&shared);
            let sets = Sets { simulated, sample, validation: validation.as_ref(), test: test.as_ref() };
            let rules = self.rules_for(method);
            match self.record(&self.procedure(method, index)?, &rules, sets, control) {
                Err(Error::Degenerate { cause, message }) => Ok(Record {
                    method,
                    by_size: Vec::new(),
                    statuses: Vec::new(),
                    outcomes: rules.iter().map(|&rule| outcome(rule, Err(cause))).collect(),
                    complaint: (cause == Degeneracy::MethodFailed).then(|| message.to_string()),
                    cpu_seconds: None,
                }),
                other => other,
            }
        };
        self.settings.methods.iter().map(run).collect()
    }

    fn record(
        &self,
        procedure: &Procedure,
        rules: &[Choosing],
        sets: Sets,
        control: &Control,
    ) -> Result<Record> {
        let practical: Vec<Rule> = rules.iter().flat_map(|rule| rule.rule()).collect();
        let (truth, candidates) = (&sets.simulated.truth, sets.sample.data().terms().len());
        let count = |support: &Support| Confusion::new(&support.terms, truth, candidates);
        let predict = |support: &Support| prediction(&support.model, sets.simulated, sets.test);
        let (peeks, mut best) = (rules.contains(&Choosing::Best), Best::default());
        let follow = |terms: &[usize]| {
            let confusion = Confusion::new(terms, truth, candidates);
            best.offer(confusion);
            peeks && best.can_be_beaten_after(confusion)
        };
        let (started, rule_sizes) =
            (self.settings.timing.then(clock::cpu_seconds), self.settings.rule_k.as_ref());
        let supports = procedure.supports_while(
            sets.sample,
            &practical,
            rule_sizes,
            sets.validation,
            follow,
            control,
        )?;
        let cpu_seconds = started.map(|started| clock::cpu_seconds() - started);
        let statuses = statuses(&supports.by_size);
        let mut outcomes = Vec::new();
        if peeks {
            if !procedure.method.is_penalised() {
                supports.by_size.iter().for_each(|support| best.offer(count(support)));
            }
            let selection = best.found().map(|(confusion, scores)| {
                let first = supports
                    .along_grid
                    .iter()
                    .chain(&supports.by_size)
                    .find(|support| count(support) == confusion);
                let prediction = first.map(predict).unwrap_or_default();
                Selection {
                    confusion,
                    scores,
                    certified: share_proved(statuses.clone()),
                    at_cap: false,
                    prediction,
                }
            });
            outcomes.push(outcome(Choosing::Best, selection.ok_or(Degeneracy::TooFewRows)));
        }
        for (rule, chosen) in practical.into_iter().zip(supports.chosen) {
            let selection = excused(chosen)?.map(|support| Selection {
                confusion: count(&support),
                scores: count(&support).scores(),
                at_cap: support.at_cap,
                prediction: predict(&support),
                certified: share_proved(self::statuses(&[support])),
            });
            outcomes.push(outcome(Choosing::Rule(rule), selection));
        }
        let by_size = supports
            .by_size
            .iter()
            .map(|support| (support.terms.len(), count(support).true_positives))
            .collect();
        Ok(Record { method: procedure.method, by_size, statuses, outcomes, complaint: None, cpu_seconds })
    }
}

/// The data of one replicate.
#[derive(Clone, Copy)]
struct Sets<'a> {
    simulated: &'a Simulated,
    sample: &'a Sample<'a>,
    validation: Option<&'a Dataset>,
    test: Option<&'a Sample<'a>>,
}

fn check_pair(method: Method, rule: Rule) -> Result<()> {
    Procedure { select: Some(rule), ..Procedure::new(method) }.check()
}

fn outcome(rule: Choosing, selection: Result<Selection, Degeneracy>) -> Outcome {
    Outcome { rule, failure: selection.as_ref().err().copied(), selection: selection.ok() }
}

fn statuses(supports: &[Support]) -> Vec<Status> {
    supports.iter().flat_map(|support| &support.certificate).map(|certificate| certificate.status).collect()
}
