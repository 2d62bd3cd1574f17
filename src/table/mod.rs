//! Files, and the frames of named columns that they are read into. Nothing here knows of models.

pub(crate) mod cell;
mod faults;
pub(crate) mod frame;
mod grid;
mod join;
pub(crate) mod limits;
mod lookup;
mod read;

pub use cell::Decimal;
pub use frame::{Column, Frame};
pub(crate) use read::open;
pub use read::{Delimiter, ReadOptions};
