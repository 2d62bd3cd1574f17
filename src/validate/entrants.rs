//! All that is fitted to each training set: every procedure's choice, and perhaps every method's models by size.

use std::rc::Rc;

use super::settings::title;
use crate::data::{Dataset, Sample};
use crate::error::excused;
use crate::family::Model;
use crate::method::{Method, Procedure, Selector, Sizes};
use crate::{Control, Degeneracy, Error, Result};

/// The sizes run at least this far, and further if a rule chooses more terms.
const USUAL_LARGEST: usize = 15;

/// An entrant's model of one training set, or why it has none.
pub(super) type Fitted = Result<Rc<Model>, Degeneracy>;

/// The entrants are the procedures, and then each size of each method.
pub(super) struct Entrants {
    pub procedures: Vec<Procedure>,
    choosers: Vec<Box<dyn Selector>>,
    paths: Vec<(Method, Sizes, Box<dyn Selector>)>,
}

impl Entrants {
    /// The entrants, and their models of all the data.
    pub fn new(
        data: &Dataset,
        procedures: Vec<Procedure>,
        by_size: bool,
        control: &Control,
    ) -> Result<(Self, Vec<Fitted>)> {
        let choosers = procedures.iter().map(|procedure| procedure.selector(data)).collect::<Result<_>>()?;
        let (mut entrants, whole) = (Self { procedures, choosers, paths: Vec::new() }, Sample::whole(data));
        let choose = |(procedure, chooser): (&Procedure, &dyn Selector)| {
            chooser.choose(&whole, control).map_err(|error| match error {
                Error::Degenerate { cause, message } => {
                    Error::Degenerate { cause, message: format!("{}: {message:#}", title(procedure)).into() }
                }
                other => other,
            })
        };
        let pairs = entrants.procedures.iter().zip(entrants.choosers.iter().map(Box::as_ref));
        let chosen = pairs.map(choose).collect::<Result<Vec<_>>>()?;
        if by_size {
            entrants.add_paths(data, &chosen)?;
        }
        let mut fitted = Vec::from_iter(chosen.into_iter().map(|model| Ok(Rc::new(model))));
        entrants.fit_paths(&whole, control, &mut fitted)?;
        if control.is_interrupted() { Err(Error::Interrupted) } else { Ok((entrants, fitted)) }
    }

    fn add_paths(&mut self, data: &Dataset, chosen: &[Model]) -> Result<()> {
        let (least, room) = (data.forced_terms().len(), data.terms().len().min(data.n() / 2));
        for own in
            Vec::from_iter(self.procedures.iter().zip(chosen)).chunk_by(|a, b| a.0.method == b.0.method)
        {
            let largest = own.iter().map(|(_, model)| model.terms.len()).fold(USUAL_LARGEST, usize::max);
            let listed = own[0].0.k.clone().filter(|sizes| sizes.as_slice().len() > 1);
            let sizes = listed.map_or_else(|| Sizes::new(least..=largest.min(room).max(least)), Ok)?;
            let path = Procedure { select: None, k: Some(sizes.clone()), lambda: None, ..own[0].0.clone() };
            // A method may have no models by size, as ridge regression has none.
            if let Ok(selector) = path.selector(data) {
                self.paths.push((path.method, sizes, selector));
            }
        }
        Ok(())
    }

    /// The method and the size of each entrant after the procedures.
    pub fn sizes(&self) -> impl Iterator<Item = (Method, usize)> {
        self.paths.iter().flat_map(|(method, sizes, _)| sizes.as_slice().iter().map(|&size| (*method, size)))
    }

    /// Each entrant's model of a training set.
    pub fn fit(&self, sample: &Sample, control: &Control) -> Result<Vec<Fitted>> {
        let chosen =
            self.choosers.iter().map(|chooser| excused(chooser.choose(sample, control).map(Rc::new)));
        let mut fitted = chosen.collect::<Result<_>>()?;
        self.fit_paths(sample, control, &mut fitted).map(|()| fitted)
    }

    /// Where a path skips a size, the model below stands in, so that every size is scored on the same resamples.
    fn fit_paths(&self, sample: &Sample, control: &Control, fitted: &mut Vec<Fitted>) -> Result<()> {
        for (_, sizes, selector) in &self.paths {
            let path = excused(selector.select(sample, control))?;
            let models = path.map(|path| Vec::from_iter(path.models.into_iter().map(Rc::new)));
            let at_most = |&size: &usize| {
                let within =
                    models.as_ref().map_err(|&cause| cause)?.iter().filter(|model| model.terms.len() <= size);
                within.max_by_key(|model| model.terms.len()).cloned().ok_or(Degeneracy::TooFewRows)
            };
            fitted.extend(sizes.as_slice().iter().map(at_most));
        }
        Ok(())
    }
}
