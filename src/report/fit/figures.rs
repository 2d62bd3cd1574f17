//! The figures of a fit's report.

use bestsub_solver::TracePoint;

use super::proofs::standing;
use super::thinned;
use crate::Degeneracy;
use crate::fit::{Fit, FittedModel};
use crate::method::{Criterion, Rule, Score};
use crate::report::plot::{Axis, Bar, Bars, Figure, HeatMap, Lines, Mark, Series};

const MOST_ROWS: usize = 40;
const MOST_COLUMNS: usize = 50;
const COLOURED_PATHS: usize = 8;
const MOST_PATHS: usize = 300;
const MOST_TRACES: usize = 6;
const SIZE: &str = "Number of terms, k";

impl Fit {
    pub(super) fn figures(&self, listed: &[&FittedModel]) -> Vec<Figure> {
        let figures = [self.map(listed), self.criteria(), self.frequencies(), self.paths(), self.traces()];
        figures.into_iter().flatten().collect()
    }

    /// A coefficient times its column's standard deviation.
    fn effect(&self, model: &FittedModel, column: &str) -> Option<f64> {
        Some(model.coefficients.get(column)? * self.standard_deviations.get(column)?)
    }

    fn effect_unit(&self) -> String {
        format!("the change in the {}", self.family().definition().scale)
    }

    /// The path with the chosen model on it, in the place of any other of its size. Stability selection's model is
    /// no point of the path.
    fn candidates(&self) -> Vec<&FittedModel> {
        let mut models = Vec::from_iter(&self.models);
        let is_stable = self.choice.as_ref().is_some_and(|choice| choice.stability.is_some());
        if let Some(chosen) = self.off_path().filter(|_| !is_stable) {
            models.retain(|model| model.k != chosen.k);
            models.insert(models.partition_point(|model| model.k < chosen.k), chosen);
        }
        models
    }

    /// The candidates whose coefficients are finite.
    fn trusted(&self) -> Vec<&FittedModel> {
        let is_finite = |model: &&FittedModel| matches!(model.degeneracy, None | Some(Degeneracy::Aliased));
        self.candidates().into_iter().filter(is_finite).collect()
    }

    fn map(&self, listed: &[&FittedModel]) -> Option<Figure> {
        let models = thinned(listed, MOST_COLUMNS);
        let mut names = Self::by_entry(&models);
        let all = names.len();
        if all > MOST_ROWS {
            let mut ranked = names.clone();
            ranked.sort_by_key(|name| {
                !self.selected.iter().any(|model| model.coefficients.contains_key(*name))
            });
            names.retain(|name| ranked[..MOST_ROWS].contains(name));
        }
        let effects = |models: &[&FittedModel]| -> Vec<f64> {
            names
                .iter()
                .flat_map(|name| models.iter().map(|model| self.effect(model, name).unwrap_or(f64::NAN)))
                .collect()
        };
        // The coefficients of a degenerate model would swamp the rest.
        let limit = effects(&self.trusted()).into_iter().map(f64::abs).fold(0.0, f64::max);
        let label =
            |model: &&FittedModel| format!("{}{}", model.k, if self.is_selected(model) { "*" } else { "" });
        let map = HeatMap {
            values: effects(&models),
            rows: names.iter().map(|name| name.to_string()).collect(),
            columns: models.iter().map(label).collect(),
            column_title: if self.is_grid() { format!("{SIZE}, as the penalty falls") } else { SIZE.into() },
            limit: if limit > 0.0 { limit } else { 1.0 },
            key_title: "Effect of 1 SD".into(),
        };
        let mut caption = format!(
            "The variables in each model. Colour is {} for one standard deviation.",
            self.effect_unit()
        );
        if all > MOST_ROWS {
            caption += &format!(
                " Of the {all} variables that enter, {MOST_ROWS} are shown: any chosen ones, then the first to enter."
            );
        }
        if self.selected.is_some() {
            caption += " The star marks the chosen model.";
        }
        (all > 0).then(|| Figure::new("variables", caption).panel("", map))
    }

