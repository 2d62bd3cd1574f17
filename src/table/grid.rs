//! Packed cells, column after column, with room below each column so that rows can be added in place.
//!
//! Room that is never written costs no memory, since the system hands out zeroed pages only when they are touched.

use rayon::prelude::*;

use super::cell::Cell;
use super::limits::PARALLEL_CELLS;

/// The rows and columns copied at a time in transposing: the rows stay in the cache while the columns fill.
const TILE: (usize, usize) = (256, 8);

#[derive(Clone, Debug, Default)]
pub(crate) struct Grid {
    cells: Vec<f64>,
    /// The distance between columns.
    room: usize,
    rows: usize,
    width: usize,
}

impl Grid {
    /// A grid of whole columns that lie end to end.
    pub fn of_columns(cells: Vec<f64>, rows: usize, width: usize) -> Self {
        Self { cells, room: rows, rows, width }
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn column(&self, column: usize) -> &[f64] {
        &self.cells[column * self.room..][..self.rows]
    }

    pub fn columns_mut(&mut self) -> impl Iterator<Item = &mut [f64]> {
        self.cells.chunks_mut(self.room.max(1)).map(|column| &mut column[..self.rows])
    }

    pub fn row(&self, row: usize) -> impl Iterator<Item = Cell> {
        (0..self.width).map(move |column| Cell::unpack(self.cells[column * self.room + row]))
    }

    pub fn drop_last_row(&mut self) {
        self.rows -= 1;
    }

    /// Makes room for `needed` rows, by moving to room for `wanted` if it must. It fails if memory runs out.
    pub fn reserve(&mut self, needed: usize, wanted: usize) -> Option<()> {
        if needed > self.room {
            let is_available = |room: &usize| Vec::<f64>::new().try_reserve_exact(room * self.width).is_ok();
            let room = [wanted.max(needed), needed + needed / 8].into_iter().find(is_available)?;
            let mut cells = vec![0.0; room * self.width];
            for (column, to) in cells.chunks_mut(room).enumerate() {
                to[..self.rows].copy_from_slice(self.column(column));
            }
            (self.cells, self.room) = (cells, room);
        }
        Some(())
    }

    /// Adds blocks of cells that lie row after row. There must be room for them.
    pub fn push_rows(&mut self, blocks: &[&[f64]]) {
        let Self { room, rows, width, .. } = *self;
        let fill = |(strip, columns): (usize, &mut [f64])| {
            let mut top = rows;
            for tile in blocks.iter().flat_map(|block| block.chunks(TILE.0 * width)) {
                for (offset, column) in columns.chunks_mut(room).enumerate() {
                    let from = tile.chunks_exact(width).map(|row| row[strip * TILE.1 + offset]);
                    column[top..].iter_mut().zip(from).for_each(|(to, from)| *to = from);
                }
                top += tile.len() / width;
            }
        };
        let added: usize = blocks.iter().map(|block| block.len()).sum();
        if added == 0 {
            return;
        } else if self.cells.len() < PARALLEL_CELLS {
            self.cells.chunks_mut(room * TILE.1).enumerate().for_each(fill);
        } else {
            self.cells.par_chunks_mut(room * TILE.1).enumerate().for_each(fill);
        }
        self.rows += added / width;
    }

    /// Adds a column, which must have a cell for each row.
    pub fn push_column(&mut self, cells: impl Iterator<Item = f64>) {
        self.cells.resize(self.width * self.room, 0.0);
        self.cells.extend(cells);
        self.width += 1;
        self.cells.resize(self.width * self.room, 0.0);
    }

    /// The grid whose rows are this one's columns, bar the first.
    pub fn transposed_after_first_column(&self) -> Self {
        let (rows, width) = (self.width - 1, self.rows);
        let mut transposed = Self { cells: vec![0.0; rows * width], room: rows, rows: 0, width };
        transposed.push_rows(&Vec::from_iter((1..self.width).map(|column| self.column(column))));
        transposed
    }

    /// Overwrites the cells from `start`, counted as if columns lay end to end. See [`into_cells`](Self::into_cells).
    pub fn overwrite(&mut self, start: usize, values: &[f64]) {
        self.cells[start..start + values.len()].copy_from_slice(values);
    }

    /// The first cells, which [`overwrite`](Self::overwrite) has made into a matrix.
    pub fn into_cells(mut self, length: usize) -> Vec<f64> {
        self.cells.truncate(length);
        self.cells.shrink_to_fit();
        self.cells
    }
}
