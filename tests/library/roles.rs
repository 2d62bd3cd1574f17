//! Columns get their roles, and become terms and a response.

use bestsub::data::{Column, Dataset, Frame, Prepared, ReadOptions, Response, Roles, Ties};
use nalgebra::DMatrix;

const TABLE: &str = "\
y,Hits,CHits,grade,stage,w,lipid
1,3,30,g2,1,1,1
4,1,20,g1,2,2,2
2,4,10,g3,10,0,3
8,1,50,g1,1,1,NA
5,5,70,g3,2,3,5
7,9,60,g2,10,1,6
";

fn names(list: &str) -> Vec<String> {
    list.split(',').map(Into::into).collect()
}

fn prepare(text: &str, roles: &Roles) -> Result<Prepared, String> {
    let frame = Frame::from_reader(text.as_bytes(), "t.csv", &ReadOptions::default()).unwrap();
    frame.prepare(roles).map_err(|error| error.to_string())
}

fn terms(roles: &Roles) -> Vec<String> {
    let dataset = prepare(TABLE, roles).unwrap().dataset;
    let shown = |term: &bestsub::data::Term| format!("{}{}", if term.forced { "+" } else { "" }, term.name);
    dataset.terms().iter().map(shown).collect()
}

fn y() -> Roles {
    Roles::linear("y")
}

#[test]
fn names_match_exactly_and_an_unknown_one_suggests_the_nearest() {
    assert_eq!(
        terms(&Roles { include: names("Hits"), exclude: names("w,lipid"), ..y() }),
        names("+Hits,CHits,grade,stage")
    );
    let refused = |roles| prepare(TABLE, &roles).unwrap_err();
    assert!(
        refused(Roles { include: names("hits"), ..y() })
            .ends_with("no column 'hits' in t.csv; did you mean 'Hits'?")
    );
    assert!(
        refused(Roles { include: names("w"), exclude: names("w"), ..y() })
            .contains("both `exclude` and `include`")
    );
    assert!(refused(Roles { include: names("y"), ..y() }).contains("both `response` and `include`"));
}

#[test]
fn rows_are_fixed_from_the_columns_in_use() {
    let counts =
        |roles| prepare(TABLE, &roles).map(|data| (data.dataset.n(), data.description.rows_dropped)).unwrap();
    assert_eq!(counts(y()), (5, 1));
    assert_eq!(counts(Roles { exclude: names("lipid"), ..y() }), (6, 0));
    assert_eq!(counts(Roles { predictors: names("Hits,grade"), ..y() }), (6, 0));
    let weighted = prepare(TABLE, &Roles { weights: Some("w".into()), ..y() }).unwrap();
    assert_eq!(weighted.dataset.weights().unwrap(), [1.0, 2.0, 3.0, 1.0]);
    assert_eq!(weighted.dataset.column(0), [3.0, 1.0, 5.0, 9.0]);
    assert_eq!(weighted.description.rows_without_weight, 1);
}

#[test]
fn levels_sort_in_byte_order_and_the_first_is_the_reference() {
    let roles = Roles { predictors: names("grade,stage"), factors: names("stage"), ..y() };
    let dataset = prepare(TABLE, &roles).unwrap().dataset;
    assert_eq!(dataset.column_names(), names("gradeg2,gradeg3,stage10,stage2"));
    assert_eq!(dataset.column(2), [0.0, 0.0, 1.0, 0.0, 0.0, 1.0]);
    assert_eq!(dataset.terms()[1].columns, 2..4);
    let split = Roles { split_factors: true, include: names("grade,stage2"), ..roles };
    assert_eq!(terms(&split), names("+gradeg2,+gradeg3,stage10,+stage2"));
}

#[test]
fn a_group_is_one_term_wherever_its_columns_stand() {
    let groups = vec!["both=Hits,grade".parse().unwrap()];
    let roles = Roles { groups, include: names("both"), exclude: names("w,lipid"), ..y() };
    assert_eq!(terms(&roles), names("+both,CHits,stage"));
    let dataset = prepare(TABLE, &roles).unwrap().dataset;
    assert_eq!(dataset.column_names(), names("Hits,gradeg2,gradeg3,CHits,stage"));
    assert_eq!(dataset.column(3), [30.0, 20.0, 10.0, 50.0, 70.0, 60.0]);
}

#[test]
fn no_two_columns_of_a_design_share_a_name() {
    let text = "y,a,a,a.1,x,xb\n1,1,2,3,a,4\n2,3,1,1,b,2\n4,2,7,5,a,3\n";
    assert_eq!(prepare(text, &y()).unwrap().dataset.column_names(), names("a,a.2,a.1,xb.1,xb"));
    assert!(prepare(text, &Roles::linear("a")).unwrap_err().contains("several columns"));
}

#[test]
fn a_name_may_hold_a_comma() {
    let text = "y,\"weight, kg\",b\n1,1,2\n2,3,1\n4,2,7\n";
    assert_eq!(
        prepare(text, &Roles { exclude: names("weight, kg"), ..y() }).unwrap().dataset.column_names(),
        ["b"]
    );
}

