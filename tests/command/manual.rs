//! The commands that the manual and the help show do run.

use std::path::{Path, PathBuf};

use crate::support::{bestsub, in_repository, stdout};

/// The lines that run `bestsub` or set the variable `model`, with their continuation lines joined.
fn commands_in(text: &str) -> Vec<String> {
    let joined = text.replace("\\\n", " ");
    joined
        .lines()
        .map(str::trim)
        .filter(|line| ["bestsub ", "model="].iter().any(|start| line.starts_with(start)))
        .map(Into::into)
        .collect()
}

/// Runs the commands in order, in a scratch folder that has the repository's data and examples.
fn run_all(commands: &[String], origin: &str) {
    let folder = tempfile::tempdir().unwrap();
    for shared in ["data", "examples"] {
        std::os::unix::fs::symlink(in_repository(shared), folder.path().join(shared)).unwrap();
    }
    let program = Path::new(env!("CARGO_BIN_EXE_bestsub")).parent().unwrap();
    let path = format!("{}:{}", program.display(), std::env::var("PATH").unwrap());
    let needs_highs = |command: &str| command.contains("highs") || command.contains("--verify");
    let (settings, commands): (Vec<_>, Vec<_>) =
        commands.iter().map(String::as_str).partition(|line| line.starts_with("model="));
    for command in commands.into_iter().filter(|command| cfg!(feature = "highs") || !needs_highs(command)) {
        let script = [&settings[..], &[command]].concat().join("\n");
        let mut shell = std::process::Command::new("bash");
        shell.args(["-o", "pipefail", "-c", &script]).current_dir(&folder).env("PATH", &path);
        let output = shell.output().unwrap();
        assert!(output.status.success(), "{origin}: {command}\n{}", String::from_utf8_lossy(&output.stderr));
    }
}

/// The Markdown files in a folder and below it.
fn pages_in(folder: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let files = paths.flat_map(|path| if path.is_dir() { pages_in(&path) } else { vec![path] });
    files.filter(|path| path.extension() == Some("md".as_ref())).collect()
}

fn manual() -> Vec<PathBuf> {
    [pages_in(&in_repository("docs")), vec![in_repository("README.md")]].concat()
}

#[test]
fn every_command_in_the_manual_runs() {
    let mut count = 0;
    for page in manual() {
        let text = std::fs::read_to_string(&page).unwrap();
        let blocks = text.split("```").skip(1).step_by(2).filter_map(|block| block.strip_prefix("sh\n"));
        let commands: Vec<_> = blocks.flat_map(commands_in).collect();
        run_all(&commands, &page.display().to_string());
        count += commands.len();
    }
    assert!(count > 10, "only {count} commands were found");
}

#[test]
fn every_link_in_the_manual_leads_to_a_file_and_a_heading() {
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|letter: char| !letter.is_alphanumeric() && !"-_".contains(letter), "")
    };
    for page in manual() {
        let text = std::fs::read_to_string(&page).unwrap();
        let links = text.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
        for link in links.filter(|link| !link.contains("://")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_heading = || {
                let text = std::fs::read_to_string(&target).unwrap();
                text.lines().any(|line| line.starts_with('#') && anchor(line) == heading)
            };
            assert!(target.exists() && (heading.is_empty() || has_heading()), "{}: {link}", page.display());
        }
    }
}

#[test]
fn the_help_of_every_command_has_an_example_and_fits_the_screen() {
    let overview = stdout(&mut bestsub("--help"));
    let listed =
        overview.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let names: Vec<_> = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next()).collect();
    assert!(names.contains(&"fit"));
    for name in names.into_iter().filter(|name| !["", "help"].contains(name)) {
        let help = stdout(&mut bestsub(&format!("{name} --help")));
        assert!(
            commands_in(&help).iter().any(|example| example.starts_with(&format!("bestsub {name}"))),
            "{help}"
        );
        assert!(help.lines().all(|line| line.chars().count() <= 100), "{help}");
        if ["fit", "predict"].contains(&name) {
            run_all(&commands_in(&help), name);
        }
    }
}

#[test]
fn completions_know_the_flags() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert!(stdout(&mut bestsub(&format!("completions {shell}"))).contains("split-factors"), "{shell}");
    }
}
