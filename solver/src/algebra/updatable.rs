//! A Cholesky factor that follows a changing set of variables.
//!
//! Rows are stored eight at a time: a panel holds one [`Lane`] for each column, so every loop streams whole
//! vectors. Each diagonal tile is kept with its inverse, which takes the serial part out of a solve. A removed
//! variable leaves a hole, a zero row and column, until the next factorisation.
#![allow(clippy::needless_range_loop)]

use pulp::Simd;

use crate::vectorised;

const WIDTH: usize = 8;

#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Lane([f64; WIDTH]);

type Tile = [Lane; WIDTH];

impl Lane {
    /// `self + a * b`, entry by entry.
    #[inline(always)]
    fn plus_product<S: Simd>(mut self, simd: S, a: Self, b: Self) -> Self {
        let (a, b) = (S::as_simd_f64s(&a.0).0, S::as_simd_f64s(&b.0).0);
        for (i, sum) in S::as_mut_simd_f64s(&mut self.0).0.iter_mut().enumerate() {
            *sum = simd.mul_add_e_f64s(a[i], b[i], *sum);
        }
        self
    }

    /// `self + scale * other`.
    #[inline(always)]
    fn plus<S: Simd>(self, simd: S, scale: f64, other: Self) -> Self {
        self.plus_product(simd, Self([scale; WIDTH]), other)
    }

    #[inline(always)]
    fn times<S: Simd>(mut self, simd: S, scale: f64) -> Self {
        for part in S::as_mut_simd_f64s(&mut self.0).0 {
            *part = simd.mul_f64s(*part, simd.splat_f64s(scale));
        }
        self
    }

    #[inline(always)]
    fn sum<S: Simd>(self, simd: S) -> f64 {
        let parts = S::as_simd_f64s(&self.0).0;
        let mut sum = parts[0];
        for &part in &parts[1..] {
            sum = simd.add_f64s(sum, part);
        }
        simd.reduce_sum_f64s(sum)
    }
}

/// The sum of `scales[k] * tile[k]` over all the tiles.
#[inline(always)]
fn combination<S: Simd>(simd: S, tiles: &[Tile], scales: &[Lane]) -> Lane {
    let mut sums = [Lane::default(); 4];
    for (tile, scales) in tiles.iter().zip(scales) {
        for k in 0..WIDTH {
            sums[k % 4] = sums[k % 4].plus(simd, scales.0[k], tile[k]);
        }
    }
    sums[0].plus(simd, 1.0, sums[1]).plus(simd, 1.0, sums[2].plus(simd, 1.0, sums[3]))
}

/// The inverse of a diagonal tile.
#[derive(Clone, Copy, Default)]
struct Inverse {
    rows: [Tile; 1],
    columns: [Tile; 1],
}

impl Inverse {
    #[inline(always)]
    fn of<S: Simd>(simd: S, tile: &Tile) -> Self {
        let mut rows = Tile::default();
        for i in 0..WIDTH {
            let mut row = Lane::default();
            row.0[i] = 1.0;
            for k in 0..i {
                row = row.plus(simd, -tile[k].0[i], rows[k]);
            }
            rows[i] = row.times(simd, if tile[i].0[i] > 0.0 { 1.0 / tile[i].0[i] } else { 0.0 });
        }
        Self { rows: [rows], columns: [std::array::from_fn(|k| Lane(rows.map(|row| row.0[k])))] }
    }
}

/// Where a panel's tiles start.
fn start(panel: usize) -> usize {
    panel * (panel + 1) / 2
}

/// `L L'` for a positive definite matrix. A squared pivot that rounding takes below its floor is raised to it.
#[derive(Default)]
pub struct UpdatableCholesky {
    tiles: Vec<Tile>,
    inverses: Vec<Inverse>,
    /// The row of each variable.
    rows: Vec<usize>,
    /// The rows in use, holes included.
    height: usize,
    work: Vec<Lane>,
}

impl UpdatableCholesky {
    /// The rows that removed variables have left empty.
    pub fn holes(&self) -> usize {
        self.height - self.rows.len()
    }

