//! The LP file format of CPLEX, which Gurobi, SCIP and HiGHS read too.

use std::io::{Result, Write};

use crate::mio::model::{Id, Model, Sense};

/// Readers limit the length of a line, CPLEX to 510 characters.
const ENTRIES_A_LINE: usize = 3;

pub(super) fn write(out: &mut dyn Write, model: &Model, names: &[String], notes: &[String]) -> Result<()> {
    for note in notes {
        writeln!(out, "\\ {note}")?;
    }
    write!(out, "Minimize\n objective:")?;
    let costs = model.variables.iter().enumerate().filter(|(_, variable)| variable.cost != 0.0);
    write_sum(out, costs.map(|(id, variable)| (&names[id], variable.cost)))?;
    if !model.products.is_empty() {
        let product = |&(i, j, entry): &(Id, Id, f64)| match i == j {
            true => (format!("{}^2", names[i]), 2.0 * entry),
            false => (format!("{} * {}", names[i], names[j]), 4.0 * entry),
        };
        write!(out, "\n  + [")?;
        write_sum(out, model.products.iter().map(product))?;
        write!(out, " ] / 2")?;
    }
    writeln!(out, "\nSubject To")?;
    for (index, row) in model.rows.iter().enumerate() {
        write!(out, " r{index}:")?;
        write_sum(out, row.entries.iter().map(|&(id, factor)| (&names[id], factor)))?;
        let sense = match row.sense {
            Sense::AtMost => "<=",
            Sense::AtLeast => ">=",
            Sense::Equal => "=",
        };
        writeln!(out, " {sense} {:e}", row.right)?;
    }
    writeln!(out, "Bounds")?;
    for (variable, name) in model.variables.iter().zip(names) {
        match variable.upper.is_finite() {
            true => writeln!(out, " {:e} <= {name} <= {:e}", variable.lower, variable.upper)?,
            false => writeln!(out, " {name} free")?,
        }
    }
    writeln!(out, "Generals")?;
    for (_, name) in model.variables.iter().zip(names).filter(|(variable, _)| variable.is_integer()) {
        writeln!(out, " {name}")?;
    }
    if !model.pairs.is_empty() {
        writeln!(out, "SOS")?;
    }
    for (index, pair) in model.pairs.iter().enumerate() {
        writeln!(out, " s{index}: S1:: {}:1 {}:2", names[pair.value], names[pair.switch.variable()])?;
    }
    writeln!(out, "End")
}

fn write_sum(out: &mut dyn Write, entries: impl Iterator<Item = (impl AsRef<str>, f64)>) -> Result<()> {
    for (index, (name, factor)) in entries.enumerate() {
        if index > 0 && index % ENTRIES_A_LINE == 0 {
            write!(out, "\n ")?;
        }
        let sign = if factor < 0.0 { '-' } else { '+' };
        write!(out, " {sign} {:e} {}", factor.abs(), name.as_ref())?;
    }
    Ok(())
}
