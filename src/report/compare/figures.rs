//! The figures of a comparison, and the parts of them that studies repeat.

use super::score_name;
use crate::compare::{Choosing, Comparison, Quartiles, SizeRow, SummaryRow};
use crate::method::Method;
use crate::report::plot::{Axis, BoxPlot, Boxes, Figure, Lines, Mark, Series};
use crate::report::text::capitalised;

/// A score's name, and its mean, standard error and spread in a row.
pub type Measure = (&'static str, fn(&SummaryRow) -> (Option<f64>, Option<f64>, Option<Quartiles>));

pub const MEASURES: [Measure; 3] = [
    ("F1", |row| (row.mean_f1, row.se_f1, row.f1_quartiles)),
    ("precision", |row| (row.mean_precision, row.se_precision, row.precision_quartiles)),
    ("recall", |row| (row.mean_recall, row.se_recall, row.recall_quartiles)),
];

/// Lines beyond this many cannot be told apart.
const MOST_LINES: usize = 7;

pub(super) fn boxes(comparison: &Comparison, rule: Choosing) -> Figure {
    let caption = format!(
        "{}, and the precision and recall of the same models. Boxes span the quartiles over replicates, \
         whiskers reach the extremes, and diamonds mark the means.",
        capitalised(&score_name("F1", rule))
    );
    MEASURES.iter().fold(Figure::new(format!("scores-{rule}"), caption), |figure, (name, measure)| {
        let plot = |row: &SummaryRow| {
            let (marker, _, spread) = measure(row);
            let Quartiles { min, lower, median, upper, max } = spread?;
            let quantiles = [min, lower, median, upper, max];
            Some(BoxPlot { label: row.method.to_string(), group: String::new(), quantiles, marker })
        };
        let boxes = comparison.rows_of(rule).filter_map(plot).collect();
        figure.panel("", Boxes { axis: unit_axis(&capitalised(name)), boxes, rules: Vec::new() })
    })
}

pub(super) fn by_size(comparison: &Comparison) -> Figure {
    let caption = "Mean F1 of each method's first model with k terms, give or take two standard errors. \
                   The dashed line is the true number.";
    let proved: Vec<_> = (comparison.settings.methods.iter())
        .map(|&method| proved_by_size(method.in_words(), comparison.sizes_of(method)))
        .filter(|series| !series.points.is_empty())
        .collect();
    if proved.is_empty() {
        return Figure::new("by-size", caption).panel("", f1_by_size(comparison));
    }
    Figure::new("by-size", format!("{caption} Beside it, how often the best subset was proved optimal."))
        .panel("", f1_by_size(comparison))
        .panel("", Lines::new(size_axis(), proved_axis(), proved))
}

pub fn f1_by_size(comparison: &Comparison) -> Lines {
    let series = shown_methods(&comparison.settings.methods).into_iter().map(|method| {
        let points = comparison.sizes_of(method).map(|row| (row.k as f64, row.mean_f1, row.se_f1));
        with_errors(method.in_words(), points)
    });
    Lines {
        x_rules: vec![comparison.design.true_count as f64],
        ..Lines::new(size_axis(), unit_axis("F1"), series)
    }
}

pub fn proved_by_size<'a>(name: String, rows: impl IntoIterator<Item = &'a SizeRow>) -> Series {
    with_errors(name, rows.into_iter().map(|row| (row.k as f64, row.share_certified, None)))
}

/// Means with bars of two standard errors. Each point is x, the mean and its error.
pub fn with_errors(
    name: String,
    points: impl IntoIterator<Item = (f64, Option<f64>, Option<f64>)>,
) -> Series {
    let known =
        points.into_iter().filter_map(|(x, mean, error)| Some((x, mean?, 2.0 * error.unwrap_or(0.0))));
    let (points, intervals) = known.map(|(x, mean, reach)| ((x, mean), (mean - reach, mean + reach))).unzip();
    Series { name, points, intervals, mark: Mark::LineAndPoints }
}

/// All the methods if they are few, and otherwise only the first and the middle elastic net among the nets.
pub fn shown_methods(methods: &[Method]) -> Vec<Method> {
    let nets: Vec<_> = methods.iter().filter(|method| method.name() == "enet").collect();
    let place = |method: &Method| nets.iter().position(|&net| net == method);
    let shown = |method: &Method| {
        methods.len() <= MOST_LINES || place(method).is_none_or(|place| place == 0 || place == nets.len() / 2)
    };
    methods.iter().copied().filter(shown).collect()
}

pub fn unit_axis(label: &str) -> Axis {
    Axis::new(label).range(0.0, 1.0)
}

pub fn size_axis() -> Axis {
    Axis::new("Number of terms, k").whole()
}

pub fn proved_axis() -> Axis {
    unit_axis("Proved optimal").percent()
}
