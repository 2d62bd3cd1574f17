//! Colours, fonts and markers. Lengths are in half pixels, since plotters rounds to whole units.

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::report::printable;

pub(super) type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
pub(super) type Drawn<T = ()> = Result<T, DrawingAreaErrorKind<std::io::Error>>;
pub(super) type Point = (i32, i32);

pub(super) const INK: RGBColor = RGBColor(0x1a, 0x1a, 0x1a);
pub(super) const GRID: RGBColor = RGBColor(0xe8, 0xe8, 0xe8);
pub(super) const MUTED: RGBColor = RGBColor(0xb8, 0xb8, 0xb8);
pub(super) const BLUE: RGBColor = RGBColor(0x00, 0x72, 0xb2);
pub(super) const VERMILION: RGBColor = RGBColor(0xd5, 0x5e, 0x00);

/// Okabe and Ito's palette, with a dark purple for its yellow, which is too faint for lines.
const PALETTE: [RGBColor; 8] = [
    BLUE,
    VERMILION,
    RGBColor(0x00, 0x9e, 0x73),
    RGBColor(0xe6, 0x9f, 0x00),
    RGBColor(0xcc, 0x79, 0xa7),
    RGBColor(0x56, 0xb4, 0xe9),
    INK,
    RGBColor(0x5d, 0x3a, 0x9b),
];

/// The height of a line of text.
pub(super) const LINE: i32 = 34;

/// The look of the series at some place in the legend, or of one that is not in it.
#[derive(Clone, Copy)]
pub(super) struct Look(pub Option<usize>);

impl Look {
    pub fn of(name: &str, legend: &[&str]) -> Self {
        Self(legend.iter().position(|&entry| entry == name))
    }

    pub fn colour(self) -> RGBColor {
        self.0.map_or(MUTED, |index| PALETTE[index % PALETTE.len()])
    }

    /// Dashes tell series apart once the colours repeat.
    pub fn repeats_a_colour(self) -> bool {
        self.0.is_some_and(|index| (index / PALETTE.len()) % 2 == 1)
    }

    /// Shapes tell series apart in grey print.
    pub fn mark(self, area: &Area, (x, y): Point) -> Drawn {
        let fill = self.colour().filled();
        let corners: &[Point] = match self.0.unwrap_or(0) % 5 {
            0 => return area.draw(&Circle::new((x, y), 7, fill)),
            1 => &[(-6, -6), (6, -6), (6, 6), (-6, 6)],
            2 => &[(0, -9), (8, 6), (-8, 6)],
            3 => &[(0, -9), (8, 0), (0, 9), (-8, 0)],
            _ => &[(0, 9), (8, -6), (-8, -6)],
        };
        area.draw(&Polygon::new(corners.iter().map(|(dx, dy)| (x + dx, y + dy)).collect::<Vec<_>>(), fill))
    }
}

pub(super) fn font() -> TextStyle<'static> {
    ("sans-serif", 32).into_font().color(&INK)
}

/// Writes a line of text, centred vertically on the point.
pub(super) fn write(area: &Area, text: &str, at: Point, anchor: HPos, font: &TextStyle) -> Drawn {
    area.draw_text(&printable(text), &font.pos(Pos::new(anchor, VPos::Center)), at)
}

pub(super) fn stroke(area: &Area, points: impl Into<Vec<Point>>, style: ShapeStyle, dashed: bool) -> Drawn {
    if dashed {
        area.draw(&plotters::element::DashedPathElement::new(points.into(), 12, 8, style))
    } else {
        area.draw(&PathElement::new(points, style))
    }
}

/// A generous guess at the width of a text: the reader's font is not known.
pub(super) fn width_of(text: &str) -> i32 {
    let width = |character: char| match character {
        'i' | 'j' | 'l' | 'f' | 't' | 'r' | 'I' | ' ' | '.' | ',' | ':' | '-' | '(' | ')' => 10,
        'm' | 'w' | 'M' | 'W' | '%' | '@' => 25,
        'A'..='Z' | '<' | '>' | '=' | '+' | '&' | '#' => 20,
        '\u{2e80}'.. => 28,
        _ => 16,
    };
    text.chars().take(1000).map(width).sum()
}

/// The text, printable and cut in the middle if it is wider than this: names often differ only at one end.
pub(super) fn shorten(text: &str, width: i32) -> String {
    let text = printable(text);
    if width_of(&text) <= width {
        return text;
    }
    let characters: Vec<char> = text.chars().collect();
    let keeping = |kept: usize| {
        let (start, end) = (&characters[..kept - kept / 3], &characters[characters.len() - kept / 3..]);
        start.iter().chain(&['…']).chain(end).collect::<String>()
    };
    (1..characters.len().min(200)).rev().map(keeping).find(|text| width_of(text) <= width).unwrap_or_default()
}
