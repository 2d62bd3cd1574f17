//! The translation of constraints into the solver's rules.

use bestsub_solver::Constraint;

use super::correlation::{self, MOST_PAIRS};
use super::{Constraints, Hierarchy};
use crate::data::{Dataset, TermNames};
use crate::error::{option, option_set, require_all};
use crate::wording::quoted;
use crate::{Error, Result};

/// What a rule of the solver comes from.
enum Origin {
    Hierarchy(usize, Vec<usize>),
    Set(&'static str, Vec<usize>),
    Requirement(usize, usize),
    Budget(f64),
    Correlation([usize; 2]),
}

impl Constraints {
    /// The solver's rules for these data. Constraints that admit no subset are an error that names them.
    pub(in crate::data) fn rules(&self, data: &Dataset) -> Result<bestsub_solver::Constraints> {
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
