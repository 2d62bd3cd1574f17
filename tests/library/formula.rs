//! Formulas: their terms and lower terms, their refusals and their limits.

use bestsub::data::{Column, FamilyName, Frame, Prepared, Roles, Term};

use crate::support::models::bundled;
use crate::support::notes;

fn frame() -> Frame {
    let numbers =
        |step: f64| Column::Numbers((1..=24).map(|row| (f64::from(row) * step).sin() + 2.0).collect());
    let labels =
        |labels: &[&str]| Column::Text((0..24).map(|row| Some(labels[row % labels.len()].into())).collect());
    Frame::from_columns([
        ("y", numbers(1.0)),
        ("a", numbers(2.3)),
        ("b", numbers(3.7)),
        ("c d", numbers(5.1)),
        ("id", Column::Numbers((1..=24).map(f64::from).collect())),
        ("f", labels(&["u", "v", "w"])),
        ("dose", labels(&["2", "10", "2", "0", "10"])),
    ])
    .unwrap()
}

fn prepared(formula: &str) -> Prepared {
    frame().prepare(&Roles::formula(formula)).unwrap()
}

/// Each term, with its lower terms in brackets.
fn outline(data: &Prepared) -> String {
    let terms = data.dataset.terms();
    let shown =
        |term: &Term| match Vec::from_iter(term.margins.iter().map(|&lower| terms[lower].name.as_str())) {
            lower if lower.is_empty() => term.name.clone(),
            lower => format!("{} [{}]", term.name, lower.join(" ")),
        };
    Vec::from_iter(terms.iter().map(shown)).join("; ")
}

#[test]
fn terms_know_their_nearest_lower_terms() {
    for (formula, terms) in [
        ("y ~ a*b*f - a:f", "a; b; f; a:b [a b]; b:f [b f]; a:b:f [a:b b:f]"),
        ("y ~ a:b:f + a:b + f + a", "f; a; a:b [a]; a:b:f [f a:b]"),
        ("y ~ a + I(a^2) + I(a^3) + I(a*b) + b", "a; I(a^2) [a]; I(a^3) [I(a^2)]; I(a * b) [a b]; b"),
        ("y ~ (a + I(a^2))*b", "a; I(a^2) [a]; b; a:b [a b]; I(a^2):b [I(a^2) a:b]"),
        (
            "y ~ a + I((a - 2)^2 / 10) + log(a) + I(log(a)^2)",
            "a; I((a - 2)^2/10) [a]; log(a); I(log(a)^2) [log(a)]",
        ),
        (
            "y ~ a + I(1/a) + I(a^0.5) + ns(a,2)*b",
            "a; I(1/a); I(a^0.5); ns(a, 2); b; ns(a, 2):b [ns(a, 2) b]",
        ),
        ("y ~ . - dose - f - b + a:`c d`", "a; `c d`; a:`c d` [a `c d`]"),
    ] {
        assert_eq!(outline(&prepared(formula)), terms);
    }
}

#[test]
fn other_roles_name_the_terms_of_a_formula() {
    let with = |roles: Roles| {
        frame().prepare(&Roles { formula: Some("y ~ f*a + ns(b, 2)".into()), ..roles }).unwrap()
    };
    let split = with(Roles { split_factors: true, ..Roles::default() });
    assert_eq!(outline(&split), "fv; fw; a; ns(b, 2); fv:a [fv a]; fw:a [fw a]");
    let (groups, include) = (vec!["g=ns(b,2),f".parse().unwrap()], vec!["a : f".into()]);
    let grouped =
        with(Roles { groups, include, references: [("f".into(), "w".into())].into(), ..Roles::default() });
    assert_eq!(outline(&grouped), "g; a; f:a [g a]");
    assert!(grouped.dataset.terms().iter().map(|term| term.forced).eq([false, false, true]));
    assert_eq!(grouped.dataset.column_names(), ["fu", "fv", "ns(b, 2)1", "ns(b, 2)2", "a", "fu:a", "fv:a"]);
    let products =
        [("a", vec!["u"]), ("f", vec!["v"]), ("b", vec!["I(u^2)", "v"]), ("absent", vec!["u", "v"])];
    let products =
        products.map(|(term, own)| (term.into(), vec![own.into_iter().map(Into::into).collect()])).into();
    assert!(
        outline(&frame().prepare(&Roles { products, ..Roles::linear("y") }).unwrap()).contains("b [a f]")
    );
}

#[test]
fn the_dot_follows_the_rules_for_columns_and_a_name_overrules_them() {
    assert!(notes(&prepared("y ~ .").description).contains("identifier: 'id'"));
    assert_eq!(outline(&prepared("y ~ id")), "id");
    assert_eq!(prepared("y ~ factor(dose)").dataset.column_names(), ["factor(dose)2", "factor(dose)10"]);
    let idle = prepared("y ~ a + I(a > 9) * b + I(dose == 2) + I(dose == 2):I(b * (dose == 0))");
    assert!(notes(&idle.description).contains("constant: 'I(a > 9)'"));
    let (plain, dotted) = (
        bundled("pbc", &Roles::cox("time", "status")),
        bundled("pbc", &Roles::formula("Surv(time, status) ~ .")),
    );
    assert_eq!((plain.dataset.x(), plain.dataset.terms()), (dotted.dataset.x(), dotted.dataset.terms()));
    assert_eq!(plain.description, dotted.description);
    assert_eq!(bundled("pbc", &dotted.roles).roles, dotted.roles);
    assert_eq!(bundled("pbc", &Roles::formula("Surv(time, status) ~ age + chol - chol")).dataset.n(), 418);
}

