//! The figures of a validation.

use crate::evaluation::{CalibrationPoint, Measure};
use crate::method::Method;
use crate::report::compare::figures::{size_axis, with_errors};
use crate::report::plot::{Axis, Figure, Lines, Mark, Series};
use crate::report::significant;
use crate::report::text::capitalised;
use crate::validate::{Contender, SizeRow, Validation};

impl Validation {
    /// The ranking measure, and beside it the family's next.
    pub(super) fn size_figure(&self) -> Figure {
        let points = "Points show each rule's validated score, at the mean size of its models.";
        let lines = "Lines show each method's validated score with k terms, and in grey its apparent score.";
        let caption = if self.by_size.is_empty() { points.into() } else { format!("{lines} {points}") };
        let other = self.measures().iter().copied().find(|&measure| measure != self.measure);
        let measures = [self.measure].into_iter().chain(other);
        measures
            .fold(Figure::new("by-size", caption), |figure, measure| figure.panel("", self.sizes(measure)))
    }

    fn sizes(&self, measure: Measure) -> Lines {
        let rows = Vec::from_iter(self.by_size.iter().filter(|row| row.measure == measure));
        let line = |name: String, rows: &[&SizeRow], of: fn(&SizeRow) -> Option<f64>| {
            Series::new(name, Mark::Line, rows.iter().filter_map(|row| Some((row.k as f64, of(row)?))))
        };
        // A method's line takes the name, and so the colour, of its first rule.
        let name = |method: Method| {
            let first = self.methods.iter().find(|contender| contender.procedure.method == method);
            first.map(Contender::title).unwrap_or_default()
        };
        let lines = rows.chunk_by(|a, b| a.method == b.method).flat_map(|rows| {
            [
                line(String::new(), rows, |row| row.apparent),
                line(name(rows[0].method), rows, |row| row.estimate),
            ]
        });
        let points = self.methods.iter().map(|contender| {
            let point = self.row(contender, measure).and_then(|row| row.mean_terms.zip(row.estimate));
            Series::new(contender.title(), Mark::Points, point)
        });
        Lines::new(size_axis(), Axis::new(capitalised(measure.label())), points.chain(lines))
    }

    pub(super) fn calibration_figure(&self) -> Figure {
        let family = self.settings.data.family.definition();
        let (what, observed) = match self.settings.validation.horizon {
            Some(time) => (format!("risk by time {}", significant(time, 4)), "the Kaplan-Meier estimate"),
            None if family.has_labels => ("probability".into(), "the share of events"),
            None => ("mean".into(), "the mean response"),
        };
        let caption = format!(
            "Rows that the models had not seen, in groups by their prediction: {observed} in each group, give or take two \
             standard errors. A well calibrated method follows the grey line."
        );
        let all = || self.methods.iter().flat_map(|contender| &contender.calibration);
        let reach = |point: &CalibrationPoint| {
            [-2.0, 2.0].map(|errors| point.observed + errors * point.standard_error)
        };
        let values =
            Vec::from_iter(all().flat_map(|point| reach(point).into_iter().chain([point.predicted])));
        let [low, high] = [f64::min, f64::max].map(|end| values.iter().copied().reduce(end).unwrap_or(0.0));
        let is_share = family.has_labels || family.has_baseline;
        let (low, high) = if is_share { (low.max(0.0), high.min(1.0)) } else { (low, high) };
        self.methods.iter().fold(Figure::new("calibration", caption), |figure, contender| {
            let points = contender.calibration.iter();
            let curve = with_errors(
                contender.title(),
                points.map(|at| (at.predicted, Some(at.observed), Some(at.standard_error))),
            );
            let [x, y] =
                ["Predicted", "Observed"].map(|side| Axis::new(format!("{side} {what}")).range(low, high));
            figure.panel(
                contender.title(),
                Lines::new(x, y, [Series::new("", Mark::Line, [(low, low), (high, high)]), curve]),
            )
        })
    }
}
