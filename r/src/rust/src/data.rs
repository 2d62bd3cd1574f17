//! R's matrices and vectors as a frame.

use bestsub::Result;
use bestsub::data::{Column, Frame};
use savvy::{ListSexp, NotAvailableValue, RawSexp, StringSexp, TypedSexp};

/// A copy of what a task reads, which other threads can have.
#[derive(Default)]
pub struct Data {
    names: Vec<String>,
    /// Column after column, with room for those of labels.
    values: Vec<f64>,
    labels: Vec<(usize, Column)>,
    /// The JSON of an earlier result.
    pub json: Vec<u8>,
    /// Other rows, to validate on.
    pub test: Option<Box<Data>>,
}

impl Data {
    /// Reads `json`, `test`, and `blocks`: matrices and vectors, of which the columns that `names` gives as NA are left out.
    pub fn copy(data: &ListSexp) -> savvy::Result<Self> {
        let json = data.get("json").map(RawSexp::try_from).transpose()?;
        let mut copy = Self { json: json.map(|json| json.to_vec()).unwrap_or_default(), ..Self::default() };
        copy.test = data.get("test").map(|test| Self::copy(&test.try_into()?)).transpose()?.map(Box::new);
        let Some((names, blocks)) = data.get("names").zip(data.get("blocks")) else { return Ok(copy) };
        let (names, blocks) = (StringSexp::try_from(names)?.to_vec(), ListSexp::try_from(blocks)?);
        let rows = blocks.values_iter().find_map(|block| Some(block.get_dim()?[0] as usize)).unwrap_or(0);
        copy.values.reserve_exact(rows * names.len());
        let mut names = names.into_iter();
        for block in blocks.values_iter() {
            match block.into_typed() {
                TypedSexp::Real(block) => {
                    let columns = block.as_slice().chunks(rows.max(1)).zip(names.by_ref());
                    for (column, name) in columns.filter(|(_, name)| !name.is_na()) {
                        copy.values.extend_from_slice(column);
                        copy.names.push(name.into());
                    }
                }
                TypedSexp::String(labels) => {
                    let labels = labels.iter().map(|label| (!label.is_na()).then(|| label.into()));
                    copy.labels.push((copy.names.len(), Column::Levels(labels.collect())));
                    copy.values.resize(copy.values.len() + rows, 0.0);
                    copy.names.extend(names.next().map(String::from));
                }
                _ => return Err(savvy::Error::new("a column must hold numbers or text")),
            }
        }
        Ok(copy)
    }

    pub fn is_empty(&self) -> bool {
        self.names.is_empty()
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    pub fn into_frame(self) -> Result<Frame> {
        Frame::from_matrix(self.names, self.values, self.labels)
    }
}
