//! The rows of a table, parsed a batch of chunks at a time on all threads.

use rayon::prelude::*;

use super::layout::Layout;
use super::parser::{Chunk, Fault, Parser, Part};
use super::source::Source;
use super::{LONGEST_LINE, MOST_CELLS, ReadOptions};
use crate::Result;
use crate::data::cell::{Cell, Interner};
use crate::data::grid::Grid;

/// The text that one task parses. It and its cells fit in a core's cache.
const CHUNK_BYTES: usize = 1 << 17;
const CHUNKS_AT_ONCE: usize = 32;

/// The rows read so far.
#[derive(Default)]
pub(super) struct Body {
    pub grid: Grid,
    /// The line of each row.
    pub lines: Vec<u32>,
    pub texts: Interner,
    /// As in [`Part`].
    remark: Option<Fault>,
}

pub(super) fn read(
    source: &mut Source,
    layout: &Layout,
    options: &ReadOptions,
    notes: &mut Vec<String>,
) -> Result<Body> {
    let (parser, width) = (Parser::new(layout, options), layout.names.len());
    let mut body = Body { grid: Grid::of_columns(Vec::new(), 0, width), ..Body::default() };
    let (mut line, mut bytes) = (layout.line, 0);
    loop {
        let chunks = next_chunks(source, layout, &mut line)?;
        let parts: Vec<_> = match &chunks[..] {
            [] => break,
            // A small file is read before threads would have started.
            [only] => vec![parser.parse(only)],
            _ => chunks.par_iter().map(|chunk| parser.parse(chunk)).collect(),
        };
        bytes += chunks.iter().map(|(text, _)| text.len()).sum::<usize>();
        // Where the file's size is known, so is about the number of its rows, and they need not move again.
        let growth = match source.size {
            _ if source.finished && source.pending.is_empty() => 1.0,
            Some(size) if size > bytes as u64 => 1.1 * size as f64 / bytes as f64,
            _ => 3.0,
        };
        body.append(parts, width, growth).map_err(|(line, why)| source.fault(Some(line), &why))?;
    }
    if body.lines.is_empty() {
        return Err(source.fault(None, "the table has no rows"));
    }
    notes.extend(
        body.drop_footnotes().map(|line| format!("Skipped the text under the table, from line {line}.")),
    );
    Ok(body)
}

fn next_chunks(source: &mut Source, layout: &Layout, line: &mut u32) -> Result<Vec<Chunk>> {
    let (mut chunks, mut wanted) = (Vec::new(), CHUNK_BYTES);
    while chunks.len() < CHUNKS_AT_ONCE && !(source.finished && source.pending.is_empty()) {
        source.fill(wanted)?;
        let (whole, open_quote) = layout.dialect.whole_records(&source.pending);
        let too_long = whole == 0 && source.pending.len() > LONGEST_LINE;
        if let Some(quote) = open_quote.filter(|_| source.finished || too_long) {
            let line = line.saturating_add(layout.dialect.lines_in(&source.pending[..quote]));
            return Err(source.fault(Some(line), "a quote is opened and never closed"));
        } else if too_long {
            return Err(source
                .fault(Some(*line), &format!("the line exceeds the limit of {} MB", LONGEST_LINE >> 20)));
        } else if whole == 0 && !source.finished {
            wanted = (2 * source.pending.len()).min(LONGEST_LINE + 1);
            continue;
        }
        let rest = source.pending.split_off(if source.finished { source.pending.len() } else { whole });
        let text = std::mem::replace(&mut source.pending, rest);
        let next_line = line.saturating_add(layout.dialect.lines_in(&text));
        chunks.push((text, std::mem::replace(line, next_line)));
    }
    Ok(chunks)
}

impl Body {
    /// Adds the parts. If the grid must grow, it gets room for `growth` times its rows.
    fn append(&mut self, parts: Vec<Result<Part, Fault>>, width: usize, growth: f64) -> Result<(), Fault> {
        let mut blocks = Vec::with_capacity(parts.len());
        for part in parts {
            let Part { mut cells, lines, texts, remark } = part?;
            self.remark.take_if(|_| !lines.is_empty()).map_or(Ok(()), Err)?;
            self.remark = self.remark.take().or(remark);
            let renumbered: Vec<_> = texts.into_texts().iter().map(|text| self.texts.cell(text)).collect();
            replace_texts([&mut cells[..]], &renumbered);
            self.lines.extend(lines);
            blocks.push(cells);
        }
        let (rows, line) = (self.lines.len(), self.lines.last().copied().unwrap_or(0));
        if rows * width > MOST_CELLS {
            return Err((line, format!("the table exceeds the limit of {MOST_CELLS} values")));
        }
        let wanted = ((rows as f64 * growth) as usize).min(MOST_CELLS / width);
        self.grid.reserve(rows, wanted).ok_or_else(|| (line, "the table does not fit in memory".into()))?;
        self.grid.push_rows(&Vec::from_iter(blocks.iter().map(Vec::as_slice)));
        Ok(())
    }

    /// The cells that a row has, with their columns.
    pub fn present(&self, row: usize) -> impl Iterator<Item = (usize, Cell)> {
        self.grid.row(row).enumerate().filter(|(_, cell)| *cell != Cell::Missing)
    }

    /// Drops the last row, and gives its line.
    pub fn pop(&mut self) -> Option<u32> {
        self.grid.drop_last_row();
        self.lines.pop()
    }

    /// Drops the last rows while they hold one text alone under a first column of numbers, and gives the line of
    /// the first footnote. Under a column of text they are incomplete rows like any other.
    fn drop_footnotes(&mut self) -> Option<u32> {
        let mut first = self.remark.take().map(|(line, _)| line);
        let leading = |body: &Self, row| body.present(row).take(2).collect::<Vec<_>>();
        while let [(column, Cell::Text(_))] = leading(self, self.lines.len() - 1)[..]
            && matches!(leading(self, 0)[..], [(at, Cell::Number(_)), _] if at == column)
        {
            first = self.pop();
        }
        first
    }
}

/// Replaces each text by the cell at its index.
pub(super) fn replace_texts<'a>(runs: impl IntoIterator<Item = &'a mut [f64]>, replacements: &[Cell]) {
    if replacements.iter().zip(0..).all(|(cell, index)| *cell == Cell::Text(index)) {
        return;
    }
    for cell in runs.into_iter().flatten() {
        if let Cell::Text(index) = Cell::unpack(*cell) {
            *cell = replacements[index as usize].pack();
        }
    }
}
