//! A report as a list of blocks, which the terminal and the browser each lay out in their own way.

use std::path::Path;

use super::plot::Figure;
use super::text::WIDTH;
use super::{Table, printable, write_atomically};
use crate::error::Message;
use crate::{Error, Result};

#[derive(Clone, Debug)]
pub(super) enum Block {
    Finding(Message),
    Heading(Message),
    Paragraph(Message),
    Note(Message),
    Table(Table),
    Figure(Figure),
}

/// Text, tables and figures in reading order. All text is plain, and is escaped wherever it goes.
#[derive(Clone, Debug)]
pub struct Page {
    pub(super) title: String,
    pub(super) blocks: Vec<Block>,
}

impl Page {
    pub(crate) fn new(title: impl Into<String>) -> Self {
        Self { title: title.into(), blocks: Vec::new() }
    }

    /// Adds the result in a sentence, set off from the rest.
    pub(crate) fn finding(&mut self, text: impl Into<Message>) -> &mut Self {
        self.add(Block::Finding(text.into()))
    }

    /// Starts a section.
    pub(crate) fn heading(&mut self, text: impl Into<Message>) -> &mut Self {
        self.add(Block::Heading(text.into()))
    }

    pub(crate) fn paragraph(&mut self, text: impl Into<Message>) -> &mut Self {
        self.add(Block::Paragraph(text.into()))
    }

    /// Adds small print, such as a caveat under a table. The terminal puts no empty line between notes.
    pub(crate) fn note(&mut self, text: impl Into<Message>) -> &mut Self {
        self.add(Block::Note(text.into()))
    }

    pub(crate) fn notes(&mut self, texts: impl IntoIterator<Item = impl Into<Message>>) -> &mut Self {
        texts.into_iter().fold(self, Self::note)
    }

    /// Adds reasons to doubt the finding, which are no small print.
    pub(crate) fn cautions(&mut self, texts: impl IntoIterator<Item = impl Into<Message>>) -> &mut Self {
        texts.into_iter().fold(self, Self::paragraph)
    }

    pub(crate) fn figures(&mut self, figures: impl IntoIterator<Item = Figure>) -> &mut Self {
        figures.into_iter().fold(self, Self::figure)
    }

    pub(crate) fn table(&mut self, table: Table) -> &mut Self {
        self.add(Block::Table(table))
    }

    /// Adds a figure, which the terminal leaves out.
    pub(crate) fn figure(&mut self, figure: Figure) -> &mut Self {
        self.add(Block::Figure(figure))
    }

    fn add(&mut self, block: Block) -> &mut Self {
        self.blocks.push(block);
        self
    }

    /// The page with its options written as in [`Message::spelled`].
    pub fn spelled(mut self, spell: impl Fn(&str, Option<&str>) -> String) -> Self {
        for block in &mut self.blocks {
            if let Block::Finding(text) | Block::Paragraph(text) | Block::Note(text) = block {
                *text = text.spelled(&spell).into();
            }
        }
        self
    }

    /// What the page is of.
    pub fn title(&self) -> String {
        printable(&self.title).to_string()
    }

    /// The sentences that state the result.
    pub fn findings(&self) -> impl Iterator<Item = String> {
        self.blocks.iter().filter_map(|block| match block {
            Block::Finding(text) => Some(printable(&text.to_string()).to_string()),
            _ => None,
        })
    }

    /// The page for a terminal 100 columns wide.
    pub fn to_text(&self) -> String {
        let wrap = |text: &str| textwrap::fill(&printable(text), WIDTH);
        let mut out = wrap(&self.title) + "\n";
        let mut previous = None;
        for block in &self.blocks {
            let text = match block {
                Block::Finding(text) | Block::Heading(text) | Block::Paragraph(text) | Block::Note(text) => {
                    wrap(&text.to_string())
                }
                Block::Table(table) => table.to_text(),
                Block::Figure(_) => continue,
            };
            if !matches!((previous, block), (None | Some(&Block::Note(_)), Block::Note(_))) {
                out.push('\n');
            }
            out += &(text + "\n");
            previous = Some(block);
        }
        out
    }

    /// Writes each figure into the folder as `NAME.svg`.
    pub(crate) fn save_figures(&self, folder: &Path) -> Result<()> {
        std::fs::create_dir_all(folder).map_err(|source| Error::Io { path: folder.into(), source })?;
        for block in &self.blocks {
            if let Block::Figure(figure) = block {
                let svg = figure.to_svg()?;
                write_atomically(&folder.join(format!("{}.svg", figure.name)), |out| {
                    out.write_all(svg.as_bytes())
                })?;
            }
        }
        Ok(())
    }
}
