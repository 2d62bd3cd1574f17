//! The data and the procedure of an analysis, in words.

use crate::data::{Description, Roles, Ties};
use crate::method::Procedure;
use crate::wording::{counted, listed};

pub(super) struct Setting<'a> {
    pub roles: &'a Roles,
    pub procedure: &'a Procedure,
    pub description: &'a Description,
    /// The number of candidate terms.
    pub terms: usize,
    pub criterion_sample_size: usize,
}

impl Setting<'_> {
    /// As in `status = 1`.
    pub fn event(&self) -> Option<String> {
        let column = self.roles.event.as_ref().unwrap_or(&self.roles.response);
        Some(format!("{column} = {}", self.description.event_label.as_ref()?))
    }

    pub fn data_line(&self) -> String {
        let (roles, data) = (self.roles, self.description);
        let mut line = format!("{}: {}", data.source, counted(data.rows_used, "row"));
        if data.rows_dropped > 0 {
            let causes = data.missing.iter().map(|missing| format!("missing {}", missing.column));
            let causes = causes.chain((data.rows_without_weight > 0).then(|| "weight 0".into()));
            line +=
                &format!(" ({} dropped: {})", data.rows_dropped, listed(causes).replace(" missing ", " "));
        }
        line += &format!(", {}.", counted(self.terms, "candidate term"));
        if let Some((event, events)) = self.event().zip(data.events) {
            line += &format!(" The event is {event} ({}).", counted(events, "row"));
        }
        if roles.family.definition().has_baseline {
            let ties = if roles.ties == Ties::Efron { "Efron" } else { "Breslow" };
            line += &format!(" {ties} ties; BIC counts the {} events.", self.criterion_sample_size);
        }
        let roles_in_words = [
            (!roles.strata.is_empty())
                .then(|| format!(" Stratified by {} ({}).", listed(&roles.strata), data.strata.len())),
            roles.start.as_ref().map(|column| format!(" Rows are at risk after {column}.")),
            roles.offset.as_ref().map(|column| format!(" Offset by {column}.")),
            roles.counts.as_ref().map(|column| format!(" Rows are counted by {column}.")),
            roles
                .cluster
                .as_ref()
                .zip(data.clusters)
                .map(|(column, count)| format!(" Clustered by {column} ({count}).")),
        ];
        line.extend(roles_in_words.into_iter().flatten());
        let weights = roles.weights.as_ref().map(|column| format!(" Weighted by {column}."));
        let forced =
            (!roles.include.is_empty()).then(|| format!(" Every model holds {}.", listed(&roles.include)));
        let origin =
            (roles.no_intercept && !roles.family.definition().has_baseline).then(|| " No intercept.".into());
        let formula = roles.formula.as_ref().map(|formula| format!(" Formula: {formula}."));
        let constraints = data.constraints.as_ref().map(|words| format!(" Constraints: {words}."));
        let screened = roles.screened_from.map(|count| format!(" Screened from {count} columns."));
        let aside = data.set_aside.iter().map(|aside| &aside.column);
        let aside = (!data.set_aside.is_empty()).then(|| format!(" Set aside: {}.", listed(aside)));
        line + &[weights, forced, origin, formula, constraints, screened, aside]
            .into_iter()
            .flatten()
            .collect::<String>()
    }

    pub fn settings_line(&self) -> String {
        let procedure = self.procedure;
        let numbers = [
            ("ridge", Some(procedure.ridge).filter(|&ridge| ridge > 0.0)),
            ("time limit in seconds", procedure.time_limit),
            ("time limit for each size", procedure.time_limit_per_k),
            ("work limit", procedure.work_limit),
        ];
        let given = numbers.into_iter().filter_map(|(name, value)| Some(format!(", {name} {}", value?)));
        format!("Method {}{}, seed {}.", procedure.method, given.collect::<String>(), procedure.seed)
    }

    /// The test behind a significance level.
    pub fn test_line(&self) -> &'static str {
        match self.roles.family.definition().is_least_squares {
            true => "The steps use F tests.",
            false if self.procedure.tuning.wald => "The steps use Wald tests.",
            false => "The steps use likelihood-ratio tests.",
        }
    }
}
