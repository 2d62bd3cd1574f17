//! Named columns of numbers and text, from a file or from memory, before any of them has a role.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use super::cell::{Cell, Decimal, Interner, is_missing, label_of};
use super::grid::Grid;
use crate::error::Message;
use crate::wording::{counted, listed, quoted, suggestion};
use crate::{Error, Result};

/// The values of one column in memory.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Column {
    /// Numbers, with NaN for a missing one.
    Numbers(Vec<f64>),
    /// Text, understood as the cells of a file are: `"1.5"` is a number and `"NA"` is missing.
    Text(Vec<Option<String>>),
    /// The levels of a factor, taken as they are.
    Levels(Vec<Option<String>>),
}

/// Where the rows came from, for messages.
#[derive(Clone, Debug, Default)]
pub(crate) enum Origin {
    #[default]
    Memory,
    /// The line of each row.
    Lines(Vec<u32>),
    /// The line of each column, in a transposed file.
    Transposed(Vec<u32>),
}

impl Origin {
    /// Where a cell is, given the quoted name of its column.
    pub(super) fn place(&self, source: &str, row: usize, column: usize, name: &str) -> String {
        match self {
            Self::Lines(lines) => format!("{source}, line {}, column {name}", lines[row]),
            Self::Transposed(lines) if column < lines.len() => {
                format!("{source}, line {} ({name}), value {}", lines[column], row + 1)
            }
            _ => format!("row {}, column {name}", row + 1),
        }
    }
}

/// A table of named columns. [`prepare`](Self::prepare) turns it into a data set.
///
/// ```
/// use bestsub::data::{Column, Frame, Roles};
///
/// let frame = Frame::from_columns([
///     ("y", Column::Numbers(vec![1.0, 2.5, 2.0, 4.0])),
///     ("dose", Column::Numbers(vec![1.0, 2.0, f64::NAN, 4.0])),
/// ])?;
/// let prepared = frame.prepare(&Roles::linear("y"))?;
/// assert_eq!((prepared.dataset.n(), prepared.description.rows_dropped), (3, 1));
/// # Ok::<(), bestsub::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Frame {
    pub(crate) source: String,
    pub(crate) origin: Origin,
    /// Distinct names; a column without a name has an empty one.
    pub(crate) names: Vec<String>,
    index: HashMap<String, usize>,
    /// Names that more than one column had.
    pub(crate) repeated: HashSet<String>,
    /// Columns given as [`Column::Levels`].
    pub(crate) factors: HashSet<usize>,
    pub(crate) grid: Grid,
    pub(crate) texts: Vec<String>,
    pub(crate) notes: Vec<String>,
    /// Whether it comes from a file whose codes for missing values the user has not listed.
    pub(crate) may_hide_missing: bool,
    /// The other tables that some columns come from.
    pub(super) joined: Vec<Joined>,
    /// The columns by which their rows were matched.
    pub(crate) keys: HashSet<usize>,
}

/// Where joined columns came from, for messages.
#[derive(Clone, Debug)]
pub(super) struct Joined {
    pub source: String,
    pub origin: Origin,
    /// The place of the first among the frame's columns.
    pub first: usize,
    /// The place of each in its own table.
    pub columns: Vec<usize>,
    pub rows: Vec<Option<u32>>,
}

impl Joined {
    /// Where a cell is, if it came from this table.
    pub(super) fn place(&self, row: usize, column: usize, name: &str) -> Option<String> {
        let column = *self.columns.get(column.checked_sub(self.first)?)?;
        Some(self.origin.place(&self.source, self.rows[row]? as usize, column, name))
    }
}

