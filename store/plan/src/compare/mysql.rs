//! Forgives what MySQL and MariaDB fill in or add by themselves.

use crowfoot_schema::*;

use super::keep;

pub fn respell(old: &Table, new: &mut Table, dialect: Dialect) {
    for column in &mut new.columns {
        if let Some(before) = old.column(column.id) {
            keep(&before.data_type, &mut column.data_type, |old, new| without_width(old) == without_width(new));
            let tables = [&old.options, &new.options];
            respell_character_set(before, column, tables);
        }
    }
    let collations = [&old.options, &new.options].map(|options| options.get("collate").cloned());
    if same_character_set([&old.options, &new.options].map(character_set), collations) {
        copy_option(&old.options, &mut new.options, "charset");
        copy_option(&old.options, &mut new.options, "collate");
    }
    for (name, default) in [("engine", "innodb"), ("row_format", "dynamic"), ("row_format", "default")] {
        if [&old.options, &new.options]
            .iter()
            .all(|all| all.get(name).is_none_or(|own| own.eq_ignore_ascii_case(default)))
        {
            copy_option(&old.options, &mut new.options, name);
        }
    }
    for constraint in &mut new.constraints {
        if let (Some(before), ConstraintKind::ForeignKey(key)) =
            (old.constraint(constraint.id).and_then(Constraint::relation), &mut constraint.kind)
        {
            let refuses = |action: &Action| matches!(action, Action::NoAction | Action::Restrict);
            keep(&before.on_delete, &mut key.on_delete, |old, new| refuses(old) && refuses(new));
            keep(&before.on_update, &mut key.on_update, |old, new| refuses(old) && refuses(new));
        }
    }
    respell_unique_indexes(old, new, dialect);
    respell_memory_methods(old, new);
    respell_implicit_indexes(old, new);
}

/// The 11 of `int(11)` only tells a client how wide to print.
fn without_width(data_type: &DataType) -> String {
    let is_cosmetic = data_type.family() == TypeFamily::Integer && !data_type.as_str().starts_with("tinyint(1)");
    if is_cosmetic && !data_type.as_str().contains("zerofill") { data_type.base() } else { data_type.to_string() }
}

fn copy_option(old: &Options, new: &mut Options, name: &str) {
    match old.get(name) {
        Some(value) => new.insert(name.into(), value.clone()),
        None => new.shift_remove(name),
    };
}

fn set_of(collation: &str) -> String {
    collation.split('_').next().unwrap_or(collation).to_owned()
}

fn character_set(options: &Options) -> Option<String> {
    options.get("charset").cloned().or_else(|| options.get("collate").map(|collation| set_of(collation)))
}

/// Whatever one side does not state is the server's default, which a file cannot know. No server
/// has a binary or case-sensitive default.
fn same_character_set([old_set, new_set]: [Option<String>; 2], collations: [Option<String>; 2]) -> bool {
    let same_collation = match collations {
        [Some(old), Some(new)] => old == new,
        [Some(only), None] | [None, Some(only)] => only.ends_with("_ci") || only == "binary",
        [None, None] => true,
    };
    same_collation && old_set.zip(new_set).is_none_or(|(old, new)| old == new)
}

/// A column that states neither character set nor collation has its table's.
fn respell_character_set(old: &Column, new: &mut Column, [old_table, new_table]: [&Options; 2]) {
    let effective = |column: &Column, table: &Options| match (&column.collation, column.options.get("charset")) {
        (Some(collation), _) => (Some(set_of(collation)), Some(collation.to_string())),
        (None, Some(set)) => (Some(set.clone()), None),
        (None, None) => (character_set(table), table.get("collate").cloned()),
    };
    let ((old_set, old_collation), (new_set, new_collation)) = (effective(old, old_table), effective(new, new_table));
    let is_known = old_set.is_some() && new_set.is_some();
    if is_known && same_character_set([old_set, new_set], [old_collation, new_collation]) {
        new.collation.clone_from(&old.collation);
        copy_option(&old.options, &mut new.options, "charset");
    }
}

