//! Edits to one sheet: where cards stand, how lines run, and its notes and groups.

use std::sync::Arc;

use crowfoot_layout::{Line, Rect};
use crowfoot_schema::{ConstraintId, ContextId, Diagram, GroupId, Note, NoteId, Point, Route, Schema, Sheet, TableId};
use rustc_hash::FxHashSet;

use super::{Command, Result, Target, apply};
use crate::Refusal;

pub const MAX_NOTE_CHARACTERS: usize = 20_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alignment {
    Left,
    Centre,
    Right,
    Top,
    Middle,
    Bottom,
    /// Equal gaps from left to right.
    Across,
    /// Equal gaps from top to bottom.
    Down,
}

/// The diagram's own sheet, or a context view's. Each edit says in words what it did.
pub struct OnSheet<'a> {
    pub diagram: &'a mut Diagram,
    pub context: Option<ContextId>,
}

fn shifted(point: Point, by: Point) -> Point {
    Point::new(point.x.saturating_add(by.x), point.y.saturating_add(by.y))
}

/// `orders`, `3 tables`, `orders and a note`.
pub fn in_few_words(schema: &Schema, tables: &[TableId], notes: usize) -> String {
    let tables = match tables {
        [] => None,
        [only] => Some(schema.short_name(*only)),
        _ => Some(format!("{} tables", tables.len())),
    };
    let notes = (notes > 0).then(|| if notes == 1 { "a note".to_owned() } else { format!("{notes} notes") });
    tables.into_iter().chain(notes).collect::<Vec<_>>().join(" and ")
}

/// The tables and views that have a card in `after` and were not in `before`, by name.
pub fn new_cards(before: &Schema, after: &Schema) -> Vec<TableId> {
    let tables = before.tables.changes(&after.tables).into_iter().filter_map(|change| Some(change.after?.id));
    let views = before.views.changes(&after.views).into_iter().filter_map(|change| Some(change.after?.id));
    let is_new_card = |&id: &TableId| before.name_of(id).is_none() && after.partition_root(id) == id;
    let mut cards: Vec<_> = tables.chain(views).filter(is_new_card).collect();
    cards.sort_by_key(|&id| after.name_of(id));
    cards
}

