//! The families of responses, a file for each. Nothing outside those files names one: it asks the [`Definition`].

mod cox;
mod definition;
mod elementary;
mod linear;
mod logistic;
mod loss;
mod poisson;

pub use cox::Ties;
pub(crate) use cox::{Hazards, Step};
use definition::Offsets;
pub(crate) use definition::{Definition, Exposure, Noise, Observed, Proof, Reader, Rows};
pub(crate) use linear::{EXACT_FIT, Gaussian};
pub use loss::{Derivatives, Family};

use crate::options::keywords;

/// Declares [`FamilyName`] and [`Response`] from one list. A response's fields are named as in [`Observed`].
macro_rules! families {
    ($(#[doc = $help:literal] $(#[default $($none:lifetime)?])? $word:literal => $definition:path, $family:ident
        $(($only:ident: $type:ty))? $({$(#[doc = $about:literal] $field:ident: $of:ty,)*})?;)*) => {
        keywords! {
            /// The kind of outcome, and so of model.
            #[derive(Default)]
            pub enum FamilyName { $(#[doc = $help] $(#[default $($none)?])? $family = $word,)* }
        }

        /// The outcome, which also decides the family of the model.
        #[derive(Clone, Debug, PartialEq)]
        #[non_exhaustive]
        pub enum Response { $(#[doc = $help] $family $(($type))? $({$(#[doc = $about] $field: $of,)*})?,)* }

        impl FamilyName {
            const ALL: &[Self] = &[$(Self::$family),*];

            pub(crate) fn definition(self) -> &'static Definition {
                match self { $(Self::$family => &$definition,)* }
            }
        }

        impl Response {
            /// The family of models for this outcome.
            pub fn family(&self) -> FamilyName {
                match self { $(Self::$family { .. } => FamilyName::$family,)* }
            }

            pub(crate) fn observed(&self) -> Observed<'_> {
                match self {$(
                    Self::$family $(($only))? $({$($field),*})? => Observed { $($only,)? $($($field,)*)? ..Observed::NONE },
                )*}
            }
        }
    };
}

families! {
    /// A measurement, by least squares
    #[default]
    "linear" => linear::DEFINITION, Linear(y: Vec<f64>);
    /// One of two classes
    "logistic" => logistic::DEFINITION, Logistic(event: Vec<bool>);
    /// A count
    "poisson" => poisson::DEFINITION, Poisson(y: Vec<f64>);
    /// A time to an event, possibly censored
    "cox" => cox::DEFINITION, Cox {
        /// The time of the event or of censoring.
        time: Vec<f64>,
        /// Whether the event was seen.
        event: Vec<bool>,
        /// The rule for tied events.
        ties: Ties,
    };
}

impl FamilyName {
    /// The families for which something holds, as the values of an option: `logistic or cox`.
    pub(crate) fn those_that(holds: impl Fn(&Definition) -> bool) -> String {
        let all = Self::ALL.iter().zip(Self::KEYWORDS);
        Vec::from_iter(all.filter(|(name, _)| holds(name.definition())).map(|(_, word)| word.name))
            .join(" or ")
    }
}

impl std::fmt::Display for FamilyName {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(self.definition().title)
    }
}