/// A unique index and a unique constraint are one thing to these engines.
fn respell_unique_indexes(old: &Table, new: &mut Table, dialect: Dialect) {
    let is_twin = |constraint: &Constraint, index: &Index| {
        matches!(&constraint.kind, ConstraintKind::Unique(key) if *key == Key::new(index.columns().collect()))
            && index.unique
            && index.parts.iter().all(|part| *part == IndexPart::new(part.target.clone()) && part.column().is_some())
            && constraint.name.as_ref().is_some_and(|name| dialect.same_name(name, &index.name))
    };
    for constraint in &old.constraints {
        if let Some(twin) = new.indexes.iter().position(|index| is_twin(constraint, index)) {
            new.indexes.remove(twin);
            new.constraints.retain(|other| other.id != constraint.id);
            new.constraints.push(constraint.clone());
        }
    }
    for index in &old.indexes {
        if let Some(twin) = new.constraints.iter().position(|constraint| is_twin(constraint, index)) {
            new.constraints.remove(twin);
            new.indexes.retain(|other| other.id != index.id);
            new.indexes.push(index.clone());
        }
    }
}

/// In a `MEMORY` table an index is by hash, whether or not it says so.
fn respell_memory_methods(old: &Table, new: &mut Table) {
    if new.options.get("engine").is_none_or(|engine| engine != "MEMORY") {
        return;
    }
    let is_btree = |options: &Options| options.get("using").is_some_and(|method| method == "btree");
    let is_same = |old: &Options, new: &Options| is_btree(old) == is_btree(new);
    for key in &mut new.constraints {
        if let Some(before) = old.constraint(key.id).filter(|before| is_same(&before.options, &key.options)) {
            copy_option(&before.options, &mut key.options, "using");
        }
    }
    for index in &mut new.indexes {
        let before = old.indexes.iter().find(|before| before.id == index.id);
        if let Some(before) = before.filter(|it| is_same(&it.options, &index.options)) {
            copy_option(&before.options, &mut index.options, "using");
            index.method.clone_from(&before.method);
        }
    }
}

/// The engine makes an index for a foreign key that has none, and will not let it go.
fn respell_implicit_indexes(old: &Table, new: &mut Table) {
    let has = |table: &Table, index: &Index| table.indexes.iter().any(|other| other.id == index.id);
    for index in &old.indexes {
        let columns: Vec<_> = index.columns().collect();
        let serves_key = !index.unique && new.foreign_keys().any(|(_, key)| key.columns == columns);
        if serves_key && !has(new, index) && !is_indexed(new, &columns) {
            new.indexes.push(index.clone());
        }
    }
    for before in &old.indexes {
        let names = new
            .indexes
            .iter()
            .map(|own| &own.name)
            .chain(new.constraints.iter().filter_map(|own| own.key().and(own.name.as_ref())));
        let is_free = names.into_iter().all(|name| *name != before.name);
        let index = new.indexes.iter_mut().find(|index| index.id == before.id && index.parts == before.parts);
        if let Some(index) = index.filter(|index| is_free && (index.implicit || before.implicit)) {
            index.name.clone_from(&before.name);
        }
    }
    // The old side came from a design that leaves such indexes to the engine.
    new.indexes.retain(|index| {
        let columns: Vec<_> = index.columns().collect();
        let was_left_out = old.foreign_keys().any(|(_, key)| key.columns == columns) && !is_indexed(old, &columns);
        index.unique || has(old, index) || !was_left_out
    });
}

fn is_indexed(table: &Table, columns: &[ColumnId]) -> bool {
    table.constraints.iter().filter_map(Constraint::key).any(|key| key.columns.starts_with(columns))
        || table.indexes.iter().any(|index| index.columns().take(columns.len()).eq(columns.iter().copied()))
}
