//! Side constraints, by the names of terms, and their translation into the solver's rules.

mod correlation;
mod written;

use bestsub_solver::Constraint;
use serde::{Deserialize, Serialize};

pub use written::{Costs, Hierarchy, Requirements, TermSets};

use super::{Dataset, TermNames};
use crate::error::{option, option_set, require_all};
use crate::options::{Options, not_negative, options};
use crate::wording::quoted;
use crate::{Error, Result};
use correlation::MOST_PAIRS;

options! {
    /// Which subsets of terms are admissible.
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[serde(default, deny_unknown_fields)]
    pub struct Constraints {
        "Constraints" {
            /// Which of its lower terms an interaction or a power needs: all unless given.
            hierarchy: Option<Hierarchy> = None, "KIND";
            /// Terms of which a model holds one at most; may be repeated.
            at_most_one: TermSets = TermSets::default(), "TERM,...";
            /// Terms of which a model holds one or more; may be repeated.
            at_least_one: TermSets = TermSets::default(), "TERM,...";
            /// A term, and those without which no model holds it; may be repeated.
            requires: Requirements = Requirements::default(), "TERM=TERM,...";
            /// What terms cost. The others are free.
            cost: Costs = Costs::default(), "TERM=COST,...";
            /// The most that a model's terms may cost together.
            budget: Option<f64> = None, "COST", not_negative => "finite and not negative";
            /// The strongest correlation between two chosen terms of one column each.
            max_correlation: Option<f64> = None, "R", |r| (0.0..=1.0).contains(r) => "from 0 to 1";
        }
    }
}

/// What a rule of the solver comes from.
enum Origin {
    Hierarchy(usize, Vec<usize>),
    Set(&'static str, Vec<usize>),
    Requirement(usize, usize),
    Budget(f64),
    Correlation([usize; 2]),
}

impl Constraints {
    /// Whether none is given.
    pub fn is_default(&self) -> bool {
        *self == Self::default()
    }

    /// Checks them against each other, so that they can be refused before any data are read.
    pub fn check(&self) -> Result<()> {
        self.check_values()?;
        let (cost, budget) = (option("cost"), option("budget"));
        require_all([
            (self.cost.0.values().all(not_negative), format!("each {cost} must be finite and not negative")),
            (self.cost.0.is_empty() != self.budget.is_some(), format!("{cost} and {budget} need each other")),
        ])
    }

    /// The name of the first that restricts models, of those that the user gave.
    pub(crate) fn first_asked(&self) -> Option<String> {
        let restricts = |name: &String| name != "hierarchy" || self.hierarchy != Some(Hierarchy::None);
        self.given().into_iter().map(|(name, _)| name).find(restricts)
    }

    /// The solver's rules for these data. Constraints that admit no subset are an error that names them.
    pub(super) fn rules(&self, data: &Dataset) -> Result<bestsub_solver::Constraints> {
        self.check()?;
        let (origins, rules): (Vec<_>, Vec<_>) = self.translated(data)?.into_iter().unzip();
        if rules.is_empty() {
            return Ok(Default::default());
        }
        let (rules, forced) =
            (bestsub_solver::Constraints::new(data.terms().len(), rules)?, data.forced_terms());
        let Some(conflict) = rules.conflict(&forced) else { return Ok(rules) };
        let concerned = Vec::from_iter(conflict.iter().flat_map(|&rule| rules.terms_of(rule)));
        let held = Vec::from_iter(forced.into_iter().filter(|term| concerned.contains(term)));
        let held = (!held.is_empty()).then_some(Origin::Set("include", held));
        let named = held
            .iter()
            .chain(conflict.iter().map(|&rule| &origins[rule]))
            .map(|origin| origin.in_words(data));
        Err(Error::input(format!("no model can keep all of these: {}", Vec::from_iter(named).join("; "))))
    }

