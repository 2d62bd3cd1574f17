//! The result of any workflow, which another language keeps as JSON and has rendered on demand.

use crate::compare::Comparison;
use crate::fit::Fit;
use crate::report::{Page, Report, write_json};
use crate::stability::Stability;
use crate::validate::Validation;
use crate::{Error, Result};

macro_rules! documents {
    ($($kind:literal => $result:ident,)*) => {
        /// A result of any kind.
        #[allow(missing_docs, clippy::large_enum_variant, reason = "each is its type, and there is one to a call")]
        pub enum Document {
            $($result($result),)*
        }

        impl Document {
            /// Reads the JSON of a result of this kind.
            pub fn read(kind: &str, json: &[u8]) -> Result<Self> {
                let document = match kind {
                    $($kind => serde_json::from_slice(json).map(Self::$result),)*
                    _ => return Err(Error::input(format!("no kind of result is called '{kind}'"))),
                };
                document.map_err(|error| Error::input(format!("this is not the result of a {kind}: {error}")))
            }

            /// The name of its kind.
            pub fn kind(&self) -> &'static str {
                match self {
                    $(Self::$result(_) => $kind,)*
                }
            }

            /// The JSON that the command writes.
            pub fn json(&self) -> Result<Vec<u8>> {
                let mut json = Vec::new();
                let written = match self {
                    $(Self::$result(result) => write_json(&mut json, result),)*
                };
                written.map(|()| json).map_err(|error| Error::Failed(error.to_string()))
            }

            /// What the terminal shows.
            pub fn summary(&self) -> Page {
                match self {
                    $(Self::$result(result) => result.summary(),)*
                }
            }

            /// The full report.
            pub fn page(&self) -> Page {
                match self {
                    $(Self::$result(result) => result.page(),)*
                }
            }
        }
    };
}

documents! {
    "fit" => Fit,
    "comparison" => Comparison,
    "stability" => Stability,
    "validation" => Validation,
}
