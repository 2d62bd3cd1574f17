//! Files as people save them give the data of a clean file, or a message that names the cause.

use std::io::Write;

use bestsub::data::{Decimal, Delimiter, Frame, Prepared, ReadOptions, Response, Roles};

use crate::support::in_repository;

const CLEAN: &str = "y,dose,sex\n1.5,10,f\n2.25,-20.5,m\n3,30,f\n4.75,0.5,m\n";

fn prepare(bytes: impl AsRef<[u8]>, options: &ReadOptions) -> bestsub::Result<Prepared> {
    Frame::from_reader(bytes.as_ref(), "t.csv", options)?.prepare(&Roles::linear("y"))
}

#[track_caller]
fn assert_clean_with(bytes: impl AsRef<[u8]>, options: &ReadOptions) -> String {
    let shown = str::from_utf8(bytes.as_ref()).unwrap_or("a binary file").to_owned();
    let Prepared { dataset, description, .. } = prepare(bytes, options).expect(&shown);
    assert_eq!(dataset.response(), &Response::Linear(vec![1.5, 2.25, 3.0, 4.75]), "{shown}");
    assert_eq!(dataset.x().as_slice(), [10.0, -20.5, 30.0, 0.5, 0.0, 1.0, 0.0, 1.0], "{shown}");
    assert_eq!(dataset.column_names(), ["dose", "sexm"], "{shown}");
    crate::support::notes(&description)
}

#[track_caller]
fn assert_clean(bytes: impl AsRef<[u8]>) -> String {
    assert_clean_with(bytes, &ReadOptions::default())
}

#[track_caller]
fn assert_refused(bytes: impl AsRef<[u8]>, words: &[&str]) {
    let message = prepare(bytes, &ReadOptions::default()).expect_err("refused").to_string();
    assert!(words.iter().all(|word| message.contains(word)), "{words:?} are not all in: {message}");
}

fn each_line(change: impl Fn(usize, &str) -> String) -> String {
    CLEAN.lines().enumerate().map(|(row, line)| change(row, line) + "\n").collect()
}

