//! Side constraints, by the names of terms.

mod correlation;
mod rules;
mod written;

use serde::{Deserialize, Serialize};

pub use written::{Costs, Hierarchy, Requirements, TermSets};

use crate::Result;
use crate::error::{option, require_all};
use crate::options::{Options, not_negative, options};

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
