//! The free MPS file format, with the usual sections for SOS-1 sets and a quadratic objective.

use std::io::{Result, Write};

use crate::mio::model::{Model, Sense};

pub(super) fn write(out: &mut dyn Write, model: &Model, names: &[String], notes: &[String]) -> Result<()> {
    for note in notes {
        writeln!(out, "* {note}")?;
    }
    writeln!(out, "NAME best_subset\nROWS\n N  objective")?;
    for (index, row) in model.rows.iter().enumerate() {
        let sense = match row.sense {
            Sense::AtMost => 'L',
            Sense::AtLeast => 'G',
            Sense::Equal => 'E',
        };
        writeln!(out, " {sense}  r{index}")?;
    }
    write_columns(out, model, names)?;
    writeln!(out, "RHS")?;
    for (index, row) in model.rows.iter().enumerate().filter(|(_, row)| row.right != 0.0) {
        writeln!(out, "    right_hand_side r{index} {:e}", row.right)?;
    }
    writeln!(out, "BOUNDS")?;
    for (variable, name) in model.variables.iter().zip(names) {
        if variable.upper.is_finite() {
            writeln!(out, " LO variable_bounds {name} {:e}", variable.lower)?;
            writeln!(out, " UP variable_bounds {name} {:e}", variable.upper)?;
        } else {
            writeln!(out, " FR variable_bounds {name}")?;
        }
    }
    if !model.pairs.is_empty() {
        writeln!(out, "SOS")?;
    }
    for (index, pair) in model.pairs.iter().enumerate() {
        writeln!(out, " S1 s{index}\n    {} 1\n    {} 2", names[pair.value], names[pair.switch.variable()])?;
    }
    if !model.products.is_empty() {
        writeln!(out, "QUADOBJ")?;
    }
    // The section holds one triangle of the matrix in x'Qx / 2.
    for &(i, j, entry) in &model.products {
        writeln!(out, "    {} {} {:e}", names[i], names[j], 2.0 * entry)?;
    }
    writeln!(out, "ENDATA")
}

fn write_columns(out: &mut dyn Write, model: &Model, names: &[String]) -> Result<()> {
    let mut columns = vec![Vec::new(); names.len()];
    for (index, row) in model.rows.iter().enumerate() {
        for &(id, factor) in &row.entries {
            columns[id].push((index, factor));
        }
    }
    writeln!(out, "COLUMNS")?;
    for ((variable, name), entries) in model.variables.iter().zip(names).zip(columns) {
        if variable.is_integer() {
            writeln!(out, "    integers_begin 'MARKER' 'INTORG'")?;
        }
        writeln!(out, "    {name} objective {:e}", variable.cost)?;
        for (index, factor) in entries {
            writeln!(out, "    {name} r{index} {factor:e}")?;
        }
        if variable.is_integer() {
            writeln!(out, "    integers_end 'MARKER' 'INTEND'")?;
        }
    }
    Ok(())
}
