//! Two sides edit a small schema, and the merge is read back in words.

use crate::*;

const USERS: TableId = TableId(1);
const POSTS: TableId = TableId(2);

fn base() -> Diagram {
    let mut diagram = Diagram::default();
    for (id, name, columns) in [(USERS, "users", ["id", "name", "age"]), (POSTS, "posts", ["id", "author", "body"])] {
        let columns = columns.map(|name| Column::new(name, DataType::new("integer"))).to_vec();
        diagram.schema.tables.insert(Table { id, columns, ..Table::new(diagram.schema.qualify(name)) });
        diagram.sheet.placements.insert(id, Placement::default());
    }
    diagram
}

fn edited(base: &Diagram, table: TableId, edit: impl FnOnce(&mut Table)) -> Diagram {
    let mut diagram = base.clone();
    diagram.schema.tables.update(table, edit);
    diagram
}

fn columns(diagram: &Diagram, table: TableId) -> Vec<String> {
    diagram.schema.columns_of(table).iter().map(|column| format!("{} {}", column.name, column.data_type)).collect()
}

fn words(merged: &Merged) -> Vec<String> {
    merged.conflicts.iter().map(Conflict::to_string).collect()
}

#[test]
fn different_fields_and_columns_merge_cleanly() {
    let base = base();
    let ours = edited(&base, USERS, |table| {
        table.columns[1].name = "title".into();
        table.columns.push(Column::new("ours", DataType::new("text")));
    });
    let theirs = edited(&base, USERS, |table| {
        table.columns[1].data_type = DataType::new("text");
        table.columns.swap(0, 1);
        table.columns[2] = Column::new("theirs", DataType::new("date"));
    });
    let merged = merge(&base, &ours, &theirs);
    assert_eq!(merged.conflicts, []);
    assert_eq!(columns(&merged.diagram, USERS), ["title text", "ours text", "id integer", "theirs date"]);
}

#[test]
fn one_field_set_twice_is_a_conflict_that_can_go_either_way() {
    let base = base();
    let ours = edited(&base, USERS, |table| {
        table.columns[2] =
            Column { name: "years".into(), data_type: DataType::new("real"), ..table.columns[2].clone() };
    });
    let theirs = edited(&base, USERS, |table| table.columns[2].data_type = DataType::new("bigint"));
    let mut merged = merge(&base, &ours, &theirs);
    assert_eq!(words(&merged), ["column users.years: yours: type real; theirs: type bigint"]);
    assert_eq!(merged.diagram, ours);
    take_theirs(&mut merged.diagram, &merged.conflicts, &theirs);
    assert_eq!(columns(&merged.diagram, USERS)[2], "years bigint");
}

#[test]
fn a_key_to_a_table_that_the_other_side_dropped_never_dangles() {
    let base = base();
    let ours = edited(&base, POSTS, |table| {
        let key = ForeignKey::new(vec![table.columns[1].id], USERS, vec![base.schema.columns_of(USERS)[0].id]);
        table.constraints.push(Constraint::new(Some("by".into()), ConstraintKind::ForeignKey(key)));
    });
    let mut theirs = base.clone();
    theirs.schema.tables.remove(USERS);
    theirs.sheet.placements.remove(&USERS);
    for (ours, theirs) in [(&ours, &theirs), (&theirs, &ours)] {
        let mut merged = merge(&base, ours, theirs);
        assert_eq!(merged.conflicts[0].subject, "foreign key by on posts needs table users, which is gone");
        assert_eq!(&merged.diagram, ours);
        take_theirs(&mut merged.diagram, &merged.conflicts, theirs);
        assert_eq!(&merged.diagram, theirs);
    }
}

#[test]
fn two_renames_to_one_name_clash() {
    let base = base();
    let [ours, theirs] = [USERS, POSTS].map(|id| edited(&base, id, |table| table.name.name = "things".into()));
    let merged = merge(&base, &ours, &theirs);
    assert_eq!(merged.conflicts[0].subject, "table things is there twice");
    assert_eq!(merged.diagram, ours);
}

#[test]
fn a_new_check_on_a_column_that_the_other_side_renamed_is_a_conflict() {
    let base = base();
    let ours = edited(&base, USERS, |table| table.columns[2].name = "years".into());
    let theirs = edited(&base, USERS, |table| {
        let check = Check { expression: "age > 0".to_owned(), columns: vec![table.columns[2].id] };
        table.constraints.push(Constraint::new(None, ConstraintKind::Check(check)));
    });
    let merged = merge(&base, &ours, &theirs);
    assert_eq!(merged.conflicts[0].subject, "check on users relies on column users.years as it was before");
}