impl OnSheet<'_> {
    fn sheet(&mut self) -> Result<&mut Sheet> {
        self.diagram.sheet_of_mut(self.context).ok_or_else(|| Refusal::new("this context view has been deleted"))
    }

    /// Carries out a command, with a group's going to this sheet and new tables joining its view.
    pub fn apply(&mut self, command: Command) -> Result<String> {
        let before = self.diagram.schema.clone();
        let is_about_groups = matches!(command, Command::SetGroup { .. } | Command::DropGroup { .. });
        if self.context.is_some() && is_about_groups {
            let mut alone = Diagram { sheet: self.sheet()?.clone(), ..Diagram::new("", before) };
            let summary = apply(&mut alone, command)?;
            *self.sheet()? = alone.sheet;
            return Ok(summary);
        }
        let summary = apply(self.diagram, command)?;
        self.adopt(&before);
        Ok(summary)
    }

    /// Shows here the tables that have been added since `before`.
    pub fn adopt(&mut self, before: &Schema) {
        if let Some(view) = self.context.and_then(|id| self.diagram.contexts.get_mut(&id)) {
            view.tables.extend(new_cards(before, &self.diagram.schema));
        }
    }

    pub fn place(&mut self, table: TableId, at: Point) -> Result<()> {
        self.sheet()?.placements.entry(table).or_default().at = at;
        Ok(())
    }

    /// A line with both ends among the tables keeps its shape and its pins.
    pub fn shift(&mut self, tables: &[TableId], notes: &[NoteId], by: Point) -> Result<String> {
        let (schema, moved) = (self.diagram.schema.clone(), tables.iter().collect::<FxHashSet<_>>());
        let sheet = self.sheet()?;
        for id in &moved {
            if let Some(placement) = sheet.placements.get_mut(*id) {
                placement.at = shifted(placement.at, by);
            }
            let relations = schema.tables.get(**id).into_iter().flat_map(|table| table.relations());
            for (line, _) in relations.filter(|(_, key)| moved.contains(&key.parent)) {
                if let Some(route) = sheet.routes.get_mut(&line.id).map(Arc::make_mut) {
                    route.points.iter_mut().chain(&mut route.pinned).for_each(|point| *point = shifted(*point, by));
                }
            }
        }
        for id in notes {
            if let Some(note) = sheet.notes.get_mut(id).map(Arc::make_mut) {
                note.at = shifted(note.at, by);
            }
        }
        Ok(format!("Move {}", in_few_words(&schema, tables, notes.len())))
    }

    /// `cards` are the tables with their rectangles as drawn.
    pub fn align(&mut self, cards: &[(TableId, Rect)], alignment: Alignment) -> Result<String> {
        use Alignment::*;
        let is_horizontal = matches!(alignment, Left | Centre | Right | Across);
        let span = |rect: Rect| if is_horizontal { (rect.min.x, rect.width()) } else { (rect.min.y, rect.height()) };
        let (start, length) = Rect::around(cards.iter().map(|card| card.1)).map(span).unwrap_or_default();
        let mut cards = cards.to_vec();
        cards.sort_by_key(|card| span(card.1));
        let filled: i64 = cards.iter().map(|card| i64::from(span(card.1).1)).sum();
        let gap = ((i64::from(length) - filled) / (cards.len() as i64 - 1).max(1)).max(24) as i32;
        let mut next = start;
        for &(table, rect) in &cards {
            let (own_start, own_length) = span(rect);
            let wanted = match alignment {
                Left | Top => start,
                Centre | Middle => start + (length - own_length) / 2,
                Right | Bottom => start + length - own_length,
                Across | Down => next,
            };
            next = next.saturating_add(own_length + gap);
            let by = wanted - own_start;
            self.shift(&[table], &[], if is_horizontal { Point::new(by, 0) } else { Point::new(0, by) })?;
        }
        Ok(format!("{} {} tables", if matches!(alignment, Across | Down) { "Space out" } else { "Align" }, cards.len()))
    }

    pub fn pin_tables(&mut self, tables: &[TableId], pinned: bool) -> Result<String> {
        let placements = &mut self.sheet()?.placements;
        for id in tables {
            if let Some(placement) = placements.get_mut(id) {
                placement.pinned = pinned;
            }
        }
        Ok(format!("{} {}", if pinned { "Pin" } else { "Unpin" }, in_few_words(&self.diagram.schema, tables, 0)))
    }

    /// Makes a line pass through a point, in place of the pins on the segment that was dragged there.
    pub fn pin_segment(&mut self, line: &Line, segment: usize, through: Point) -> Result<String> {
        let segment_of =
            |pin: Point| line.points.windows(2).position(|ends| Rect::spanning(ends[0], ends[1]).contains(pin));
        let mut pins: Vec<_> = line.pinned.iter().filter_map(|&pin| Some((segment_of(pin)?, pin))).collect();
        let dragged = line.points.get(segment..segment + 2).map(|ends| Rect::spanning(ends[0], ends[1]));
        pins.retain(|&(_, pin)| dragged.is_none_or(|dragged| !dragged.contains(pin)));
        pins.insert(pins.partition_point(|&(place, _)| place < segment), (segment, through));
        let route = Route { points: line.points.clone(), pinned: pins.into_iter().map(|(_, pin)| pin).collect() };
        self.sheet()?.routes.insert(line.id, Arc::new(route));
        let [child, parent] = [line.child.table, line.parent.table].map(|id| self.diagram.schema.short_name(id));
        Ok(format!("Pin the line from {child} to {parent}"))
    }

    /// The router chooses their ways afresh.
    pub fn release_lines(&mut self, lines: &[ConstraintId]) -> Result<String> {
        let routes = &mut self.sheet()?.routes;
        lines.iter().for_each(|line| drop(routes.remove(line)));
        Ok(if lines.len() == 1 { "Unpin a line".to_owned() } else { format!("Unpin {} lines", lines.len()) })
    }

    /// `None` deletes the note.
    pub fn set_note(&mut self, id: NoteId, note: Option<Note>) -> Result<String> {
        if note.as_ref().is_some_and(|note| note.text.chars().count() > MAX_NOTE_CHARACTERS) {
            return Err(Refusal::new(format!("a note may have at most {MAX_NOTE_CHARACTERS} characters")));
        }
        let notes = &mut self.sheet()?.notes;
        let summary = match note {
            Some(note) => notes.insert(id, Arc::new(note)).map_or("Add a note", |_| "Change a note"),
            None => notes.remove(&id).map_or("", |_| "Delete a note"),
        };
        Ok(summary.to_owned())
    }

    /// Puts the tables in a group or, with `None`, takes them out of theirs.
    pub fn regroup(&mut self, tables: &[TableId], group: Option<GroupId>) -> Result<String> {
        let subject = in_few_words(&self.diagram.schema, tables, 0);
        let groups = &mut self.sheet()?.groups;
        if let Some(joined) = group.and_then(|id| groups.get(&id)).cloned() {
            let tables = Some(joined.tables.iter().chain(tables).map(|&id| Target::from(id)).collect());
            self.apply(Command::SetGroup { name: joined.name.clone(), tables, colour: None, rename_to: None })?;
            return Ok(format!("Move {subject} into {}", joined.name));
        }
        let leaving: FxHashSet<_> = tables.iter().collect();
        for (id, mut left) in
            groups.clone().into_iter().filter(|(_, group)| group.tables.iter().any(|id| leaving.contains(id)))
        {
            Arc::make_mut(&mut left).tables.retain(|table| !leaving.contains(table));
            if left.tables.is_empty() {
                groups.remove(&id)
            } else {
                groups.insert(id, left)
            };
        }
        Ok(format!("Ungroup {subject}"))
    }

    /// Groups the tables that are in no group yet, by their relations and names.
    pub fn suggest_groups(&mut self) -> Result<String> {
        let suggested = crowfoot_layout::suggest_groups(self.diagram, self.context);
        if suggested.is_empty() {
            return Err(Refusal::new("the ungrouped tables fall into no clear groups"));
        }
        let summary = format!("Suggest {} groups", suggested.len());
        self.sheet()?.groups.extend(suggested.into_iter().map(|group| (GroupId::random(), Arc::new(group))));
        Ok(summary)
    }
}

