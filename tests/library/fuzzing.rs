//! Seeded mutations of good files give a result or a one-line refusal, never a panic.
//!
//! `BESTSUB_FUZZ_ROUNDS=1000000` makes a long run of it.

use std::io::{Cursor, Write};
use std::panic::catch_unwind;

use bestsub::Error;
use bestsub::data::{Frame, ReadOptions, Roles};
use bestsub::fit::{Pick, SavedFit};
use rand::prelude::*;
use rand_chacha::ChaCha8Rng;

use crate::support::in_repository;

const TABLES: [&str; 6] = [
    "y,x,s,g\n1.5,10,0,a\n2,-2e1,1,b\n3,NA,1,a\n4,0.5,0,\"b\"\n7,3,1,a\n",
    "Title;;\r\n\r\ny;x;s\r\n1,5;1.200,5;1\r\n2;3;2\r\n2;4,5;2\r\nSource;;\r\n",
    "\"y\" \"x\" \"s\"\n\"1\" 1 2 TRUE\n\"2\" 3 1 FALSE\n\"3\" 4 8 TRUE\n",
    "# y\tx\ts\n1\t2\t0\n# note\n5\t1\t1\n2\t2\t1\n",
    "gene,a,b,c\ny,1,2,4\nx,3,1,7\ns,0,1,1\n",
    ",id,y,x,s,seen\n0,P1,1,2,no,2024-01-02\n1,P2,3,5,yes,2 Jan 2024\n2,P3,2,é,no,12:30\n",
];

const PIECES: [&str; 30] = [
    ",",
    ";",
    "\t",
    " ",
    "|",
    "\n",
    "\r",
    "\r\n",
    "\"",
    "\"\"",
    "#",
    ".",
    "-",
    "NA",
    "inf",
    "1e308",
    "1e-320",
    "\u{feff}",
    "é",
    "−",
    "\0",
    "y",
    "0",
    "null",
    "[]",
    "{}",
    "\"x\"",
    "99999999999999999999",
    "1,234",
    "\u{a0}",
];

fn mutated(original: &[u8], random: &mut ChaCha8Rng) -> Vec<u8> {
    let mut bytes = original.to_vec();
    for _ in 0..random.random_range(1..=4) {
        let start = random.random_range(0..=bytes.len());
        let end = bytes.len().min(start + random.random_range(0..12));
        let (replaced, new) = match random.random_range(0..7) {
            0 => (start..end, Vec::new()),
            1 => (start..start, bytes[start..end].repeat(random.random_range(1..4))),
            2 => (start..bytes.len().min(start + 1), vec![random.random()]),
            3 if random.random_ratio(1, 4) => (start..bytes.len(), Vec::new()),
            4 => (start..end, PIECES.choose(random).unwrap().as_bytes().into()),
            _ => (start..start, PIECES.choose(random).unwrap().as_bytes().into()),
        };
        bytes.splice(replaced, new);
    }
    bytes
}

/// Gives `attempt` a mutation in each round, and checks that some are taken and some refused.
fn fuzz(
    originals: &[Vec<u8>],
    share: u64,
    attempt: impl Fn(&[u8], u64) -> bestsub::Result<()> + std::panic::RefUnwindSafe,
) {
    let rounds =
        std::env::var("BESTSUB_FUZZ_ROUNDS").map_or(20_000, |rounds| rounds.parse().unwrap()) / share;
    let mut taken = 0;
    for round in 0..rounds {
        let mut random = ChaCha8Rng::seed_from_u64(round);
        let (bytes, choice) = (mutated(originals.choose(&mut random).unwrap(), &mut random), random.random());
        match catch_unwind(|| attempt(&bytes, choice)) {
            Ok(Ok(())) => taken += 1,
            Ok(Err(Error::Input(_) | Error::Degenerate { .. })) => {}
            other => panic!("round {round} gave {other:?} for {}", bytes.escape_ascii()),
        }
    }
    assert!(0 < taken && taken < rounds, "{taken} of {rounds} were taken");
}

fn read_table(bytes: &[u8], choice: u64) -> bestsub::Result<()> {
    let one_in_eight = |shift: u32| (choice >> shift).is_multiple_of(8);
    let options = ReadOptions {
        transpose: one_in_eight(8),
        no_header: one_in_eight(11),
        keep_empty_rows: one_in_eight(14),
        skip: one_in_eight(17).then_some(1),
        ..ReadOptions::default()
    };
    let frame = Frame::from_reader(bytes, "t", &options)?;
    let roles = match choice % 5 {
        0 => {
            return frame
                .into_matrix()
                .map(|matrix| assert!(matrix.values.iter().all(|value| value.is_finite())));
        }
        1 => Roles::logistic("s"),
        2 => Roles::cox("y", "s"),
        3 => Roles {
            factors: vec!["x".into()],
            weights: Some("s".into()),
            no_intercept: true,
            ..Roles::linear("y")
        },
        _ => Roles::linear("y"),
    };
    let (rows, data) = (frame.rows(), frame.prepare(&roles)?);
    assert!(data.dataset.x().iter().all(|value| value.is_finite()));
    assert_eq!(data.dataset.n() + data.description.rows_dropped, rows);
    Ok(())
}

