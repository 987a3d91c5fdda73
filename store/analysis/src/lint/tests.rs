//! Each rule has a hit and a near miss in `cases.txt`, and each fix must mend its hit.

use crowfoot_schema::{Diagram, Dialect, Estimate, Estimates, Progress, Schema};
use crowfoot_sql::Reader;
use itertools::Itertools;

use super::{Finding, all_rules, fold, introduced, lint, reference};

fn diagram(dialect: Dialect, sql: &str) -> Diagram {
    let mut reader = Reader::new(Schema::new(dialect));
    reader.read("case", sql.as_bytes(), &Progress::default()).unwrap();
    Diagram::new("case", reader.finish().0)
}

fn found(diagram: &Diagram, rule: &str) -> Vec<Finding> {
    lint(diagram, &Estimates::default()).into_iter().filter(|finding| finding.rule.id == rule).collect()
}

/// Takes one side of each `«hit|miss»`, and repeats each `‹count text›` with `#` as the number.
fn expand(sql: &str, side: usize) -> String {
    let chosen: String = sql
        .split(['«', '»'])
        .enumerate()
        .map(|(at, part)| if at % 2 == 0 { part } else { part.split('|').nth(side).unwrap() })
        .collect();
    let repeat = |part: &str| {
        let (count, text) = part.split_once(' ').unwrap();
        (1..=count.parse().unwrap()).map(|number: u32| text.replace('#', &number.to_string())).collect::<String>()
    };
    chosen
        .split(['‹', '›'])
        .enumerate()
        .map(|(at, part)| if at % 2 == 0 { part.to_owned() } else { repeat(part) })
        .collect()
}

#[test]
fn every_rule_finds_its_hit_and_passes_its_near_miss() {
    let (mut tested, mut faults) = (Vec::new(), Vec::new());
    for case in include_str!("cases.txt").split("\n\n") {
        let (heading, sql) = case.split_once('\n').unwrap();
        let (rule, dialect) = heading.split_once(' ').unwrap();
        let [mut hit, miss] = [0, 1].map(|side| diagram(dialect.parse().unwrap(), &expand(sql, side)));
        let findings = found(&hit, rule);
        faults.extend((findings.len() != 1).then(|| format!("{rule}: {} findings on the hit", findings.len())));
        faults
            .extend(found(&miss, rule).first().map(|finding| format!("{rule}: on the near miss, {}", finding.message)));
        faults.extend(
            (miss.schema.tables.len() < hit.schema.tables.len() - 1)
                .then(|| format!("{rule}: the near miss did not load")),
        );
        if let Some(fix) = findings.first().and_then(|finding| finding.fix.as_ref()) {
            let applied = fix.apply(&mut hit.schema);
            faults.extend(
                (!found(&hit, rule).is_empty()).then(|| format!("{rule}: {} mends nothing: {applied:?}", fix.summary)),
            );
        }
        tested.push(rule);
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert_eq!(tested.into_iter().dedup().collect_vec(), all_rules().map(|(_, rule)| rule.id).collect_vec());
}

#[test]
fn a_live_key_is_judged_by_its_sequence() {
    let logs = diagram(Dialect::Postgres, "CREATE TABLE logs (id serial PRIMARY KEY)");
    let estimate = Estimate { last_number: Some(1_900_000_000), ..Estimate::default() };
    let findings = lint(&logs, &logs.schema.tables.iter().map(|table| (table.id, estimate)).collect());
    assert_eq!(findings[0].message, "logs.id has used 88% of the range of integer");
}

#[test]
fn ignores_silence_a_place_and_a_habit_is_said_once() {
    let mut events =
        diagram(Dialect::Postgres, &expand("CREATE TABLE events (‹12 seen_#_time timestamp, › id int PRIMARY KEY)", 0));
    let before = lint(&events, &Estimates::default());
    events.properties.lint_ignores.insert(before[0].ignore());
    let after = lint(&events, &Estimates::default());
    assert_eq!((before.len(), after.len(), introduced(&after, before).len()), (12, 11, 1));
    let folded = fold(after).into_iter().map(|finding| finding.message).collect_vec();
    assert_eq!(folded, ["11 places, such as: events.seen_2_time is timestamp without time zone"]);
}

#[test]
fn the_manual_lists_the_rules() {
    expect_test::expect_file!["../../../../docs/lint-rules.md"].assert_eq(&reference());
}