    /// The horizontal axis of a path: the penalty where it is not set by the size.
    fn along(&self) -> (Axis, impl Fn(usize, Option<f64>) -> f64) {
        let by_penalty = self.is_by_penalty();
        let axis = if by_penalty {
            Axis::new("Penalty, lambda").logarithmic().reversed()
        } else {
            Axis::new(SIZE).whole()
        };
        (axis, move |k, lambda: Option<f64>| lambda.filter(|_| by_penalty).unwrap_or(k as f64))
    }

    fn path_plot(&self, y: &str, series: Vec<Series>) -> Lines {
        Lines {
            x_rules: Vec::from_iter(self.place_of_choice()),
            ..Lines::new(self.along().0, Axis::new(y), series)
        }
    }

    /// Stability selection ends with an unpenalised model, which has no place on an axis of penalties.
    fn place_of_choice(&self) -> Option<f64> {
        let model = self.selected.as_ref().filter(|model| model.lambda.is_some() || !self.is_by_penalty())?;
        Some(self.along().1(model.k, model.lambda))
    }

    fn path_mark(&self) -> Mark {
        if self.models.len() > 30 { Mark::Line } else { Mark::LineAndPoints }
    }

    fn with_rule(&self, caption: &str) -> String {
        format!(
            "{caption}{}",
            if self.place_of_choice().is_some() { " The dashed line marks the chosen model." } else { "" }
        )
    }

    fn criteria(&self) -> Option<Figure> {
        let (_, place) = self.along();
        let rule = self.settings.procedure.select;
        let series = |rule: Rule| {
            let key = rule.to_string();
            let points = self
                .candidates()
                .into_iter()
                .map(|model| (place(model.k, model.lambda), model.criteria[&key]));
            Series::new(rule.in_words(), self.path_mark(), points)
        };
        let usual = self.usual_criteria();
        // Cp is on a scale of its own, and so is whatever is not a criterion of the listed models.
        let criterion = self.settings.procedure.criterion().filter(|_| !self.scores_refits());
        let other =
            rule.filter(|rule| criterion.is_some_and(|own| own != Criterion::Cp) && !usual.contains(rule));
        let criteria = usual.into_iter().chain(other).map(series).collect();
        let mut caption = "Criteria along the path; lower is better.".to_string();
        let scores = self.choice.as_ref().map_or(&[][..], |choice| &choice.scores);
        let has_own_scale = criterion.is_none() && !scores.is_empty();
        let interval =
            |score: &Score| score.standard_error.map(|error| (score.value - error, score.value + error));
        let own = has_own_scale.then(|| {
            let points = scores
                .iter()
                .map(|score| (place(score.degrees_of_freedom.unwrap_or(score.k), score.lambda), score.value));
            Series {
                intervals: scores.iter().filter_map(interval).collect(),
                ..Series::new(self.score_name(), self.path_mark(), points)
            }
        });
        let own = own.or_else(|| rule.filter(|_| criterion == Some(Criterion::Cp)).map(series));
        if own.as_ref().is_some_and(|series| !series.intervals.is_empty()) {
            caption += " Bars span one standard error either way.";
        }
        let mut figure = Figure::new("criteria", self.with_rule(&caption))
            .panel("", self.path_plot("Criterion", criteria));
        if let Some(own) = own {
            let plot = match self.selected.as_ref().filter(|_| self.is_by_freedom()) {
                Some(chosen) => Lines {
                    x_rules: vec![chosen.degrees_of_freedom.ceil()],
                    ..Lines::new(
                        Axis::new("Degrees of freedom").whole(),
                        Axis::new(self.score_name()),
                        vec![own],
                    )
                },
                None => self.path_plot(&self.score_name(), vec![own]),
            };
            figure = figure.panel("", plot);
        }
        (self.models.len() > 1).then_some(figure)
    }

