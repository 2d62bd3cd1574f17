//! The values that options take, and how they are read from text.

use std::fmt::Debug;
use std::num::NonZeroUsize;
use std::path::PathBuf;

/// How an option's value is written.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Form {
    /// True where it is named.
    Switch,
    /// A number or some text.
    Plain,
    /// Several of those, separated by commas.
    List,
    /// Text that may be given several times, each time as a line.
    Lines,
    /// The name of a file.
    Path,
    /// One of these words.
    Keyword(&'static [Keyword]),
}

/// A word that an option can take.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Keyword {
    /// The word.
    pub name: &'static str,
    /// Other ways of writing it.
    pub aliases: &'static [&'static str],
    /// What it means.
    pub help: &'static str,
}

impl Keyword {
    pub(crate) fn is_written(&self, text: &str) -> bool {
        self.name.eq_ignore_ascii_case(text) || self.aliases.contains(&text)
    }
}

/// Numbers as JSON and TOML hold them: one, a list, or in the notation of the command line.
#[derive(serde::Deserialize)]
#[serde(untagged)]
pub(crate) enum Written<T> {
    One(T),
    Text(String),
    List(Vec<T>),
    Other(serde::de::IgnoredAny),
}

impl<T> Written<T> {
    /// The value of the text, or that which `listed` makes of the numbers. Anything else is not what was `expected`.
    pub fn read<V: std::str::FromStr<Err = crate::Error>>(
        self,
        expected: &str,
        listed: impl FnOnce(Vec<T>) -> crate::Result<V>,
    ) -> crate::Result<V> {
        match self {
            Self::One(number) => listed(vec![number]),
            Self::Text(text) => text.parse(),
            Self::List(numbers) => listed(numbers),
            Self::Other(_) => Err(crate::Error::input(format!("expected {expected}"))),
        }
    }
}

/// A single value.
pub(crate) trait Item: Debug + Sized {
    const FORM: Form = Form::Plain;

    fn read(text: &str) -> Result<Self, String>;
}

macro_rules! items_from_str {
    ($($item:ty $(=> $form:ident)?),*) => {$(
        impl Item for $item {
            $(const FORM: Form = Form::$form;)?

            fn read(text: &str) -> Result<Self, String> {
                text.parse::<Self>().map_err(|error| error.to_string())
            }
        }
    )*};
}

items_from_str!(f64, u32, u64, usize, NonZeroUsize, String, bool => Switch, PathBuf => Path);

/// The type of an option's field: an item, a list of them, or either made optional.
pub(crate) trait Value: Sized {
    type Item: Item;
    const FORM: Form;

    fn from_text(text: &str) -> Result<Self, String>;

    fn items(&self) -> &[Self::Item];
}

impl<T: Item> Value for T {
    type Item = T;
    const FORM: Form = T::FORM;

    fn from_text(text: &str) -> Result<Self, String> {
        T::read(text)
    }

    fn items(&self) -> &[T] {
        std::slice::from_ref(self)
    }
}

impl<T: Item> Value for Vec<T> {
    type Item = T;
    const FORM: Form = Form::List;

    fn from_text(text: &str) -> Result<Self, String> {
        text.split(',').map(T::read).collect()
    }

    fn items(&self) -> &[T] {
        self
    }
}

impl<T: Value> Value for Option<T> {
    type Item = T::Item;
    const FORM: Form = T::FORM;

    fn from_text(text: &str) -> Result<Self, String> {
        T::from_text(text).map(Some)
    }

    fn items(&self) -> &[T::Item] {
        self.as_ref().map_or(&[], T::items)
    }
}

/// Declares an enum of words, as `Variant = "word" | "alias"`, each with its help.
macro_rules! keywords {
    ($(#[$meta:meta])* pub enum $name:ident {
        $($(#[doc = $help:literal])* $(#[default $($none:lifetime)?])? $variant:ident = $word:literal $(| $alias:literal)*,)*
    }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
        #[non_exhaustive]
        pub enum $name {
            $($(#[doc = $help])* $(#[default $($none)?])? #[serde(rename = $word)] $variant,)*
        }

        impl $name {
            const KEYWORDS: &[$crate::options::Keyword] = &[$($crate::options::Keyword {
                name: $word,
                aliases: &[$($alias),*],
                help: concat!($($help),*).trim_ascii(),
            }),*];
        }

        impl $crate::options::Item for $name {
            const FORM: $crate::options::Form = $crate::options::Form::Keyword(Self::KEYWORDS);

            fn read(text: &str) -> ::std::result::Result<Self, String> {
                let place = Self::KEYWORDS.iter().position(|keyword| keyword.is_written(text));
                place.map(|place| [$(Self::$variant),*][place]).ok_or_else(|| format!("use {}", [$($word),*].join(", ")))
            }
        }
    };
}
pub(crate) use keywords;
