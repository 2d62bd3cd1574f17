//! Figures as plain data, drawn as SVG in colours that colour-blind readers can tell apart.
//!
//! A [`Figure`] is a grid of panels with one legend. Series of one name look the same in every panel.
//! Values that are not finite are left out.

mod axis;
mod categories;
mod heat_map;
mod layout;
mod lines;
mod style;

pub use axis::Axis;
pub use categories::{Bar, Bars, BoxPlot, Boxes};
pub use heat_map::HeatMap;
pub use lines::{Lines, Mark, Series};

/// One or more panels with a caption.
#[derive(Clone, Debug)]
pub struct Figure {
    pub(super) name: String,
    pub(super) caption: String,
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

    /// Draws the figure.
    pub fn to_svg(&self) -> crate::Result<String> {
        layout::draw(self)
            .map_err(|error| crate::Error::Failed(format!("cannot draw {}: {error}", self.name)))
    }
}

/// What a panel shows.
#[derive(Clone, Debug)]
pub enum Plot {
    /// Series against two numeric axes.
    Lines(Lines),
    /// A horizontal bar for each label.
    Bars(Bars),
    /// A horizontal box plot for each label.
    Boxes(Boxes),
    /// A grid of shaded cells.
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
