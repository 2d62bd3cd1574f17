//! Output files are safe: never over the input, never half written, and users' text stays text.

use std::fs;

use crate::support::{assert_refused, bestsub, stdout};

const TABLE: &str = "y,=1+1,<b>a&b</b>,\"\u{1b}[2J\"\n1,2,7,1\n2,1,3,5\n4,5,4,2\n3,3,9,4\n7,8,1,3\n5,1,1,9\n";

fn in_folder(folder: &tempfile::TempDir, arguments: &str) -> assert_cmd::Command {
    let mut command = bestsub(arguments);
    command.current_dir(folder);
    command
}

fn folder_with_table() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("t.csv"), TABLE).unwrap();
    folder
}

#[test]
fn the_input_is_never_overwritten() {
    let folder = folder_with_table();
    std::os::unix::fs::symlink("t.csv", folder.path().join("link.csv")).unwrap();
    for flags in [
        "--out t.csv",
        "--out ./link.csv",
        "--report t.csv",
        "--out a --report a",
        "--figures f --out f/variables.svg",
    ] {
        assert_refused(
            &mut in_folder(&folder, &format!("fit t.csv -y y {flags}")),
            &["already reads or writes"],
        );
    }
    assert_eq!(fs::read_to_string(folder.path().join("t.csv")).unwrap(), TABLE);
}

#[test]
fn a_bad_path_is_refused_before_the_data_are_read() {
    let folder = folder_with_table();
    for (flags, cause) in [
        ("--out no/a.json", "does not exist"),
        ("--report .", "is a folder"),
        ("--figures t.csv", "cannot make"),
    ] {
        assert_refused(&mut in_folder(&folder, &format!("fit absent.csv -y y {flags}")), &[cause]);
    }
}

#[test]
fn a_failure_leaves_the_earlier_file_and_nothing_else() {
    let folder = folder_with_table();
    let path = folder.path().join("t.csv");
    let failed = bestsub::report::write_atomically(&path, |out| {
        out.write_all(&[b'x'; 100_000])?;
        Err(std::io::ErrorKind::StorageFull.into())
    });
    assert!(failed.is_err());
    assert_eq!(fs::read_to_string(path).unwrap(), TABLE);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn names_stay_text_in_every_format() {
    let folder = folder_with_table();
    let terminal = stdout(&mut in_folder(&folder, "fit t.csv -y y --report r.html --figures f"));
    assert!(terminal.contains("=1+1") && !terminal.contains('\u{1b}'));
    for file in ["r.html", "f/variables.svg", "f/coefficients.svg"] {
        let text = fs::read_to_string(folder.path().join(file)).unwrap();
        assert!(
            text.contains("&lt;b&gt;a&amp;b") && !text.contains("<b>a") && !text.contains('\u{1b}'),
            "{file}"
        );
    }
    stdout(&mut in_folder(&folder, "fit t.csv -y y --out r.csv"));
    let mut reader =
        csv::ReaderBuilder::new().has_headers(false).from_path(folder.path().join("r.csv")).unwrap();
    let cells: Vec<String> = reader.deserialize::<Vec<String>>().flat_map(Result::unwrap).collect();
    assert!(
        cells.iter().any(|cell| cell.starts_with("'=1+1")) && !cells.iter().any(|cell| cell.starts_with('='))
    );
}

#[test]
fn ctrl_c_leaves_no_draft() {
    let folder = tempfile::tempdir().unwrap();
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_bestsub"));
    command.args("simulate --design independent --n 200000 --out big.csv --quiet".split(' '));
    let mut child = command.current_dir(&folder).spawn().unwrap();
    let is_writing = || {
        fs::read_dir(&folder).unwrap().flatten().flat_map(|file| file.metadata()).any(|file| file.len() > 0)
    };
    while !is_writing() && child.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    std::process::Command::new("sh").arg("-c").arg(format!("kill -INT {}", child.id())).status().unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}
