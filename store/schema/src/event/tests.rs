//! Derived events must reproduce an edit exactly, forwards and backwards.

use std::sync::Arc;

use fastrand::Rng;

use crate::*;

fn edit_at_random(diagram: &mut Diagram, random: &mut Rng) {
    let name = format!("n{}", random.u32(..));
    let tables: Vec<_> = diagram.schema.tables.sorted().iter().map(|table| table.id).collect();
    let Some(id) = random.choice(tables).filter(|_| random.u8(..4) > 0) else {
        return diagram.schema.tables.insert(Table::new(diagram.schema.qualify(&name)));
    };
    let at = Point::new(random.i32(-99..99), random.i32(-99..99));
    let context = ContextId(random.u64(..2));
    match random.u8(..14) {
        0 => drop(diagram.schema.tables.remove(id)),
        1 => drop(diagram.sheet.placements.insert(id, Placement { at, pinned: false })),
        2 => drop(diagram.contexts.remove(&context)),
        3 => drop(diagram.contexts.entry(context).or_default().tables.insert(id)),
        4 => {
            let note = Arc::new(Note { text: name, at, ..Note::default() });
            diagram.contexts.entry(context).or_default().sheet.notes.insert(NoteId(random.u64(..3)), note);
        }
        choice => drop(diagram.schema.tables.update(id, |table| match choice {
            5 => table.name.name = name.into(),
            6 => random.shuffle(&mut table.columns),
            7 => table.columns.retain(|_| random.bool()),
            8 => table.columns.iter_mut().for_each(|column| column.nullable = random.bool()),
            _ => table.columns.insert(random.usize(..=table.columns.len()), Column::new(&name, DataType::new("text"))),
        })),
    }
}

#[test]
fn events_replay_and_reverse_exactly_through_json() {
    for seed in 0..20 {
        let mut random = Rng::with_seed(seed);
        let mut before = Diagram::default();
        for _ in 0..60 {
            let mut after = before.clone();
            (0..random.u8(1..30)).for_each(|_| edit_at_random(&mut after, &mut random));
            let stored = serde_json::to_string(&events_between(&before, &after)).unwrap();
            let events: Vec<Event> = serde_json::from_str(&stored).unwrap();

            let mut replayed = before.clone();
            events.iter().for_each(|event| apply(&mut replayed, event).unwrap());
            assert_eq!(replayed, after, "seed {seed}");
            events.into_iter().rev().for_each(|event| apply(&mut replayed, &event.reversed()).unwrap());
            assert_eq!(replayed, before, "seed {seed}");
            before = after;
        }
        assert!(before.schema.tables.iter().all(|table| before.schema.tables.named(&table.name) == Some(table)));
    }
}

#[test]
fn one_edit_among_many_tables_is_one_event() {
    let mut before = Diagram::default();
    before.schema.tables = (0..5000).map(|n| Table::new(QualifiedName::new(None, &format!("t{n}")))).collect();
    for table in before.schema.tables.iter().step_by(97) {
        let mut after = before.clone();
        after.schema.tables.update(table.id, |table| table.columns.push(Column::new("a", DataType::new("text"))));
        assert!(matches!(events_between(&before, &after)[..], [Event::Column { table: id, .. }] if id == table.id));
    }
}