#[test]
fn a_new_view_of_something_that_the_other_side_renamed_is_a_conflict_over_that_name_alone() {
    let base = base();
    let mut viewing = edited(&base, USERS, |table| table.columns[2].comment = Some("In years".into()));
    let depends_on = [Dependency::Table(USERS), Dependency::Column(USERS, base.schema.columns_of(USERS)[2].id)];
    let view = serde_json::json!({"id": TableId(3), "name": base.schema.qualify("ages"), "query": "SELECT age FROM users", "depends_on": depends_on});
    viewing.schema.views.insert(serde_json::from_value::<View>(view).unwrap());
    let renames: [fn(&mut Table); 2] = [|it| it.columns[2].name = "years".into(), |it| it.name.name = "people".into()];
    for (rename, subject) in renames.into_iter().zip(["column users.years", "table people"]) {
        let renaming = edited(&base, USERS, rename);
        let both = edited(&renaming, USERS, |table| table.columns[2].comment = Some("In years".into()));
        for (ours, theirs, results) in
            [(&renaming, &viewing, [&both, &viewing]), (&viewing, &renaming, [&viewing, &both])]
        {
            let mut merged = merge(&base, ours, theirs);
            assert_eq!(merged.conflicts[0].subject, format!("view ages calls {subject} by another name"));
            assert_eq!(&merged.diagram, results[0]);
            take_theirs(&mut merged.diagram, &merged.conflicts, theirs);
            assert_eq!(&merged.diagram, results[1]);
        }
    }
}

#[test]
fn a_new_generated_column_needs_the_names_that_it_spells() {
    let base = base();
    let theirs = edited(&base, USERS, |table| {
        let generated = Some(Box::new(Generated { expression: "age * 12".into(), stored: true }));
        table.columns.push(Column { generated, ..Column::new("months", DataType::new("integer")) });
    });
    let edits: [fn(&mut Table); 2] = [|it| it.columns[2].name = "years".into(), |it| it.columns.truncate(2)];
    for ours in edits.map(|edit| edited(&base, USERS, edit)) {
        let merged = merge(&base, &ours, &theirs);
        assert_eq!((merged.conflicts.len(), merged.diagram), (1, ours));
    }
}

#[test]
fn enum_labels_and_group_members_merge_one_by_one() {
    let (mut base, mood, group) = (base(), TypeId(3), GroupId(4));
    let (name, kind) = (base.schema.qualify("mood"), TypeKind::Enum(vec![Label::new("calm")]));
    base.schema.types.insert(UserType { id: mood, name, kind, comment: None, former_names: Vec::new() });
    base.sheet.groups.insert(group, Group::default().into());
    let [ours, theirs] = [("glad", USERS), ("sad", POSTS)].map(|(label, table)| {
        let mut side = base.clone();
        side.schema.types.update(mood, |mood| {
            if let TypeKind::Enum(labels) = &mut mood.kind {
                labels.push(Label::new(label));
            }
        });
        side.sheet.groups.insert(group, Group { tables: [table].into(), ..Group::default() }.into());
        side.sheet.placements.insert(USERS, Placement { at: Point::new(table.0 as i32, 0), pinned: false });
        side
    });
    let Merged { diagram, conflicts } = merge(&base, &ours, &theirs);
    assert_eq!(conflicts, []);
    assert!(matches!(&diagram.schema.types.get(mood).unwrap().kind, TypeKind::Enum(labels) if labels.len() == 3));
    assert_eq!(diagram.sheet.groups[&group].tables, [USERS, POSTS].into());
    assert_eq!(diagram.sheet.placements, ours.sheet.placements);
}

#[test]
fn a_column_that_both_sides_added_is_one_column() {
    let base = base();
    let add =
        |data_type| edited(&base, USERS, |table| table.columns.push(Column::new("state", DataType::new(data_type))));
    let theirs = add("text");
    let same = merge_by_name(&base, &add("text"), &theirs);
    assert_eq!((same.diagram, same.conflicts), (theirs.clone(), Vec::new()));
    let different = merge_by_name(&base, &add("date"), &theirs);
    assert_eq!(words(&different), ["column users.state: yours: type date; theirs: type text"]);
}
