//! Flags made from the library's declared options.

use std::marker::PhantomData;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Arg, ArgAction, ArgMatches, Command, ValueHint};
use serde::Serialize;

use crate::options::{Declaration, Form, Item, Keyword, Options};

/// Which of the declared options a command has flags for.
pub trait Subset {
    fn has(option: &Declaration) -> bool;
}

pub struct All;

impl Subset for All {
    fn has(_: &Declaration) -> bool {
        true
    }
}

/// The settings `T`, with a flag for each option in `S`.
pub struct Flags<T, S = All>(pub T, PhantomData<S>);

impl<T: Options + Serialize + 'static, S: Subset> clap::Args for Flags<T, S> {
    fn augment_args(command: Command) -> Command {
        let defaults = serde_json::json!(T::default());
        command.args(
            T::DECLARED.iter().filter(|option| S::has(option)).map(|option| flag::<T>(option, &defaults)),
        )
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl<T: Options, S: Subset> clap::FromArgMatches for Flags<T, S> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut flags = Self(T::default(), PhantomData);
        flags.update_from_arg_matches(matches).map(|()| flags)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        for option in T::DECLARED.iter().filter(|option| S::has(option)) {
            let Some(texts) = matches.get_raw(option.name) else { continue };
            let text = Vec::from_iter(texts.map(|text| text.to_string_lossy()))
                .join(if option.form == Form::Lines { "\n" } else { "," });
            let invalid = |reason| clap::Error::raw(clap::error::ErrorKind::InvalidValue, reason);
            self.0.set_from_text(option.name, &text).map_err(invalid)?;
        }
        Ok(())
    }
}

fn flag<T: Options + 'static>(option: &'static Declaration, defaults: &serde_json::Value) -> Arg {
    let &Declaration { name, heading, help, placeholder, form, .. } = option;
    let default = &defaults[name];
    let default = default.as_str().map(String::from).or(default.as_f64().map(|number| number.to_string()));
    let default = default.map(|value| format!(" [default: {value}]")).unwrap_or_default();
    let flag = Arg::new(name)
        .long(&*name.replace('_', "-").leak())
        .short(name.chars().next().filter(|_| name.len() == 1))
        .help_heading(heading)
        .help(help.trim_end_matches('.').replace('`', "") + &default);
    let readable = move |text: &str| T::default().set_from_text(name, text);
    let valued = |flag: Arg| flag.value_name(placeholder.unwrap_or("VALUE")).value_parser(readable);
    match form {
        Form::Switch => flag.action(ArgAction::SetTrue),
        Form::Plain => valued(flag).allow_negative_numbers(true),
        Form::List | Form::Lines => valued(flag).action(ArgAction::Append).allow_hyphen_values(true),
        Form::Path => valued(flag).value_hint(ValueHint::FilePath),
        Form::Keyword(keywords) => valued(flag).value_parser(one_of(keywords)).ignore_case(true),
    }
}

fn one_of(keywords: &'static [Keyword]) -> PossibleValuesParser {
    let possible = |&Keyword { name, aliases, help }| {
        let value = PossibleValue::new(name).aliases(aliases);
        if help.is_empty() { value } else { value.help(help) }
    };
    PossibleValuesParser::new(keywords.iter().map(possible))
}

/// The parser of a flag that takes one of an enum's keywords.
pub fn keyword<T: Item + Clone + Send + Sync + 'static>() -> impl TypedValueParser<Value = T> {
    let keywords = if let Form::Keyword(keywords) = T::FORM { keywords } else { &[] };
    one_of(keywords).try_map(|text| T::read(&text))
}

/// The limits of a procedure.
pub struct Limits;

impl Subset for Limits {
    fn has(option: &Declaration) -> bool {
        option.heading.starts_with("Limits")
    }
}

/// The seed of a procedure.
pub struct Seed;

impl Subset for Seed {
    fn has(option: &Declaration) -> bool {
        option.name == "seed"
    }
}
