//! The library's workflows, as R asks for them.

use std::num::NonZeroUsize;
use std::sync::Arc;

use bestsub::data::{NamedMatrix, Prepared, Roles};
use bestsub::embedding::Document;
use bestsub::fit::{Pick, SavedFit};
use bestsub::method::Procedure;
use bestsub::replicate::{Matrix, Simulation};
use bestsub::report::Pace;
use bestsub::{Error, Result};
use serde_json::{Value, json};

use crate::arguments::Arguments;
use crate::as_argument;
use crate::data::Data;
use crate::job::Line;
use crate::to_r::Output;
use crate::{own, path, relearning};

pub fn run(task: &str, data: Data, arguments: Arguments, line: &Arc<Line>) -> Result<Output> {
    match task {
        "fit" => fit(data, arguments, line),
        "stability" => stability(data, arguments, line),
        "validate" => validate(data, arguments, line),
        "compare" => compare(data, arguments, line),
        "simulate" => simulate(data, arguments),
        "predict" => predict(data, arguments),
        "text" => Ok(json!(saved(&data, arguments)?.summary().spelled(as_argument).to_text()).into()),
        "finding" => {
            let page = saved(&data, arguments)?.summary().spelled(as_argument);
            Ok(json!({ "title": page.title(), "sentences": Vec::from_iter(page.findings()) }).into())
        }
        "html" => Ok(Output::Raw(saved(&data, arguments)?.page().spelled(as_argument).to_html()?.into())),
        _ => panic!("no task is called '{task}'"),
    }
}

/// The data set. What was set aside is told at once, and R's own remarks go only into the reports.
fn prepare(data: Data, arguments: &mut Arguments, line: &Line) -> Result<Prepared> {
    let remarks: Vec<String> = arguments.one("remarks")?.unwrap_or_default();
    // The predictors lead the data, so their names need not cross over twice.
    let predictors =
        data.names().iter().take(arguments.one("predictor_count")?.unwrap_or(0)).cloned().collect();
    let roles = Roles { predictors, constraints: arguments.take()?, ..arguments.take()? };
    let frame = data.into_frame()?;
    // A dot in a formula means what it does in `lm`, so an identifier is only pointed out.
    if let Some(named) = arguments.one::<Vec<String>>("all_but")? {
        let is_among = |names: &[String], name| names.iter().any(|other| other == name);
        for name in frame.numeric_identifiers() {
            if is_among(&roles.predictors, name) && !is_among(&named, name) {
                let doubt = format!(
                    "'{name}' looks like an identifier, but the dot makes it a candidate. Write `. - {name}` to leave \
                     it out, or `. + {name}` to keep it."
                );
                line.tell("warning", &doubt.into());
            }
        }
    }
    let mut data = frame.prepare(&roles)?;
    data.description.notes().iter().for_each(|note| line.tell("note", note));
    if let Some(source) = arguments.one("source")? {
        data.description.source = source;
    }
    data.description.remarks.extend(remarks.iter().map(Into::into));
    Ok(data)
}

/// The data set and the procedure, which take the last of the arguments.
fn problem(data: Data, mut arguments: Arguments, line: &Line) -> Result<(Prepared, Procedure)> {
    let procedure = Procedure { tuning: arguments.take()?, ..arguments.take()? };
    procedure.check()?;
    let data = prepare(data, &mut arguments, line)?;
    arguments.finish().map(|()| (data, procedure))
}

fn fit(data: Data, mut arguments: Arguments, line: &Line) -> Result<Output> {
    let chooses = arguments.0.get("select").is_none_or(|rule| rule != "none");
    arguments.0.retain(|name, _| chooses || name != "select");
    let (data, procedure) = problem(data, arguments, line)?;
    let procedure = if chooses { procedure.or_default_rule(&data.dataset) } else { procedure };
    let caution = procedure.caution(&data.dataset).inspect(|caution| line.tell("warning", &caution.into()));
    let document =
        Document::Fit(bestsub::fit::fit(&data, &procedure, line.begin(Pace::of_fit(&procedure, 1)))?);
    let Document::Fit(fit) = &document else { unreachable!("it was made a fit") };
    let (json, mut parts) = rayon::join(
        || document.json(),
        || {
            drop(data);
            path::coefficients(fit)
        },
    );
    let Document::Fit(mut fit) = document else { unreachable!("it was made a fit") };
    fit.warnings.retain(|warning| Some(warning) != caution.as_ref());
    fit.selected = fit.chosen().cloned();
    let bulk = path::take_bulk(&mut fit);
    let (document, ()) = rayon::join(|| json!(fit), || drop(bulk));
    parts.extend([("json", Output::Raw(json?)), ("document", document.into())]);
    Ok(Output::List(parts))
}