impl Frame {
    /// A frame of these columns, which must be of one length.
    pub fn from_columns(columns: impl IntoIterator<Item = (impl Into<String>, Column)>) -> Result<Self> {
        let mut frame = Self { source: "the data".into(), ..Self::default() };
        let (mut names, mut texts) = (Vec::new(), Interner::default());
        let (mut cells, mut rows) = (Vec::new(), 0);
        let columns = columns.into_iter();
        let expected = columns.size_hint().0;
        for (name, column) in columns {
            let (name, start) = (name.into(), cells.len());
            if matches!(column, Column::Levels(_)) {
                frame.factors.insert(names.len());
            }
            column.pack_into(&mut cells, &mut texts);
            let length = cells.len() - start;
            if names.is_empty() {
                rows = length;
                cells.reserve(length * expected.saturating_sub(1));
            } else if length != rows {
                let (name, values) = (quoted(&name), counted(length, "value"));
                return Err(Error::input(format!("column {name} has {values}, but the first has {}", rows)));
            }
            names.push(name);
        }
        frame.texts = texts.into_texts().iter().map(|text| String::from_utf8_lossy(text).into()).collect();
        frame.grid = Grid::of_columns(cells, rows, names.len());
        frame.name_columns(names);
        Ok(frame)
    }

    /// A frame that takes over these values, column after column, with NaN for a missing one. The columns at the
    /// given places are replaced, which is how a factor gets in.
    pub fn from_matrix(
        names: Vec<String>,
        mut values: Vec<f64>,
        replaced: Vec<(usize, Column)>,
    ) -> Result<Self> {
        let rows = values.len().checked_div(names.len()).unwrap_or(0);
        let misfit = || Error::input("the values, their names and the replaced columns differ in size");
        if rows * names.len() != values.len() {
            return Err(misfit());
        }
        // Some NaNs stand for texts, so all are made plain.
        let pack = |value: &mut f64| *value = Cell::Number(*value).pack();
        bestsub_solver::vectorised!(|_simd| values.iter_mut().for_each(pack));
        let (places, columns): (Vec<_>, Vec<_>) = replaced.into_iter().unzip();
        let others = Self::from_columns(columns.into_iter().map(|column| ("", column)))?;
        for (other, &place) in places.iter().enumerate() {
            let own = values.get_mut(place * rows..(place + 1) * rows).filter(|_| others.rows() == rows);
            own.ok_or_else(misfit)?.copy_from_slice(others.packed(other));
        }
        let factors = others.factors.iter().map(|&other| places[other]).collect();
        let mut frame = Self { grid: Grid::of_columns(values, rows, names.len()), factors, ..others };
        frame.name_columns(names);
        Ok(frame)
    }

    /// Gives the columns their names. A repeated name gets a suffix, as in R and pandas: x, x.1, x.2.
    pub(crate) fn name_columns(&mut self, mut names: Vec<String>) {
        let renamed = make_distinct(&mut names);
        if !renamed.is_empty() {
            let new = listed(renamed.iter().map(|(column, _)| quoted(&names[*column])));
            self.notes.push(format!("Some columns share a name, so the later ones are called {new}."));
        }
        self.repeated.extend(renamed.into_iter().map(|(_, name)| name));
        self.index = names.iter().cloned().zip(0..).filter(|(name, _)| !name.is_empty()).collect();
        self.names = names;
    }

    /// A frame of one column, whose values belong to this one's rows.
    pub(crate) fn beside(&self, name: String, column: Column) -> Result<Self> {
        let origin = if let Origin::Lines(_) = self.origin { self.origin.clone() } else { Origin::Memory };
        Ok(Self { source: self.source.clone(), origin, ..Self::from_columns([(name, column)])? })
    }

    /// Adds some of another frame's columns. `rows` holds, for each row here, its row there if it has one.
    pub(crate) fn append(&mut self, other: &Self, columns: &[usize], rows: &[Option<u32>]) {
        let mut indices: HashMap<String, u32> = self.texts.iter().cloned().zip(0..).collect();
        let own_index = |text: &String| {
            *indices.entry(text.clone()).or_insert_with(|| {
                self.texts.push(text.clone());
                self.texts.len() as u32 - 1
            })
        };
        let (indices, mut names) = (Vec::from_iter(other.texts.iter().map(own_index)), self.names.clone());
        for &column in columns {
            let cell =
                |row: &Option<u32>| match row.map_or(Cell::Missing, |row| other.cell(row as usize, column)) {
                    Cell::Text(index) => Cell::Text(indices[index as usize]).pack(),
                    cell => cell.pack(),
                };
            self.grid.push_column(rows.iter().map(cell));
            self.factors.extend(other.factors.contains(&column).then_some(names.len()));
            names.push(other.names[column].clone());
        }
        self.name_columns(names);
    }