    fn frequencies(&self) -> Option<Figure> {
        let stable = self.choice.as_ref()?.stability.as_ref()?;
        let bar = |(term, &value): (&String, &f64)| Bar { label: term.clone(), value, ..Bar::default() };
        let mut bars: Vec<Bar> = self.terms.iter().zip(&stable.frequencies).map(bar).collect();
        bars.sort_by(|a, b| b.value.total_cmp(&a.value));
        bars.truncate(MOST_ROWS / 2);
        let axis = Axis::new("Share of half-samples").percent().range(0.0, 1.0);
        let caption =
            "The terms that half-samples select most often. Those that reach the dashed line are chosen.";
        Some(Figure::new("frequencies", caption).panel("", Bars { axis, bars, rules: vec![stable.tau] }))
    }

    fn paths(&self) -> Option<Figure> {
        let (models, (_, place)) = (self.trusted(), self.along());
        let mut names = Self::by_entry(&models);
        // The terms of the chosen model, or else those that weigh most along the path, get the colours.
        let weight = |name: &str| {
            let size = |model: &FittedModel| self.effect(model, name).map_or(0.0, f64::abs);
            (self.selected.as_ref().map_or(0.0, size), models.iter().map(|model| size(model)).sum::<f64>())
        };
        names.sort_by_cached_key(|name| {
            let (chosen, overall) = weight(name);
            std::cmp::Reverse((chosen.to_bits(), overall.to_bits()))
        });
        let series = names.iter().take(MOST_PATHS).enumerate().map(|(rank, name)| {
            let points = models
                .iter()
                .map(|model| (place(model.k, model.lambda), self.effect(model, name).unwrap_or(0.0)));
            if rank < COLOURED_PATHS {
                Series::new(*name, self.path_mark(), points)
            } else {
                Series::new("", Mark::Line, points)
            }
        });
        let mut caption =
            format!("Coefficient paths: {} for one standard deviation of each variable.", self.effect_unit());
        if names.len() > COLOURED_PATHS {
            caption += &format!(" The {COLOURED_PATHS} largest are in colour.");
        }
        let plot = self.path_plot("Effect of 1 SD", series.collect());
        (models.len() > 1 && !names.is_empty())
            .then(|| Figure::new("coefficients", self.with_rule(&caption)).panel("", plot))
    }

    fn traces(&self) -> Option<Figure> {
        let traced = Vec::from_iter(self.certificates().filter(|(_, proof)| !proof.trace.is_empty()));
        let name = self.objective_name();
        let mut caption = format!(
            "The best {name} found and its lower bound, as the search goes on. Where they meet, the subset is proved optimal."
        );
        if traced.len() > MOST_TRACES {
            caption += &format!(" {MOST_TRACES} of the {} sizes are shown.", traced.len());
        }
        let mut figure = Figure::new("search", caption);
        for (FittedModel { k, .. }, proof) in thinned(&traced, MOST_TRACES) {
            let (unit, factor) = if proof.seconds < 1.0 { ("Milliseconds", 1e3) } else { ("Seconds", 1.0) };
            let series = |name: &str, value: fn(&TracePoint<String>) -> f64| {
                let end = proof.trace.last().map(|last| (proof.seconds.max(last.seconds), value(last)));
                let points = proof.trace.iter().map(|point| (point.seconds, value(point))).chain(end);
                Series::new(name, Mark::Steps, points.map(|(seconds, value)| (seconds * factor, value)))
            };
            // A bound of 0 would only flatten the other line.
            let bound = (proof.lower_bound > 0.0).then(|| series("Lower bound", |point| point.lower_bound));
            let both = [series("Best found", |point| point.incumbent)].into_iter().chain(bound);
            let time = Axis::new(unit).range(0.0, proof.seconds * factor);
            let title = format!("k = {k}: {}", standing(proof.status));
            figure = figure.panel(title, Lines::new(time, Axis::new(name), both));
        }
        (!traced.is_empty()).then_some(figure)
    }
}
