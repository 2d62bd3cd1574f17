//! Options, each declared once: its field, default, help and allowed values.
//!
//! The command makes its flags from the declarations. Study files and other languages set options by name.

mod value;

pub use value::{Form, Keyword};
pub(crate) use value::{Item, Value, Written, keywords};

use crate::error::option;
use crate::{Error, Result};

/// Options by name, as a study file or another language gives them.
pub type Given = serde_json::Map<String, serde_json::Value>;

/// What an interface needs to know of one option.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Declaration {
    /// The name of its field. The flag has hyphens for underscores.
    pub name: &'static str,
    /// The heading under which it is listed.
    pub heading: &'static str,
    /// What it means.
    pub help: &'static str,
    /// What stands for its value in the help.
    pub placeholder: Option<&'static str>,
    /// How its value is written.
    pub form: Form,
}

/// Settings whose fields are declared options.
pub trait Options: Default {
    /// The options, in the order in which they are listed.
    const DECLARED: &'static [Declaration];

    /// Sets an option from the text of a command line, or says what is wrong with the text.
    fn set_from_text(&mut self, name: &str, text: &str) -> Result<(), String>;

    /// Sets an option from a value as JSON and TOML have it.
    fn set(&mut self, name: &str, value: &serde_json::Value) -> Result<()>;

    /// The options that differ from their defaults.
    fn given(&self) -> Given;

    /// Refuses the first value that its option does not allow.
    fn check_values(&self) -> Result<()>;

    /// Whether an option has this name.
    fn declares(name: &str) -> bool {
        Self::DECLARED.iter().any(|declared| declared.name == name)
    }
}

/// Refuses the first of an option's values that is not `allowed`, which `words` put after "must be".
pub(crate) fn demand<V: Value>(
    name: &str,
    value: &V,
    allowed: impl Fn(&V::Item) -> bool,
    words: impl FnOnce() -> String,
) -> Result<()> {
    let refuse = |item| Err(Error::input(format!("{} must be {}, not {item:?}", option(name), words())));
    value.items().iter().find(|item| !allowed(item)).map_or(Ok(()), refuse)
}

pub(crate) fn not_negative(value: &f64) -> bool {
    value.is_finite() && *value >= 0.0
}

pub(crate) fn positive(value: &f64) -> bool {
    value.is_finite() && *value > 0.0
}

/// Declares a struct of options with its `Default` and its [`Options`]. Fields that are no options come first. Then,
/// under each heading, an option is its help and `name: Type = default, "PLACEHOLDER", allowed => "in words";`, of which
/// the last two parts may be left out.
macro_rules! options {
    ($(#[$meta:meta])* pub struct $settings:ident {
        $($(#[$other_meta:meta])* pub $other:ident: $other_type:ty = $other_default:expr;)*
        $($heading:literal {$(
            $(#[doc = $help:literal])+ $(#[serde $serde:tt])?
            $name:ident: $type:ty = $default:expr $(, $placeholder:literal $(, $allowed:expr => $words:literal)?)?;
        )*})*
    }) => {
        $(#[$meta])*
        pub struct $settings {
            $($(#[$other_meta])* pub $other: $other_type,)*
            $($($(#[doc = $help])+ $(#[serde $serde])? pub $name: $type,)*)*
        }

        impl Default for $settings {
            fn default() -> Self {
                Self { $($other: $other_default,)* $($($name: $default,)*)* }
            }
        }

        impl $crate::options::Options for $settings {
            const DECLARED: &'static [$crate::options::Declaration] = &[$($($crate::options::Declaration {
                name: stringify!($name),
                heading: $heading,
                help: concat!($($help),+).trim_ascii(),
                placeholder: [$(Some($placeholder),)? None][0],
                form: <$type as $crate::options::Value>::FORM,
            },)*)*];

            fn set_from_text(&mut self, name: &str, text: &str) -> ::std::result::Result<(), String> {
                match name {
                    $($(stringify!($name) => self.$name = $crate::options::Value::from_text(text)?,)*)*
                    _ => return Err(format!("no option is called '{name}'")),
                }
                Ok(())
            }

            fn set(&mut self, name: &str, value: &serde_json::Value) -> $crate::Result<()> {
                let unreadable = |error| $crate::Error::input(format!("{}: {error}", $crate::error::option(name)));
                match name {
                    $($(stringify!($name) => self.$name = serde::Deserialize::deserialize(value).map_err(unreadable)?,)*)*
                    _ => return Err($crate::Error::input(format!("no option is called '{name}'"))),
                }
                Ok(())
            }

            fn given(&self) -> $crate::options::Given {
                let (usual, mut given) = (Self::default(), $crate::options::Given::new());
                $($(if self.$name != usual.$name {
                    given.insert(stringify!($name).into(), serde_json::json!(self.$name));
                })*)*
                given
            }

            fn check_values(&self) -> $crate::Result<()> {
                $($($($($crate::options::demand(stringify!($name), &self.$name, $allowed, || format!($words))?;)?)?)*)*
                Ok(())
            }
        }
    };
}
pub(crate) use options;