fn gzipped(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn any_delimiter_goes_with_any_decimal_mark_and_line_end() {
    for delimiter in [",", ";", "\t", "|", " ", "   ", ", "] {
        for (mark, quote) in [(".", ""), (",", ""), (".", "\""), (",", "\"")] {
            for end in ["\n", "\r\n", "\r"] {
                if delimiter.starts_with(',') && mark == "," && (quote.is_empty() || delimiter == ", ") {
                    continue;
                }
                let field = |field: &str| format!("{quote}{}{quote}", field.replace('.', mark));
                let line = |line: &str| line.split(',').map(field).collect::<Vec<_>>().join(delimiter);
                assert_clean(CLEAN.lines().map(line).collect::<Vec<_>>().join(end));
            }
        }
    }
}

#[test]
fn titles_comments_empty_rows_and_footnotes_are_skipped() {
    let notes = assert_clean(format!("Trial 7, final data\n\n{CLEAN}\nSource: the ward book\n"));
    assert!(notes.contains("starts at line 3") && notes.contains("from line 9"), "{notes}");
    assert_clean(format!("Trial 7,,\n,,\n{CLEAN},,\nSource: the ward book,,\n"));
    assert_clean(format!("sep=;\n{}", CLEAN.replace(',', ";")));
    assert_clean(format!(
        "# made by R, on Monday, at noon\n{}",
        CLEAN.replace("3,30", "# 9,9,f\n\n,,\n3,30")
    ));
    assert_clean(format!("Study,Trial 7\nWard,North\nRows,4\n{CLEAN}"));
    assert_clean(format!("# {CLEAN}"));
    let named = each_line(|row, line| format!("p{row},{line}"));
    assert!(assert_clean(named + "Total,11.5,20,f\n").contains("Skipped line 6"));
    assert_clean(each_line(|_, line| format!("{line},")));
    assert_clean(each_line(|row, line| format!("{line}{}", if row > 0 { "," } else { "" })));
    assert_clean(each_line(|_, line| format!(",,{line}")));
}

#[test]
fn every_line_that_is_no_row_is_counted() {
    let inner = CLEAN.replace("3,30", "# 9,9,f\n,,\n#second ward\n3,30");
    let notes =
        assert_clean(format!("# made by R\n# on Monday\n{inner},,\nSource: the ward book,,\nPage 1\n"));
    for count in ["4 comment lines", "2 empty rows", "2 lines of text under the table"] {
        assert!(notes.contains(count), "{count}: {notes}");
    }
    for end in ["\n", "\r\n"] {
        let column = "x\n\n1.5\n\n2\n\n".replace('\n', end);
        let frame = Frame::from_reader(column.as_bytes(), "t.csv", &ReadOptions::default()).unwrap();
        assert_eq!((frame.rows(), frame.notes()), (2, vec!["Skipped 2 empty rows.".into()]));
    }
    assert_eq!(assert_clean(CLEAN), "");
}

#[test]
fn spaces_within_the_values_of_a_tabbed_file_split_nothing() {
    let text = "y\tdose group\n1\t5 mg\n2\t10 mg\n4\t5 mg\n3\t10 mg\n";
    assert_eq!(prepare(text, &ReadOptions::default()).unwrap().dataset.column_names(), ["dose group5 mg"]);
}

#[test]
fn row_names_indices_identifiers_dates_and_constants_are_set_aside_by_name() {
    type Values = fn(usize) -> String;
    let cases: [(&str, Values, &str); 10] = [
        ("visit_date,", |row| format!("2024010{row}"), "date: 'visit_date'"),
        ("\"\",", |row| format!("\"{row}\""), "unnamed: column 1"),
        ("", |row| format!("\"car {row}\""), "unnamed: column 1"),
        (",", |row| (row - 1).to_string(), "unnamed: column 1"),
        ("Unnamed: 0,", |row| (row - 1).to_string(), "identifier: 'Unnamed: 0'"),
        ("patient_id,", |row| (1000 + 7 * row).to_string(), "identifier: 'patient_id'"),
        ("code,", |row| format!("#P-{row}"), "identifier: 'code'"),
        ("seen,", |row| format!("0{}/02/2024", 1 + row / 3), "date: 'seen'"),
        ("site,", |row| if row == 2 { "NA" } else { "7" }.into(), "constant: 'site'"),
        ("blank,", |_| String::new(), "empty: 'blank'"),
    ];
    for (name, value, note) in cases {
        let text =
            each_line(
                |row, line| if row == 0 { format!("{name}{line}") } else { format!("{},{line}", value(row)) },
            );
        let notes = assert_clean(text);
        assert!(notes.contains(note), "{notes}");
    }
}

#[test]
fn levels_that_resemble_dates_or_numbers_stay_levels() {
    for (a, b) in [
        ("decile 1 of 10", "decile 2 of 10"),
        ("18-25", "26-40"),
        ("<18", "65+"),
        ("5 mg", "10 mg"),
        ("May", "June"),
    ] {
        let dataset =
            prepare(format!("y,x\n1,{a}\n2,{b}\n4,{a}\n3,{b}\n"), &ReadOptions::default()).expect(a).dataset;
        assert_eq!(dataset.column_names(), [format!("x{}", a.max(b))]);
    }
}

#[test]
fn composed_accents_are_one_level_and_lookalikes_are_pointed_out() {
    let with = |other: &str| {
        prepare(format!("y,x\n1,thé\n2,jus\n4,{other}\n3,jus\n5,thé\n6,jus\n"), &ReadOptions::default())
    };
    assert_eq!(with("the\u{301}").unwrap().dataset.column(0), [1.0, 0.0, 1.0, 0.0, 1.0, 0.0]);
    for other in ["Thé", "thé.", "ｔｈé"] {
        assert!(
            crate::support::notes(&with(other).unwrap().description).contains("separate levels of x"),
            "{other}"
        );
    }
}

#[test]
fn encodings_and_gzip_give_the_same_text() {
    let text = "y,Größe,café\n1,2,crème\n2,5,thé\n4,3,crème\n";
    let utf16 =
        |bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect();
    let saved: [Vec<u8>; 6] = [
        text.into(),
        format!("\u{feff}{text}").into(),
        utf16(u16::to_le_bytes),
        gzipped(&utf16(u16::to_be_bytes)),
        encoding_rs::WINDOWS_1252.encode(text).0.into(),
        [gzipped(&text.as_bytes()[..20]), gzipped(&text.as_bytes()[20..])].concat(),
    ];
    for bytes in saved {
        let dataset = prepare(bytes, &ReadOptions::default()).unwrap().dataset;
        assert_eq!(dataset.column_names(), ["Größe", "caféthé"]);
        assert_eq!(dataset.x().as_slice(), [2.0, 5.0, 3.0, 0.0, 1.0, 0.0]);
    }
}

#[test]
fn a_workbook_is_read_by_sheet() {
    let bytes = std::fs::read(in_repository("tests/fixtures/trial.xlsx")).unwrap();
    let sheet = |name: &str| ReadOptions { sheet: Some(name.into()), ..ReadOptions::default() };
    let notes = assert_clean(&bytes);
    assert!(
        notes.contains("sheet 'Trial'") && notes.contains("date: 'seen'") && notes.contains("dose (1)"),
        "{notes}"
    );
    assert_clean_with(&bytes, &sheet("1"));
    let stray = prepare(&bytes, &sheet("Stray")).unwrap_err().to_string();
    assert!(stray.contains("line 3, column 'dose': '<0.1'"), "{stray}");
    assert!(prepare(&bytes, &sheet("Other")).unwrap_err().to_string().contains("'Trial' and 'Stray'"));
}

#[test]
fn variables_may_be_in_rows() {
    let rows = "y,1.5,2.25,3,4.75\ndose,10,-20.5,30,0.5\nsex,f,m,f,m\n";
    let options = ReadOptions { transpose: true, ..ReadOptions::default() };
    for samples in
        ["", "gene,a,b,c,d\n", ",0,1,2,3\n", "a,b,c,d\n", "gene,1,2,3,4\n", "gene,1005,1010,3002,4007\n"]
    {
        assert_clean_with(format!("{samples}{rows}"), &options);
    }
}

#[test]
fn rows_are_dropped_for_missing_values_in_any_spelling() {
    for missing in ["", "NA", "NaN", ".", "#N/A", "\"\"", " nan "] {
        let notes = assert_clean(format!("{CLEAN}{missing},1,f\n7,{missing},m\n8,{missing},{missing}\n"));
        assert!(
            notes.contains("Dropped 3 of 7 rows for missing values in dose (2), y (1) and sex (1)"),
            "{notes}"
        );
    }
    let options = ReadOptions { na: vec!["-99".into(), "?".into()], ..ReadOptions::default() };
    assert_clean_with(format!("{CLEAN}-99.0,1,f\n7,?,m\n"), &options);
}

#[test]
fn grouped_thousands_are_read_only_where_the_decimal_mark_is_known() {
    let dose = |text: &str, options: &ReadOptions| prepare(text, options).unwrap().dataset.column(0).to_vec();
    let found = ReadOptions::default();
    assert_eq!(dose("y,dose\n1.5,\"1,200\"\n2,\"−3,400.5\"\n", &found), [1200.0, -3400.5]);
    assert_eq!(dose("y;dose\n1,5;1.200\n2;3 400,5\n", &found), [1200.0, 3400.5]);
    assert_refused("y;dose\n1;1.200\n2;3.400\n", &["line 2", "'1.200'", "`decimal = point`"]);
    assert_refused("y,dose\n1,\"1,200\"\n2,\"3,400\"\n", &["line 2", "'1,200'", "`decimal = point`"]);
    assert_refused(
        "y;dose\n1.5;1.200\n2;3.400\n4;900\n3;2.100\n",
        &["line 2", "'1.200'", "`decimal = point`"],
    );
    let comma = ReadOptions { decimal: Some(Decimal::Comma), delimiter: Some(Delimiter::Semicolon), ..found };
    assert_eq!(dose("y;dose\n1;1.200\n2;3,400\n", &comma), [1200.0, 3.4]);
}

#[test]
fn a_stray_value_is_named_with_its_place() {
    for (stray, complaint) in
        [("<0.1", "not a number"), ("3O", "not a number"), ("-Inf", "infinite"), ("1e999", "infinite")]
    {
        let text = CLEAN.replace("3,30", &format!("\n3,{stray}")).replace('\n', "\r\n");
        assert_refused(text, &["t.csv, line 5, column 'dose'", stray, complaint]);
    }
    assert_refused("y,dose\n1,5%\n2,7%\n3,9%\n4,11%\n", &["line 2", "'5%'"]);
    assert_refused("y,dose\n1,<0.1\n2,<0.1\n3,<0.1\n4,0.3\n", &["line 2", "'<0.1'"]);
    assert_refused(CLEAN.replace("sex\n", "sex\nkg,mg,-\n"), &["line 2", "'kg'"]);
}

#[test]
fn a_damaged_table_is_refused_at_its_line() {
    assert_refused(CLEAN.replace("3,30,f", "3,30"), &["line 4", "2 values", "3 columns"]);
    assert_refused(CLEAN.replace("3,30,f", "3,30,5,f"), &["line 4", "4 values"]);
    assert_refused(CLEAN.replace("3,30,f", "second ward"), &["line 4", "1 value"]);
    assert_refused(CLEAN.replace("30,f", "30,\"f"), &["line 4", "quote"]);
    assert_refused(CLEAN.replace("y,dose,sex\n", ""), &["line 1", "`no_header`"]);
    assert_refused("y,dose\n7,1,2\n3,5,1\n9,2,2\n", &["line 1", "one name fewer"]);
    assert_refused("y,dose\n", &["no rows"]);
    assert_refused("", &["no table"]);
    assert_refused(b"\x89PNG\r\n\x1a\n\0\0", &["not text"]);
    assert_refused(&gzipped(CLEAN.as_bytes())[..30], &["cut short"]);
}

#[test]
fn a_line_without_end_is_refused_and_not_read_for_ever() {
    let error = Frame::from_reader(std::io::repeat(b'1'), "t.csv", &ReadOptions::default()).unwrap_err();
    assert!(error.to_string().contains("limit of 64 MB"), "{error}");
}

#[test]
fn a_file_of_many_chunks_keeps_every_value_and_line() {
    let rows = 60_000;
    let value = |row: usize| (row as f64).sin() * 1e3;
    let level = |row: usize| ["\"two\nlines, \"\"quoted\"\"\"", "5'11\"", "plain"][(row + row / 1000) % 3];
    let mut text = "y,level\n".to_string();
    text.extend((0..rows).map(|row| format!("{},{}\n", value(row), level(row))));
    let dataset = prepare(&text, &ReadOptions::default()).unwrap().dataset;
    assert_eq!(dataset.response(), &Response::Linear((0..rows).map(value).collect()));
    assert_eq!(dataset.column_names(), ["levelplain", "leveltwo lines, \"quoted\""]);
    assert!((0..rows).all(|row| dataset.column(0)[row] == f64::from(level(row) == "plain")));
    let last_line = text.lines().count() + 1;
    assert_refused(text + "oops,plain\n", &[&format!("line {last_line},")]);
}
