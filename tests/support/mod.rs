//! Helpers shared by the test programs.
#![allow(dead_code, reason = "each test program uses a part")]

pub mod models;

use std::path::{Path, PathBuf};

use bestsub::data::{Dataset, Frame, ReadOptions, Roles};
use serde_json::Value;

/// A path in the repository.
pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The reference results that we ship, and those that we may not.
pub const REFERENCE_FOLDERS: [&str; 2] = ["tests/reference", "../shared/reference"];

/// A file of the reference material, such as `data/hitters.csv`. The bundled data count as part of it.
pub fn reference(path: &str) -> PathBuf {
    let mut places = [""].iter().chain(&REFERENCE_FOLDERS).map(|folder| in_repository(folder).join(path));
    places.find(|place| place.exists()).unwrap_or_else(|| panic!("no reference file {path}"))
}

/// The JSON file `expected/NAME.json` of the reference material.
pub fn expected(name: &str) -> Value {
    let text = std::fs::read_to_string(reference(&format!("expected/{name}.json"))).expect(name);
    serde_json::from_str(&text).expect(name)
}

/// Checks that two numbers agree to within a share of the expected one.
#[track_caller]
pub fn assert_close(actual: f64, expected: f64, tolerance: f64) {
    let close = actual == expected || (actual - expected).abs() <= tolerance * expected.abs();
    assert!(close, "{actual} is not within {tolerance} of {expected}");
}

/// The command, run in the repository's root, with these space-separated arguments.
pub fn bestsub(arguments: &str) -> assert_cmd::Command {
    let mut command = assert_cmd::Command::new(env!("CARGO_BIN_EXE_bestsub"));
    command.current_dir(in_repository("")).args(arguments.split_whitespace());
    command
}

/// The standard output of a command that must succeed.
#[track_caller]
pub fn stdout(command: &mut assert_cmd::Command) -> String {
    String::from_utf8(command.assert().success().get_output().stdout.clone()).expect("UTF-8")
}

/// The JSON result of a command that must succeed.
#[track_caller]
pub fn json(command: &mut assert_cmd::Command) -> Value {
    serde_json::from_str(&stdout(command.args(["--format", "json"]))).expect("JSON")
}

/// Checks that a command stops with status 2 and one line that holds all these words.
#[track_caller]
pub fn assert_refused(command: &mut assert_cmd::Command, words: &[&str]) {
    let output = command.arg("--quiet").assert().code(2).get_output().clone();
    let message = String::from_utf8_lossy(&output.stderr);
    assert_eq!(message.lines().count(), 1, "{message}");
    assert!(words.iter().all(|word| message.contains(word)), "{words:?} are not all in: {message}");
}

/// The data set that these roles make of a file.
pub fn dataset(path: impl AsRef<Path>, roles: &Roles) -> Dataset {
    let frame = Frame::read(path, &ReadOptions::default()).expect("a readable file");
    frame.prepare(roles).expect("usable data").dataset
}

/// All that the user is told about the data.
pub fn notes(description: &bestsub::data::Description) -> String {
    description.notes().iter().map(|note| format!("{note} ")).collect()
}