    /// The least entry on the diagonal of `L`.
    pub fn smallest_pivot(&self) -> f64 {
        let pivot = |row: usize| self.tiles[start(row / WIDTH) + row / WIDTH][row % WIDTH].0[row % WIDTH];
        self.rows.iter().map(|&row| pivot(row)).fold(f64::INFINITY, f64::min)
    }

    /// Factorises the symmetric matrix of these rows, with `ridges` added to its diagonal.
    pub fn factorise<Row: Iterator<Item = f64>>(
        &mut self,
        ridges: &[f64],
        floor: f64,
        entries: impl Fn(usize) -> Row,
    ) {
        let size = ridges.len();
        self.tiles.clear();
        self.inverses.clear();
        self.rows.clear();
        self.rows.extend(0..size);
        self.height = size;
        for panel in 0..size.div_ceil(WIDTH) {
            let rows = panel * WIDTH..size.min((panel + 1) * WIDTH);
            self.tiles.resize(start(panel + 1), Tile::default());
            let lanes = self.tiles[start(panel)..].as_flattened_mut();
            for (place, row) in rows.clone().enumerate() {
                lanes[..=row].iter_mut().zip(entries(row)).for_each(|(lane, entry)| lane.0[place] = entry);
                lanes[row].0[place] += ridges[row];
            }
            vectorised!(|simd| self.eliminate(simd, panel, rows.len(), floor));
        }
    }

    /// Turns the last panel, which holds `count` rows of the matrix, into those of the factor.
    #[inline(always)]
    fn eliminate<S: Simd>(&mut self, simd: S, panel: usize, count: usize, floor: f64) {
        let (above, tiles) = self.tiles.split_at_mut(start(panel));
        for block in 0..panel {
            let rest = less_products(simd, tiles[block], &tiles[..block], &above[start(block)..]);
            for j in 0..WIDTH {
                tiles[block][j] = combination(simd, &[rest], &[self.inverses[block].rows[0][j]]);
            }
        }
        let mut corner = less_products(simd, tiles[panel], &tiles[..panel], tiles);
        for k in 0..count {
            let pivot = corner[k].0[k].max(floor).sqrt();
            corner[k] = corner[k].times(simd, 1.0 / pivot);
            corner[k].0[..k].fill(0.0);
            corner[k].0[k] = pivot;
            for j in k + 1..count {
                corner[j] = corner[j].plus(simd, -corner[k].0[j], corner[k]);
            }
        }
        corner[count..].fill(Lane::default());
        tiles[panel] = corner;
        self.inverses.push(Inverse::of(simd, &corner));
    }

    /// Replaces `values` by the solution of `L L' x = values`.
    pub fn solve(&mut self, values: &mut [f64]) {
        self.load(values);
        vectorised!(|simd| {
            self.forward(simd);
            self.backward(simd);
        });
        for (value, &row) in values.iter_mut().zip(&self.rows) {
            *value = self.work[row / WIDTH].0[row % WIDTH];
        }
    }

    /// Adds a last variable, given its entries against the others and on the diagonal.
    pub fn push(&mut self, entries: &[f64], diagonal: f64, floor: f64) {
        let (panel, place) = (self.height / WIDTH, self.height % WIDTH);
        self.tiles.resize(start(panel + 1), Tile::default());
        self.inverses.resize(panel + 1, Inverse::default());
        self.load(entries);
        vectorised!(|simd| {
            self.forward(simd);
            let mut squares = Lane::default();
            for (tile, solved) in self.tiles[start(panel)..].iter_mut().zip(&self.work) {
                squares = squares.plus_product(simd, *solved, *solved);
                tile.iter_mut().zip(solved.0).for_each(|(lane, value)| lane.0[place] = value);
            }
            let corner = &mut self.tiles[start(panel) + panel];
            corner[place].0[place] = (diagonal - squares.sum(simd)).max(floor).sqrt();
            self.inverses[panel] = Inverse::of(simd, corner);
        });
        self.rows.push(self.height);
        self.height += 1;
    }

