//! Panels in a grid, with one legend below them.

use indexmap::IndexMap;
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::style::{Area, Drawn, INK, LINE, Look, Point, font, shorten, width_of, write};
use super::{Bars, Boxes, HeatMap, Lines, Mark, categories};

const WIDTH: i32 = 1800;
const SWATCH: i32 = 56;
const WIDEST_NAME: i32 = 700;

/// One or more panels with a caption.
#[derive(Clone, Debug)]
pub struct Figure {
    pub name: String,
    pub caption: String,
    panels: Vec<(String, Plot)>,
    columns: Option<usize>,
}

impl Figure {
    /// A figure without panels. `name` becomes the name of its file, so it must not be a user's text.
    pub fn new(name: impl Into<String>, caption: impl Into<String>) -> Self {
        Self { name: name.into(), caption: caption.into(), panels: Vec::new(), columns: None }
    }

    /// Adds a panel. Its title may be empty.
    pub fn panel(mut self, title: impl Into<String>, plot: impl Into<Plot>) -> Self {
        self.panels.push((title.into(), plot.into()));
        self
    }

    /// Sets how many panels stand side by side. The default is up to three.
    pub fn columns(mut self, columns: usize) -> Self {
        self.columns = Some(columns.max(1));
        self
    }

    pub fn to_svg(&self) -> crate::Result<String> {
        draw(self).map_err(|error| crate::Error::Failed(format!("cannot draw {}: {error}", self.name)))
    }
}

/// What a panel shows.
#[derive(Clone, Debug)]
pub enum Plot {
    Lines(Lines),
    Bars(Bars),
    Boxes(Boxes),
    HeatMap(HeatMap),
}

macro_rules! plots {
    ($($kind:ident),*) => {$(
        impl From<$kind> for Plot {
            fn from(plot: $kind) -> Self {
                Self::$kind(plot)
            }
        }
    )*};
}
plots!(Lines, Bars, Boxes, HeatMap);

/// The named series of a figure, in order of appearance. Those without a mark are filled areas.
struct Legend<'a>(IndexMap<&'a str, Option<Mark>>);

impl<'a> Legend<'a> {
    fn of(figure: &'a Figure) -> Self {
        let mut entries = IndexMap::new();
        let mut add = |name: &'a str, mark| _ = entries.entry(name).or_insert(mark);
        for (_, plot) in &figure.panels {
            match plot {
                Plot::Lines(lines) => lines.series.iter().for_each(|one| add(&one.name, Some(one.mark))),
                Plot::Bars(bars) => bars.bars.iter().for_each(|bar| add(&bar.group, None)),
                Plot::Boxes(boxes) => boxes.boxes.iter().for_each(|plot| add(&plot.group, None)),
                Plot::HeatMap(_) => {}
            }
        }
        entries.shift_remove("");
        Self(entries)
    }

    /// Where each entry starts, in centred lines.
    fn places(&self) -> Vec<Point> {
        let mut places: Vec<Point> = Vec::new();
        let (mut x, mut y) = (0, LINE / 2 + 4);
        for name in self.0.keys() {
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
        for (place, ((name, mark), (x, y))) in self.0.iter().zip(self.places()).enumerate() {
            let (look, end) = (Look(Some(place)), x + SWATCH);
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
            Self::Bars(bars) => categories::height_of(bars.bars.len()),
            Self::Boxes(boxes) => categories::height_of(boxes.boxes.len()),
            Self::HeatMap(map) => map.height(width),
        }
    }

    fn draw(&self, area: &Area, names: &[&str]) -> Drawn {
        match self {
            Self::Lines(lines) => lines.draw(area, names),
            Self::Bars(bars) => bars.draw(area, names),
            Self::Boxes(boxes) => boxes.draw(area, names),
            Self::HeatMap(map) => map.draw(area),
        }
    }
}

fn draw(figure: &Figure) -> Drawn<String> {
    let count = figure.panels.len();
    let columns = figure.columns.unwrap_or(if count == 4 { 2 } else { count.clamp(1, 3) });
    let width = WIDTH / columns as i32;
    let heading = if figure.panels.iter().any(|(title, _)| !title.is_empty()) { LINE + 14 } else { 0 };
    let height_of =
        |row: &[(String, Plot)]| row.iter().map(|(_, plot)| plot.height(width)).max().unwrap_or(0);
    let legend = Legend::of(figure);
    let names: Vec<_> = legend.0.keys().copied().collect();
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
                plot.draw(&canvas.clone().shrink((left, top + heading), (width, height_of(row))), &names)?;
            }
            top += heading + height_of(row);
        }
        legend.draw(&canvas.margin(top, 0, 0, 0))?;
        canvas.present()?;
    }
    Ok(svg)
}
