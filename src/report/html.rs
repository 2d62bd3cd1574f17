//! A page as self-contained HTML.

use super::page::Block;
use super::{Page, Table, printable, write_atomically};
use crate::Result;

/// A table with more rows scrolls inside the page.
const LONG_TABLE: usize = 60;
/// Only a column with more characters in some cell wraps.
const LONG_TEXT: usize = 24;

const HEAD: &str = concat!(
    "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n",
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n",
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n",
    "<style>\n",
    include_str!("page.css"),
    "</style>\n",
);

impl Page {
    /// Writes [`to_html`](Self::to_html) to a file.
    pub fn save_html(&self, path: &std::path::Path) -> Result<()> {
        let html = self.to_html()?;
        write_atomically(path, |out| out.write_all(html.as_bytes()))
    }

    /// The page as one HTML document that needs no other file and runs no script.
    pub fn to_html(&self) -> Result<String> {
        let title = escape(&self.title);
        let mut html = format!("{HEAD}<title>{title}</title>\n</head>\n<body>\n<main>\n<h1>{title}</h1>\n");
        let mut figures = 0;
        for block in &self.blocks {
            html += &match block {
                Block::Finding(text) => format!("<p class=\"finding\">{}</p>\n", escape(text)),
                Block::Heading(text) => format!("<h2>{}</h2>\n", escape(text)),
                Block::Paragraph(text) => format!("<p>{}</p>\n", escape(text)),
                Block::Note(text) => format!("<p class=\"note\">{}</p>\n", escape(text)),
                Block::Table(rows) => table(rows),
                Block::Figure(figure) => {
                    figures += 1;
                    let (svg, caption) = (figure.to_svg()?, escape(&figure.caption));
                    format!(
                        "<figure>\n{svg}<figcaption><b>Figure {figures}.</b> {caption}</figcaption>\n</figure>\n"
                    )
                }
            };
        }
        Ok(html
            + concat!(
                "<footer>bestsub ",
                env!("CARGO_PKG_VERSION"),
                "</footer>\n</main>\n</body>\n</html>\n"
            ))
    }
}

fn table(table: &Table) -> String {
    let is_long =
        |column: usize| table.rows.iter().any(|row| row[column].shown().chars().count() > LONG_TEXT);
    let class = |column| match table.is_text(column) {
        true if is_long(column) => " class=\"text wrapped\"",
        true => " class=\"text\"",
        false => "",
    };
    let classes: Vec<_> = (0..table.header.len()).map(class).collect();
    let row = |tag: &str, texts: Vec<String>| {
        let cell = |(text, class): (&String, &&str)| format!("<{tag}{class}>{}</{tag}>", escape(text));
        format!("<tr>{}</tr>\n", texts.iter().zip(&classes).map(cell).collect::<String>())
    };
    let head = row("th", table.header.clone());
    let body: String =
        table.rows.iter().map(|cells| row("td", cells.iter().map(|cell| cell.shown()).collect())).collect();
    let long = if table.rows.len() > LONG_TABLE { " long" } else { "" };
    format!(
        "<div class=\"table{long}\"><table>\n<thead>{head}</thead>\n<tbody>\n{body}</tbody>\n</table></div>\n"
    )
}

/// Text for use between tags. No user's text goes into an attribute.
fn escape(text: &impl ToString) -> String {
    printable(&text.to_string()).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
