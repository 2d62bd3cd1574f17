//! The zip archive of a workbook, checked and made ready for `calamine`.

use std::io::{self, Cursor, Read, Write};

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use crate::table::limits::{LARGEST_WORKBOOK_PART, LONGEST_LINE};

/// The archive with its number formats spelt out, unless a part is too large to be held in memory.
pub(super) fn checked(bytes: &[u8]) -> io::Result<Vec<u8>> {
    let mut archive = ZipArchive::new(Cursor::new(bytes))?;
    let mut copy = ZipWriter::new(Cursor::new(Vec::new()));
    for index in 0..archive.len() {
        let name = archive.name_for_index(index).unwrap_or_default().to_lowercase().replace('\\', "/");
        match name.strip_prefix("xl/").unwrap_or_default() {
            "sharedstrings.xml" | "styles.xml" | "workbook.xml" | "_rels/workbook.xml.rels" => {
                check_size(archive.by_index(index)?, &name)?
            }
            part if part.starts_with("worksheets/") => check_cells(archive.by_index(index)?)?,
            _ => {}
        }
        if name == "xl/styles.xml" {
            let styles = with_time_formats(&io::read_to_string(archive.by_index(index)?)?);
            copy.start_file(
                name,
                SimpleFileOptions::default().compression_method(CompressionMethod::Stored),
            )?;
            copy.write_all(styles.as_bytes())?;
        } else {
            copy.raw_copy_file(archive.by_index_raw(index)?)?;
        }
    }
    Ok(copy.finish()?.into_inner())
}

/// The error for something that is larger than this many bytes.
pub(super) fn too_large(what: &str, limit: usize) -> io::Error {
    let message =
        format!("{what} exceeds the limit of {} MB once unpacked; save the sheet as CSV", limit >> 20);
    io::Error::new(io::ErrorKind::FileTooLarge, message)
}

/// Checks a part that is held whole. The size that an archive declares is not relied on.
fn check_size(part: impl Read, name: &str) -> io::Result<()> {
    let limit = LARGEST_WORKBOOK_PART as u64;
    if io::copy(&mut part.take(limit + 1), &mut io::sink())? > limit {
        let what = if name.contains("strings") { "the workbook's table of strings" } else { name };
        return Err(too_large(what, LARGEST_WORKBOOK_PART));
    }
    Ok(())
}

/// Checks a sheet, which is held a cell at a time.
fn check_cells(mut sheet: impl Read) -> io::Result<()> {
    let (mut block, mut since_tag) = (vec![0; 1 << 16], 0);
    while let length @ 1.. = sheet.read(&mut block)? {
        since_tag = memchr::memrchr(b'<', &block[..length]).map_or(since_tag + length, |at| length - at);
        if since_tag > LONGEST_LINE {
            return Err(too_large("a cell", LONGEST_LINE));
        }
    }
    Ok(())
}

/// Defines the built-in East Asian and Thai date formats, which `calamine` takes for numbers, and marks minutes with
/// seconds as elapsed time, which it takes for a time of day. The workbook's own definitions come later, and win.
fn with_time_formats(styles: &str) -> String {
    let dates = (27..=36).chain(50..=58).chain(71..=77).chain([81]).map(|id| (id, "yyyy"));
    let durations = [45, 47, 78, 79, 80].map(|id| (id, "[mm]:ss"));
    let define = |(id, code)| format!(r#"<numFmt numFmtId="{id}" formatCode="{code}"/>"#);
    let definitions: String = dates.chain(durations).map(define).collect();
    let styles = styles.replace("=\"mm:ss", "=\"[mm]:ss").replace("=\"m:ss", "=\"[m]:ss");
    format!("<numFmts>{definitions}</numFmts>{styles}")
}