#[test]
fn an_error_points_at_its_place() {
    let deep = format!("y ~ {}a", "(".repeat(100_000));
    for (formula, words) in [
        ("y ~ a + * b", "character 9, '* b': expected a column"),
        ("y ~ a +", "at its end"),
        ("~ a", "the response is missing"),
        ("y a", "character 3, 'a': expected ~"),
        ("y ~ c d", "character 7, 'd': expected an operator"),
        ("y ~ `é` + log(a", "closing bracket"),
        ("y ~ `é` + 2a", "character 11, '2a': this is no number"),
        ("y ~ `c d", "not closed"),
        ("y ~ 2 * a", "arithmetic goes inside I()"),
        ("y ~ a^0.5", "a power is I(x^0.5)"),
        ("y ~ a + (1 | f)", "this is no term"),
        ("y ~ system('ls')", "character 5, 'system('ls')': no function is called 'system'"),
        ("y ~ log(a - 2)", "row 2, column 'a'"),
        ("y ~ log(dose)", "row 4, column 'dose': '0' makes 'log(dose)' infinite"),
        ("y ~ I(a / dose)", "with dose = 0 makes 'a/dose' infinite"),
        ("y ~ log(f)", "'u' is not a number"),
        ("y ~ a + dosee", "did you mean 'dose'"),
        ("y ~ . - dosee", "did you mean 'dose'"),
        ("y ~ y + a", "the response cannot be a term"),
        ("y ~ poly(dose, 3)", "below the 3 different values"),
        ("y ~ ns(a, degree = 3)", "ns takes x, df, knots and Boundary.knots"),
        ("y ~ ns(a, knots = 7)", "the knots must lie between"),
        ("y ~ ns(a, 1e9)", "a whole number from 1 to 50"),
        ("y ~ a * offset(b)", "offset cannot be in an interaction"),
        ("y ~ a + strata(f)", "strata() is for Cox models"),
        ("y ~ 1", "no column of the data is left"),
        (&deep, "may nest 20 deep"),
    ] {
        let message = frame().prepare(&Roles::formula(formula)).map(drop).unwrap_err().to_string();
        assert!(message.contains(words), "{words} is not in: {message}");
    }
    let refusal =
        |roles: Roles| Roles { formula: Some("y ~ a".into()), ..roles }.check().unwrap_err().to_string();
    assert!(refusal(Roles::linear("b")).contains("takes the place of `response`"));
    assert!(refusal(Roles { family: FamilyName::Cox, ..Roles::default() }).contains("Surv(time, status)"));
}

fn wide(rows: usize, columns: usize) -> Frame {
    let names = (0..=columns).map(|j| if j == 0 { "y".into() } else { format!("x{j}") }).collect();
    Frame::from_matrix(
        names,
        (0..rows * (columns + 1)).map(|i| (i as f64).sqrt().sin()).collect(),
        Vec::new(),
    )
    .unwrap()
}

#[test]
fn large_formulas_are_expanded_or_refused() {
    let squares = wide(30, 200).prepare(&Roles::formula("y ~ .^2")).unwrap().dataset;
    assert_eq!((squares.p(), &squares.terms()[20_099].margins[..]), (20_100, &[198, 199][..]));
    assert_eq!(squares.column(200)[7], squares.column(0)[7] * squares.column(1)[7]);
    let long = format!("y ~ {}", Vec::from_iter((1..=5000).map(|j| format!("x{j}"))).join(" + "));
    assert_eq!(wide(3, 5000).prepare(&Roles::formula(long)).unwrap().dataset.p(), 5000);
    assert_eq!(wide(30, 4).prepare(&Roles::formula("y ~ .^1e15")).unwrap().dataset.p(), 15);
    for (columns, formula, words) in [(5000, "y ~ .^2", "1000000 terms"), (11, "y ~ .^11", "10 variables")] {
        assert!(wide(3, columns).prepare(&Roles::formula(formula)).unwrap_err().to_string().contains(words));
    }
    let bases = "y ~ ns(x1, 50):ns(x2, 50):ns(x3, 50):ns(x4, 50)";
    assert!(wide(99, 4).prepare(&Roles::formula(bases)).unwrap_err().to_string().contains("2000000 columns"));
}

#[test]
fn knots_learnt_on_some_rows_are_those_of_these_rows_alone() {
    let formula = "y ~ ns(x1, 3) * x2 + poly(x3, 2)";
    let whole = wide(40, 3).prepare(&Roles::formula(formula)).unwrap();
    let plain = wide(40, 3).prepare(&Roles::linear("y")).unwrap();
    let column = |j: usize| Column::Numbers(plain.dataset.column(j)[..25].to_vec());
    let part =
        Frame::from_columns([("y", column(0)), ("x1", column(0)), ("x2", column(1)), ("x3", column(2))]);
    let part = part.unwrap().prepare(&Roles::formula(formula)).unwrap().dataset;
    let rows = Vec::from_iter(0..25);
    assert_eq!(whole.relearnt(&rows).unwrap().x().rows(0, 25), *part.x());
    assert_ne!(whole.dataset.x().rows(0, 25), *part.x());
    assert!(plain.relearnt(&rows).is_none());
}