    fn translated(&self, data: &Dataset) -> Result<Vec<(Origin, Constraint)>> {
        let mut rules = Vec::new();
        for (term, margins) in data.terms().iter().map(|term| &term.margins).enumerate() {
            let alternatives = match self.hierarchy.unwrap_or(Hierarchy::Strong) {
                Hierarchy::Strong => 1,
                Hierarchy::Weak => usize::MAX,
                Hierarchy::None => break,
            };
            let rule = |lower: &[usize]| {
                (Origin::Hierarchy(term, lower.to_vec()), Constraint::requires(term, lower))
            };
            rules.extend(margins.chunks(alternatives).map(rule));
        }
        if self.is_default() {
            return Ok(rules);
        }
        let names = TermNames::new(data.terms().iter().map(|term| &term.name));
        let kinds = [
            ("at_most_one", &self.at_most_one, Constraint::at_most_one as fn(&[usize]) -> Constraint),
            ("at_least_one", &self.at_least_one, Constraint::at_least_one),
        ];
        for (name, sets, rule) in kinds {
            for set in sets.0.iter().filter(|set| !set.is_empty()) {
                let terms = names.find_all(set, name)?;
                rules.push((Origin::Set(name, terms.clone()), rule(&terms)));
            }
        }
        for (term, needed) in &self.requires.0 {
            let (term, needed) = (names.find(term, "requires")?, names.find_all(needed, "requires")?);
            rules.extend(
                needed
                    .into_iter()
                    .map(|other| (Origin::Requirement(term, other), Constraint::requires(term, &[other]))),
            );
        }
        if let Some(budget) = self.budget {
            let mut costs = indexmap::IndexMap::new();
            for (name, &cost) in &self.cost.0 {
                let is_first = costs.insert(names.find(name, "cost")?, cost).is_none();
                require_all([(is_first, format!("{}: {} has two costs", option("cost"), quoted(name)))])?;
            }
            rules.push((Origin::Budget(budget), Constraint::budget(&Vec::from_iter(costs), budget)));
        }
        if let Some(limit) = self.max_correlation {
            let too_many = || {
                format!(
                    "{} keeps more than {MOST_PAIRS} pairs apart; raise it",
                    option_set("max_correlation", limit)
                )
            };
            let pairs = correlation::pairs_beyond(data, limit).ok_or_else(|| Error::input(too_many()))?;
            rules.extend(
                pairs.into_iter().map(|pair| (Origin::Correlation(pair), Constraint::at_most_one(&pair))),
            );
        }
        Ok(rules)
    }

    /// What they admit, for a report, unless that is every subset. `has_margins` says whether any term has lower ones.
    pub(crate) fn in_words(&self, has_margins: bool) -> Option<String> {
        let sets = |sets: &TermSets, how_many| {
            Vec::from_iter(sets.0.iter().map(|set| format!("{how_many} of {}", set.join(","))))
        };
        let hierarchy = match self.hierarchy.unwrap_or(Hierarchy::Strong) {
            Hierarchy::Strong => "strong hierarchy",
            Hierarchy::Weak => "weak hierarchy",
            Hierarchy::None => "no hierarchy",
        };
        let mut parts = Vec::from_iter(has_margins.then(|| hierarchy.to_owned()));
        parts.extend(
            [sets(&self.at_most_one, "at most one"), sets(&self.at_least_one, "at least one")].concat(),
        );
        parts.extend(
            self.requires.0.iter().map(|(term, needed)| format!("{term} only with {}", needed.join(","))),
        );
        parts.extend(self.budget.map(|budget| format!("a budget of {budget}")));
        parts.extend(self.max_correlation.map(|limit| format!("no correlation beyond {limit}")));
        (!parts.is_empty()).then(|| parts.join("; "))
    }
}

impl Origin {
    fn in_words(&self, data: &Dataset) -> String {
        let name = |term: &usize| data.terms()[*term].name.as_str();
        let joined = |terms: &[usize], by| Vec::from_iter(terms.iter().map(name)).join(by);
        match self {
            Self::Hierarchy(term, lower) => {
                format!("{}, by which {} needs {}", option("hierarchy"), name(term), joined(lower, " or "))
            }
            Self::Set(kind, terms) => option_set(kind, joined(terms, ",")),
            Self::Requirement(term, other) => {
                option_set("requires", format!("{}={}", name(term), name(other)))
            }
            Self::Budget(budget) => option_set("budget", budget),
            Self::Correlation(pair) => {
                format!("{}, which keeps {} apart", option("max_correlation"), joined(pair, " and "))
            }
        }
    }
}