    /// The name of each column.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.grid.rows()
    }

    /// What was skipped, renamed or inferred in reading.
    pub fn notes(&self) -> Vec<Message> {
        self.notes.iter().map(Message::from).collect()
    }

    /// The column of exactly this name, if there is one.
    pub(crate) fn position(&self, name: &str) -> Option<usize> {
        self.index.get(name).or_else(|| self.index.get(name.trim())).copied()
    }

    /// The column of exactly this name. `wanted_by` says who asks, for the message.
    pub(crate) fn find(&self, name: &str, wanted_by: &str) -> Result<usize> {
        self.position(name).ok_or_else(|| {
            let hint = suggestion(name, self.names.iter().filter(|name| !name.is_empty()), "columns");
            // A wrong sheet or a skipped header may be the cause.
            let notes =
                if self.notes.is_empty() { String::new() } else { format!(" ({})", self.notes.join(" ")) };
            Error::input(format!("{wanted_by}: no column {} in {}; {hint}{notes}", quoted(name), self.source))
        })
    }

    /// The same, for a column that is given a role, and so must be the only one of its name.
    pub(crate) fn find_single(&self, name: &str, wanted_by: &str) -> Result<usize> {
        let column = self.find(name, wanted_by)?;
        if self.repeated.contains(&self.names[column]) {
            let (source, name) = (&self.source, quoted(name));
            return Err(Error::input(format!(
                "{wanted_by}: several columns of {source} are called {name}; rename them"
            )));
        }
        Ok(column)
    }

    /// The packed cells of a column.
    pub(crate) fn packed(&self, column: usize) -> &[f64] {
        self.grid.column(column)
    }

    pub(crate) fn cell(&self, row: usize, column: usize) -> Cell {
        Cell::unpack(self.packed(column)[row])
    }

    /// A cell as the name of a level.
    pub(crate) fn label(&self, cell: Cell) -> Cow<'_, str> {
        match cell {
            Cell::Number(number) => label_of(number).into(),
            Cell::Missing => "NA".into(),
            Cell::Text(index) => self.texts[index as usize].as_str().into(),
        }
    }
}

impl Column {
    fn pack_into(self, cells: &mut Vec<f64>, texts: &mut Interner) {
        match self {
            Self::Numbers(values) => cells.extend(values.into_iter().map(|value| Cell::Number(value).pack())),
            Self::Levels(labels) => {
                let cell =
                    |label: Option<String>| label.map_or(Cell::Missing, |label| texts.cell(label.as_bytes()));
                cells.extend(labels.into_iter().map(cell).map(Cell::pack));
            }
            Self::Text(values) => cells.extend(values.iter().map(|value| {
                let text = value.as_deref().unwrap_or_default().trim().as_bytes();
                let other = || if is_missing(text) { Cell::Missing } else { texts.cell(text) };
                Decimal::Point.parse(text).map_or_else(other, Cell::Number).pack()
            })),
        }
    }
}

/// Adds a suffix to each name that an earlier one has, and returns their places and old names.
pub(crate) fn make_distinct(names: &mut [String]) -> Vec<(usize, String)> {
    let mut seen = HashSet::with_capacity(names.len());
    let again: Vec<_> =
        (0..names.len()).filter(|&j| !names[j].is_empty() && !seen.insert(&names[j])).collect();
    let mut suffixes: HashMap<&String, usize> = HashMap::new();
    let mut fresh = Vec::new();
    for &j in &again {
        let suffix = suffixes.entry(&names[j]).or_default();
        let mut candidates = std::iter::repeat_with(|| {
            *suffix += 1;
            format!("{}.{suffix}", names[j])
        });
        fresh.extend(candidates.find(|name| !seen.contains(name)));
    }
    again.into_iter().zip(fresh).map(|(j, name)| (j, std::mem::replace(&mut names[j], name))).collect()
}
