//! Study files: what every kind has in common, and the built-in ones.

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::options::Options;
use crate::{DEFAULT_SEED, Error, Message, Result};

/// The name and the text of each built-in study.
pub const BUILT_IN: &[(&str, &str)] = &[
    ("hanke2023", include_str!("builtin/hanke2023.toml")),
    ("hanke2023-semisynthetic", include_str!("builtin/hanke2023-semisynthetic.toml")),
    ("hanke2023-time-limits", include_str!("builtin/hanke2023-time-limits.toml")),
    ("hastie2020", include_str!("builtin/hastie2020.toml")),
    ("wallisch2021", include_str!("builtin/wallisch2021.toml")),
];

/// Far above real use, and small enough that a data file given by mistake is refused at once.
const LARGEST_FILE: u64 = 1 << 20;

/// The text of the built-in study with this name.
pub fn built_in(name: &str) -> Option<&'static str> {
    BUILT_IN.iter().find(|study| study.0 == name).map(|study| study.1)
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Kind {
    #[default]
    Comparison,
    TimeLimits,
    Stability,
}

/// The keys that every study file may have.
#[derive(Clone, Debug, Deserialize)]
#[serde(default)]
pub(super) struct Header {
    pub kind: Kind,
    pub title: String,
    pub seed: u64,
    pub replicates: usize,
}

impl Default for Header {
    fn default() -> Self {
        Self { kind: Kind::default(), title: String::new(), seed: DEFAULT_SEED, replicates: 100 }
    }
}

/// What a kind of study is built from.
pub(super) struct StudyFile<'a> {
    text: &'a str,
    /// Where its relative paths start.
    pub folder: &'a Path,
    /// With the options' seed and replicates in place of the file's.
    pub header: Header,
    pub options: &'a Options,
    /// What the user should know about the files that it names.
    pub notes: RefCell<Vec<Message>>,
    /// This file, and those that it names.
    pub files: RefCell<Vec<PathBuf>>,
}

impl<'a> StudyFile<'a> {
    pub fn new(text: &'a str, origin: &'a Path, options: &'a Options) -> Result<Self> {
        let mut header: Header = toml::from_str(text).map_err(|error| located(text, &error))?;
        header.seed = options.seed.unwrap_or(header.seed);
        header.replicates = options.replicates.unwrap_or(header.replicates);
        if header.title.is_empty() {
            header.title = origin.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        }
        let (folder, files) = (origin.parent().unwrap_or(origin), vec![origin.into()].into());
        Ok(Self { text, folder, header, options, notes: RefCell::default(), files })
    }

    /// The keys beyond the header, but for these.
    pub fn body<T: DeserializeOwned>(&self, without: &[&str]) -> Result<T> {
        let read = || {
            let mut table = toml::de::DeTable::parse(self.text)?;
            for &key in ["kind", "title", "seed", "replicates"].iter().chain(without) {
                table.get_mut().remove(key);
            }
            T::deserialize(toml::de::Deserializer::from(table))
        };
        read().map_err(|error| located(self.text, &error))
    }
}

/// The text of the built-in study of this name, or else of this file.
pub(crate) fn text_of(name_or_file: &Path) -> Result<String> {
    if let Some(text) = name_or_file.to_str().and_then(built_in) {
        return Ok(text.to_owned());
    }
    let name = name_or_file.display();
    if name_or_file.metadata().is_ok_and(|file| file.len() > LARGEST_FILE) {
        return Err(Error::input(format!("{name} is too large for a study file: the limit is 1 MB")));
    }
    std::fs::read_to_string(name_or_file).map_err(|error| {
        let names = BUILT_IN.iter().map(|study| study.0).collect::<Vec<_>>().join(", ");
        Error::input(format!("cannot read {name}: {error}. The built-in studies are {names}"))
    })
}

fn located(text: &str, error: &toml::de::Error) -> Error {
    let line = |span: std::ops::Range<usize>| {
        text.bytes().take(span.start).filter(|&byte| byte == b'\n').count() + 1
    };
    let place = error.span().map(|span| format!("line {}: ", line(span))).unwrap_or_default();
    Error::input(format!("{place}{}", error.message().trim().replace('\n', "; ")))
}