    /// Removes a variable. Its column of the factor goes back into the rows below, as an update of rank one.
    pub fn remove(&mut self, variable: usize) {
        let row = self.rows.remove(variable);
        let (own, place) = (row / WIDTH, row % WIDTH);
        self.tiles[start(own)..start(own + 1)].iter_mut().flatten().for_each(|lane| lane.0[place] = 0.0);
        self.load(&[]);
        for panel in own..self.work.len() {
            self.work[panel] = std::mem::take(&mut self.tiles[start(panel) + own][place]);
        }
        vectorised!(|simd| self.rotate_in(simd, own, 1.0));
    }

    /// Adds `sign * v v'` to the matrix, which must stay positive definite.
    pub fn update(&mut self, v: &[f64], sign: f64) {
        self.load(v);
        vectorised!(|simd| self.rotate_in(simd, 0, sign));
    }

    fn load(&mut self, values: &[f64]) {
        self.work.clear();
        self.work.resize(self.inverses.len(), Lane::default());
        for (&value, &row) in values.iter().zip(&self.rows) {
            self.work[row / WIDTH].0[row % WIDTH] = value;
        }
    }

    #[inline(always)]
    fn forward<S: Simd>(&mut self, simd: S) {
        for (panel, inverse) in self.inverses.iter().enumerate() {
            let known = combination(simd, &self.tiles[start(panel)..], &self.work[..panel]);
            self.work[panel] =
                combination(simd, &inverse.columns, &[self.work[panel].plus(simd, -1.0, known)]);
        }
    }

    #[inline(always)]
    fn backward<S: Simd>(&mut self, simd: S) {
        for (block, inverse) in self.inverses.iter().enumerate().rev() {
            let mut sums = Tile::default();
            for panel in (block + 1..self.work.len()).rev() {
                let (tile, solved) = (&self.tiles[start(panel) + block], self.work[panel]);
                for k in 0..WIDTH {
                    sums[k] = sums[k].plus_product(simd, tile[k], solved);
                }
            }
            let mut rest = self.work[block];
            for k in 0..WIDTH {
                rest.0[k] -= sums[k].sum(simd);
            }
            self.work[block] = combination(simd, &inverse.rows, &[rest]);
        }
    }

    /// Folds the work vector, zero above panel `first`, into the factor by plane or hyperbolic rotations.
    #[inline(always)]
    fn rotate_in<S: Simd>(&mut self, simd: S, first: usize, sign: f64) {
        let mut rotations: Vec<(f64, f64)> = Vec::with_capacity((self.work.len() - first) * WIDTH);
        for panel in first..self.work.len() {
            let (left, corner) =
                self.tiles[start(panel) + first..start(panel + 1)].split_at_mut(panel - first);
            let (corner, mut v) = (&mut corner[0], self.work[panel]);
            for (lane, &rotation) in left.as_flattened_mut().iter_mut().zip(&rotations) {
                v = rotate(simd, lane, v, rotation, sign);
            }
            for k in 0..WIDTH {
                let (pivot, entry) = (corner[k].0[k], v.0[k]);
                let inverse = 1.0 / (pivot * pivot + sign * entry * entry).sqrt();
                let rotation = if pivot > 0.0 { (pivot * inverse, entry * inverse) } else { (1.0, 0.0) };
                v = rotate(simd, &mut corner[k], v, rotation, sign);
                v.0[k] = 0.0;
                rotations.push(rotation);
            }
            self.inverses[panel] = Inverse::of(simd, corner);
        }
    }
}

/// Rotates a lane of the factor against one of the vector, and gives what is left of the latter.
#[inline(always)]
fn rotate<S: Simd>(simd: S, lane: &mut Lane, v: Lane, (cos, sin): (f64, f64), sign: f64) -> Lane {
    let old = *lane;
    *lane = old.times(simd, cos).plus(simd, sign * sin, v);
    old.times(simd, -sin).plus(simd, cos, v)
}

/// `tile - left right'`, over as many tiles as `left` has.
#[inline(always)]
fn less_products<S: Simd>(simd: S, mut tile: Tile, left: &[Tile], right: &[Tile]) -> Tile {
    for (left, right) in left.as_flattened().iter().zip(right.as_flattened()) {
        let negated = left.times(simd, -1.0);
        for j in 0..WIDTH {
            tile[j] = tile[j].plus(simd, right.0[j], negated);
        }
    }
    tile
}
