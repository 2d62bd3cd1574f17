//! Panels in a grid, with one legend below them.

use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::categories::height_of;
use super::style::{Area, Drawn, INK, LINE, Look, Point, font, shorten, width_of, write};
use super::{Figure, Mark, Plot};

const WIDTH: i32 = 1800;
const SWATCH: i32 = 56;
const WIDEST_NAME: i32 = 700;

/// The named series of a figure, in order of appearance. Those without a mark are filled areas.
pub(super) struct Legend<'a>(Vec<(&'a str, Option<Mark>)>);

impl<'a> Legend<'a> {
    fn of(figure: &'a Figure) -> Self {
        let mut entries: Vec<(&str, Option<Mark>)> = Vec::new();
        for (_, plot) in &figure.panels {
            let named: Vec<_> = match plot {
                Plot::Lines(lines) => {
                    lines.series.iter().map(|series| (&series.name, Some(series.mark))).collect()
                }
                Plot::Bars(bars) => bars.bars.iter().map(|bar| (&bar.group, None)).collect(),
                Plot::Boxes(boxes) => boxes.boxes.iter().map(|plot| (&plot.group, None)).collect(),
                Plot::HeatMap(_) => Vec::new(),
            };
            for (name, mark) in named {
                if !name.is_empty() && entries.iter().all(|entry| entry.0 != name) {
                    entries.push((name, mark));
                }
            }
        }
        Self(entries)
    }

    pub fn look(&self, name: &str) -> Look {
        Look(self.0.iter().position(|entry| entry.0 == name))
    }

    /// Where each entry starts, in centred lines.
    fn places(&self) -> Vec<Point> {
        let mut places: Vec<Point> = Vec::new();
        let (mut x, mut y) = (0, LINE / 2 + 4);
        for (name, _) in &self.0 {
            let width = SWATCH + width_of(name).min(WIDEST_NAME) + LINE + 10;
            if x + width > WIDTH {
                (x, y) = (0, y + LINE + 4);
            }
            places.iter_mut().filter(|place| place.1 == y).for_each(|place| place.0 -= width / 2);
            places.push(((WIDTH + x - width) / 2, y));
            x += width;
        }
        places
    }

    fn draw(&self, area: &Area) -> Drawn {
        for (&(name, mark), (x, y)) in self.0.iter().zip(self.places()) {
            let (look, end) = (self.look(name), x + SWATCH);
            match mark {
                None => {
                    area.draw(&Rectangle::new([(x + 28, y - 12), (end, y + 12)], look.colour().filled()))?
                }
                Some(Mark::Points) => look.mark(area, (end - 10, y))?,
                Some(Mark::LineAndPoints) => {
                    Mark::Line.draw(area, &[(x, y), (end, y)], look)?;
                    look.mark(area, (x + SWATCH / 2, y))?;
                }
                Some(mark) => mark.draw(area, &[(x, y), (end, y)], look)?,
            }
            write(area, &shorten(name, WIDEST_NAME), (end + 10, y), HPos::Left, &font())?;
        }
        Ok(())
    }
}

impl Plot {
    fn height(&self, width: i32) -> i32 {
        match self {
            Self::Lines(_) => (3 * width / 4).clamp(420, 720),
            Self::Bars(bars) => height_of(bars.bars.len()),
            Self::Boxes(boxes) => height_of(boxes.boxes.len()),
            Self::HeatMap(map) => map.height(width),
        }
    }

    fn draw(&self, area: &Area, legend: &Legend) -> Drawn {
        match self {
            Self::Lines(lines) => lines.draw(area, legend),
            Self::Bars(bars) => bars.draw(area, legend),
            Self::Boxes(boxes) => boxes.draw(area, legend),
            Self::HeatMap(map) => map.draw(area),
        }
    }
}

pub(super) fn draw(figure: &Figure) -> Drawn<String> {
    let count = figure.panels.len();
    let columns = figure.columns.unwrap_or(if count == 4 { 2 } else { count.clamp(1, 3) });
    let width = WIDTH / columns as i32;
    let heading = if figure.panels.iter().any(|(title, _)| !title.is_empty()) { LINE + 14 } else { 0 };
    let height_of =
        |row: &[(String, Plot)]| row.iter().map(|(_, plot)| plot.height(width)).max().unwrap_or(0);
    let legend = Legend::of(figure);
    let panels_height: i32 = figure.panels.chunks(columns).map(|row| heading + height_of(row)).sum();
    let height = panels_height + legend.places().last().map_or(1, |place| place.1 + LINE);

    let mut svg = String::new();
    {
        let canvas = SVGBackend::with_string(&mut svg, (WIDTH as u32, height as u32)).into_drawing_area();
        canvas.fill(&WHITE)?;
        let bold = font().font.style(FontStyle::Bold).color(&INK);
        let mut top = 0;
        for row in figure.panels.chunks(columns) {
            for (column, (title, plot)) in row.iter().enumerate() {
                let left = column as i32 * width;
                let middle = (left + width / 2, top + heading / 2);
                write(&canvas, &shorten(title, 7 * width / 8), middle, HPos::Center, &bold)?;
                plot.draw(&canvas.clone().shrink((left, top + heading), (width, height_of(row))), &legend)?;
            }
            top += heading + height_of(row);
        }
        legend.draw(&canvas.margin(top, 0, 0, 0))?;
        canvas.present()?;
    }
    Ok(svg)
}
