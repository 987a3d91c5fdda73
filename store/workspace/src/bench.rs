//! Measures a long history against a short one, through the real write path.

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::time::Instant;

use crowfoot_schema::{Diagram, DiagramId, Progress, TableId};
use serde::Serialize;

use crate::{Author, EditOptions, HistoryQuery, Import, Refusal, Result, Workspace};

const SHORT_HISTORY: u64 = 100;
const SAMPLES: usize = 300;
const REOPENINGS: usize = 7;
const JUMPS: usize = 40;
/// One step in this many moves a table; the others change a column.
const MOVE_EVERY: u64 = 50;

/// Times are medians in milliseconds, unless the name says otherwise.
#[derive(Debug, Serialize)]
pub struct Report {
    pub steps: u64,
    /// Appending a step's worth of bytes to a file and syncing it, in turns with the edits.
    pub bare_fsync_ms: f64,
    pub durable_edit_ms: f64,
    /// Until the diagram can be read and edited.
    pub reopen_at_100_steps_ms: f64,
    pub reopen_ms: f64,
    /// From then until the first page of History, for which sled must be open.
    pub first_page_ms: f64,
    pub jump_ms: f64,
    pub slowest_jump_ms: f64,
    /// Resident memory after a tenth of the steps, and after all of them.
    pub early_memory_mb: f64,
    pub final_memory_mb: f64,
}

/// Builds a history of `steps` edits of the diagram, in an empty `folder`.
pub fn history(diagram: Diagram, steps: u64, folder: &Path, progress: &Progress) -> Result<Report> {
    let tables: Vec<_> =
        diagram.schema.tables.sorted().into_iter().filter(|it| !it.columns.is_empty()).map(|it| it.id).collect();
    if tables.is_empty() {
        return Err(Refusal::new("the history benchmark needs a table with a column"));
    }
    let start = |name, diagram| -> Result<Run> {
        let workspace = Workspace::open(&folder.join(name))?;
        let id = workspace.import(Import::new(diagram), &Author::person(), None, progress)?.id;
        Ok(Run { workspace, id, tables: &tables, random: fastrand::Rng::with_seed(1), made: 1, progress, steps })
    };
    let mut short = start("short", diagram)?;
    let mut run = start("long", short.workspace.state(short.id)?.diagram.clone())?;
    short.edit_until(SHORT_HISTORY)?;
    short.workspace.close();
    run.edit_until(steps / 10)?;
    let early_memory_mb = memory_mb();
    run.edit_until(steps)?;
    let final_memory_mb = memory_mb();
    let (bare_fsync_ms, durable_edit_ms) = run.edits_beside_fsyncs(&folder.join("bare"))?;
    // In turns, so that whatever else the machine is doing slows both alike.
    let turns = (0..REOPENINGS).map(|_| Ok([short.reopen()?, run.reopen()?].concat())).collect::<Result<Vec<_>>>()?;
    let [reopen_at_100_steps_ms, _, reopen_ms, first_page_ms] =
        [0, 1, 2, 3].map(|figure| median(turns.iter().map(|turn| turn[figure]).collect()));
    let jumps = run.jumps()?;
    Ok(Report {
        steps: run.made,
        bare_fsync_ms,
        durable_edit_ms,
        reopen_at_100_steps_ms,
        reopen_ms,
        first_page_ms,
        slowest_jump_ms: jumps.iter().copied().fold(0.0, f64::max),
        jump_ms: median(jumps),
        early_memory_mb,
        final_memory_mb,
    })
}

struct Run<'a> {
    workspace: Workspace,
    id: DiagramId,
    tables: &'a [TableId],
    random: fastrand::Rng,
    made: u64,
    steps: u64,
    progress: &'a Progress,
}

impl Run<'_> {
    fn edit(&mut self) -> Result<()> {
        let (table, number) = (self.tables[self.random.usize(..self.tables.len())], self.made + 1);
        let nudge = if self.random.bool() { 8 } else { -8 };
        self.workspace.edit(self.id, &Author::person(), &EditOptions::default(), |diagram| {
            if let Some(placement) =
                diagram.sheet.placements.get_mut(&table).filter(|_| number.is_multiple_of(MOVE_EVERY))
            {
                placement.at.x += nudge;
                return Ok("Move a table".to_owned());
            }
            // Each table has one column that is edited, so the diagram stays the same size.
            diagram
                .schema
                .tables
                .update(table, |table| table.columns[0].comment = Some(format!("As of step {number}")));
            Ok("Describe a column".to_owned())
        })?;
        self.made = number;
        Ok(())
    }

    fn edit_until(&mut self, steps: u64) -> Result<()> {
        while self.made < steps {
            self.progress.report("Editing", self.made as f32 / self.steps as f32)?;
            self.edit()?;
        }
        Ok(())
    }

    fn edits_beside_fsyncs(&mut self, path: &Path) -> Result<(f64, f64)> {
        let mut file = File::create(path).map_err(Refusal::cannot("create", path))?;
        let (mut fsyncs, mut edits) = (Vec::new(), Vec::new());
        for _ in 0..SAMPLES {
            let sync =
                || file.write_all(&[b' '; 512]).and_then(|()| file.sync_data()).map_err(Refusal::cannot("write", path));
            fsyncs.push(timed(sync)?);
            edits.push(timed(|| self.edit())?);
        }
        Ok((median(fsyncs), median(edits)))
    }

    /// The time until the diagram is there, and from then until its first page of history.
    fn reopen(&mut self) -> Result<[f64; 2]> {
        let page = HistoryQuery { limit: Some(100), ..HistoryQuery::default() };
        self.workspace.close();
        self.workspace = Workspace::open(self.workspace.folder())?;
        Ok([timed(|| self.workspace.state(self.id))?, timed(|| self.workspace.history(self.id, &page))?])
    }

    fn jumps(&mut self) -> Result<Vec<f64>> {
        (0..JUMPS).map(|_| timed(|| self.workspace.diagram_at(self.id, self.random.u64(1..=self.made)))).collect()
    }
}

fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<f64> {
    let started = Instant::now();
    work().map(|_| started.elapsed().as_secs_f64() * 1e3)
}

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

fn memory_mb() -> f64 {
    memory_stats::memory_stats().map_or(f64::NAN, |memory| memory.physical_mem as f64 / 1e6)
}
