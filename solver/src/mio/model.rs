//! A mixed-integer model with SOS-1 pairs, independent of any solver, and its lowering to big-M rows.

/// A variable, as an index into [`Model::variables`].
pub(super) type Id = usize;

/// What a variable stands for. Exported files take their names from this.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// The binary `z`: 1 where the term is chosen.
    Chosen(usize),
    /// `1 - z`.
    LeftOut(usize),
    /// The coefficient of a column.
    Coefficient(usize),
    /// The inner product of a column with the residual.
    Gradient(usize),
    /// Fixed at 1, to carry the objective's constant: solvers disagree on how else to state one.
    One,
    /// A piece of a piecewise-linear function.
    Piece,
}

#[derive(Clone, Debug)]
pub(super) struct Variable {
    pub role: Role,
    pub lower: f64,
    pub upper: f64,
    pub cost: f64,
}

impl Variable {
    pub fn is_integer(&self) -> bool {
        matches!(self.role, Role::Chosen(_))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sense {
    AtMost,
    AtLeast,
    Equal,
}

#[derive(Clone, Debug)]
pub(super) struct Row {
    pub entries: Vec<(Id, f64)>,
    pub sense: Sense,
    pub right: f64,
}

/// The binary half of an SOS-1 pair.
#[derive(Clone, Copy, Debug)]
pub(super) enum Switch {
    /// `z`: the value must be 0 where the term is chosen.
    Direct(Id),
    /// `1 - z`: the value must be 0 where the term is left out.
    Complement(Id),
}

impl Switch {
    pub fn variable(self) -> Id {
        let (Self::Direct(id) | Self::Complement(id)) = self;
        id
    }
}

/// An SOS-1 constraint: at most one of the two is not 0.
#[derive(Clone, Copy, Debug)]
pub(super) struct Pair {
    pub value: Id,
    pub switch: Switch,
}

/// Minimise the variables' costs plus the products, subject to the rows and the pairs.
#[derive(Clone, Debug, Default)]
pub(super) struct Model {
    pub variables: Vec<Variable>,
    pub rows: Vec<Row>,
    pub pairs: Vec<Pair>,
    /// Entries `(i, j, q)` with `i <= j` of a symmetric matrix Q, which adds `x'Qx` to the objective.
    pub products: Vec<(Id, Id, f64)>,
}

impl Model {
    pub fn variable(&mut self, role: Role, (lower, upper): (f64, f64), cost: f64) -> Id {
        self.variables.push(Variable { role, lower, upper, cost });
        self.variables.len() - 1
    }

    pub fn constant(&mut self, value: f64) {
        self.variable(Role::One, (1.0, 1.0), value);
    }

    pub fn row(&mut self, entries: impl IntoIterator<Item = (Id, f64)>, sense: Sense, right: f64) {
        let entries = entries.into_iter().filter(|&(_, factor)| factor != 0.0).collect();
        self.rows.push(Row { entries, sense, right });
    }

    pub fn pair(&mut self, value: Id, switch: Switch) {
        self.pairs.push(Pair { value, switch });
    }

    /// Replaces each pair by `lower s <= value <= upper s`, with the value's own bounds as the big-M values
    /// and `s` the binary that is 1 where the value is free.
    pub fn lowered_to_big_m(mut self) -> Self {
        for Pair { value, switch } in std::mem::take(&mut self.pairs) {
            let Variable { lower, upper, .. } = self.variables[value];
            for (big_m, sense) in [(lower, Sense::AtLeast), (upper, Sense::AtMost)] {
                match switch {
                    Switch::Complement(z) => self.row([(value, 1.0), (z, -big_m)], sense, 0.0),
                    Switch::Direct(z) => self.row([(value, 1.0), (z, big_m)], sense, big_m),
                }
            }
        }
        self
    }

    /// Gives each `1 - z` a variable of its own, since a file's SOS-1 set can hold only variables.
    pub fn without_complements(mut self) -> Self {
        let mut complements = vec![None; self.variables.len()];
        for index in 0..self.pairs.len() {
            let Switch::Complement(z) = self.pairs[index].switch else { continue };
            let Role::Chosen(term) = self.variables[z].role else { continue };
            let complement = *complements[z].get_or_insert_with(|| {
                let complement = self.variable(Role::LeftOut(term), (0.0, 1.0), 0.0);
                self.row([(z, 1.0), (complement, 1.0)], Sense::Equal, 1.0);
                complement
            });
            self.pairs[index].switch = Switch::Direct(complement);
        }
        self
    }
}
