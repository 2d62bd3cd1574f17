//! The rows of a table, parsed a batch of chunks at a time on all threads.

use rayon::prelude::*;

use super::layout::Layout;
use super::options::ReadOptions;
use super::parser::{Chunk, Fault, Parser, Part, Skipped};
use super::source::Source;
use crate::Result;
use crate::table::cell::{Cell, Interner};
use crate::table::grid::Grid;
use crate::table::limits::{LONGEST_LINE, MOST_CELLS};
use crate::wording::counted;

/// The text that one task parses. It and its cells fit in a core's cache.
const CHUNK_BYTES: usize = 1 << 17;
const BATCH_BYTES: usize = 1 << 22;

/// The rows read so far.
#[derive(Default)]
pub(super) struct Body {
    pub grid: Grid,
    /// The line of each row.
    pub lines: Vec<u32>,
    pub texts: Interner,
    /// The length of the text that they came from.
    bytes: u64,
    /// As in [`Part`].
    remark: Option<Fault>,
    skipped: Skipped,
}

pub(super) fn read(
    source: &mut Source,
    layout: &Layout,
    options: &ReadOptions,
    notes: &mut Vec<String>,
) -> Result<Body> {
    let (parser, width) = (Parser::new(layout, options), layout.names.len());
    let mut body = Body { grid: Grid::of_columns(Vec::new(), 0, width), ..Body::default() };
    let (mut line, mut chunks, mut parsed) = (layout.line, Vec::new(), Vec::new());
    refill(&mut chunks, source, layout, &mut line)?;
    while !(chunks.is_empty() && parsed.is_empty()) {
        let is_small = chunks.len() + parsed.len() == 1 && source.finished;
        let mut store_and_read = || {
            let stored = body.append(&mut parsed, width, source.size);
            stored.map_err(|(line, why)| source.fault(Some(line), &why))?;
            refill(&mut parsed, source, layout, &mut line)
        };
        if is_small {
            // It is read before threads would have started.
            chunks.iter_mut().for_each(|chunk| parser.parse(chunk));
            store_and_read()?;
        } else {
            // While one batch is parsed, the one before it is stored and the one after it is read.
            rayon::join(store_and_read, || chunks.par_iter_mut().for_each(|chunk| parser.parse(chunk))).0?;
        }
        std::mem::swap(&mut chunks, &mut parsed);
    }
    if body.lines.is_empty() {
        return Err(source.fault(None, "the table has no rows"));
    }
    let footnotes = body.drop_footnotes();
    let (comments, empty) = (layout.comments + body.skipped.comments, body.empty_rows(layout));
    notes.extend((comments > 0).then(|| format!("Skipped {}.", counted(comments, "comment line"))));
    notes.extend((empty > 0).then(|| format!("Skipped {}.", counted(empty, "empty row"))));
    notes.extend(footnotes.map(|line| {
        format!(
            "Skipped {} of text under the table, from line {line}.",
            counted(body.skipped.footnotes, "line")
        )
    }));
    Ok(body)
}

/// Gives the chunks the next whole records, and drops those for which none are left.
fn refill(chunks: &mut Vec<Chunk>, source: &mut Source, layout: &Layout, line: &mut u32) -> Result<()> {
    let (mut filled, mut bytes, mut wanted) = (0, 0, CHUNK_BYTES);
    while bytes < BATCH_BYTES && !(source.finished && source.pending.is_empty()) {
        source.fill(wanted)?;
        layout.dialect.blank_tabs(&mut source.pending);
        let (whole, open_quote) = layout.dialect.whole_records(&source.pending);
        let too_long = whole == 0 && source.pending.len() > LONGEST_LINE;
        if let Some(quote) = open_quote.filter(|_| source.finished || too_long) {
            let line = line.saturating_add(layout.dialect.lines_in(&source.pending[..quote]));
            return Err(source.fault(Some(line), "a quote is opened and never closed"));
        } else if too_long {
            return Err(
                source.fault(Some(*line), format!("the line exceeds the limit of {} MB", LONGEST_LINE >> 20))
            );
        } else if whole == 0 && !source.finished {
            wanted = (2 * source.pending.len()).min(LONGEST_LINE + 1);
            continue;
        }
        let whole = if source.finished { source.pending.len() } else { whole };
        chunks.resize_with(chunks.len().max(filled + 1), Chunk::default);
        let chunk = &mut chunks[filled];
        source.pending[whole..].clone_into(&mut chunk.text);
        std::mem::swap(&mut chunk.text, &mut source.pending);
        chunk.text.truncate(whole);
        (chunk.line, *line) = (*line, line.saturating_add(layout.dialect.lines_in(&chunk.text)));
        (filled, bytes) = (filled + 1, bytes + whole);
    }
    chunks.truncate(filled);
    Ok(())
}

impl Body {
    /// Adds the rows of parsed chunks, from a text of about `size` bytes in all.
    fn append(&mut self, chunks: &mut [Chunk], width: usize, size: Option<u64>) -> Result<(), Fault> {
        for Chunk { text, part: Part { cells, lines, texts, remark, skipped }, fault, .. } in &mut *chunks {
            self.remark.take_if(|_| !lines.is_empty()).map_or(Ok(()), Err)?;
            fault.take().map_or(Ok(()), Err)?;
            self.remark = self.remark.take().or(remark.take());
            let texts = std::mem::take(texts).into_texts();
            replace_texts([&mut cells[..]], &Vec::from_iter(texts.iter().map(|text| self.texts.cell(text))));
            self.lines.extend_from_slice(lines);
            self.skipped.comments += skipped.comments;
            self.skipped.empty += skipped.empty;
            self.skipped.footnotes += skipped.footnotes;
            self.bytes += text.len() as u64;
        }
        // Where the size is known, so is about the number of rows, and they need not move again.
        let growth =
            size.filter(|&size| size >= self.bytes).map_or(3.0, |size| 1.1 * size as f64 / self.bytes as f64);
        let (rows, line) = (self.lines.len(), self.lines.last().copied().unwrap_or(0));
        if rows * width > MOST_CELLS {
            return Err((line, format!("the table exceeds the limit of {MOST_CELLS} values")));
        }
        let wanted = ((rows as f64 * growth) as usize).min(MOST_CELLS / width);
        self.grid.reserve(rows, wanted).ok_or_else(|| (line, "the table does not fit in memory".into()))?;
        self.grid.push_rows(&Vec::from_iter(chunks.iter().map(|chunk| &chunk.part.cells[..])));
        Ok(())
    }

    /// The number of rows without a value. In a workbook or a single column, they have no delimiter to show them.
    fn empty_rows(&self, layout: &Layout) -> usize {
        let shows_them = !layout.is_workbook && layout.names.len() > 1;
        let last = self.lines.last().filter(|_| !shows_them);
        let spanned = last.map_or(0, |last| last.saturating_sub(layout.first_row_line) as usize + 1);
        spanned.saturating_sub(self.lines.len() + self.skipped.comments).max(self.skipped.empty)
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
            self.skipped.footnotes += 1;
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
