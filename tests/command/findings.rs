//! What a user reads first: the finding, how much is proved, and what to do next.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use crate::support::{assert_refused, bestsub, in_repository, json, stdout};

/// The output without its line breaks.
fn flowing(command: &mut assert_cmd::Command) -> String {
    stdout(command).split_whitespace().collect::<Vec<_>>().join(" ")
}

fn wide_data() -> String {
    stdout(&mut bestsub("simulate --design independent --n 40 --p 200 --snr 3"))
}

#[test]
fn every_command_opens_with_its_finding() {
    for (arguments, opening) in [
        ("fit data/diabetes.csv -y y --select bic", "BIC chooses 5 of the 10 terms"),
        ("fit data/diabetes.csv -y y", "Of these models, the one with the lowest BIC has 5"),
        ("stability data/diabetes.csv -y y --resamples 20", "The selected model (sex, bmi"),
        ("validate data/diabetes.csv -y y --methods forward --repeats 1", "Forward selection by AIC has a"),
        (
            "compare --design independent --n 50 --p 12 --methods forward --replicates 2",
            "The best possible F1",
        ),
    ] {
        let text = stdout(&mut bestsub(arguments));
        assert!(text.lines().nth(2).unwrap().starts_with(opening), "{text}");
    }
}

#[test]
fn the_model_comes_before_the_path_whose_proofs_take_a_line() {
    let text = flowing(&mut bestsub("fit data/diabetes.csv -y y --select bic"));
    assert!(
        text.find("The model chosen by BIC").unwrap() < text.find("The best subset of each size").unwrap()
    );
    assert_eq!(text.matches("optimal").count(), 1, "{text}");
    assert!(text.contains("Proved optimal for k = 1..10"), "{text}");
}

#[test]
fn an_unproved_subset_is_the_best_known_and_never_proved() {
    let text = flowing(bestsub("fit - -y y --k 1,9 --work-limit 0.01").write_stdin(wide_data()));
    assert!(text.contains("proved for k = 1; for k = 9 these are the best subsets known"), "{text}");
    assert!(text.contains("Best known for k = 9.") && !text.contains("100.00%"), "{text}");
    let text =
        flowing(bestsub("fit - -y y --k 8,9 --select ebic --work-limit 0.01").write_stdin(wide_data()));
    assert!(text.contains("It is the best subset known, but not proved"), "{text}");
    assert!(!text.contains("optimal") && !text.contains("is proved"), "{text}");
}

#[test]
fn a_full_model_that_cannot_be_fitted_names_methods_that_work() {
    let advice = ["--method forward", "--method lasso"];
    assert_refused(bestsub("stability - -y y").write_stdin(wide_data()), &advice);
    for method in advice {
        let result =
            json(bestsub(&format!("stability - -y y --resamples 2 {method}")).write_stdin(wide_data()));
        assert_eq!(result["frequency_resamples"]["with_model"], 2);
    }
}

#[test]
fn long_work_says_so_though_no_terminal_watches() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_bestsub"));
    command
        .args("stability data/pbc.csv -y time --event status --family cox --resamples 10000000".split(' '));
    command.args(["--threads", "1"]).current_dir(in_repository(""));
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    let note = lines.find(|line| line.contains("At this pace"));
    child.kill().and_then(|()| child.wait()).unwrap();
    assert!(note.unwrap().ends_with("a smaller --resamples shortens it."));
}
