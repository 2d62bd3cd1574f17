//! A sheet of an `.xlsx` workbook as tab-separated text, a line for each row.

use std::io::{Cursor, ErrorKind, Write};

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx, XlsxError};

use super::archive;
use super::options::ReadOptions;
use crate::error::option;
use crate::table::cell::Decimal;
use crate::table::limits::LARGEST_SHEET;
use crate::wording::{listed, quoted};

/// The size of an Excel sheet.
const ROWS: u32 = 1 << 20;
const COLUMNS: u32 = 1 << 14;

/// Excel counts time in days.
const MILLISECONDS_A_DAY: f64 = 86_400_000.0;

type Workbook = Xlsx<Cursor<Vec<u8>>>;

/// The text of the wanted sheet, or else of the first visible one that holds a table.
pub(super) fn sheet_as_text(
    bytes: &[u8],
    options: &ReadOptions,
    notes: &mut Vec<String>,
) -> Result<Vec<u8>, String> {
    let unreadable = |error: XlsxError| match error {
        XlsxError::Io(error) if error.kind() == ErrorKind::FileTooLarge => error.to_string(),
        error => format!("this is not a readable .xlsx workbook ({error})"),
    };
    let bytes = archive::checked(bytes).map_err(|error| unreadable(error.into()))?;
    let mut workbook = Workbook::new(Cursor::new(bytes)).map_err(unreadable)?;
    let sheets: Vec<_> = workbook
        .sheets_metadata()
        .iter()
        .filter(|sheet| sheet.typ == SheetType::WorkSheet)
        .cloned()
        .collect();
    let names = listed(sheets.iter().map(|sheet| quoted(&sheet.name)));
    // Text that looks like a number is kept from the parser of decimal points, by a space that decoding removes.
    let shield = if options.decimal == Some(Decimal::Comma) { "\u{a0}" } else { "" };
    if let Some(wanted) = options.sheet.as_deref() {
        let by_number = || sheets.get(wanted.parse::<usize>().ok()?.checked_sub(1)?);
        let sheet = sheets.iter().find(|sheet| sheet.name == wanted).or_else(by_number);
        let sheet =
            sheet.ok_or_else(|| format!("no sheet is called {}; the sheets are {names}", quoted(wanted)))?;
        return text_of(&mut workbook, &sheet.name, shield, notes).map_err(unreadable);
    }
    for sheet in sheets.iter().filter(|sheet| sheet.visible == SheetVisible::Visible) {
        let text = text_of(&mut workbook, &sheet.name, shield, notes).map_err(unreadable)?;
        // A cover sheet has one row or one column.
        if (text.contains(&b'\t') && text.trim_ascii().contains(&b'\n')) || sheets.len() == 1 {
            if sheets.len() > 1 {
                notes.push(format!(
                    "Read the sheet {} of {names}; {} chooses another.",
                    quoted(&sheet.name),
                    option("sheet")
                ));
            }
            return Ok(text);
        }
    }
    Err(format!("no sheet holds a table; {} chooses among {names}", option("sheet")))
}

/// Cells are streamed, since one stray cell far from the table would make a dense range enormous.
fn text_of(
    workbook: &mut Workbook,
    sheet: &str,
    shield: &str,
    notes: &mut Vec<String>,
) -> Result<Vec<u8>, XlsxError> {
    let mut cells = workbook.worksheet_cells_reader(sheet)?;
    let (mut text, mut at, mut has_durations) = (Vec::new(), (0, 0), false);
    while let Some(cell) = cells.next_cell()? {
        if *cell.get_value() == DataRef::Empty {
            continue;
        }
        let (row, column) = cell.get_position();
        if row >= ROWS || column >= COLUMNS || ((row, column) <= at && !text.is_empty()) {
            return Err(XlsxError::Unexpected("a cell is out of place"));
        }
        text.extend(std::iter::repeat_n(b'\n', (row - at.0) as usize));
        text.extend(std::iter::repeat_n(b'\t', (column - if row == at.0 { at.1 } else { 0 }) as usize));
        write_value(&mut text, cell.get_value(), shield)?;
        if text.len() > LARGEST_SHEET {
            return Err(archive::too_large("the sheet", LARGEST_SHEET).into());
        }
        has_durations |= matches!(cell.get_value(), DataRef::DateTime(time) if time.is_duration());
        at = (row, column);
    }
    notes.extend(has_durations.then(|| format!("Read the durations in {} as seconds.", quoted(sheet))));
    Ok(text)
}

fn write_value(text: &mut Vec<u8>, value: &DataRef, shield: &str) -> std::io::Result<()> {
    let mut quote =
        |words: &str| write!(text, "\"{shield}{}\"", words.replace('"', "\"\"").replace(['\r', '\n'], " "));
    match value {
        DataRef::String(words) | DataRef::DateTimeIso(words) | DataRef::DurationIso(words) => quote(words),
        DataRef::SharedString(words) => quote(words),
        DataRef::Int(number) => write!(text, "{number}"),
        DataRef::Float(number) => {
            text.write_all(ryu::Buffer::new().format(*number).trim_end_matches(".0").as_bytes())
        }
        DataRef::Bool(truth) => text.write_all(if *truth { b"TRUE" } else { b"FALSE" }),
        // In quotes, `#DIV/0!` does not start a comment.
        DataRef::Error(error) => quote(&error.to_string()),
        DataRef::DateTime(time) if time.is_duration() => {
            write!(text, "{}", (time.as_f64() * MILLISECONDS_A_DAY).round() / 1000.0)
        }
        DataRef::DateTime(date) => {
            let (year, month, day, hour, minute, second, _) = date.to_ymd_hms_milli();
            write!(text, "{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
        }
        DataRef::Empty => Ok(()),
    }
}
