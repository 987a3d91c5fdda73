//! Which steps History lists. It keeps their numbers, and reads only the steps that are near the eye.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use crowfoot_schema::{DiagramId, Part, Progress};
use crowfoot_workspace::{AuthorKind, HistoryQuery, Refusal, State, Step, Workspace};

use crate::App;
use crate::review::derived::Derived;

/// Writers wait while the log is searched, so it is searched in short stretches.
const SEARCHED_AT_ONCE: u64 = 2000;
const PAGE: usize = 64;

#[derive(Clone, Default, PartialEq)]
pub struct Filter {
    pub kind: Option<AuthorKind>,
    pub author: Option<String>,
    pub part: Option<Part>,
}

/// Oldest first.
#[derive(Clone)]
pub enum Numbers {
    UpTo(u64),
    Only(Arc<[u64]>),
}

impl Numbers {
    pub fn count(&self) -> usize {
        match self {
            Self::UpTo(last) => *last as usize,
            Self::Only(numbers) => numbers.len(),
        }
    }

    pub fn get(&self, place: usize) -> Option<u64> {
        match self {
            Self::UpTo(last) => Some(place as u64 + 1).filter(|number| number <= last),
            Self::Only(numbers) => numbers.get(place).copied(),
        }
    }

    /// How many are lower, which is also the step's place if it is listed.
    pub fn below(&self, number: u64) -> usize {
        match self {
            Self::UpTo(last) => number.saturating_sub(1).min(*last) as usize,
            Self::Only(numbers) => numbers.partition_point(|&other| other < number),
        }
    }
}

/// Steps by their numbers.
type Page = Result<BTreeMap<u64, Step>, Refusal>;

struct Matching {
    filter: Filter,
    searched_through: u64,
    numbers: Result<Arc<[u64]>, Refusal>,
}

#[derive(Default)]
pub struct Listing {
    matching: Derived<(Filter, u64), Matching>,
    page: Derived<(Vec<u64>, u64), Page>,
}

impl Listing {
    /// `None` until the first answer for this filter.
    pub fn numbers(&mut self, app: &mut App, state: &State, filter: &Filter) -> Option<Result<Numbers, Refusal>> {
        if *filter == Filter::default() {
            return Some(Ok(Numbers::UpTo(state.last_step)));
        }
        let known = self.matching.latest().filter(|known| known.filter == *filter);
        let (workspace, id, last, wanted) = (app.workspace.clone(), state.id, state.last_step, filter.clone());
        let work = move |progress: &Progress| {
            let numbers = search(&workspace, id, &wanted, known.as_deref(), last, progress);
            Matching { filter: wanted, searched_through: last, numbers }
        };
        let matching = self.matching.get(app, (filter.clone(), last), work)?;
        (matching.filter == *filter).then(|| matching.numbers.clone().map(Numbers::Only))
    }

    /// Asks for the steps at these places, and for some on either side.
    pub fn fetch(&mut self, app: &mut App, id: DiagramId, numbers: &Numbers, places: Range<usize>) {
        let near = (places.start / PAGE).saturating_sub(1) * PAGE..(places.end / PAGE + 2) * PAGE;
        let wanted: Vec<_> = near.map_while(|place| numbers.get(place)).collect();
        // Naming a step changes the catalogue's revision, though it adds no step.
        let (workspace, key) = (app.workspace.clone(), (wanted.clone(), app.catalogue_revision));
        self.page.get(app, key, move |_| {
            wanted.into_iter().map(|number| Ok((number, workspace.step(id, number)?))).collect()
        });
    }

    pub fn steps(&self) -> Option<Arc<Page>> {
        self.page.latest()
    }
}

/// Goes on from where the last search with this filter ended.
fn search(
    workspace: &Workspace,
    id: DiagramId,
    filter: &Filter,
    known: Option<&Matching>,
    last: u64,
    progress: &Progress,
) -> Result<Arc<[u64]>, Refusal> {
    let known = known.and_then(|known| Some((known.searched_through, known.numbers.as_ref().ok()?.to_vec())));
    let (mut after, mut numbers) = known.unwrap_or_default();
    while after < last {
        progress.check()?;
        let through = last.min(after + SEARCHED_AT_ONCE);
        let (kind, author) = (filter.kind, filter.author.clone());
        let query = HistoryQuery { after, before: Some(through + 1), kind, author, ..HistoryQuery::default() };
        let steps =
            filter.part.map_or_else(|| workspace.history(id, &query), |part| workspace.blame(id, part, &query))?;
        numbers.extend(steps.iter().rev().map(|step| step.number));
        after = through;
    }
    Ok(numbers.into())
}
