//! Reading study files: the built-in ones, faults, and seeded damage.

use std::path::Path;

use bestsub::replicate::random_stream;
use bestsub::study::{BUILT_IN, Options, Study};
use bestsub::{Error, Result};
use rand::Rng;
use rand::seq::IndexedRandom;

const GRID: &str = "[[grid]]\ndesign = \"block\"\nn = 30\np = 12\n";

fn parse(text: &str) -> Result<Study> {
    Study::parse(text, Path::new("mine.toml"), &Options::default())
}

#[test]
fn built_in_studies_have_the_papers_scenarios() {
    let cases = [
        ("hanke2023", "n=1000,snr=0.42", 9),
        ("hanke2023", "design=independent,n=100", 10),
        ("hanke2023", "rho=0.70,position=spaced,snr=6,0.05,correlation=block", 6),
        ("hanke2023-semisynthetic", "snr=1.22", 2),
        ("hanke2023-time-limits", "method=bss", 1),
    ];
    for (name, only, scenarios) in cases {
        let options = Options { only: only.parse().unwrap(), ..Options::default() };
        let study = Study::load(Path::new(name), &options).unwrap();
        assert_eq!((study.scenarios(), study.replicates()), (scenarios, 100 * scenarios), "{name} {only}");
    }
}

#[test]
fn faults_are_named_with_their_place() {
    let cases = [
        (String::new(), "at least one [[grid]]"),
        (format!("seed = 1\nmethod = [\"bss\"]\n{GRID}"), "line 2: unknown field `method`"),
        (format!("methods = [\"lars\"]\n{GRID}"), "line 1: no method is called 'lars'"),
        (format!("replicates = -1\n{GRID}"), "line 1: invalid value"),
        (format!("replicates = 0\n{GRID}"), "at least 1"),
        (format!("kind = \"other\"\n{GRID}"), "line 1: unknown variant `other`"),
        (format!("{GRID}snr = [1, \"high\"]"), "line 5: invalid type: string \"high\""),
        (format!("{GRID}snr = []"), "line 5: a list needs at least one value"),
        (format!("{GRID}{GRID}rho = 1"), "grid 2: rho must be"),
        (format!("{GRID}shapes = [[30, 12]]"), "shapes, or n and p"),
        (format!("k = \"1..13\"\n{GRID}"), "`k = 13` is impossible"),
        (format!("{GRID}snr = {:?}\nrho = {0:?}", [0.5; 200]), "at most 10000 designs"),
        ("[[grid]]\nmatrix = \"absent.csv\"".into(), "absent.csv"),
    ];
    for (text, words) in cases {
        let Err(Error::Input(message)) = parse(&text) else { panic!("accepted: {text}") };
        let message = message.to_string();
        assert!(message.starts_with("mine.toml: ") && message.contains(words), "{message}");
    }
}

#[test]
fn damaged_files_are_read_or_refused_in_one_line() {
    let values = [
        "0",
        "-1",
        "1",
        "3",
        "0.0",
        "-0.0",
        "1e308",
        "1e-320",
        "nan",
        "inf",
        "9223372036854775807",
        "[]",
        "[[]]",
        "[0, 1]",
        "[[0, 0]]",
        "[[3, 9223372036854775807]]",
        "{}",
        "true",
        "\"\"",
        "\"é\\n\"",
        "\"0..3\"",
        "\"matrix\"",
        "\"random\"",
        "[\"backward\"]",
        "[\"cp\", \"cv\"]",
        "1979-05-27",
        "\"time-limits\"",
    ];
    let keys =
        ["kind", "k", "lambdas", "n", "p", "true", "rho", "work_limit", "tuning.folds", "matrix", "longest"];
    let mut accepted = 0;
    for case in 0..1500 {
        let random = &mut random_stream(1, "study files", case);
        // Small shapes, since a file that is accepted has its first replicates drawn.
        let mut text = BUILT_IN[case % BUILT_IN.len()].1.replace("1000", "21").replace("500", "22");
        text = text
            .replace("594", "23")
            .replace("100", "20")
            .replace("0.05, 0.09, 0.14, 0.25, 0.42, 0.71, 1.22, 2.07, ", "");
        let mut lines: Vec<String> = text.replace("bss-highs", "bss").lines().map(String::from).collect();
        for _ in 0..random.random_range(1..4) {
            let (place, value) = (random.random_range(0..lines.len()), values.choose(random).unwrap());
            let line = lines[place].clone();
            lines[place] = match random.random_range(0..5) {
                0 => String::new(),
                1 => line.chars().take(random.random_range(0..=line.len())).collect(),
                2 => format!("{line}\n{} = {value}", keys.choose(random).unwrap()),
                _ => line.split_once('=').map_or(line.clone(), |(key, _)| format!("{key}= {value}")),
            };
        }
        match parse(&lines.join("\n")) {
            Ok(study) => accepted += usize::from(study.replicates() > 0),
            Err(Error::Input(message)) => {
                assert!(!message.to_string().contains('\n'), "case {case}: {message}")
            }
            Err(other) => panic!("case {case}: {other}"),
        }
    }
    assert!((100..1400).contains(&accepted), "{accepted} were accepted");
}
