//! Schemas, extensions, types, sequences, functions and triggers.

use crowfoot_connection::Row;
use crowfoot_schema::{
    DataType, Dependency, Dialect, Domain, DomainCheck, Extension, ExtensionId, Function, FunctionKind, Label,
    Namespace, NamespaceId, Options, QualifiedName, Sequence, SequenceOptions, Trigger, TriggerId, TypeKind, UserType,
    Volatility,
};

use super::catalog::{Catalog, attnum, oid, set, texts};

/// Without the white space and the semicolon that the engine puts around it.
pub(super) fn statement(text: &str) -> String {
    text.trim().trim_end_matches(';').to_owned()
}

pub(super) fn extension(row: &Row) -> Extension {
    Extension { id: ExtensionId::random(), name: QualifiedName::new(row.optional("nspname"), row.text("name")) }
}

pub(super) fn sequence_options(row: &Row) -> SequenceOptions {
    let (lowest, highest) = match row.text("type") {
        "smallint" => (i16::MIN.into(), i16::MAX.into()),
        "integer" => (i32::MIN.into(), i32::MAX.into()),
        _ => (i64::MIN, i64::MAX),
    };
    let number = |column| row.number::<i64>(column).unwrap_or_default();
    let unless = |column, default| Some(number(column)).filter(|&value| value != default);
    let ascends = number("seqincrement") > 0;
    SequenceOptions {
        data_type: row.optional("type").filter(|&name| name != "bigint").map(DataType::new),
        start: unless("seqstart", number(if ascends { "seqmin" } else { "seqmax" })),
        increment: unless("seqincrement", 1),
        min: unless("seqmin", if ascends { 1 } else { lowest }),
        max: unless("seqmax", if ascends { highest } else { -1 }),
        cache: unless("seqcache", 1),
        cycle: row.flag("seqcycle"),
    }
}

impl Catalog<'_> {
    pub(super) fn namespace(&self, row: &Row) -> Option<Namespace> {
        let is_default = row.optional("name") == Dialect::Postgres.default_schema();
        (!is_default && row.flag("is_usable") && !self.is_of_extension("pg_namespace", row)).then(|| Namespace {
            id: NamespaceId::random(),
            name: QualifiedName::new(None, row.text("name")),
            comment: self.comment("pg_namespace", row),
        })
    }

    pub(super) fn user_type(&self, row: &Row) -> Option<UserType> {
        let Dependency::Type(id) = self.id("pg_type", oid(row, "oid"))? else { return None };
        let check =
            |row: &Row| DomainCheck { name: row.text("name").into(), expression: row.text("expression").into() };
        let kind = match row.text("typtype") {
            "e" => TypeKind::Enum(texts(row, "labels").iter().map(|label| Label::new(label)).collect()),
            "c" => TypeKind::Composite(self.columns_of(oid(row, "typrelid"))),
            "d" => TypeKind::Domain(Domain {
                base: DataType::new(row.text("base")),
                not_null: row.flag("typnotnull"),
                default: row.optional("default").map(str::to_owned),
                collation: self.collation(oid(row, "collation")),
                checks: self.domain_checks.all(oid(row, "oid")).map(check).collect(),
            }),
            _ => TypeKind::Other(row.text("range").to_owned()),
        };
        Some(UserType {
            id,
            name: self.name(row),
            kind,
            comment: self.comment("pg_type", row),
            former_names: Vec::new(),
        })
    }

    pub(super) fn sequence(&self, row: &Row) -> Option<Sequence> {
        let Dependency::Sequence(id) = self.id("pg_class", oid(row, "oid"))? else { return None };
        let owner = self.sequence_owner(oid(row, "oid")).map(|link| (oid(link, "used"), attnum(link)));
        Some(Sequence {
            id,
            name: self.name(row),
            options: sequence_options(row),
            owned_by: owner.and_then(|(table, column)| self.table_id(table).zip(self.column_id(table, column))),
            comment: self.comment("pg_class", row),
        })
    }

    pub(super) fn function(&self, row: &Row) -> Option<Function> {
        let Dependency::Function(id) = self.id("pg_proc", oid(row, "oid"))? else { return None };
        let kind = match row.text("prokind") {
            "p" => FunctionKind::Procedure,
            "a" => FunctionKind::Aggregate,
            _ => FunctionKind::Function,
        };
        // What the catalog says of an aggregate's language and volatility is only a placeholder.
        let stated = |column| row.optional(column).filter(|_| kind != FunctionKind::Aggregate);
        Some(Function {
            id,
            name: self.name(row),
            kind,
            arguments: texts(row, "arguments").iter().map(|name| DataType::new(name)).collect(),
            returns: stated("returns").map(str::to_owned),
            language: stated("lanname").map(Into::into),
            volatility: match stated("provolatile") {
                Some("i") => Volatility::Immutable,
                Some("s") => Volatility::Stable,
                _ => Volatility::Volatile,
            },
            definition: statement(row.text("definition")),
            depends_on: self.depends_on("pg_proc", row),
            comment: self.comment("pg_proc", row),
        })
    }

    pub(super) fn trigger(&self, row: &Row) -> Option<Trigger> {
        let state = match row.text("tgenabled") {
            "D" => Some("disabled"),
            "A" => Some("always"),
            "R" => Some("replica"),
            _ => None,
        };
        let mut options = Options::new();
        set(&mut options, [("state", state)]);
        Some(Trigger {
            id: TriggerId::random(),
            name: self.name_beside_table(row)?,
            table: self.table_id(oid(row, "relation"))?,
            definition: statement(row.text("definition")),
            depends_on: self.depends_on("pg_trigger", row),
            options,
            comment: self.comment("pg_trigger", row),
        })
    }

    /// The object's name, in its table's schema.
    pub(super) fn name_beside_table(&self, row: &Row) -> Option<QualifiedName> {
        Some(QualifiedName { name: row.text("name").into(), ..self.name(self.relations.one(oid(row, "relation"))?) })
    }
}
