//! How often terms, pairs of terms and whole models were selected.

use std::cmp::Reverse;

use super::deviations::finite;
use super::{ModelFrequency, Pair, Relation, Resampled, Selected, TermFrequency};
use crate::data::Dataset;
use crate::method::Model;

/// The most models that are listed.
const MOST_MODELS: usize = 1000;
/// Pairs are formed among this many of the most frequent terms, so that wide data need nothing p x p.
const MOST_PAIRED_TERMS: usize = 50;
/// A pair is related if a chi-squared test of independence over the resamples rejects at the 1% level, and their
/// correlation is large enough to matter: with enough resamples the test alone would relate every pair.
const CHI_SQUARED_AT_ONE_PERCENT: f64 = 6.635;
const LEAST_CORRELATION: f64 = 0.1;
/// The test needs this many resamples with both terms, seen or expected: two rare terms can meet by chance.
const FEWEST_MEETINGS: f64 = 5.0;

fn names(data: &Dataset, terms: &[usize]) -> Vec<String> {
    terms.iter().map(|&term| data.terms()[term].name.clone()).collect()
}

impl Resampled {
    fn term_counts(&self, data: &Dataset) -> Vec<usize> {
        let mut counts = vec![0; data.terms().len()];
        for (terms, count) in &self.models {
            terms.iter().for_each(|&term| counts[term] += count);
        }
        counts
    }

    pub(super) fn terms(&self, data: &Dataset, selected: &[usize]) -> Vec<TermFrequency> {
        let row = |(term, count): (usize, usize)| TermFrequency {
            name: data.terms()[term].name.clone(),
            selected: selected.contains(&term),
            inclusion_frequency: self.share(count),
            inclusion_frequency_mc_error: self.error_of(self.share(count)),
        };
        self.term_counts(data).into_iter().enumerate().map(row).collect()
    }

    pub(super) fn selected(&self, data: &Dataset, model: &Model) -> Selected {
        let frequency = self.model_frequency(&model.terms);
        let own = self.models.get(&model.terms);
        Selected {
            terms: names(data, &model.terms),
            frequency,
            frequency_mc_error: self.error_of(frequency),
            rank: own.map(|own| 1 + self.models.values().filter(|&count| count > own).count()),
            lambda: model.lambda,
            status: model.certificate.as_ref().map(|certificate| certificate.status),
            degeneracy: model.degeneracy,
        }
    }

    /// The models by falling frequency, and how many there are in all.
    pub(super) fn most_frequent_models(
        &self,
        data: &Dataset,
        selected: &[usize],
    ) -> (Vec<ModelFrequency>, usize) {
        let mut models: Vec<_> = self.models.iter().collect();
        models
            .sort_unstable_by_key(|&(terms, &count)| (Reverse(count), terms != selected, terms.len(), terms));
        let row = |&(terms, &count): &(&Vec<usize>, &usize)| ModelFrequency {
            terms: names(data, terms),
            count,
            frequency: self.share(count),
            frequency_mc_error: self.error_of(self.share(count)),
            is_selected: terms == selected,
        };
        (models.iter().take(MOST_MODELS).map(row).collect(), models.len())
    }

    /// The pairs of the most frequent terms that were neither always nor never selected.
    pub(super) fn pairs(&self, data: &Dataset) -> Vec<Pair> {
        let counts = self.term_counts(data);
        let mut paired = Vec::from_iter(
            (0..counts.len()).filter(|&term| (1..self.account.with_model).contains(&counts[term])),
        );
        paired.sort_by_key(|&term| Reverse(counts[term]));
        paired.truncate(MOST_PAIRED_TERMS);
        let size = paired.len();
        let mut together = vec![0; size * size];
        for (terms, count) in &self.models {
            let present =
                Vec::from_iter((0..size).filter(|&place| terms.binary_search(&paired[place]).is_ok()));
            for &i in &present {
                present.iter().for_each(|&j| together[i * size + j] += count);
            }
        }
        let places = (0..size).flat_map(|i| (i + 1..size).map(move |j| (i, j)));
        let pair = |(i, j): (usize, usize)| {
            let terms = [paired[i], paired[j]];
            self.pair(
                terms.map(|term| data.terms()[term].name.clone()),
                terms.map(|term| counts[term]),
                together[i * size + j],
            )
        };
        places.map(pair).collect()
    }

    fn pair(&self, terms: [String; 2], own: [usize; 2], both: usize) -> Pair {
        let ([a, b], frequency) = (own.map(|count| self.share(count)), self.share(both));
        let correlation = finite((frequency - a * b) / (a * (1.0 - a) * b * (1.0 - b)).sqrt()).unwrap_or(0.0);
        let is_related = correlation.abs() >= LEAST_CORRELATION
            && self.account.with_model as f64 * frequency.max(a * b) >= FEWEST_MEETINGS
            && self.account.with_model as f64 * correlation * correlation > CHI_SQUARED_AT_ONE_PERCENT;
        let relation = is_related.then_some(if correlation < 0.0 {
            Relation::Compete
        } else {
            Relation::TravelTogether
        });
        Pair {
            terms,
            frequency,
            frequency_mc_error: self.error_of(frequency),
            expected: a * b,
            correlation,
            relation,
        }
    }
}
