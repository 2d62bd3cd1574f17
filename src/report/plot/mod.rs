//! Figures as plain data, drawn as SVG in colours that colour-blind readers can tell apart.
//!
//! A [`Figure`] is a grid of panels with one legend. Series of one name look the same in every panel.
//! Values that are not finite are left out.

mod axis;
mod categories;
mod figure;
mod heat_map;
mod lines;
mod panel;
mod style;

pub use axis::Axis;
pub use categories::{Bar, Bars, BoxPlot, Boxes};
pub use figure::Figure;
pub use heat_map::HeatMap;
pub use lines::{Lines, Mark, Series};
