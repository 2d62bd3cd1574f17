//! A checked comparison, run one replicate at a time.

use std::sync::Arc;

use super::record::{Outcome, Record, Selection};
use super::scores::Best;
use super::{Choosing, Confusion, Settings};
use crate::error::excused;
use crate::method::{Method, Procedure, Rule, Sizes, Support};
use crate::replicate::{Design, Matrix, Replicate, Simulation, Source, derive_seed, share_proved};
use crate::{Control, Degeneracy, Error, Result, Status};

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
        let data = self.simulation.replicate(0)?.data;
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
                Procedure { select: rule.rule(), ..procedure.clone() }.check_for(&data)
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
        // Methods share their folds and half-samples, as they share the data.
        let seed = derive_seed(self.settings.seed, "tuning", index);
        self.simulation.draw(index)?.lend(index, |replicate| {
            let run = |&method| work(&Procedure { seed, ..self.settings.procedure(method)? }, replicate);
            self.settings.methods.iter().map(run).collect()
        })
    }

    /// A record for each method on replicate `index`.
    pub fn run(&self, index: usize, control: &Control) -> Result<Vec<Record>> {
        self.each_method(index, |procedure, replicate| {
            let (method, rules) = (procedure.method, self.rules_for(procedure.method));
            Ok(excused(record(procedure, &rules, self.settings.rule_k.as_ref(), replicate, control))?
                .unwrap_or_else(|cause| {
                    let outcomes = rules.iter().map(|&rule| outcome(rule, Err(cause))).collect();
                    Record { method, by_size: Vec::new(), statuses: Vec::new(), outcomes }
                }))
        })
    }
}

fn check_pair(method: Method, rule: Rule) -> Result<()> {
    Procedure { select: Some(rule), ..Procedure::new(method) }.check()
}

fn record(
    procedure: &Procedure,
    rules: &[Choosing],
    rule_sizes: Option<&Sizes>,
    replicate: Replicate,
    control: &Control,
) -> Result<Record> {
    let practical: Vec<Rule> = rules.iter().flat_map(|rule| rule.rule()).collect();
    let candidates = replicate.sample.data().terms().len();
    let count = |support: &Support| Confusion::new(&support.terms, replicate.truth, candidates);
    let (peeks, mut best) = (rules.contains(&Choosing::Best), Best::default());
    let follow = |terms: &[usize]| {
        let confusion = Confusion::new(terms, replicate.truth, candidates);
        best.offer(confusion);
        peeks && best.can_be_beaten_after(confusion)
    };
    let supports = procedure.supports_while(replicate.sample, &practical, rule_sizes, follow, control)?;
    let statuses = statuses(&supports.by_size);
    let mut outcomes = Vec::new();
    if peeks {
        if !procedure.method.is_penalised() {
            supports.by_size.iter().for_each(|support| best.offer(count(support)));
        }
        let (best, certified) = (best.found().ok_or(Degeneracy::TooFewRows), share_proved(statuses.clone()));
        outcomes.push(outcome(
            Choosing::Best,
            best.map(|(confusion, scores)| Selection { confusion, scores, certified, at_cap: false }),
        ));
    }
    for (rule, chosen) in practical.into_iter().zip(supports.chosen) {
        let selection = excused(chosen)?.map(|support| {
            let confusion = count(&support);
            Selection {
                confusion,
                scores: confusion.scores(),
                at_cap: support.at_cap,
                certified: share_proved(self::statuses(&[support])),
            }
        });
        outcomes.push(outcome(Choosing::Rule(rule), selection));
    }
    let by_size = supports.by_size.iter().map(|support| (support.terms.len(), count(support).true_positives));
    Ok(Record { method: procedure.method, by_size: by_size.collect(), statuses, outcomes })
}

fn outcome(rule: Choosing, selection: Result<Selection, Degeneracy>) -> Outcome {
    Outcome { rule, failure: selection.as_ref().err().copied(), selection: selection.ok() }
}

fn statuses(supports: &[Support]) -> Vec<Status> {
    supports.iter().flat_map(|support| &support.certificate).map(|certificate| certificate.status).collect()
}
