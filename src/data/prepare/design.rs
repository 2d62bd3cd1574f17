//! The design matrix and its terms, from the columns and rows in use.

use nalgebra::DMatrix;

use super::description::Predictor;
use super::plan::Candidate;
use super::roles::Roles;
use super::values::Levels;
use crate::Result;
use crate::data::dataset::{Term, TermKind};
use crate::table::Frame;
use crate::table::frame::make_distinct;
use crate::table::limits::require_cells;

/// The predictors of a data set.
pub(super) struct Design {
    pub x: DMatrix<f64>,
    pub terms: Vec<Term>,
}

/// A column that goes into the design: as it is, or as the dummy columns of these levels.
pub(super) struct Source {
    pub candidate: Candidate,
    pub levels: Option<Levels>,
}

impl Source {
    fn width(&self) -> usize {
        self.levels.as_ref().map_or(1, |levels| levels.labels.len() - 1)
    }
}

impl Frame {
    /// Names the columns of the design. A dummy whose name another column has gets a suffix.
    pub(super) fn predictors(&self, sources: &[Source]) -> Vec<Predictor> {
        let predictor = |source: &Source| Predictor {
            name: self.names[source.candidate.column].clone(),
            levels: source.levels.as_ref().map(|levels| levels.labels.clone()).unwrap_or_default(),
            dummies: Vec::new(),
            recipe: None,
        };
        let mut predictors: Vec<_> = sources.iter().map(predictor).collect();
        if predictors.iter().all(|predictor| predictor.levels.is_empty()) {
            return predictors;
        }
        let mut names = self.names.clone();
        for Predictor { name, levels, .. } in &predictors {
            names.extend(levels.iter().skip(1).map(|level| format!("{name}{level}")));
        }
        make_distinct(&mut names);
        let mut dummies = names.into_iter().skip(self.names.len());
        for predictor in &mut predictors {
            predictor.dummies = dummies.by_ref().take(predictor.levels.len().saturating_sub(1)).collect();
        }
        predictors
    }

    /// The design. It takes over the frame's memory where no column has to move right or grow.
    pub(super) fn into_design(mut self, sources: &[Source], rows: &[u32]) -> Result<DMatrix<f64>> {
        let (n, p) = (rows.len(), sources.iter().map(Source::width).sum::<usize>());
        require_cells(n, p, "with its dummy columns the design")?;
        let has_repeats = !rows.is_sorted_by(|a, b| a < b);
        let in_place = !has_repeats
            && sources.iter().all(|source| source.width() == 1)
            && sources.is_sorted_by_key(|source| source.candidate.column);
        let mut design = Vec::with_capacity(if in_place { 0 } else { n * p });
        let mut column = vec![0.0; n];
        let mut start = 0;
        for Source { candidate, levels } in sources {
            for level in 1..levels.as_ref().map_or(2, |levels| levels.labels.len() as u32) {
                let from = self.packed(candidate.column);
                match levels {
                    Some(levels) => column
                        .iter_mut()
                        .zip(&levels.codes)
                        .for_each(|(to, &code)| *to = f64::from(code == level)),
                    None if n == self.rows() && !has_repeats => column.copy_from_slice(from),
                    None => column.iter_mut().zip(rows).for_each(|(to, &row)| *to = from[row as usize]),
                }
                if in_place {
                    self.grid.overwrite(start, &column)
                } else {
                    design.extend_from_slice(&column)
                }
                start += n;
            }
        }
        Ok(DMatrix::from_vec(n, p, if in_place { self.grid.into_cells(n * p) } else { design }))
    }
}

/// The terms of a design whose columns come from these sources.
pub(super) fn terms(sources: &[Source], predictors: &[Predictor], roles: &Roles) -> Vec<Term> {
    let mut terms: Vec<Term> = Vec::with_capacity(sources.len());
    let (mut start, mut last_group) = (0, None);
    for (source, predictor) in sources.iter().zip(predictors) {
        let Candidate { forced, group, .. } = source.candidate;
        let columns = start..start + source.width();
        start = columns.end;
        let term = |name: &String, columns, kind| Term { forced, ..Term::new(name, columns, kind) };
        match (group, terms.last_mut()) {
            (Some(_), Some(last)) if group == last_group => {
                (last.columns.end, last.forced) = (start, last.forced || forced)
            }
            (Some(group), _) => terms.push(term(&roles.groups[group].name, columns, TermKind::Group)),
            (None, _) if predictor.levels.is_empty() || roles.split_factors => {
                terms.extend(
                    predictor
                        .columns()
                        .iter()
                        .zip(columns)
                        .map(|(name, j)| term(name, j..j + 1, TermKind::Numeric)),
                );
            }
            (None, _) => terms.push(term(
                &predictor.name,
                columns,
                TermKind::Factor { levels: predictor.levels.clone() },
            )),
        }
        last_group = group;
    }
    terms
}