/// The JSON, which R keeps for the reports, and its content.
fn whole(document: &Document) -> Result<Output> {
    let json = document.json()?;
    let content: Value = serde_json::from_slice(&json).map_err(|error| Error::Failed(error.to_string()))?;
    Ok(Output::List(vec![("json", Output::Raw(json)), ("document", content.into())]))
}

fn stability(data: Data, mut arguments: Arguments, line: &Line) -> Result<Output> {
    let resampling = arguments.take()?;
    let (data, procedure) = problem(data, arguments, line)?;
    let control = line.begin(Pace::of_stability(&resampling, &data.dataset));
    whole(&Document::Stability(bestsub::stability::stability(&data, &procedure, &resampling, control)?))
}

fn validate(mut data: Data, mut arguments: Arguments, line: &Arc<Line>) -> Result<Output> {
    let test = data.test.take().map(|test| test.into_frame()).transpose()?;
    let mut data = prepare(data, &mut arguments, line)?;
    if arguments.one("relearns")? == Some(true) {
        data = relearning::install(data, line);
    }
    let mut settings: bestsub::validate::Settings = arguments.take()?;
    own::install(&mut settings.methods, &mut arguments, line)?;
    settings.options = arguments.into_options()?;
    let control = line.begin(Pace::of_validation(&settings, test.is_some()));
    whole(&Document::Validation(bestsub::validate::validate(&data, test, &settings, control)?))
}

fn matrix(data: Data) -> Result<Option<Arc<Matrix>>> {
    if data.is_empty() {
        return Ok(None);
    }
    let NamedMatrix { values, names, .. } = data.into_frame()?.into_matrix()?;
    Ok(Some(Arc::new(Matrix::new("given", values, names)?)))
}

fn compare(data: Data, mut arguments: Arguments, line: &Arc<Line>) -> Result<Output> {
    let (design, tuning, constraints) = (arguments.take()?, arguments.take()?, arguments.take()?);
    let mut settings = bestsub::compare::Settings { design, tuning, constraints, ..arguments.take()? };
    own::install(&mut settings.methods, &mut arguments, line)?;
    settings.options = arguments.into_options()?;
    let control = line.begin(Pace::of_comparison());
    whole(&Document::Comparison(bestsub::compare::compare(&settings, matrix(data)?, control)?))
}

fn simulate(data: Data, mut arguments: Arguments) -> Result<Output> {
    let (design, seed) = (arguments.take()?, arguments.one("seed")?.unwrap_or_default());
    let replicate = arguments.one("replicate")?.map_or(1, NonZeroUsize::get);
    arguments.finish()?;
    let simulation = Simulation::new(&design, matrix(data)?, replicate, seed)?;
    let drawn = simulation.replicate(replicate - 1)?;
    let y = drawn.response_columns().into_iter().map(|(name, values)| (name, Output::Numbers(values)));
    let about = json!({
        "names": drawn.data.column_names(), "true_terms": drawn.true_names(), "design": simulation.design(),
    });
    let x = Output::Numbers(drawn.data.x().as_slice().to_vec());
    Ok(Output::List(vec![("x", x), ("y", Output::List(y.collect())), ("about", about.into())]))
}

fn predict(data: Data, mut arguments: Arguments) -> Result<Output> {
    let pick = arguments.one("k")?.map(Pick::Size).or(arguments.one("lambda")?.map(Pick::Lambda));
    let pick = pick.or((arguments.one("averaged")? == Some(true)).then_some(Pick::Averaged));
    let forecast = arguments.take()?;
    arguments.finish()?;
    let equation = SavedFit::from_reader(&data.json[..], "this")?.equation(pick.unwrap_or_default())?;
    let columns = equation.forecast(&data.into_frame()?, &forecast)?;
    let names = json!(Vec::from_iter(columns.keys())).into();
    Ok(Output::List(vec![
        ("names", names),
        ("values", Output::Numbers(columns.into_values().flatten().collect())),
    ]))
}

fn saved(data: &Data, mut arguments: Arguments) -> Result<Document> {
    Document::read(&arguments.one::<String>("kind")?.unwrap_or_default(), &data.json)
}
