//! A grid of shaded cells with its colour key.

use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::axis::tick_label;
use super::style::{Area, BLUE, Drawn, GRID, LINE, VERMILION, font, shorten, width_of, write, write_upwards};

const WIDEST_LABEL: i32 = 420;
const KEY_WIDTH: i32 = 150;
const KEY_HEIGHT: i32 = 240;

/// A grid of shaded cells. Beyond about 60 rows it grows too long to read, so keep those that matter.
#[derive(Clone, Debug, Default)]
pub struct HeatMap {
    /// The label of each row, from the top down.
    pub rows: Vec<String>,
    /// The label of each column.
    pub columns: Vec<String>,
    /// What the columns are.
    pub column_title: String,
    /// The values, row after row. A cell that holds NaN is left blank.
    pub values: Vec<f64>,
    /// Colours run from vermilion at minus this value, through pale at 0, to blue at this value.
    pub limit: f64,
    /// What the colours mean.
    pub key_title: String,
}

/// Where the parts of a heat map go.
struct Geometry {
    left: i32,
    cell: i32,
    /// The length of the columns' labels, where they are too wide to lie flat.
    upright: Option<i32>,
}

fn widest(labels: &[String]) -> i32 {
    labels.iter().map(|label| width_of(label)).max().unwrap_or(0).min(WIDEST_LABEL)
}

impl HeatMap {
    fn colour(&self, value: f64) -> RGBColor {
        let strength = (value / self.limit).abs().min(1.0);
        let full = if value < 0.0 { VERMILION } else { BLUE };
        let mix = |full: u8| (228.0 + strength * (f64::from(full) - 228.0)) as u8;
        RGBColor(mix(full.0), mix(full.1), mix(full.2))
    }

    fn geometry(&self, width: i32) -> Geometry {
        let (labels, count) = (widest(&self.rows) + 20, self.columns.len().max(1) as i32);
        let cell = ((width - labels - KEY_WIDTH - LINE) / count).clamp(1, 120);
        let left = labels + (width - labels - KEY_WIDTH - LINE - cell * count).max(0) / 2;
        let length = widest(&self.columns);
        Geometry { left, cell, upright: (length + 6 > cell).then_some(length) }
    }

    fn bottom(&self) -> i32 {
        LINE / 2 + self.rows.len() as i32 * (LINE + 4)
    }

    pub(super) fn height(&self, width: i32) -> i32 {
        let labels = self.geometry(width).upright.unwrap_or(LINE);
        (self.bottom() + labels + 2 * LINE).max(KEY_HEIGHT.max(width_of(&self.key_title)) + LINE)
    }

    pub(super) fn draw(&self, area: &Area) -> Drawn {
        let Geometry { left, cell, upright } = self.geometry(area.dim_in_pixel().0 as i32);
        let (right, bottom) = (left + cell * self.columns.len() as i32, self.bottom());
        for (row, (label, values)) in
            self.rows.iter().zip(self.values.chunks(self.columns.len().max(1))).enumerate()
        {
            let top = LINE / 2 + row as i32 * (LINE + 4);
            write(
                area,
                &shorten(label, WIDEST_LABEL),
                (left - 12, top + LINE / 2 + 2),
                HPos::Right,
                &font(),
            )?;
            area.draw(&Rectangle::new([(left, top), (right, top + LINE + 4)], GRID.stroke_width(2)))?;
            for (column, &value) in values.iter().enumerate().filter(|(_, value)| !value.is_nan()) {
                let x = left + column as i32 * cell;
                let corners = [(x + 1, top + 1), (x + (cell - 1).max(2), top + LINE + 3)];
                area.draw(&Rectangle::new(corners, self.colour(value).filled()))?;
            }
        }
        let every = upright.map_or(1, |_| (LINE - 6 + cell - 1) / cell) as usize;
        for (column, label) in self.columns.iter().enumerate().step_by(every) {
            let x = left + column as i32 * cell + cell / 2;
            match upright {
                Some(length) => write_upwards(area, &shorten(label, length), (x, bottom + 10), HPos::Right)?,
                None => write(area, label, (x, bottom + 24), HPos::Center, &font())?,
            }
        }
        let at = ((left + right) / 2, bottom + upright.unwrap_or(LINE) + LINE);
        write(area, &self.column_title, at, HPos::Center, &font())?;
        self.draw_key(area, right + LINE)
    }

    fn draw_key(&self, area: &Area, left: i32) -> Drawn {
        const BANDS: i32 = 40;
        let (low, high) = (-self.limit, self.limit);
        let top = LINE / 2 + (width_of(&self.key_title) - KEY_HEIGHT).max(0) / 2;
        for band in 0..BANDS {
            let value = high - (high - low) * (f64::from(band) + 0.5) / f64::from(BANDS);
            let y = top + band * KEY_HEIGHT / BANDS;
            let corners = [(left + LINE, y), (left + LINE + 24, y + KEY_HEIGHT / BANDS + 1)];
            area.draw(&Rectangle::new(corners, self.colour(value).filled()))?;
        }
        for (step, value) in [high, (low + high) / 2.0, low].into_iter().enumerate() {
            let label = tick_label(format!("{value:.1e}").parse().unwrap_or(value));
            write(area, &label, (left + LINE + 32, top + step as i32 * KEY_HEIGHT / 2), HPos::Left, &font())?;
        }
        write_upwards(area, &self.key_title, (left + 10, top + KEY_HEIGHT / 2), HPos::Center)
    }
}
