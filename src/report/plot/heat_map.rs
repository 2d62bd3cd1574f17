//! A grid of shaded cells with its colour key.

use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::Axis;
use super::panel::{HEAD, Panel};
use super::style::{Area, BLUE, Drawn, GRID, LINE, VERMILION, font, shorten, width_of, write};
use crate::report::significant;

const WIDEST_LABEL: i32 = 420;
/// The key with its labels, and the margins of the grid.
const KEY_WIDTH: i32 = 270;
const KEY_HEIGHT: i32 = 300;

/// A grid of shaded cells. Beyond about 60 rows it grows too long to read, so keep those that matter.
#[derive(Clone, Debug, Default)]
pub struct HeatMap {
    /// The label of each row, from the top down.
    pub rows: Vec<String>,
    pub columns: Vec<String>,
    pub column_title: String,
    /// The values, row after row. A cell that holds NaN is left blank.
    pub values: Vec<f64>,
    /// Colours run from vermilion at minus this value, through pale at 0, to blue at this value.
    pub limit: f64,
    pub key_title: String,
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

    /// The width of a cell, and the length of the columns' labels where they are too wide to lie flat.
    fn columns_in(&self, width: i32) -> (i32, Option<i32>) {
        let cell =
            ((width - widest(&self.rows) - KEY_WIDTH) / self.columns.len().max(1) as i32).clamp(1, 120);
        (cell, Some(widest(&self.columns)).filter(|length| length + 6 > cell))
    }

    fn foot(&self, width: i32) -> i32 {
        self.columns_in(width).1.unwrap_or(LINE) + 2 * LINE
    }

    fn grid_height(&self, width: i32) -> i32 {
        HEAD + self.rows.len() as i32 * (LINE + 4) + self.foot(width)
    }

    pub(super) fn height(&self, width: i32) -> i32 {
        self.grid_height(width).max(HEAD + KEY_HEIGHT + LINE)
    }

    pub(super) fn draw(&self, area: &Area) -> Drawn {
        let width = area.dim_in_pixel().0 as i32;
        let (cell, upright) = self.columns_in(width);
        let spare = (width - widest(&self.rows) - KEY_WIDTH - cell * self.columns.len() as i32).max(0) / 2;
        let (grid, key) =
            area.margin(0, 0, spare, spare).split_horizontally(width - 2 * spare - KEY_WIDTH + 60);
        let mut x = Axis::named(&self.columns, WIDEST_LABEL);
        x.label.clone_from(&self.column_title);
        let y = Axis::named(&self.rows, WIDEST_LABEL).reversed();
        let grid = grid.split_vertically(self.grid_height(width)).0;
        let panel = Panel::draw(&grid, x.over([]), y.over([]), self.foot(width))?;
        for (y, values) in (0..).map(f64::from).zip(self.values.chunks(self.columns.len().max(1))) {
            for (x, &value) in (0..).map(f64::from).zip(values).filter(|cell| !cell.1.is_nan()) {
                for style in [self.colour(value).filled(), WHITE.stroke_width(2)] {
                    panel.rectangle((x - 0.5, y - 0.5), (x + 0.5, y + 0.5), style)?;
                }
            }
            panel.rectangle((-0.5, y - 0.5), (values.len() as f64, y + 0.5), GRID.stroke_width(2))?;
        }
        let (every, bottom) = (upright.map_or(1, |_| (LINE - 7) / cell + 1), panel.far_corner().1);
        let upwards = font().transform(FontTransform::Rotate270);
        for (column, label) in (0..).map(f64::from).zip(&self.columns).step_by(every as usize) {
            let (x, _) = panel.at(column, 0.0).unwrap_or_default();
            match upright {
                Some(length) => {
                    write(&panel.area, &shorten(label, length), (x, bottom + 10), HPos::Right, &upwards)?
                }
                None => write(&panel.area, label, (x, bottom + 24), HPos::Center, &font())?,
            }
        }
        self.draw_key(&key.split_vertically(HEAD + KEY_HEIGHT + LINE).0)
    }

    fn draw_key(&self, area: &Area) -> Drawn {
        let end = significant(self.limit, 2);
        let mut y = Axis::named(&[format!("-{end}"), "0".into(), end], WIDEST_LABEL);
        y.label.clone_from(&self.key_title);
        let panel = Panel::draw(area, Axis::named([], 0).over([]), y.over([]), LINE)?;
        // Each band is painted over the lower part of the last, which leaves no seams.
        (0..40).rev().map(f64::from).try_for_each(|band| {
            let colour = self.colour(((band + 0.5) / 20.0 - 1.0) * self.limit);
            panel.rectangle((-0.5, (band + 1.0) / 20.0), (0.0, 0.0), colour.filled())
        })
    }
}
