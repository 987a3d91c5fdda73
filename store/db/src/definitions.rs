//! Building a schema from `CREATE` statements, so that a live database reads exactly as its dump would.

use crowfoot_connection::Failure;
use crowfoot_schema::{Dialect, Progress, Schema};
use crowfoot_sql::Reader;
use crowfoot_sql::tokens::tokens;
use itertools::Itertools;
use petgraph::graphmap::DiGraphMap;
use petgraph::visit::DfsPostOrder;
use rustc_hash::FxHashMap;

use crate::Found;

/// In the order in which they are read.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    Sequence,
    Table,
    Index,
    Routine,
    View,
    Trigger,
}

pub(crate) struct Definition {
    pub kind: Kind,
    pub name: String,
    pub sql: String,
}

pub(crate) fn interpret(dialect: Dialect, definitions: &[Definition], progress: &Progress) -> Result<Found, Failure> {
    let (views, others): (Vec<_>, Vec<_>) = definitions.iter().partition(|definition| definition.kind == Kind::View);
    let ordered = others.into_iter().chain(sources_first(&views, dialect)).sorted_by_key(|definition| definition.kind);
    // Tables come in any order, and the bodies of routines hold semicolons.
    let preamble = if dialect.is_mysql_family() { "SET foreign_key_checks = 0;\nDELIMITER ;;;;\n" } else { "" };
    let mut reader = Reader::new(Schema::new(dialect));
    let mut not_understood = Vec::new();
    for (position, Definition { name, sql, .. }) in ordered.enumerate() {
        let done = position as f32 / definitions.len() as f32;
        progress.report("Reading the definitions", done).map_err(|_| Failure::Cancelled)?;
        if let Err(error) = reader.read(name, [preamble, sql].concat().as_bytes(), &Progress::default()) {
            not_understood.push((name.clone(), error.to_string()));
        }
    }
    let (schema, report) = reader.finish();
    not_understood.extend(report.problems.into_iter().map(|problem| (problem.file, problem.refusal.to_string())));
    Ok(Found { schema, not_understood, ..Found::default() })
}

/// Each view after the views that it reads. A catalog keeps no such order.
fn sources_first<'a>(views: &[&'a Definition], dialect: Dialect) -> Vec<&'a Definition> {
    let positions: FxHashMap<_, _> = views.iter().map(|view| view.name.to_lowercase()).zip(0..).collect();
    let root = views.len();
    let mut reads: DiGraphMap<usize, ()> = (0..root).map(|position| (root, position)).collect();
    for (position, view) in views.iter().enumerate() {
        let pairs = tokens(&view.sql, dialect).tuple_windows();
        let names =
            pairs.filter_map(|(before, word)| word.name().filter(|_| before.is_any("from join straight_join ( ,")));
        reads.extend(names.filter_map(|name| Some((position, *positions.get(name.to_lowercase().as_str())?))));
    }
    let mut walk = DfsPostOrder::new(&reads, root);
    std::iter::from_fn(|| walk.next(&reads)).filter_map(|position| views.get(position).copied()).collect()
}
