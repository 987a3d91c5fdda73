//! A small folder in each tool's convention.

use tempfile::TempDir;

use super::*;

const CREATE: &str = "CREATE TABLE kiln (id int);\n";
const ADD: &str = "ALTER TABLE kiln ADD heat int;\n";
const DROP: &str = "DROP TABLE kiln;\n";

fn folder_of(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    folder
}

fn load(folder: &TempDir) -> Result<Loaded, Error> {
    crate::read(folder.path().to_str().unwrap(), &Options::default(), &Progress::default())
}

/// The columns of `kiln` after each migration.
fn states(folder: &TempDir) -> Vec<String> {
    let loaded = load(folder).unwrap();
    assert_eq!(loaded.problems, []);
    let columns = |schema: &Schema| {
        schema.find_table("kiln").unwrap().columns.iter().map(|column| column.name.to_string()).collect::<Vec<_>>()
    };
    loaded.migrations.iter().map(|(_, schema)| columns(schema).join(" ")).collect()
}

fn conventions() -> Vec<(Tool, TempDir)> {
    let marked = |up, down, sql| format!("-- {up}\r\n{sql}-- {down}\r\n{DROP}");
    let [goose, dbmate] = [("+goose Up", "+goose Down"), ("migrate:up", "migrate:down")]
        .map(|(up, down)| [CREATE, ADD].map(|sql| marked(up, down, sql)));
    let journal = r#"{"dialect": "sqlite", "entries": [{"idx": 0, "tag": "0000_z"}, {"idx": 1, "tag": "0001_a"}]}"#;
    let own_table = format!("{ADD}ALTER TABLE schema_migrations ADD x int;");
    let folders: [(Tool, &[(&str, &str)]); 8] = [
        (Tool::Prisma, &[("0_a/migration.sql", CREATE), ("20200101000000_b/migration.sql", ADD), ("seed.sql", DROP)]),
        (
            Tool::Drizzle,
            &[("meta/_journal.json", journal), ("0000_z.sql", CREATE), ("0001_a.sql", ADD), ("0001_b.sql", DROP)],
        ),
        (Tool::Flyway, &[("V2__a.sql", CREATE), ("later/V10_1__b.sql", ADD), ("U2__a.sql", DROP), ("notes.sql", DROP)]),
        (
            Tool::GolangMigrate,
            &[("2_a.up.sql", CREATE), ("2_a.down.sql", DROP), ("10_b.up.sql", &own_table), ("3_x.sql", DROP)],
        ),
        (Tool::Goose, &[("9_a.sql", &goose[0]), ("10_b.sql", &goose[1])]),
        (Tool::Dbmate, &[("20200101000000_a.sql", &dbmate[0]), ("29990101000000_b.sql", &dbmate[1])]),
        (Tool::Sqlx, &[("0001_a.sql", CREATE), ("0002_scale_down.sql", ADD), (".0003_c.sql", DROP)]),
        (
            Tool::Diesel,
            &[
                ("00000000000000_a/up.sql", CREATE),
                ("00000000000000_a/down.sql", DROP),
                ("2020-01-01-000000_b/up.sql", ADD),
            ],
        ),
    ];
    folders.into_iter().map(|(tool, files)| (tool, folder_of(files))).collect()
}

#[test]
fn each_convention_is_replayed_in_order_and_continued() {
    for (tool, directory) in conventions() {
        let folder = Folder::open(directory.path()).unwrap().unwrap();
        assert_eq!(folder.tool, tool);
        assert_eq!(states(&directory), ["id", "id heat"], "{tool}");

        let up = "ALTER TABLE kiln ADD glaze text DEFAULT ';';\nALTER TABLE kiln DROP heat;";
        let new = NewMigration {
            name: "../Add glaze",
            up,
            down: Some(DROP),
            dialect: folder.dialect(),
            runs_in_transaction: false,
        };
        let written = folder.save_next(&new).unwrap();
        assert!(
            written
                .iter()
                .all(|path| path.starts_with(directory.path()) && path.to_str().unwrap().contains("_add_glaze"))
        );
        assert_eq!(states(&directory), ["id", "id heat", "id glaze"], "{tool}");
    }
}

#[test]
fn saving_never_overwrites() {
    let directory = folder_of(&[("1_a.up.sql", CREATE), ("2_b.down.sql", "mine")]);
    let new =
        NewMigration { name: "b", up: ADD, down: Some(DROP), dialect: Dialect::Postgres, runs_in_transaction: true };
    assert!(Folder::open(directory.path()).unwrap().unwrap().save_next(&new).is_err());
    assert_eq!(std::fs::read_to_string(directory.path().join("2_b.down.sql")).unwrap(), "mine");
    assert!(!directory.path().join("2_b.up.sql").exists());
}

#[test]
fn flyway_has_baselines_repeatables_and_placeholders() {
    let directory = folder_of(&[
        ("V1__old.sql", DROP),
        ("B1.0__all.sql", "CREATE TABLE ${schema}.kiln (id int DEFAULT ${first-id});"),
        ("R__last.sql", "ALTER TABLE kiln DROP id;"),
        ("V1.1__heat.sql", "ALTER TABLE kiln ADD ${column} int;"),
        ("flyway.conf", "flyway.placeholders.column=heat"),
    ]);
    assert_eq!(states(&directory), ["id", "id heat", "heat"]);
    let twice = folder_of(&[("mysql/V1__a.sql", CREATE), ("sqlite/V1__a.sql", CREATE)]);
    assert!(load(&twice).unwrap_err().to_string().contains("have the same version"));
}

#[test]
fn alembic_revisions_follow_their_parents_and_keep_their_lines() {
    let later = format!("-- Running upgrade a -> b\n{ADD}-- Running upgrade b -> c\nALTER TABLE missing ADD x int;");
    let loaded = load(&folder_of(&[
        ("again.sql", &later),
        ("first.sql", &format!("BEGIN;\n-- Running upgrade  -> a\n{CREATE}COMMIT;")),
    ]))
    .unwrap();
    assert_eq!(loaded.migrations.iter().map(|(name, _)| name).collect::<Vec<_>>(), ["a", "b", "c"]);
    assert_eq!(loaded.problems.iter().map(|problem| problem.line).collect::<Vec<_>>(), [4]);
}

#[test]
fn the_up_part_keeps_its_line_numbers() {
    let script = "\u{feff}-- +goose Down\nDROP TABLE a;\n-- +goose Up\nCREATE TABLE a ();";
    let bytes: Vec<_> = script.encode_utf16().flat_map(u16::to_be_bytes).collect();
    assert_eq!(up_part(Path::new("1_a.sql"), &bytes), b"\n\n-- +goose Up\nCREATE TABLE a ();");
}

#[test]
fn one_migration_read_alone_only_goes_up() {
    let directory = folder_of(&[("1_a.sql", &format!("-- migrate:up\n{CREATE}-- migrate:down\n{DROP}"))]);
    let file = directory.path().join("1_a.sql");
    let loaded = crate::read(file.to_str().unwrap(), &Options::default(), &Progress::default()).unwrap();
    assert_eq!(loaded.diagram.schema.tables.len(), 1);
}

#[test]
fn a_down_part_is_found_whatever_ends_the_lines() {
    for end in ["\n", "\r\n", "\r"] {
        let script = ["-- +goose Up", "CREATE TABLE a (b int);", "-- +goose Down", "DROP TABLE a;"].join(end);
        let up = String::from_utf8(super::up_part("1_a.sql".as_ref(), script.as_bytes())).unwrap();
        assert_eq!(up, format!("-- +goose Up{end}CREATE TABLE a (b int);{end}\n\n"));
    }
}
