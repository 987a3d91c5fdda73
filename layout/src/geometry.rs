//! The geometry format: bare boxes and lines, for measuring the engine against others.

use crowfoot_schema::{Cancelled, Point, Progress};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::board::{Board, CELL, Link, Port};
use crate::place::{Arrangement, Node, place};
use crate::rect::{MAX_COORDINATE, Rect};
use crate::route::{Job, Router};

pub const MAX_GEOMETRY_TABLES: usize = 100_000;
pub const MAX_GEOMETRY_RELATIONS: usize = 300_000;
const MAX_TABLE_WIDTH: i32 = 10_000;
const MAX_TABLE_HEIGHT: i32 = 100_000;
/// Of all tables together, each with a margin of half a cell. It bounds the memory of the board.
const MAX_TABLE_AREA: i64 = 100_000_000_000;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Geometry {
    pub tables: Vec<GeometryTable>,
    #[serde(default)]
    pub relations: Vec<GeometryRelation>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GeometryTable {
    pub id: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub x: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub y: Option<f64>,
    pub w: f64,
    pub h: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GeometryRelation {
    pub id: String,
    /// The child table.
    pub from: String,
    pub to: String,
    /// From the table's top to the row.
    pub from_y: f64,
    pub to_y: f64,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub points: Vec<[f64; 2]>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum GeometryError {
    #[error("there are more than {limit} {what}")]
    TooMany { what: &'static str, limit: usize },
    #[error("the tables need more than {MAX_TABLE_AREA} square units in all")]
    TooLarge,
    #[error("two tables have the id {0:?}")]
    DuplicateTable(String),
    #[error("table {0:?} has no x and y to keep")]
    Unplaced(String),
    #[error("relation {relation:?} names the table {table:?}, which is not there")]
    UnknownTable { relation: String, table: String },
    #[error("{field} of {owner:?} must be between {least} and {most}")]
    OutOfRange { owner: String, field: &'static str, least: i32, most: i32 },
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

fn whole(value: f64, owner: &str, field: &'static str, least: i32, most: i32) -> Result<i32, GeometryError> {
    match (f64::from(least)..=f64::from(most)).contains(&value.round()) {
        true => Ok(value.round() as i32),
        false => Err(GeometryError::OutOfRange { owner: owner.to_owned(), field, least, most }),
    }
}

impl GeometryTable {
    fn size(&self) -> Result<Point, GeometryError> {
        let width = whole(self.w, &self.id, "w", 1, MAX_TABLE_WIDTH)?;
        Ok(Point::new(width, whole(self.h, &self.id, "h", 1, MAX_TABLE_HEIGHT)?))
    }

    fn corner(&self) -> Result<Point, GeometryError> {
        let (x, y) = self.x.zip(self.y).ok_or_else(|| GeometryError::Unplaced(self.id.clone()))?;
        let coordinate = |value, field| whole(value, &self.id, field, -MAX_COORDINATE, MAX_COORDINATE);
        Ok(Point::new(coordinate(x, "x")?, coordinate(y, "y")?))
    }
}

impl Geometry {
    /// With one table or relation on each line.
    pub fn to_json(&self) -> serde_json::Result<String> {
        fn list(items: &[impl Serialize]) -> serde_json::Result<String> {
            Ok(items.iter().map(serde_json::to_string).collect::<Result<Vec<_>, _>>()?.join(",\n"))
        }
        Ok(format!("{{\"tables\":[\n{}\n],\"relations\":[\n{}\n]}}\n", list(&self.tables)?, list(&self.relations)?))
    }

    fn links(&self, nodes: &[Node]) -> Result<Vec<Link>, GeometryError> {
        let mut index_of = FxHashMap::default();
        for (index, table) in self.tables.iter().enumerate() {
            if index_of.insert(&table.id, index).is_some() {
                return Err(GeometryError::DuplicateTable(table.id.clone()));
            }
        }
        let link = |relation: &GeometryRelation| {
            let port = |table: &String, offset, field| {
                let unknown = || GeometryError::UnknownTable { relation: relation.id.clone(), table: table.clone() };
                let index = *index_of.get(table).ok_or_else(unknown)?;
                whole(offset, &relation.id, field, 0, nodes[index].size.y)
                    .map(|offset| Port { node: index as u64, offset })
            };
            let child = port(&relation.from, relation.from_y, "from_y")?;
            Ok(Link { child, parent: port(&relation.to, relation.to_y, "to_y")?, pinned: Vec::new() })
        };
        self.relations.iter().map(link).collect()
    }
}

/// Places the tables, unless their positions are to be kept, and routes every relation.
pub fn arrange_geometry(
    geometry: &mut Geometry,
    keep_positions: bool,
    progress: &Progress,
) -> Result<(), GeometryError> {
    let counts = [
        ("tables", geometry.tables.len(), MAX_GEOMETRY_TABLES),
        ("relations", geometry.relations.len(), MAX_GEOMETRY_RELATIONS),
    ];
    if let Some((what, _, limit)) = counts.into_iter().find(|(_, count, limit)| count > limit) {
        return Err(GeometryError::TooMany { what, limit });
    }
    let nodes = geometry.tables.iter().map(|table| table.size().map(|size| Node { size, ..Node::default() }));
    let nodes: Vec<Node> = nodes.collect::<Result<_, _>>()?;
    if nodes.iter().map(|node| i64::from(node.size.x + CELL) * i64::from(node.size.y + CELL)).sum::<i64>()
        > MAX_TABLE_AREA
    {
        return Err(GeometryError::TooLarge);
    }
    let links = geometry.links(&nodes)?;
    let Arrangement { corners, mut routes } = match keep_positions {
        true => Arrangement {
            corners: geometry.tables.iter().map(GeometryTable::corner).try_collect()?,
            routes: Vec::new(),
        },
        false => place(&nodes, &links, progress)?,
    };
    if routes.is_empty() {
        let mut board = Board::with_nodes(corners.iter().zip(&nodes).map(|(&at, node)| Rect::new(at, node.size)));
        let jobs: Vec<Job> = (0..).zip(links).collect();
        Router::thorough().route(&mut board, &jobs, progress)?;
        routes = board.points_of(&jobs);
    }
    for (table, corner) in geometry.tables.iter_mut().zip(corners).filter(|_| !keep_positions) {
        (table.x, table.y) = (Some(corner.x.into()), Some(corner.y.into()));
    }
    for (relation, points) in geometry.relations.iter_mut().zip(routes) {
        relation.points = coordinates(&points);
    }
    Ok(())
}

pub(crate) fn coordinates(points: &[Point]) -> Vec<[f64; 2]> {
    points.iter().map(|point| [point.x.into(), point.y.into()]).collect()
}
