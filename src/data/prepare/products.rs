//! The design of a formula: each term's columns, written where they will stay.

use std::collections::{HashMap, HashSet};

use indexmap::IndexSet;
use nalgebra::DMatrix;

use super::description::{Description, Predictor, Reason, SetAside};
use super::design::Design;
use super::roles::Roles;
use super::variables::Coded;
use crate::data::TermNames;
use crate::data::dataset::{Term, TermKind};
use crate::error::{option, require_all};
use crate::formula::{Coding, HIGHEST_ORDER, Product, Recipe, Variable, margins, width};
use crate::table::cell::all_finite;
use crate::table::frame::make_distinct;
use crate::table::limits::require_cells;
use crate::wording::quoted;
use crate::{Error, Result};

/// A term of a formula, with the coding that each variable has in it.
struct Piece {
    name: String,
    parts: Vec<(usize, Coding)>,
    /// The index of its group in the roles.
    group: Option<usize>,
}

/// A formula's variables on the rows in use.
pub(super) struct Products<'a> {
    pub variables: HashMap<usize, Coded>,
    pub roles: &'a Roles,
    pub rows: usize,
    /// Whether a constant column would add nothing.
    pub absorbs_constants: bool,
}

impl Products<'_> {
    pub fn design(&self, terms: &[Product], description: &mut Description) -> Result<Design> {
        let mut pieces = self.pieces(terms)?;
        self.gather_groups(&mut pieces)?;
        let (n, p) = (self.rows, pieces.iter().map(Piece::width).sum::<usize>());
        let (mut values, mut kept) = (Vec::new(), Vec::with_capacity(pieces.len()));
        values
            .try_reserve_exact(n * p)
            .map_err(|_| Error::input(format!("{n} x {p} values do not fit in memory")))?;
        for piece in pieces {
            let (recipe, start) = (self.recipe(&piece), values.len());
            values.resize(start + n * piece.width(), 0.0);
            for (column, out) in values[start..].chunks_mut(n).enumerate() {
                recipe.write(
                    column,
                    piece.parts.iter().map(|(variable, _)| &self.variables[variable].basis),
                    out,
                );
            }
            if !all_finite(&values[start..]) {
                return Err(Error::input(format!(
                    "{}: {} overflows; use larger units",
                    option("formula"),
                    quoted(&piece.name)
                )));
            }
            let is_idle = |column: &[f64]| {
                (self.absorbs_constants || column[0] == 0.0) && column.iter().all(|&x| x == column[0])
            };
            if values[start..].chunks(n).all(is_idle) {
                values.truncate(start);
                description.set_aside.push(SetAside { column: piece.name, reason: Reason::Constant });
            } else {
                description.predictors.push(self.predictor(&piece, recipe));
                kept.push(piece);
            }
        }
        description.require_predictors()?;
        name_apart(&mut description.predictors);
        let terms = self.terms(&kept, &description.predictors)?;
        Ok(Design { x: DMatrix::from_vec(n, values.len() / n, values), terms })
    }

    /// As in R, a factor leaves out its first level only where an earlier term spans what that level would add.
    fn pieces(&self, terms: &[Product]) -> Result<Vec<Piece>> {
        let (mut pieces, mut columns, mut has_constant) = (Vec::new(), 0_usize, self.absorbs_constants);
        let (mut earlier, mut holding) = (HashSet::new(), HashMap::<usize, Vec<&Product>>::new());
        for term in terms {
            let mut coding = |&variable: &usize| {
                let mut coding = self.variables[&variable].coding.clone();
                if let Coding::Levels { coded, .. } = &mut coding {
                    let rest = Vec::from_iter(term.iter().copied().filter(|&other| other != variable));
                    let fewest = rest.iter().map(|other| holding.get(other).map_or(&[][..], Vec::as_slice));
                    let holds_rest =
                        |terms: &[&Product]| terms.iter().any(|term| margins::divides(&rest, term));
                    let is_spanned = earlier.contains(&rest)
                        || fewest.min_by_key(|terms| terms.len()).is_none_or(holds_rest);
                    coded.start = usize::from(std::mem::replace(&mut has_constant, true) && is_spanned);
                }
                (variable, coding)
            };
            let parts = Vec::from_iter(term.iter().map(&mut coding));
            columns = columns.saturating_add(width(parts.iter().map(|part| &part.1)));
            require_cells(
                self.rows,
                columns,
                &format!("with only a part of {}, the design", option("formula")),
            )?;
            pieces.extend(self.split(parts).into_iter().map(|parts| Piece {
                name: self.name(&parts),
                parts,
                group: None,
            }));
            earlier.insert(term);
            term.iter().for_each(|&variable| holding.entry(variable).or_default().push(term));
        }
        Ok(pieces)
    }

    /// The term, or else one for each combination of its factors' levels.
    fn split(&self, parts: Vec<(usize, Coding)>) -> Vec<Vec<(usize, Coding)>> {
        parts.into_iter().fold(vec![Vec::new()], |terms, (variable, coding)| {
            let codings = match coding {
                Coding::Levels { levels, coded } if self.roles.split_factors => coded
                    .map(|level| Coding::Levels { levels: levels.clone(), coded: level..level + 1 })
                    .collect(),
                whole => vec![whole],
            };
            let extended = |coding: &Coding| {
                Vec::from_iter(terms.iter().map(|term| [&term[..], &[(variable, coding.clone())]].concat()))
            };
            codings.iter().flat_map(extended).collect()
        })
    }

    /// The level that a part stands for, where factors are split.
    fn level_of(&self, coding: &Coding) -> Option<String> {
        (self.roles.split_factors && matches!(coding, Coding::Levels { .. })).then(|| coding.suffix(0))
    }

    fn name(&self, parts: &[(usize, Coding)]) -> String {
        let name = |(variable, coding): &(usize, Coding)| {
            self.variables[variable].name.clone() + &self.level_of(coding).unwrap_or_default()
        };
        Vec::from_iter(parts.iter().map(name)).join(":")
    }

    /// Moves the terms of each group to the first of them.
    fn gather_groups(&self, pieces: &mut Vec<Piece>) -> Result<()> {
        if self.roles.groups.is_empty() {
            return Ok(());
        }
        let (names, mut groups) =
            (TermNames::new(pieces.iter().map(|piece| &piece.name)), vec![None; pieces.len()]);
        let mut taken: HashSet<_> = pieces.iter().map(|piece| &piece.name).collect();
        for (index, group) in self.roles.groups.iter().enumerate() {
            for member in names.find_all(&group.columns, "group")? {
                let (is_free, name) =
                    (groups[member].replace(index).is_none_or(|other| other == index), &pieces[member].name);
                require_all([(is_free, format!("{}: {} is in two groups", option("group"), quoted(name)))])?;
                taken.remove(name);
            }
            let in_use = format!("{}: the name {} is already in use", option("group"), quoted(&group.name));
            require_all([(taken.insert(&group.name), in_use)])?;
        }
        let mut firsts = HashMap::new();
        let placed = pieces.drain(..).zip(groups).enumerate().map(|(place, (piece, group))| {
            (group.map_or(place, |group| *firsts.entry(group).or_insert(place)), Piece { group, ..piece })
        });
        let mut placed = Vec::from_iter(placed);
        placed.sort_by_key(|(place, _)| *place);
        pieces.extend(placed.into_iter().map(|(_, piece)| piece));
        Ok(())
    }

    fn recipe(&self, piece: &Piece) -> Recipe {
        let variable = |(variable, coding): &(usize, Coding)| Variable {
            name: self.variables[variable].name.clone(),
            coding: coding.clone(),
        };
        Recipe::new(piece.parts.iter().map(variable).collect())
    }

    /// A column that a formula leaves as it is needs no recipe.
    fn predictor(&self, piece: &Piece, recipe: Recipe) -> Predictor {
        let is_bare = self.variables[&piece.parts[0].0].expression.as_column() == Some(&piece.name);
        let (levels, dummies) = match &piece.parts[..] {
            [(_, Coding::Levels { levels, coded })] if *coded == (1..levels.len()) => {
                (levels.clone(), recipe.columns.clone())
            }
            _ => Default::default(),
        };
        let is_plain = is_bare && (piece.parts[0].1 == Coding::Number || !levels.is_empty());
        Predictor { name: piece.name.clone(), levels, dummies, recipe: (!is_plain).then_some(recipe) }
    }

    fn terms(&self, pieces: &[Piece], predictors: &[Predictor]) -> Result<Vec<Term>> {
        let (mut terms, mut term_of) = (Vec::<Term>::new(), Vec::with_capacity(pieces.len()));
        for (place, (piece, predictor)) in pieces.iter().zip(predictors).enumerate() {
            let start = terms.last().map_or(0, |last| last.columns.end);
            let columns = start..start + piece.width();
            match (piece.group, terms.last_mut()) {
                (Some(_), Some(last)) if piece.group == pieces[place - 1].group => {
                    last.columns.end = columns.end
                }
                (Some(group), _) => {
                    terms.push(Term::new(&self.roles.groups[group].name, columns, TermKind::Group))
                }
                (None, _) => {
                    let kind = match &predictor.levels[..] {
                        [] if columns.len() == 1 => TermKind::Numeric,
                        [] => TermKind::Basis,
                        levels => TermKind::Factor { levels: levels.to_vec() },
                    };
                    terms.push(Term::new(&piece.name, columns, kind));
                }
            }
            term_of.push(terms.len() - 1);
        }
        super::margins::link(&mut terms, &self.monomials(pieces)?, &term_of);
        let mut names = Vec::from_iter(terms.iter_mut().map(|term| std::mem::take(&mut term.name)));
        make_distinct(&mut names);
        if !self.roles.include.is_empty() {
            // A term of a group stands for the group.
            let members = pieces.iter().zip(&term_of).filter(|(piece, _)| piece.group.is_some());
            let named = Vec::from_iter(
                members.map(|(piece, &term)| (&piece.name, term)).chain(names.iter().zip(0..)),
            );
            for place in
                TermNames::new(named.iter().map(|pair| pair.0)).find_all(&self.roles.include, "include")?
            {
                terms[named[place].1].forced = true;
            }
        }
        terms.iter_mut().zip(names).for_each(|(term, name)| term.name = name);
        Ok(terms)
    }

    fn monomials(&self, pieces: &[Piece]) -> Result<Vec<Vec<usize>>> {
        let factors: HashMap<_, _> = self
            .variables
            .iter()
            .map(|(index, coded)| (index, margins::factors(&coded.expression)))
            .collect();
        let mut known = IndexSet::new();
        let monomial = |piece: &Piece| {
            let of_part = |(variable, coding): &(usize, Coding)| {
                let level = self.level_of(coding);
                factors[variable].iter().map(move |factor| (factor, level.clone()))
            };
            let mut monomial = Vec::from_iter(
                piece.parts.iter().flat_map(of_part).map(|factor| known.insert_full(factor).0),
            );
            monomial.sort_unstable();
            let too_high = || {
                Error::input(format!(
                    "{}: the degree of {} is above {HIGHEST_ORDER}",
                    option("formula"),
                    quoted(&piece.name)
                ))
            };
            Some(monomial).filter(|monomial| monomial.len() <= HIGHEST_ORDER).ok_or_else(too_high)
        };
        pieces.iter().map(monomial).collect()
    }
}

impl Piece {
    fn width(&self) -> usize {
        width(self.parts.iter().map(|part| &part.1))
    }
}

/// Gives a suffix to each computed column whose name another has. The frame's own columns keep theirs.
fn name_apart(predictors: &mut [Predictor]) {
    let is_own = |predictor: &Predictor| predictor.recipe.is_none() && predictor.levels.is_empty();
    let (own, computed): (Vec<_>, Vec<_>) = predictors.iter_mut().partition(|predictor| is_own(predictor));
    let mut names =
        Vec::from_iter(own.iter().chain(&computed).flat_map(|predictor| predictor.columns()).cloned());
    make_distinct(&mut names);
    let mut names = names.into_iter().skip(own.len());
    for predictor in computed {
        let columns = Vec::from_iter(names.by_ref().take(predictor.columns().len()));
        if !predictor.levels.is_empty() {
            predictor.dummies.clone_from(&columns);
        }
        predictor.recipe.iter_mut().for_each(|recipe| recipe.columns.clone_from(&columns));
    }
}
