//! Impact against a diagram's database, as the command line, the window and agents all ask for it.

use std::path::Path;

use crowfoot_analysis::impact::{Count, Impact, Probe, Script, analyse};
use crowfoot_db::{NotCounted, ProbeLimits, Prober, Secrets, Target};
use crowfoot_plan::Plan;
use crowfoot_schema::{Diagram, Estimates, Progress, Schema, diff};
use crowfoot_source::Loaded;

use crate::refresh::recognised;

pub enum Change {
    /// The plan that leads to the diagram's schema.
    Pending,
    Scripts(Vec<Script>),
}

#[derive(Clone, Debug)]
pub struct Assessment {
    pub impact: Impact,
    /// How the database differs from the baseline, in words.
    pub drift: Vec<String>,
    /// For pending edits.
    pub plan: Option<Plan>,
}

/// What a migration file runs on the way up. `-` is standard input.
pub fn script_of(path: &Path) -> Result<Script, crowfoot_source::Error> {
    let (sql, in_transaction) = crowfoot_source::migrations::read_up(path)?;
    Ok(Script { file: path.display().to_string(), sql, in_transaction })
}

/// `fresh` is the database as just read. Without it, the baseline and its estimates stand in.
pub fn assess(
    diagram: &Diagram,
    baseline: &Schema,
    estimates: &Estimates,
    fresh: Option<&Loaded>,
    change: Change,
) -> Assessment {
    let now =
        fresh.and_then(|fresh| recognised([&diagram.schema, baseline], &fresh.diagram.schema, &fresh.estimates).ok());
    let (schema, estimates) = now.unwrap_or_else(|| (baseline.clone(), estimates.clone()));
    let drift = diff(baseline, &schema).lines(schema.dialect);
    let (plan, scripts) = match change {
        Change::Scripts(scripts) => (None, scripts),
        Change::Pending => {
            // What drifted is no part of the edits, so the plan does not take it back.
            let plan = crowfoot_plan::plan(baseline, &diagram.schema);
            let scripts = vec![Script::new("", &plan.script())];
            (Some(plan), scripts)
        }
    };
    Assessment { impact: analyse(&Diagram { schema, ..diagram.clone() }, &estimates, &scripts), drift, plan }
}

/// Runs the probes that are needed and that `allowed` accepts, and gives those that ran.
pub fn count(
    impact: &mut Impact,
    target: &Target,
    secrets: &Secrets,
    progress: &Progress,
    allowed: impl Fn(&Probe) -> bool,
) -> Result<Vec<(Probe, Count)>, crowfoot_db::Error> {
    let (mut ran, total) = (Vec::new(), impact.probes().len());
    if total == 0 {
        return Ok(ran);
    }
    let mut prober = Prober::open(target, secrets, ProbeLimits::default(), progress)?;
    impact.count(|probe| {
        if !allowed(probe) {
            return Count::Unknown("it was not approved".into());
        }
        // The prober notices a cancel itself.
        progress.report("Counting rows", ran.len() as f32 / total as f32).ok();
        let count = match prober.count(&probe.sql) {
            Ok(rows) => Count::Rows(rows),
            Err(NotCounted::InvalidValue { code }) => Count::InvalidValue { code },
            Err(NotCounted::Failed { code }) => Count::Refused { code },
            Err(cause) => Count::Unknown(cause.to_string()),
        };
        ran.push((probe.clone(), count.clone()));
        count
    });
    Ok(ran)
}
