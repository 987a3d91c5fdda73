//! Seeded runs of edit, undo, redo, revert, save, outside change and restart.

use crowfoot_log::{JOURNAL_FILE, replay};
use crowfoot_schema::{Constraint, ConstraintKind, ForeignKey, Point, faults};
use fastrand::Rng;

use super::files::change_outside;
use super::*;
use crate::Side;

/// Names come from a small pool, so that the two sides of a merge often choose the same.
fn change_at_random(diagram: &mut Diagram, random: &mut Rng) {
    let schema = &mut diagram.schema;
    let mut pick = || random.choice(schema.tables.sorted()).cloned();
    let (Some(table), Some(parent)) = (pick(), pick()) else { return };
    let (name, at) = (format!("n{}", random.u8(..6)), random.usize(..table.columns.len()));
    let (is_free, qualified, column) =
        (schema.find_table(&name).is_none(), schema.qualify(&name), table.columns[at].id);
    let is_new_column = table.column_named(&name, schema.dialect).is_none();
    let mut changed = Table::clone(&table);
    match random.u8(..10) {
        0 if is_free => {
            changed = Table { columns: vec![Column::new("id", DataType::new("integer"))], ..Table::new(qualified) }
        }
        1 if is_free => changed.name = qualified,
        2 if is_new_column => add(&name)(&mut changed),
        3 if is_new_column => changed.columns[at].name = name.into(),
        4 => {
            let key = ForeignKey::new(vec![column], parent.id, vec![parent.columns[0].id]);
            changed.constraints.push(Constraint::new(None, ConstraintKind::VirtualRelation(key)));
        }
        5 if at > 0 => {
            changed.columns.remove(at);
            changed.constraints.retain(|constraint| !constraint.columns().contains(&column));
        }
        6 if table.id != parent.id => {
            schema.tables.remove(table.id);
            for id in Vec::from_iter(schema.tables.iter().map(|other| other.id)) {
                let is_kept = |it: &Constraint| it.relation().is_none_or(|key| key.parent != table.id);
                schema.tables.update(id, |other| other.constraints.retain(is_kept));
            }
            return;
        }
        7 => diagram.sheet.placements.entry(table.id).or_default().at = Point::new(random.i32(..).rem_euclid(2000), 0),
        // Long enough that a run crosses several snapshots.
        8 => changed.comment = Some(name.repeat(30_000)),
        _ => retype(at, ["text", "date", "real"][random.usize(..3)])(&mut changed),
    }
    // A column that another table refers to stays.
    let before = diagram.schema.clone();
    diagram.schema.tables.insert(changed);
    if !faults(&diagram.schema).is_empty() {
        diagram.schema = before;
    }
}

fn act_at_random(store: &mut Store, random: &mut Rng) {
    let (workspace, id, state) = (store.workspace.clone(), store.id, store.state());
    let side = if random.bool() { Side::Ours } else { Side::Theirs };
    match random.u8(..16) {
        0 | 1 => assert_eq!(store.undo().is_ok(), state.undo.is_some()),
        2 => assert_eq!(store.redo().is_ok(), state.redo.is_some()),
        3 | 4 if state.last_step > 1 => {
            let mut steps = vec![random.u64(2..=state.last_step)];
            let Ok(dependents) = workspace.plan_revert(id, &steps) else { return };
            steps.extend(dependents.iter().map(|step| step.number));
            if let Err(refusal) = workspace.revert(id, &me(), PLAIN, &steps) {
                assert!(refusal.message.starts_with("nothing of"), "{refusal}");
            }
        }
        5 => {
            workspace.settle(id, &me(), &state.conflicts, side).unwrap();
            workspace.save(id, Some(&store.path(""))).unwrap();
            assert!(!store.state().unsaved);
        }
        6 | 7 if state.file.is_some() => {
            let file = store.path("shop.crowfoot.json");
            change_outside(&file, |diagram| (0..3).for_each(|_| change_at_random(diagram, random)));
            workspace.check_file(id).unwrap();
            assert_eq!(store.state().file_problem, None);
        }
        8 => store.restart(),
        _ => {
            let change = |diagram: &mut Diagram| {
                change_at_random(diagram, random);
                Ok("Random".to_owned())
            };
            workspace.edit(id, &me(), PLAIN, change).unwrap();
        }
    }
}

#[test]
fn any_run_replays_undoes_to_its_start_and_leaves_nothing_dangling() {
    for seed in 0..12 {
        let (mut store, mut random) = (Store::new(), Rng::with_seed(seed));
        let mut states = vec![(1, store.state().diagram.clone())];
        for _ in 0..90 {
            act_at_random(&mut store, &mut random);
            let state = store.state();
            assert_eq!(faults(&state.diagram.schema), [], "seed {seed}");
            states.push((state.last_step, state.diagram.clone()));
        }
        store.restart();
        let journal = store.workspace.folder_of(store.id).join(JOURNAL_FILE);
        assert!(*store.state().head == replay(&journal).unwrap(), "seed {seed}");
        for (step, diagram) in random.choose_multiple(&states, 20) {
            assert!(store.workspace.diagram_at(store.id, *step).unwrap() == *diagram, "seed {seed}, step {step}");
        }
        while store.state().undo.is_some() {
            store.undo().unwrap();
        }
        assert!(store.state().diagram == states[0].1, "seed {seed}");
        let verdict = store.workspace.verify().unwrap().remove(0);
        assert!(verdict.message.ends_with("steps intact"), "seed {seed}: {}", verdict.message);
    }
}
