//! What a workflow fills in where a procedure is silent.

use super::description::Procedure;
use crate::data::{Dataset, Sample};
use crate::family;
use crate::method::criterion::has_many_columns;

fn is_crowded(data: &Dataset) -> bool {
    has_many_columns(data.candidate_columns(), family::effective_size(&Sample::whole(data)))
}

impl Procedure {
    /// Gives a search this time limit, unless it has a limit of any kind.
    pub(crate) fn or_time_limit(self, seconds: f64) -> Self {
        if self.lacks_limit() { Self { time_limit: Some(seconds), ..self } } else { self }
    }

    /// Gives a search this work limit, unless it has a limit of any kind.
    pub(crate) fn or_work_limit(self, units: f64) -> Self {
        if self.lacks_limit() { Self { work_limit: Some(units), ..self } } else { self }
    }

    fn lacks_limit(&self) -> bool {
        self.method.is_search() && self.time_limit.or(self.time_limit_per_k).or(self.work_limit).is_none()
    }

    /// Gives the procedure its method's usual rule for these data, unless it has a rule or already names one model.
    pub fn or_default_rule(self, data: &Dataset) -> Self {
        let one_size = self.k.as_ref().is_some_and(|sizes| sizes.as_slice().len() == 1);
        let one_penalty = self.lambda.as_ref().is_some_and(|penalties| penalties.len() == 1);
        let method = self.algorithm().ok().filter(|_| !one_size && !one_penalty);
        Self { select: self.select.or_else(|| method?.usual_rule(is_crowded(data)).parse().ok()), ..self }
    }

    /// A reason to doubt the procedure on these data that is known before any work.
    pub fn caution(&self, data: &Dataset) -> Option<String> {
        let doubts = [self.lenience(data), self.lack_of_hierarchy(data)];
        doubts.into_iter().flatten().reduce(|first, second| format!("{first} {second}"))
    }

    fn lack_of_hierarchy(&self, data: &Dataset) -> Option<String> {
        let lacks = !data.constraints().is_empty()
            && data.terms().iter().any(|term| !term.margins.is_empty())
            && self.algorithm().is_ok_and(|method| method.selects() && !method.keeps_constraints());
        lacks.then(|| format!("The method {} keeps no hierarchy: it may take an interaction or a power without its lower terms.", self.method))
    }

    fn lenience(&self, data: &Dataset) -> Option<String> {
        let rule =
            self.criterion().filter(|criterion| !criterion.counts_models() && is_crowded(data))?.label();
        let (p, n) = (data.candidate_columns(), data.n());
        Some(format!(
            "With {p} columns for {n} rows {rule} chooses too many terms; ebic, mbic2 and cv allow for that."
        ))
    }
}
