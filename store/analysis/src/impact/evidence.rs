//! Hazards, the tests that decide whether they come true, and the probes that those rest on.

use crowfoot_schema::{ColumnId, TableId, counted};
use crowfoot_sql::phrase::is_among;
use indexmap::IndexMap;

use super::{Finding, Impact, Kind, Severity, Summary};

/// What PostgreSQL answers to a column, an operator or a cast that does not exist, and to a subquery with too many rows.
const FAULTY_EXPRESSION: &str = "42703 42702 42883 42804 42846 42P18 21000";

/// Counts the casts and operators that would run the user's own code, which no schema lists.
const OWN_CODE: &str = "SELECT count(*) FROM (SELECT castfunc AS code FROM pg_catalog.pg_cast UNION ALL \
    SELECT oprcode FROM pg_catalog.pg_operator) AS used JOIN pg_catalog.pg_proc p ON p.oid OPERATOR(pg_catalog.=) code \
    WHERE p.oid OPERATOR(pg_catalog.>=) 16384 AND NOT EXISTS (SELECT 1 FROM pg_catalog.pg_depend \
    WHERE objid OPERATOR(pg_catalog.=) p.oid AND deptype OPERATOR(pg_catalog.=) 'e')";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Probe {
    pub name: String,
    /// One `SELECT count(*)`.
    pub sql: String,
    /// It holds an expression from the migration, and so its count could spell out a value.
    pub holds_expression: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Count {
    Rows(u64),
    /// An expression raised an error on some row.
    InvalidValue {
        code: String,
    },
    /// The engine would not run it at all.
    Refused {
        code: String,
    },
    /// Why it was not counted.
    Unknown(String),
}

#[derive(Clone, Debug)]
pub enum Test {
    Never,
    Always,
    /// Why no probe can tell.
    Untold(String),
    /// The probe finds a row, or raises an error.
    Finds(usize),
    /// The probe raises an error.
    Raises(usize),
    /// Only a no is certain.
    Maybe(Box<Test>),
    /// It is taken as a no until a count says otherwise.
    Presumed(Box<Test>),
    Any(Vec<Test>),
    /// As `Any`, and the rows add up.
    Sum(Vec<Test>),
    /// The rows are those of the last.
    All(Vec<Test>),
}

#[derive(Clone, Debug, PartialEq)]
enum Answer {
    No,
    Yes { rows: Option<u64>, code: Option<String> },
    Open(Option<String>),
}

#[derive(Clone, Debug)]
pub struct Hazard {
    /// The number of its statement.
    pub order: usize,
    pub finding: Finding,
    pub test: Test,
    pub sqlstate: Option<&'static str>,
    pub is_quiet: bool,
}

#[derive(Clone, Debug)]
struct Asked {
    probe: Probe,
    /// The engine's refusal of it means that it would refuse the statement.
    is_exact: bool,
    /// It may apply casts or operators to values of the user's.
    evaluates: bool,
    count: Option<Count>,
}

#[derive(Clone, Debug, Default)]
pub struct Evidence {
    pub hazards: Vec<Hazard>,
    /// The tables that are rewritten only if a test comes true.
    pub rewrites: Vec<(String, Test)>,
    /// By their SQL.
    probes: IndexMap<String, Asked>,
    /// The engine lets users define casts and operators.
    pub may_run_own_code: bool,
    own_code: Option<Count>,
}

/// A hazard before it has a place.
pub struct Note {
    pub kind: Kind,
    pub severity: Severity,
    pub table: Option<TableId>,
    pub column: Option<ColumnId>,
    pub message: String,
    pub safer: Option<String>,
    pub test: Test,
    pub sqlstate: Option<&'static str>,
    /// Its test counts something other than affected rows, so it is listed only if it may come true, and with no count.
    pub is_quiet: bool,
}

impl Note {
    pub fn new(kind: Kind, message: impl Into<String>) -> Self {
        let (severity, message, test) = (Severity::Warning, message.into(), Test::Always);
        Self { kind, severity, table: None, column: None, message, safer: None, test, sqlstate: None, is_quiet: false }
    }

    pub fn failure(sqlstate: &'static str, message: impl Into<String>) -> Self {
        Self { sqlstate: Some(sqlstate).filter(|it| !it.is_empty()), ..Self::new(Kind::CanFail, message) }
    }

    pub fn on(self, table: TableId) -> Self {
        Self { table: Some(table), ..self }
    }

    pub fn at(self, table: TableId, column: ColumnId) -> Self {
        Self { column: Some(column), ..self.on(table) }
    }

    pub fn when(self, test: Test) -> Self {
        Self { test, ..self }
    }

    pub fn quiet(self) -> Self {
        Self { is_quiet: true, ..self }
    }

    pub fn safer(self, way: impl Into<String>) -> Self {
        Self { safer: Some(way.into()), ..self }
    }

    pub fn severity(self, severity: Severity) -> Self {
        Self { severity, ..self }
    }
}

impl Test {
    pub fn is_never(&self) -> bool {
        match self {
            Self::Never => true,
            Self::Maybe(test) | Self::Presumed(test) => test.is_never(),
            Self::Any(tests) | Self::Sum(tests) => tests.iter().all(Self::is_never),
            Self::All(tests) => tests.iter().any(Self::is_never),
            _ => false,
        }
    }

    pub fn maybe(self) -> Self {
        Self::Maybe(Box::new(self))
    }

    pub fn presumed_if(self, is_presumed: bool) -> Self {
        if is_presumed { Self::Presumed(Box::new(self)) } else { self }
    }

    /// The test of whether this one's probe raises an error.
    pub fn raising(&self) -> Self {
        match self {
            Self::Finds(probe) => Self::Raises(*probe),
            Self::Untold(_) => self.clone(),
            _ => Self::Never,
        }
    }

    /// `count` is asked only for the probes that can still change the answer.
    fn answer(&self, count: &mut dyn FnMut(usize) -> Option<Count>) -> Answer {
        let yes = |rows, code| Answer::Yes { rows, code };
        match self {
            Self::Never => Answer::No,
            Self::Always => yes(None, None),
            Self::Untold(reason) => Answer::Open(Some(reason.clone())),
            Self::Finds(probe) | Self::Raises(probe) => match count(*probe) {
                Some(Count::Rows(rows)) if rows > 0 && matches!(self, Self::Finds(_)) => yes(Some(rows), None),
                Some(Count::Rows(_)) => Answer::No,
                Some(Count::InvalidValue { code } | Count::Refused { code }) => yes(None, Some(code)),
                Some(Count::Unknown(reason)) => Answer::Open(Some(reason)),
                None => Answer::Open(None),
            },
            Self::Maybe(test) => match test.answer(count) {
                Answer::Yes { .. } => Answer::Open(Some("no count can settle it".into())),
                other => other,
            },
            Self::Presumed(test) => match test.answer(count) {
                Answer::Open(_) => Answer::No,
                other => other,
            },
            Self::Any(tests) | Self::Sum(tests) => tests.iter().fold(Answer::No, |so_far, test| {
                if matches!((self, &so_far), (Self::Any(_), Answer::Yes { .. })) {
                    return so_far;
                }
                match (so_far, test.answer(count)) {
                    (Answer::Yes { rows, code }, Answer::Yes { rows: more, .. }) => {
                        yes(rows.zip(more).map(|(rows, more)| rows + more), code)
                    }
                    (_, next @ Answer::Yes { .. }) | (Answer::No, next) | (next, _) => next,
                }
            }),
            Self::All(tests) => tests.iter().fold(yes(None, None), |so_far, test| match so_far {
                Answer::No => so_far,
                Answer::Open(_) if test.answer(count) != Answer::No => so_far,
                Answer::Open(_) => Answer::No,
                Answer::Yes { .. } => test.answer(count),
            }),
        }
    }
}

impl Evidence {
    pub fn ask(&mut self, probe: Probe, is_exact: bool) -> Test {
        let evaluates = probe.holds_expression || probe.sql.contains("CAST(");
        self.add(Asked { probe, is_exact, evaluates, count: None })
    }

    pub fn ask_catalog(&mut self, probe: Probe) -> Test {
        self.add(Asked { probe, is_exact: false, evaluates: false, count: None })
    }

    fn add(&mut self, asked: Asked) -> Test {
        let entry = self.probes.entry(asked.probe.sql.clone());
        let number = entry.index();
        entry.or_insert(asked);
        Test::Finds(number)
    }

    fn answers(&self) -> impl Iterator<Item = (&Hazard, Answer)> {
        self.hazards.iter().map(|hazard| (hazard, hazard.test.answer(&mut |probe| self.probes[probe].count.clone())))
    }
}

fn own_code_probe() -> Probe {
    Probe { name: "casts and operators that users defined".into(), sql: OWN_CODE.into(), holds_expression: false }
}

impl Impact {
    /// Every probe that [`Self::count`] may still run on the user's tables.
    pub fn probes(&self) -> Vec<&Probe> {
        let (probes, mut wanted) = (&self.evidence.probes, indexmap::IndexSet::new());
        for hazard in &self.evidence.hazards {
            hazard.test.answer(&mut |probe| {
                wanted.extend(probes[probe].count.is_none().then_some(probe));
                probes[probe].count.clone()
            });
        }
        wanted.into_iter().map(|probe| &probes[probe].probe).collect()
    }

    /// Runs the probes that are needed, each at most once.
    pub fn count(&mut self, mut run: impl FnMut(&Probe) -> Count) {
        let Evidence { hazards, probes, may_run_own_code, own_code, .. } = &mut self.evidence;
        let mut has_failed = false;
        for hazard in hazards.iter() {
            let mut count = |asked: &Asked| {
                if *may_run_own_code && asked.evaluates {
                    match own_code.get_or_insert_with(|| run(&own_code_probe())) {
                        Count::Rows(0) => {}
                        unknown @ Count::Unknown(_) => return unknown.clone(),
                        _ => return Count::Unknown("it could run a cast or an operator that a user defined".into()),
                    }
                }
                match run(&asked.probe) {
                    Count::InvalidValue { .. } | Count::Refused { .. } if has_failed => {
                        Count::Unknown("an earlier failure stands in the way".into())
                    }
                    Count::Refused { code } if !asked.is_exact || !is_among(&code, FAULTY_EXPRESSION) => {
                        Count::Unknown(format!("the database refused the count with code {code}"))
                    }
                    count => count,
                }
            };
            let answer = hazard.test.answer(&mut |probe| {
                let asked = &mut probes[probe];
                asked.count = asked.count.take().or_else(|| Some(count(asked)));
                asked.count.clone()
            });
            has_failed |= hazard.finding.kind == Kind::CanFail && matches!(answer, Answer::Yes { .. });
        }
    }

    /// In the order of the statements, as the counts so far have it.
    pub fn findings(&self) -> Vec<Finding> {
        let answered =
            self.evidence.answers().filter_map(|(hazard, answer)| Some((hazard.order, hazard.told(answer)?)));
        let mut findings: Vec<_> = answered.collect();
        findings.sort_by_key(|(order, finding)| (*order, finding.severity == Severity::Safe, finding.kind));
        // A statement that fails loses nothing.
        let mut failing = None;
        findings.retain(|(order, finding)| {
            failing = failing.filter(|it| it == order).or((finding.kind == Kind::WillFail).then_some(*order));
            failing.is_none() || finding.kind != Kind::DataLoss
        });
        findings.into_iter().map(|(_, finding)| finding).collect()
    }

    pub fn summary(&self) -> Summary {
        let mut summary = Summary { fails: Some(false), loses_data: Some(false), ..self.settled.clone() };
        let doubt = |verdict: &mut Option<bool>| *verdict = verdict.filter(|&is_so| is_so);
        for (table, test) in &self.evidence.rewrites {
            if matches!(test.answer(&mut |probe| self.evidence.probes[probe].count.clone()), Answer::Yes { .. }) {
                for tables in [summary.rewrites.get_or_insert_default(), &mut summary.blocking_scans] {
                    tables.binary_search(table).map_or_else(|at| tables.insert(at, table.clone()), drop);
                }
            }
        }
        for (hazard, answer) in self.evidence.answers() {
            match (hazard.finding.kind, answer) {
                (_, Answer::No) => {}
                (Kind::CanFail, Answer::Yes { code, .. }) if summary.fails != Some(true) => {
                    (summary.fails, summary.sqlstate) = (Some(true), code.or(hazard.sqlstate.map(Into::into)));
                }
                (Kind::CanFail, _) => doubt(&mut summary.fails),
                (Kind::DataLoss, Answer::Yes { .. }) => summary.loses_data = Some(true),
                (Kind::DataLoss, _) => doubt(&mut summary.loses_data),
                (Kind::Rewrite, Answer::Open(_)) => summary.rewrites = summary.rewrites.filter(|it| !it.is_empty()),
                (Kind::NotAnalysed, _) => {
                    doubt(&mut summary.fails);
                    doubt(&mut summary.loses_data);
                    summary.not_analysed += 1;
                }
                _ => {}
            }
        }
        summary
    }
}

impl Hazard {
    fn told(&self, answer: Answer) -> Option<Finding> {
        let mut finding = self.finding.clone();
        let rests_on_rows = matches!(finding.kind, Kind::CanFail | Kind::DataLoss);
        match answer {
            Answer::No
                if !rests_on_rows || self.is_quiet || matches!(self.test, Test::Presumed(_) | Test::Raises(_)) =>
            {
                return None;
            }
            Answer::No => {
                (finding.severity, finding.counted_rows, finding.safer) = (Severity::Safe, Some(0), None);
                finding.message += ": no row is affected";
            }
            Answer::Yes { rows: Some(_), .. } if finding.kind == Kind::Rewrite => {
                finding.message += ": the catalog says that it is"
            }
            _ if !rests_on_rows => {}
            Answer::Yes { rows, code } => {
                let rows = rows.filter(|_| !self.is_quiet);
                (finding.severity, finding.counted_rows) = (Severity::Danger, rows);
                finding.message.extend(rows.map(|rows| format!(": {}", counted(rows, "row"))));
                if finding.kind == Kind::CanFail {
                    finding.kind = Kind::WillFail;
                    finding.message.extend(code.map(|code| format!(": the database raises error {code}")));
                }
            }
            Answer::Open(reason) => finding.message.extend(reason.map(|reason| format!(" (not counted: {reason})"))),
        }
        Some(finding)
    }
}