#[test]
fn mutated_text_is_read_or_refused() {
    fuzz(&TABLES.map(Vec::from), 1, read_table);
}

#[test]
fn mutated_workbooks_are_read_or_refused() {
    let workbook = std::fs::read(in_repository("tests/fixtures/trial.xlsx")).unwrap();
    let mut archive = zip::ZipArchive::new(Cursor::new(&workbook)).unwrap();
    let part = |index| {
        let file = archive.by_index(index).unwrap();
        (file.name().to_owned(), std::io::read_to_string(file).unwrap().into_bytes())
    };
    let parts: Vec<_> = (0..zip::ZipArchive::new(Cursor::new(&workbook)).unwrap().len()).map(part).collect();
    // A checksum stops most mutations of the archive, so its parts are also mutated and packed again.
    for (target, original) in
        parts.iter().filter(|(name, _)| name.starts_with("xl/") && !name.contains("theme"))
    {
        fuzz(std::slice::from_ref(original), 100, |mutation, _| {
            let mut packed = zip::ZipWriter::new(Cursor::new(Vec::new()));
            let stored =
                zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
            for (name, bytes) in &parts {
                packed.start_file(name, stored).unwrap();
                packed.write_all(if name == target { mutation } else { bytes }).unwrap();
            }
            let sheet = target.ends_with("sheet2.xml").then(|| "2".into());
            Frame::from_reader(
                &packed.finish().unwrap().into_inner()[..],
                "t",
                &ReadOptions { sheet, ..ReadOptions::default() },
            )
            .map(drop)
        });
    }
    fuzz(std::slice::from_ref(&workbook), 40, read_table);
}

#[test]
fn mutated_fits_predict_or_are_refused() {
    let saved = std::fs::read(in_repository("tests/fixtures/fit-format-1.json")).unwrap();
    let compact = serde_json::to_vec(&serde_json::from_slice::<serde_json::Value>(&saved).unwrap()).unwrap();
    let frame = Frame::read(in_repository("data/veteran.csv"), &ReadOptions::default()).unwrap();
    fuzz(&[compact], 4, |bytes, choice| {
        let pick = [Pick::Selected, Pick::Size(1), Pick::Size(2), Pick::Lambda(0.1)][choice as usize % 4];
        let predictions = SavedFit::from_reader(bytes, "fit.json")?.equation(pick)?.predict(&frame)?;
        assert_eq!(predictions.len(), frame.rows());
        Ok(())
    });
}

const FORMULAS: [&str; 6] = [
    "log(karno) ~ (age + trt + celltype)^2 - age:trt + I(-age^2 / 1e2) + 0",
    "Surv(diagtime, time + diagtime, status == 1) ~ ns(age, df = 3) * factor(prior) + strata(celltype, trt)",
    "time ~ . + poly(`karno`, 2, raw = TRUE):I(celltype %in% c('adeno', \"large\")) + offset(sqrt(age))",
    "time ~ celltype / ns(karno, knots = c(40, 60), Boundary.knots = c(20, 90)) + poly(age, 3) - 1",
    "I(time > 99 & !(age <= 50)) ~ exp(age / 20) + log(karno, 2) + pmax(age, 60) + cluster(diagtime)",
    "time~.^2",
];

/// Whatever a formula gives, its saved form gives again.
#[test]
fn mutated_formulas_are_computed_or_refused() {
    let frame = Frame::read(in_repository("data/veteran.csv"), &ReadOptions::default()).unwrap();
    fuzz(&FORMULAS.map(Vec::from), 1, |bytes, choice| {
        let (split_factors, missing_level) = (choice.is_multiple_of(5), choice.is_multiple_of(7));
        let roles = Roles { split_factors, missing_level, ..Roles::formula(String::from_utf8_lossy(bytes)) };
        let data = frame.clone().prepare(&roles)?;
        assert!(data.dataset.x().iter().all(|value| value.is_finite()));
        assert_eq!(data.encode(frame.clone()).unwrap().dataset.x(), data.dataset.x());
        Ok(())
    });
}
