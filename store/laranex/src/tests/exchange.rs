//! Import and export.

use crowfoot_schema::*;
use itertools::Itertools;
use serde_json::json;

use super::*;
use crate::json::{Style, parse};
use crate::{export, export_comparison};

fn choir() -> Schema {
    load(CHOIR).import(Some("main"), None).unwrap().schema
}

#[test]
fn with_several_connections_the_person_picks_one() {
    let snapshot = load(CHOIR);
    let message = |name| snapshot.import(name, None).unwrap_err().to_string();
    assert!(message(None).ends_with(r#"pick one with --connection: ["main", "tour"]"#));
    assert!(message(Some("x")).ends_with(r#"it has ["main", "tour"]"#));
    let tour = snapshot.import(Some("tour"), None).unwrap().schema;
    assert_eq!((tour.dialect, tour.tables.len()), (Dialect::Sqlite, 1));
}

#[test]
fn a_connection_without_a_driver_takes_the_dialect_asked_for() {
    let snapshot = load(&edited(CHOIR, "/connections/0/driver", json!(null)));
    assert_eq!(snapshot.import(Some("main"), Some(Dialect::MySql)).unwrap().schema.dialect, Dialect::MySql);
    assert!(snapshot.import(Some("main"), None).unwrap().notices[0].contains("read as PostgreSQL"));
}

#[test]
fn relationships_without_a_foreign_key_become_virtual_relations() {
    let schema = choir();
    let relations = schema.relations().map(|(child, constraint, key)| {
        let (column, parent) = (child.column_names(&key.columns).join(","), schema.short_name(key.parent));
        format!("{}.{column} > {parent}: {}", child.name.name, constraint.kind.noun())
    });
    let expected = [
        "parts.singer_id > singers: foreign key",
        "parts.song_id > music.songs: virtual relation",
        "singers.mentor_id > singers: virtual relation",
        "songs.soloist_id > singers: foreign key",
    ];
    assert_eq!(relations.sorted().collect_vec(), expected);
}

#[test]
fn import_makes_what_the_columns_and_indexes_imply() {
    let schema = choir();
    let singers = schema.find_table("singers").unwrap();
    assert!(schema.user_type(&singers.columns[2].data_type).is_some());
    assert!(schema.find(&schema.sequences, "singers_id_seq").is_some());
    assert_eq!(schema.namespaces.sorted()[0].name.name, "music");
    assert_eq!(singers.constraints[0].name.as_deref(), Some("singers_pkey"));
    assert_eq!(singers.column_names(singers.constraints[1].columns()), ["mentor_id", "id"]);
    let [index] = singers.indexes.as_slice() else { panic!("{:?}", singers.indexes) };
    assert_eq!(index.predicate.as_deref(), Some("voice = 'alto'"));
    assert_eq!(singers.column_names(&index.expression_columns), ["Straße", "voice"]);
}

#[test]
fn a_plain_unique_index_is_a_constraint_on_mysql_only() {
    let loose = edited(CHOIR, &format!("{SINGERS}/indexes/0/backs"), json!(null));
    for (driver, constraints, indexes) in [("postgresql", 3, 2), ("mysql", 4, 1)] {
        let schema =
            load(&edited(&loose, "/connections/0/driver", json!(driver))).import(Some("main"), None).unwrap().schema;
        let singers = schema.find_table("singers").unwrap();
        assert_eq!((singers.constraints.len(), singers.indexes.len()), (constraints, indexes), "{driver}");
    }
}

#[test]
fn an_export_is_canonical_and_reads_back_the_same() {
    let text = export(&choir());
    assert_eq!(parse(&text).unwrap().to_text(Style::Canonical), text);
    assert_eq!(export(&load(&text).import(None, None).unwrap().schema), text);
    let links = listed(
        &load(&text),
        "schema_get_table",
        json!({"table": r#"["default",null,"parts"]"#, "section": "links"}),
        "/state",
    );
    assert_eq!(
        links.as_array().unwrap().iter().map(|state| state.as_str().unwrap()).sorted().collect_vec(),
        ["foreign_key", "relationship"]
    );
}

#[test]
fn a_comparison_lists_each_schema_s_differences() {
    let (old, mut new) = (choir(), choir());
    new.tables.update(new.find_table("singers").unwrap().id, |singers| {
        singers.columns[1].nullable = true;
        singers.indexes.clear();
    });
    new.tables.insert(Table::new(QualifiedName::new(Some("music"), "scores")));
    let text = export_comparison(&old, &new);
    let snapshot = load(&text);
    let differences = |scope: &str, pointer| {
        listed(&snapshot, "schema_compare", json!({"section": "differences", "target": scope}), pointer)
    };
    assert_eq!(differences("new", "/difference/key"), json!([["singers", "Straße"], ["singers", "name", "by_street"]]));
    assert_eq!(
        differences("new", "/difference/fields"),
        json!([[{"field": "nullable", "baseline": false, "target": true}], []])
    );
    assert_eq!(differences("new:music", "/difference/change"), json!(["extra"]));
    assert!(refusal(&edited(&text, "/comparisons/0/omitted", json!(2))).contains("but omitted is 2"));

    let unchanged = load(&export_comparison(&old, &choir()));
    assert_eq!(listed(&unchanged, "schema_compare", json!({}), "/counts/differences"), json!([0, 0]));
}

const ODD_NAMES: [&str; 7] = ["", "a", "A", "a,b", "\"]:index:", "\n\0\\", "😀"];

/// Repeated and empty names, untyped columns, and keys to nowhere.
fn odd_schema(random: &mut fastrand::Rng) -> Schema {
    let mut schema = Schema::new(random.choice(Dialect::ALL).unwrap());
    let mut tables = Vec::new();
    for name in random.choose_multiple(ODD_NAMES, 4) {
        let namespace = schema.dialect.default_schema().and_then(|default| random.choice([default, "a:b"]));
        let columns =
            random.choose_multiple(ODD_NAMES, 3).into_iter().map(|name| Column::new(name, DataType::default()));
        tables.push(Table { columns: columns.collect(), ..Table::new(QualifiedName::new(namespace, name)) });
    }
    for mut table in tables.clone() {
        for place in 0..random.usize(..8) {
            let (name, parent) = (random.choice(ODD_NAMES).unwrap(), random.choice(&tables).unwrap());
            let [own, other] = [&table, parent].map(|table| random.choice(&table.columns).unwrap().id);
            let relation = ForeignKey::new(vec![own], parent.id, vec![other]);
            let kind = match random.u8(..5) {
                _ if place == 0 => ConstraintKind::PrimaryKey(Key::new(vec![own])),
                0 => ConstraintKind::Unique(Key::new(vec![own])),
                1 => ConstraintKind::Check(Check { expression: name.to_owned(), columns: vec![own] }),
                2 => ConstraintKind::VirtualRelation(relation),
                3 => ConstraintKind::ForeignKey(ForeignKey { parent: TableId::random(), ..relation }),
                _ => ConstraintKind::ForeignKey(relation),
            };
            table.constraints.push(Constraint::new(random.bool().then(|| name.into()), kind));
            let target =
                if random.bool() { IndexTarget::Column(own) } else { IndexTarget::Expression(name.to_owned()) };
            table.indexes.push(Index::new(name, vec![IndexPart::new(target)]));
        }
        schema.tables.insert(table);
    }
    schema
}

#[test]
fn any_schema_exports_as_a_valid_document() {
    let mut random = fastrand::Rng::with_seed(9);
    for _ in 0..60 {
        let (old, new) = (odd_schema(&mut random), odd_schema(&mut random));
        assert_eq!(load(&export(&old)).import(None, None).unwrap().schema.tables.len(), old.tables.len());
        assert_eq!(load(&export_comparison(&old, &new)).import(Some("new"), None).unwrap().schema.dialect, new.dialect);
    }
}

#[test]
fn text_that_is_not_one_expression_is_left_out_with_a_notice() {
    let default = json!({"kind": "expression", "value": "1); DROP TABLE songs; --"});
    let document = edited(CHOIR, &format!("{SINGERS}/columns/1/default"), default);
    let imported = load(&document).import(Some("main"), None).unwrap();
    assert_eq!(imported.schema.find_table("singers").unwrap().columns[1].default, None);
    assert!(imported.notices.iter().any(|notice| notice.starts_with("left out the default of public.singers.")));
}

#[test]
fn an_export_too_large_to_serve_is_warned_of() {
    let largest = " ".repeat(crate::MAX_SNAPSHOT_BYTES as usize);
    assert_eq!(crate::size_warning(&largest), None);
    assert!(crate::size_warning(&(largest + " ")).is_some_and(|warning| warning.contains("32 MiB")));
}
