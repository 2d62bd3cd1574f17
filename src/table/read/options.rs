//! What the user says about a file.

use std::num::NonZeroUsize;

use serde::{Deserialize, Serialize};

use crate::options::{keywords, options};
use crate::table::cell::Decimal;

options! {
    /// What to assume about a file. Whatever is not given is found from the file itself.
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[serde(default)]
    pub struct ReadOptions {
        /// Whether a row of empty cells counts as a row, so that results line up with the file.
        pub keep_empty_rows: bool = false;
        "Reading the file" {
            /// The sheet of a workbook, by name or by number from 1; the first with a table unless given.
            sheet: Option<String> = None, "NAME";
            /// Variables are in rows, each after its name.
            transpose: bool = false;
            /// What separates values.
            delimiter: Option<Delimiter> = None, "DELIMITER";
            /// The decimal mark.
            decimal: Option<Decimal> = None, "DECIMAL";
            /// More ways of writing a missing value, such as -99 or ?.
            na: Vec<String> = Vec::new(), "VALUE,...";
            /// The number of lines above the header.
            skip: Option<u32> = None, "LINES";
            /// The number of rows in the header: the first gives the names, and the others are skipped.
            #[serde(skip_serializing_if = "Option::is_none")]
            header_rows: Option<NonZeroUsize> = None, "ROWS";
            /// There is no header: call the columns V1, V2 and so on.
            no_header: bool = false;
            /// The text encoding, such as windows-1252.
            encoding: Option<String> = None, "NAME";
        }
    }
}

keywords! {
    /// What separates the values in a line.
    #[allow(missing_docs, reason = "the names say it all, and would be repeated in --help")]
    pub enum Delimiter {
        Tab = "tab" | "\t" | "\\t",
        Semicolon = "semicolon" | ";",
        Bar = "bar" | "|",
        Comma = "comma" | ",",
        Space = "space" | " ",
    }
}
