//! `bestsub study`: however a study is divided or broken off, it ends as an unbroken run does.

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::support::{assert_refused, bestsub, in_repository, json, stdout};

const STUDY: &str = r#"
replicates = 12
methods = ["bss", "lasso"]
rules = ["best", "bic"]
lambdas = 30

[[grid]]
design = "block"
n = 60
p = 12
true = 3
snr = [0.42, 3.52]
"#;

struct Workspace(TempDir);

impl Workspace {
    fn new(study: &str) -> Self {
        let workspace = Self(tempfile::tempdir().unwrap());
        fs::write(workspace.path("study.toml"), study).unwrap();
        workspace
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn study(&self, arguments: &str) -> assert_cmd::Command {
        let mut command = bestsub(&format!("study study.toml {arguments}"));
        command.current_dir(self.0.path());
        command
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn journals(&self, folder: &str) -> Vec<PathBuf> {
        let entries = fs::read_dir(self.path(folder).join("checkpoints")).into_iter().flatten();
        entries.map(|entry| entry.unwrap().path()).collect()
    }

    fn stored_lines(&self, folder: &str) -> usize {
        self.journals(folder)
            .iter()
            .map(|path| String::from_utf8_lossy(&fs::read(path).unwrap()).matches('\n').count())
            .sum()
    }

    /// Finishes the study in the folder `parts`, and compares it with a run on one thread.
    fn assert_finishes_as_unbroken(&self, arguments: &str) {
        let finished = stdout(&mut self.study(&format!("--out parts {arguments}")));
        assert_eq!(finished, stdout(&mut self.study(&format!("--out whole --threads 1 {arguments}"))));
        for file in ["summary.csv", "summary.json", "by_k.csv", "records.csv", "report.html"] {
            assert!(
                self.read(&format!("parts/{file}")) == self.read(&format!("whole/{file}")),
                "{file} differs"
            );
        }
    }
}

#[test]
fn a_scenario_is_a_comparison_with_its_own_seed() {
    let workspace = Workspace::new(STUDY);
    let scenario = &json(&mut workspace.study("--out whole"))["scenarios"][1];
    let design = "--design block --n 60 --p 12 --true 3 --snr 3.52 --replicates 12 --lambdas 30";
    let alone = json(&mut bestsub(&format!(
        "compare {design} --methods bss,lasso --rules best,bic --seed {}",
        scenario["seed"]
    )));
    assert_eq!((&scenario["summary"], &scenario["by_k"]), (&alone["summary"], &alone["by_k"]));
    let summary = workspace.read("whole/summary.csv");
    let header: Vec<_> = summary.lines().next().unwrap().split(',').collect();
    let columns =
        "n,p,correlation,rho,position,snr,method,rule,replicates,mean_f1,sd_f1,se_f1,share_certified";
    assert!(columns.split(',').all(|column| header.contains(&column)), "{header:?}");
    assert_eq!(
        (summary.lines().count(), workspace.read("whole/records.csv").lines().count()),
        (1 + 8, 1 + 8 * 12)
    );
}

#[test]
fn shards_divide_the_work_and_the_last_run_does_the_rest() {
    let workspace = Workspace::new(STUDY);
    for shard in ["3/3", "1/3", "1/3"] {
        workspace.study(&format!("--out parts --shard {shard}")).assert().success();
    }
    assert!(workspace.stored_lines("parts") == 16 && !workspace.path("parts/summary.csv").exists());
    workspace.assert_finishes_as_unbroken("");
    assert_eq!(workspace.stored_lines("parts"), 24);
}

#[test]
fn a_narrowed_study_can_be_widened_and_narrowed_again() {
    let workspace = Workspace::new(STUDY);
    workspace.study("--out parts --only snr=3.52 --replicates 5").assert().success();
    workspace.assert_finishes_as_unbroken("");
    assert_eq!(workspace.stored_lines("parts"), 24);
    fs::remove_dir_all(workspace.path("whole")).unwrap();
    workspace.assert_finishes_as_unbroken("--only snr=0.42 --replicates 3");
}

#[test]
fn damaged_checkpoints_are_computed_again() {
    let workspace = Workspace::new(STUDY);
    workspace.study("--out parts").assert().success();
    let journal = &workspace.journals("parts")[0];
    let text = fs::read_to_string(journal).unwrap().replacen("\"recall\":", "\"recall\":1", 1);
    fs::write(journal, [b"\0\xff\n", &text.as_bytes()[..text.len() - 40]].concat()).unwrap();
    workspace.assert_finishes_as_unbroken("");
    assert_eq!(workspace.stored_lines("parts"), 24 + 2);
}

#[cfg(unix)]
#[test]
fn a_full_disk_loses_nothing() {
    let workspace = Workspace::new(STUDY);
    // A limit on the size of files makes a write fail part-way, as a full disk does.
    let mut limited = assert_cmd::Command::new("sh");
    limited.args([
        "-c",
        "trap '' XFSZ; ulimit -f 9; exec \"$0\" study study.toml --out parts",
        env!("CARGO_BIN_EXE_bestsub"),
    ]);
    let output = limited.current_dir(workspace.path("")).assert().code(1).get_output().clone();
    assert!(String::from_utf8_lossy(&output.stderr).contains("the same command resumes"));
    assert!((1..24).contains(&workspace.stored_lines("parts")));
    workspace.assert_finishes_as_unbroken("");
    assert_eq!(workspace.stored_lines("parts"), 24);
}

#[cfg(unix)]
#[test]
fn ctrl_c_and_kill_lose_nothing() {
    use std::process::{Command, Stdio};
    let workspace = Workspace::new(STUDY);
    for (signal, status) in [("-INT", Some(130)), ("-KILL", None)] {
        let before = workspace.stored_lines("parts");
        let mut command = Command::new(env!("CARGO_BIN_EXE_bestsub"));
        command.args(["study", "study.toml", "--out", "parts", "--replicates", "50000", "--quiet"]);
        let mut child = command.current_dir(workspace.path("")).stdout(Stdio::piped()).spawn().unwrap();
        while workspace.stored_lines("parts") < before + 4 && child.try_wait().unwrap().is_none() {
            std::thread::sleep(std::time::Duration::from_millis(2));
        }
        Command::new("sh").arg("-c").arg(format!("kill {signal} {}", child.id())).status().unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!(output.status.code(), status);
        assert_eq!(String::from_utf8_lossy(&output.stdout).contains("Unfinished"), status.is_some());
        assert!(!workspace.path("parts/summary.csv").exists());
    }
    let replicates = workspace.stored_lines("parts");
    workspace.assert_finishes_as_unbroken(&format!("--replicates {replicates}"));
    assert_eq!(workspace.stored_lines("parts"), 2 * replicates);
}

#[test]
fn another_studys_folder_is_refused() {
    let workspace = Workspace::new(STUDY);
    workspace.study("--out parts --replicates 1").assert().success();
    assert_refused(
        &mut workspace.study("--out parts --seed 1"),
        &["different study", "seed is 2023 there and 1 here"],
    );
    assert_refused(&mut workspace.study("--out parts --work-limit 1"), &["different study", "work_limit"]);
    fs::write(workspace.path("study.toml"), STUDY.replace("3.52", "6")).unwrap();
    assert_refused(&mut workspace.study("--out parts"), &["different study", "snr"]);
    fs::write(workspace.path("summary.csv"), "mine").unwrap();
    assert_refused(&mut workspace.study("--out ."), &["not a study's"]);
    assert_refused(&mut workspace.study("--out study.toml"), &["cannot use the folder"]);
    assert_refused(&mut workspace.study("--out new --only size=3"), &["no field 'size'"]);
    assert_refused(&mut workspace.study("--out new --only snr=3"), &["snr=3", "0.42, 6"]);
    assert!(workspace.read("summary.csv") == "mine" && !workspace.path("new").exists());
}

#[test]
fn a_changed_matrix_is_another_study() {
    let workspace = Workspace::new(
        "methods = [\"forward\"]\n[[grid]]\nmatrix = \"genes.csv\"\nn = 594\ncut_to_matrix = true",
    );
    let matrix = fs::read_to_string(in_repository("data/diabetes.csv")).unwrap();
    fs::write(workspace.path("genes.csv"), &matrix).unwrap();
    let summary = stdout(&mut workspace.study("--out parts --replicates 2 --format csv"));
    assert!(summary.contains("\n442,11,genes,0,correlated,0.42,"), "{summary}");
    fs::write(workspace.path("genes.csv"), matrix.replacen("151", "152", 1)).unwrap();
    assert_refused(&mut workspace.study("--out parts"), &["different study", "checksum"]);
}

#[test]
fn a_printed_study_is_the_built_in_one() {
    let workspace = Workspace::new(&stdout(&mut bestsub("study hanke2023-time-limits --print")));
    let arguments = "--only method=bss --replicates 2";
    let limits =
        json(bestsub(&format!("study hanke2023-time-limits {arguments} --out")).arg(workspace.path("parts")))
            ["limits"]
            .clone();
    assert_eq!(json(&mut workspace.study(&format!("--out parts {arguments}")))["limits"], limits);
    assert_eq!(workspace.stored_lines("parts"), 2);
    let proved: Vec<_> =
        limits.as_array().unwrap().iter().map(|row| row["share_certified"].as_f64().unwrap()).collect();
    assert!(
        proved.is_sorted() && proved.last() == Some(&1.0) && limits[0]["seconds_per_k"] == 0.001,
        "{proved:?}"
    );
}

/// The fixtures were written by the first release, and must never be written again.
#[test]
fn folders_of_format_version_1_stay_readable() {
    for name in ["comparison", "time-limits", "stability"] {
        let fixture = in_repository("tests/fixtures/studies").join(name);
        let workspace = Workspace::new(&fs::read_to_string(fixture.join("study.toml")).unwrap());
        fs::create_dir(workspace.path("checkpoints")).unwrap();
        for file in ["study.json", "checkpoints/run.log"].map(Path::new) {
            fs::copy(fixture.join(file), workspace.path("").join(file)).unwrap();
        }
        let summary = json(&mut workspace.study("--out ."));
        assert_eq!(workspace.journals(".").len(), 1, "{name} was computed again");
        workspace.study("--out . --replicates 3").assert().success();
        assert_eq!(workspace.journals(".").len(), 2, "{name} did not resume");
        workspace.study("--out new --shard 9/9").assert().success();
        fs::create_dir(workspace.path("new/checkpoints")).unwrap();
        fs::copy(fixture.join("checkpoints/run.log"), workspace.path("new/checkpoints/run.log")).unwrap();
        assert_refused(&mut workspace.study("--out new"), &["run.log", "their own study.json"]);
        match name {
            "comparison" => assert_eq!(summary["scenarios"][0]["summary"][0]["mean_precision"], 0.625),
            "stability" => assert_eq!(summary["true_model"][0]["mean"], 0.25),
            _ => assert_eq!([0, 1].map(|row| summary["limits"][row]["share_certified"].clone()), [0.0, 1.0]),
        }
    }
}

#[test]
fn different_matrices_of_one_name_are_refused() {
    let workspace = Workspace::new(
        "methods = [\"forward\"]\n[[grid]]\nmatrix = \"genes.csv\"\n[[grid]]\nmatrix = \"genes.txt\"",
    );
    let matrix = fs::read_to_string(in_repository("data/diabetes.csv")).unwrap();
    fs::write(workspace.path("genes.csv"), &matrix).unwrap();
    fs::write(workspace.path("genes.txt"), matrix.replacen("151", "152", 1)).unwrap();
    assert_refused(&mut workspace.study("--out parts"), &["grid 2", "different matrix", "genes"]);
}

#[test]
fn a_folder_with_any_file_that_a_study_writes_is_refused() {
    for name in ["by_k.csv", "by_variable.csv", "records.csv", "summary.json", "report.html"] {
        let workspace = Workspace::new(STUDY);
        fs::write(workspace.path(name), "mine").unwrap();
        assert_refused(&mut workspace.study("--out ."), &[name, "not a study's"]);
    }
}

#[test]
fn checkpoints_may_be_copied_only_within_one_study() {
    let workspace = Workspace::new(STUDY);
    for arguments in ["parts --shard 1/2", "elsewhere --shard 2/2", "other --seed 1 --shard 2/2"] {
        workspace.study(&format!("--out {arguments}")).assert().success();
    }
    let copy =
        |from| fs::copy(&workspace.journals(from)[0], workspace.path("parts/checkpoints/copy.log")).unwrap();
    copy("other");
    assert_refused(&mut workspace.study("--out parts"), &["copy.log", "different study"]);
    copy("elsewhere");
    workspace.assert_finishes_as_unbroken("");
    assert_eq!(workspace.stored_lines("parts"), 24);
}

#[test]
fn no_output_replaces_a_studys_files_or_its_inputs() {
    let workspace =
        Workspace::new("replicates = 2\nmethods = [\"forward\"]\n[[grid]]\nmatrix = \"genes.csv\"");
    fs::copy(in_repository("data/diabetes.csv"), workspace.path("genes.csv")).unwrap();
    workspace.study("--out parts --report parts/report.html").assert().success();
    let (manifest, journal) = (workspace.path("parts/study.json"), workspace.journals("parts").remove(0));
    let others = ["study.toml", "genes.csv", "parts/summary.csv", "parts/figures/a.svg"]
        .map(|name| workspace.path(name));
    for path in others.iter().chain([&manifest, &journal]) {
        assert_refused(workspace.study("--out parts --report").arg(path), &["cannot"]);
    }
    for path in [&manifest, &journal] {
        assert_refused(workspace.study("--out new --report").arg(path), &["a study keeps"]);
        assert_refused(bestsub("fit data/diabetes.csv -y y --out").arg(path), &["a study keeps"]);
    }
    workspace.study("--out parts --report parts/copy.html").assert().success();
}

#[cfg(unix)]
#[test]
fn slurm_gets_one_array_and_one_summary_job_whatever_sbatch_prints() {
    use std::os::unix::fs::PermissionsExt;
    let workspace = Workspace::new(STUDY);
    let sbatch = "#!/bin/sh\necho \"$*\" | sed 's/ -- .*//' >>calls\nprintf 'Welcome; 2 notices\\n41;cluster\\nBye\\n'";
    fs::write(workspace.path("sbatch"), sbatch).unwrap();
    fs::set_permissions(workspace.path("sbatch"), fs::Permissions::from_mode(0o755)).unwrap();
    let submit = |options: &str| {
        let mut command = workspace.study(&format!("--out parts --slurm {options}"));
        command.env("PATH", format!("{}:/usr/bin:/bin", workspace.path("").display()));
        command
    };
    for options in
        ["20%5", "20 --sbatch=--array=1-20%5", "20%5 --sbatch=-a --sbatch=1-20", "20 --sbatch=-a1-20%5"]
    {
        fs::write(workspace.path("calls"), "").unwrap();
        assert_eq!(json(&mut submit(options))["array_job"], "41");
        let calls = workspace.read("calls");
        let last_options: Vec<_> = calls.lines().map(|call| call.split_once(".log ").unwrap().1).collect();
        assert_eq!(last_options, ["--array=1-20%5", "--dependency=afterany:41"]);
    }
    assert_refused(&mut submit("20 --sbatch=--array=0-19"), &["within the shards 1-20"]);
    assert_refused(&mut submit("25"), &["24 replicates"]);
    let mut job = assert_cmd::Command::new("sh");
    job.arg(workspace.path("parts/slurm/job.sh")).args(["0", "printenv", "RAYON_NUM_THREADS"]);
    assert_eq!(stdout(job.env("SLURM_CPUS_ON_NODE", "48")), "48\n");
}

#[test]
fn errors_spell_an_option_as_it_was_given() {
    let workspace = Workspace::new(&format!("rule_k = 13\n{STUDY}"));
    assert_refused(&mut workspace.study("--out parts"), &["`rule_k = 13` is impossible"]);
    assert_refused(&mut workspace.study("--out parts --only size=3"), &["--only"]);
}