/// One sheet as a diagram of its own: all that it shows, or only these tables of it.
pub fn excerpt(diagram: &Diagram, context: Option<ContextId>, tables: Option<&[TableId]>) -> Diagram {
    let view = context.and_then(|id| diagram.contexts.get(&id));
    let kept: Option<FxHashSet<_>> =
        tables.map(|tables| tables.iter().collect()).or(view.map(|view| view.tables.iter().collect()));
    let mut part = Diagram::new(&diagram.properties.name, diagram.schema.clone());
    part.sheet = diagram.sheet_of(context).cloned().unwrap_or_default();
    if let Some(kept) = kept {
        part.schema.retain_tables(|id| kept.contains(&diagram.schema.partition_root(id)));
        part.sheet.placements = part.sheet.placements.into_iter().filter(|(id, _)| kept.contains(id)).collect();
        part.sheet.routes = part
            .schema
            .relations()
            .filter_map(|(_, line, _)| Some((line.id, part.sheet.routes.get(&line.id)?.clone())))
            .collect();
        let narrowed = |(id, mut group): (GroupId, Arc<crowfoot_schema::Group>)| {
            Arc::make_mut(&mut group).tables.retain(|table| kept.contains(table));
            (!group.tables.is_empty()).then_some((id, group))
        };
        part.sheet.groups = part.sheet.groups.into_iter().filter_map(narrowed).collect();
    }
    if tables.is_some() {
        part.sheet.notes.clear();
    }
    part
}
