//! What is drawn or held out as a whole: a row, or all the rows of a cluster.

use std::collections::BTreeMap;

use crate::data::Dataset;

/// Names the units of some rows by numbers: without clusters, those of the rows themselves.
#[derive(Clone, Debug)]
pub(super) struct Units<'a> {
    data: &'a Dataset,
    /// The rows of each unit, where there are clusters.
    members: Option<Vec<Vec<u32>>>,
}

impl<'a> Units<'a> {
    /// The units, and their numbers. A cluster whose rows come twice is two units, as a row that comes twice is.
    pub fn of(data: &'a Dataset, rows: Vec<u32>) -> (Self, Vec<u32>) {
        let Some(clusters) = data.clusters() else { return (Self { data, members: None }, rows) };
        let (mut copies, mut members) = (vec![0u32; data.n()], BTreeMap::<_, Vec<u32>>::new());
        for row in rows {
            copies[row as usize] += 1;
            members.entry((clusters[row as usize], copies[row as usize])).or_default().push(row);
        }
        let numbers = (0..members.len() as u32).collect();
        (Self { data, members: Some(members.into_values().collect()) }, numbers)
    }

    pub fn name(&self) -> &'static str {
        if self.members.is_some() { "clusters" } else { "rows" }
    }

    pub fn rows_of<'u>(&'u self, unit: &'u u32) -> &'u [u32] {
        self.members.as_ref().map_or(std::slice::from_ref(unit), |members| &members[*unit as usize])
    }

    pub fn rows(&self, units: Vec<u32>) -> Vec<u32> {
        if self.members.is_none() {
            units
        } else {
            units.iter().flat_map(|unit| self.rows_of(unit)).copied().collect()
        }
    }

    /// Splits units into those with an event and the others. A response without events gives one part.
    pub fn by_event(&self, units: Vec<u32>) -> Vec<Vec<u32>> {
        let event = self.data.response().observed().event;
        if event.is_empty() {
            return vec![units];
        }
        let has_event = |unit: &u32| self.rows_of(unit).iter().any(|&row| event[row as usize]);
        <[_; 2]>::from(units.into_iter().partition(has_event)).into()
    }
}