fn events(labels: &str, roles: &Roles) -> Result<Vec<bool>, String> {
    let rows = labels.split(',').zip(1..).map(|(label, row)| format!("{label},{row}.5,{}\n", row * row));
    match prepare(&format!("s,t,x\n{}", rows.collect::<String>()), roles)?.dataset.response() {
        Response::Logistic(event) | Response::Cox { event, .. } => Ok(event.clone()),
        Response::Linear(_) => unreachable!(),
        other => panic!("no check for {other:?}"),
    }
}

#[test]
fn the_logistic_event_is_read_in_its_plain_codings_and_never_guessed() {
    let roles = Roles::logistic("s");
    for labels in ["0,1,0", "FALSE,TRUE,FALSE", "no,Yes,no", "1,2,1", "No,yes,No", "-1,1.0,-1"] {
        assert_eq!(events(labels, &roles).unwrap(), [false, true, false], "{labels}");
    }
    for labels in ["case,control,case", "0,2,0", "1,9,1", "yes,maybe,yes"] {
        assert!(events(labels, &roles).unwrap_err().contains("`positive`"), "{labels}");
    }
    let case = Roles { positive: Some("case".into()), ..roles.clone() };
    assert_eq!(events("case,control,case", &case).unwrap(), [true, false, true]);
    assert!(events("1,1,1", &roles).unwrap_err().contains("one class"));
    assert!(events("no,yes,yse,no,yes", &roles).unwrap_err().contains("line 4, column 's': 'yse'"));
}

#[test]
fn a_cox_status_is_read_in_its_usual_codings_and_never_guessed() {
    let roles = Roles::cox("t", "s");
    for labels in ["0,1,0", "1,2,1", "-1,1,-1", "false,true,false"] {
        assert_eq!(events(labels, &roles).unwrap(), [false, true, false], "{labels}");
    }
    assert_eq!(events("1,1,1", &roles).unwrap(), [true; 3]);
    assert!(events("0,0,0", &roles).unwrap_err().contains("no events"));
    for labels in ["0,1,2", "dead,alive,dead"] {
        assert!(events(labels, &roles).unwrap_err().contains("`positive`"), "{labels}");
    }
    assert_eq!(
        events("0,1,2", &Roles { positive: Some("2".into()), ..roles }).unwrap(),
        [false, false, true]
    );
}

#[test]
fn columns_in_memory_follow_the_rules_of_a_file() {
    let texts = |list: &str| names(list).into_iter().map(Some).collect();
    // R marks a missing number with a NaN that has a payload.
    let missing = f64::from_bits(0x7ffc_0000_0000_0001);
    let columns = [
        ("y", Column::Numbers(vec![1.0, 2.0, 4.0, missing])),
        ("dose", Column::Text(texts("1.5, 2 ,7,NA"))),
        ("arm", Column::Levels(texts("01,NA,01,02"))),
    ];
    let dataset = Frame::from_columns(columns).unwrap().prepare(&y()).unwrap().dataset;
    assert_eq!(dataset.column_names(), names("dose,armNA"));
    assert_eq!(dataset.x().as_slice(), [1.5, 2.0, 7.0, 0.0, 1.0, 0.0]);

    let infinite = [("y", Column::Numbers(vec![1.0, 2.0])), ("x", Column::Numbers(vec![1.0, f64::INFINITY]))];
    let error = Frame::from_columns(infinite).unwrap().prepare(&y()).unwrap_err();
    assert!(error.to_string().starts_with("row 2, column 'x': 'inf' is infinite"), "{error}");
}

#[test]
fn a_matrix_is_the_complete_rows_of_the_numeric_columns() {
    let frame = Frame::from_reader(TABLE.as_bytes(), "t.csv", &ReadOptions::default()).unwrap();
    let matrix = frame.into_matrix().unwrap();
    assert_eq!(matrix.names, names("y,Hits,CHits,stage,w,lipid"));
    assert_eq!(matrix.values.column(3).as_slice(), [1.0, 2.0, 10.0, 2.0, 10.0]);
}

#[test]
fn a_response_in_memory_must_be_finite_and_as_long_as_the_design() {
    let cox = |time: &[f64]| Response::Cox { time: time.to_vec(), event: vec![true; 3], ties: Ties::Efron };
    let dataset = |response| Dataset::new(DMatrix::from_vec(3, 1, vec![1.0, 3.0, 2.0]), names("x"), response);
    assert!(dataset(cox(&[1.0, 2.0, 3.0])).is_ok());
    for (response, cause) in [
        (cox(&[1.0, 2.0]), "differ in size"),
        (cox(&[1.0, f64::NAN, 3.0]), "row 2"),
        (Response::Linear(vec![1.0, 2.0, f64::INFINITY]), "row 3"),
    ] {
        assert!(dataset(response).unwrap_err().to_string().contains(cause), "{cause}");
    }
}
