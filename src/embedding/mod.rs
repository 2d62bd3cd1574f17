//! What the packages for other languages share: threads that outlive a call, and results of any kind.

mod document;
mod pool;

pub use document::Document;
pub use pool::{Pool, Watch};
