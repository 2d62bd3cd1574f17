//! The native part of the R package: R's values in, library calls, R's values out.
//!
//! Rust never calls R. Work runs on other threads while R asks for news, so Ctrl-C, errors and the user's own
//! functions all stay on R's side, and no jump crosses a Rust frame.

#![allow(unsafe_code, missing_docs, reason = "savvy's macro writes the C entry points")]

mod arguments;
mod data;
mod job;
mod own;
mod path;
mod relearning;
mod tasks;
mod to_r;

use savvy::{ListSexp, Sexp, savvy};

use job::Job;
use to_r::Output;

/// A library call under way.
#[savvy]
struct Call(Job);

#[savvy]
impl Call {
    /// Starts the task on a copy of the data.
    fn start(task: &str, data: ListSexp, arguments: ListSexp, threads: i32) -> savvy::Result<Self> {
        let (task, data) = (task.to_owned(), data::Data::copy(&data)?);
        let arguments = arguments::Arguments::read(&arguments);
        Ok(Self(Job::start(threads as usize, move |line| tasks::run(&task, data, arguments?, line))))
    }

    /// The next news, within a moment: the result, an error, a warning, a note, a question or the progress.
    fn wait(&mut self) -> savvy::Result<Sexp> {
        // savvy's hook prints through R, which other threads must not. savvy restores the former one afterwards.
        std::panic::set_hook(Box::new(|_| {}));
        self.0.wait().to_r()
    }

    /// Answers the last question, and gives the progress.
    fn answer(&mut self, answer: Sexp) -> savvy::Result<Sexp> {
        self.0.answer(arguments::from_r(answer).unwrap_or_default()).to_r()
    }

    /// Ends the work, and returns once no thread is left on it.
    fn stop(&mut self) -> savvy::Result<()> {
        std::panic::set_hook(Box::new(|_| {}));
        self.0.stop();
        Ok(())
    }
}

/// An option as the package's users write it.
fn as_argument(name: &str, value: Option<&str>) -> String {
    let name = match name {
        "no_intercept" => return "a model without an intercept".into(),
        "group" => "groups",
        _ => name,
    };
    let is_range =
        |text: &str| text.contains("..") && text.split("..").all(|end| end.parse::<usize>().is_ok());
    match value {
        None => format!("`{name}`"),
        Some(range) if is_range(range) => format!("`{name} = {}`", range.replace("..", ":")),
        Some(number) if number.parse::<f64>().is_ok() => format!("`{name} = {number}`"),
        Some(word) => format!("`{name} = {word:?}`"),
    }
}

/// The class of R's condition, and its message.
fn failure(error: &bestsub::Error) -> Output {
    let class = match error {
        bestsub::Error::Input(_) => "bestsub_input_error",
        bestsub::Error::Degenerate { .. } => "bestsub_degenerate_error",
        _ => "bestsub_failure",
    };
    serde_json::json!({ "error": class, "message": error.message().spelled(as_argument) }).into()
}
