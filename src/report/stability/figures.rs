//! The figures of a stability report.

use crate::report::plot::{Axis, Bar, Bars, BoxPlot, Boxes, Figure, HeatMap};
use crate::stability::{Coefficient, Stability};

/// The most rows in a figure, and the most in a map.
const MOST_ROWS: usize = 40;
const MOST_MAPPED: usize = 25;

fn group(is_selected: bool) -> String {
    if is_selected { "In the selected model" } else { "Not in it" }.into()
}

/// What a caption says when a figure has room for only some of the rows.
fn cut(shown: usize, all: usize, what: &str) -> String {
    if shown < all { format!(" Only {shown} of the {all} {what} are shown.") } else { String::new() }
}

impl Stability {
    pub(super) fn inclusion_figure(&self) -> Figure {
        let mut terms: Vec<_> = self.terms.iter().collect();
        terms.sort_by(|a, b| b.inclusion_frequency.total_cmp(&a.inclusion_frequency));
        terms.truncate(MOST_ROWS);
        let bars = terms.iter().map(|term| {
            let (value, margin) = (term.inclusion_frequency, 2.0 * term.inclusion_frequency_mc_error);
            let interval = Some((value - margin, value + margin));
            Bar { label: term.name.clone(), group: group(term.selected), value, interval }
        });
        let account = &self.frequency_resamples;
        let caption = format!(
            "How often each term is selected in {} {}, with two Monte Carlo errors on either side.{}",
            account.with_model,
            account.draws.in_words(),
            cut(terms.len(), self.terms.len(), "terms"),
        );
        let axis = Axis::new("Inclusion frequency").range(0.0, 1.0).percent();
        Figure::new("inclusion", caption).panel("", Bars { axis, bars: bars.collect(), rules: Vec::new() })
    }

    pub(super) fn distribution_figure(&self) -> Option<Figure> {
        let draws = self.bias_resamples.as_ref()?.draws.in_words();
        let in_standard_errors = |row: &Coefficient| {
            let error = row.global_se?;
            let quantiles = [
                row.percentile_2_5?,
                row.percentile_25?,
                row.median?,
                row.percentile_75?,
                row.percentile_97_5?,
            ];
            Some(BoxPlot {
                label: row.name.clone(),
                group: group(row.selected_estimate.is_some()),
                quantiles: quantiles.map(|value| value / error),
                marker: Some(row.global_estimate? / error),
            })
        };
        let boxes: Vec<_> = self.ranked(MOST_ROWS).into_iter().filter_map(in_standard_errors).collect();
        let caption = format!(
            "Each coefficient over {draws}, 0 where it is not selected: quartiles, and whiskers at the 2.5th and \
             97.5th percentiles. A diamond marks the global estimate.{}",
            cut(boxes.len(), self.coefficients.len(), "coefficients"),
        );
        let plot = Boxes { axis: Axis::new("Estimate, in global standard errors"), boxes, rules: vec![0.0] };
        (!plot.boxes.is_empty()).then(|| Figure::new("distributions", caption).panel("", plot))
    }

    pub(super) fn pair_figure(&self) -> Option<Figure> {
        // The first term is paired with every other, in order.
        let first = &self.pairs.first()?.terms[0];
        let partners = self.pairs.iter().filter(|pair| pair.terms[0] == *first).map(|pair| &pair.terms[1]);
        let names: Vec<String> = [first].into_iter().chain(partners).take(MOST_MAPPED).cloned().collect();
        let mut values = vec![f64::NAN; names.len() * names.len()];
        for pair in &self.pairs {
            if let [Some(i), Some(j)] =
                pair.terms.each_ref().map(|term| names.iter().position(|name| name == term))
            {
                (values[i * names.len() + j], values[j * names.len() + i]) =
                    (pair.correlation, pair.correlation);
            }
        }
        let varying = self.terms.iter().filter(|term| term.inclusion_frequency_mc_error > 0.0).count();
        let limit = values.iter().fold(0.2, |limit, value| f64::max(limit, value.abs()));
        let caption = format!(
            "The correlation between the selection of two terms: negative where they compete, positive where they \
             travel together. Terms that are always or never selected have none.{}",
            cut(names.len(), varying, "others"),
        );
        let map = HeatMap {
            rows: names.clone(),
            columns: names,
            values,
            limit: (10.0 * limit).ceil() / 10.0,
            key_title: "Correlation".into(),
            ..HeatMap::default()
        };
        Some(Figure::new("pairs", caption).panel("", map))
    }
}
