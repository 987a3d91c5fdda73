//! Every field of a document, in the order that answers give them.

use crate::shape::Shape::{self, *};

pub const SOURCES: &[&str] = &["database", "declared"];
pub const CATEGORIES: &[&str] = &["extraction", "inspection", "reconciliation", "drift", "lint"];
pub const SEVERITIES: &[&str] = &["error", "warning", "info"];
pub const CERTAINTIES: &[&str] = &["certain", "likely"];
/// Differences sort in the order of this list, and of the next.
pub const OBJECT_TYPES: &[&str] = &["table", "column", "primaryKey", "index", "foreignKey", "constraint"];
pub const CHANGES: &[&str] = &["missing", "extra", "changed"];
/// The arrays of a table.
pub const TABLE_MEMBERS: [&str; 4] = ["columns", "indexes", "foreignKeys", "constraints"];
/// The members of a table that have ids: the name of each kind, and its array.
pub const IDENTIFIED_MEMBERS: [(&str, &str); 3] =
    [("index", "indexes"), ("foreignKey", "foreignKeys"), ("constraint", "constraints")];
#[rustfmt::skip]
pub const FEATURES: &[&str] = &[
    "tables", "columns", "columnTypes", "defaults", "comments", "primaryKeys", "foreignKeys", "referentialActions",
    "indexes", "indexExpressions", "indexPredicates", "includedColumns", "uniqueConstraints", "checkConstraints",
    "models", "relationships",
];

/// A bare key stands for a non-empty string, which most fields are.
macro_rules! fields {
    ($($key:literal $(: $shape:expr)?),* $(,)?) => { Object(&[$(($key, fields!(@shape $($shape)?))),*]) };
    (@shape) => { Name };
    (@shape $shape:expr) => { $shape };
}

const COUNT: Shape = AtLeast(0);
const NAMES: Shape = List(&Name);
const MAYBE_NAME: Shape = Nullable(&Name);
const MAYBE_NAMES: Shape = Nullable(&NAMES);
const MAYBE_TEXT: Shape = Nullable(&Text);
const MAYBE_BOOL: Shape = Nullable(&Bool);
const EXTENSIONS: Shape = Optional(&Map(&Map(&Any)));
const PROVENANCE: Shape = Set(&OneOf(SOURCES));
const DRIFT: Shape = OptionalList(&fields! { "field": CamelCased, "database": Any, "declared": Any });

pub const DOCUMENT: Shape = fields! {
    "version", "source": OneOf(&["declared", "database", "combined"]),
    "generator": fields! { "name", "orm": MAYBE_TEXT }, "note": MAYBE_TEXT,
    "connections": List(&CONNECTION), "models": List(&MODEL), "relationships": List(&RELATIONSHIP),
    "links": List(&LINK), "derivedLinks": List(&DERIVED_LINK), "diagnostics": List(&DIAGNOSTIC),
    "comparisons": List(&COMPARISON), "migrations": List(&MIGRATION), "inferredAssociations": List(&ASSOCIATION),
    "extensions": EXTENSIONS,
};

const CONNECTION: Shape = fields! {
    "id", "name", "driver": Nullable(&Word), "defaultSchema": MAYBE_TEXT,
    "coverage": fields! { "database": Nullable(&COVERAGE), "declared": Nullable(&COVERAGE) },
    "tables": List(&TABLE), "extensions": EXTENSIONS,
};

const COVERAGE: Shape = fields! {
    "complete": Bool, "schemas": MAYBE_NAMES,
    "features": MapWithKnown(FEATURES, &OneOf(&["complete", "partial", "unavailable", "not_applicable"])),
};

const TABLE: Shape = fields! {
    "id", "name", "provenance": PROVENANCE, "schema": MAYBE_TEXT, "comment": MAYBE_TEXT, "note": MAYBE_TEXT,
    "owner": fields! { "kind": OneOf(&["application", "framework", "package"]), "package": MAYBE_TEXT },
    "primaryKey": NAMES, "columns": List(&COLUMN), "indexes": List(&INDEX), "foreignKeys": List(&FOREIGN_KEY),
    "constraints": List(&CONSTRAINT), "drift": DRIFT, "extensions": EXTENSIONS,
};

const COLUMN: Shape = fields! {
    "name", "type": Text, "nullable": Bool, "provenance": PROVENANCE, "typeName": MAYBE_TEXT,
    "autoIncrement": MAYBE_BOOL, "timezone": MAYBE_BOOL, "collation": MAYBE_TEXT,
    "enum": Nullable(&fields! { "name": MAYBE_TEXT, "values": List(&Text) }),
    "default": Nullable(&fields! {
        "kind": OneOf(&["literal", "expression", "sequence", "identity", "raw"]), "value": Text,
    }),
    "ormDefault": Nullable(&fields! {
        "kind": OneOf(&["scalar", "callable", "sequence", "expression"]), "value": Text,
    }),
    "generated": Nullable(&fields! { "kind": Nullable(&OneOf(&["stored", "virtual"])), "expression": Text }),
    "comment": MAYBE_TEXT, "note": MAYBE_TEXT, "drift": DRIFT, "extensions": EXTENSIONS,
};

const INDEX: Shape = fields! {
    "id", "name": MAYBE_TEXT, "parts": List(&INDEX_PART), "unique": Bool, "provenance": PROVENANCE, "expression": Bool,
    "backs": Nullable(&fields! { "kind": OneOf(&["primary_key", "unique_constraint"]), "constraint": MAYBE_NAME }),
    "method": MAYBE_TEXT, "partial": Bool, "predicate": MAYBE_TEXT, "included": NAMES,
    "dialectOptions": Optional(&Map(&DIALECT_ENTRY)), "drift": DRIFT, "extensions": EXTENSIONS,
};

const INDEX_PART: Shape = fields! {
    "column": MAYBE_NAME, "expression": MAYBE_NAME, "order": Nullable(&OneOf(&["asc", "desc"])),
    "nulls": Nullable(&OneOf(&["first", "last"])), "length": Nullable(&AtLeast(1)), "collation": MAYBE_TEXT,
    "opclass": MAYBE_TEXT,
};

const DIALECT_ENTRY: Shape = fields! {
    "method": Optional(&MAYBE_TEXT), "predicate": Optional(&MAYBE_TEXT), "included": Optional(&NAMES),
    "options": Optional(&Map(&Any)),
};

const ACTION: Shape = Nullable(&OneOf(&["CASCADE", "SET NULL", "SET DEFAULT", "RESTRICT", "NO ACTION"]));

const FOREIGN_KEY: Shape = fields! {
    "id", "name": MAYBE_TEXT, "columns": NonEmpty(&Name), "foreignTable", "foreignColumns": NonEmpty(&Name),
    "provenance": PROVENANCE, "onUpdate": ACTION, "onDelete": ACTION, "deferrable": MAYBE_BOOL,
    "initially": Nullable(&OneOf(&["DEFERRED", "IMMEDIATE"])), "drift": DRIFT, "extensions": EXTENSIONS,
};

const CONSTRAINT: Shape = fields! {
    "id", "kind": OneOf(&["unique", "check"]), "name": MAYBE_TEXT, "provenance": PROVENANCE, "columns": NAMES,
    "expression": MAYBE_TEXT, "drift": DRIFT, "extensions": EXTENSIONS,
};

const CODE_PLACE: Shape = Nullable(&fields! { "file", "line": Nullable(&AtLeast(1)) });

const MODEL: Shape = fields! {
    "id", "className", "tables": NAMES, "primaryKey": NAMES, "source": CODE_PLACE, "extensions": EXTENSIONS,
};

const ENDPOINT: Shape = fields! { "table", "columns": NonEmpty(&Name) };

const RELATIONSHIP: Shape = fields! {
    "id", "name", "model", "table", "relatedModel": MAYBE_NAME, "relatedTable": MAYBE_NAME, "type",
    "cardinality": OneOf(&["one-to-one", "one-to-many", "many-to-one", "many-to-many"]),
    "collection": Bool, "readOnly": Bool, "keys": Nullable(&fields! { "from": ENDPOINT, "to": ENDPOINT }),
    "pivot": Nullable(&fields! {
        "table", "parentColumns": NAMES, "parentPivotColumns": NAMES, "relatedColumns": NAMES,
        "relatedPivotColumns": NAMES, "columns": NAMES,
    }),
    "polymorphic": Nullable(&fields! { "typeColumn", "idColumn", "typeValue": MAYBE_TEXT }),
    "through": MAYBE_NAMES, "join": Nullable(&fields! { "primary": MAYBE_TEXT, "secondary": MAYBE_TEXT }),
    "constraints": List(&Text), "inverse": MAYBE_NAME, "note": MAYBE_TEXT, "source": CODE_PLACE,
    "extensions": EXTENSIONS,
};

const LINK: Shape = fields! {
    "id", "from": ENDPOINT, "to": ENDPOINT, "foreignKey": MAYBE_NAME, "relationships": NAMES,
    "state": OneOf(&["both", "relationship", "foreign_key"]), "polymorphic": Bool, "note": MAYBE_TEXT,
};

const DERIVED_LINK: Shape = fields! { "id", "from", "to", "via": NonEmpty(&Name), "relationship" };

const DIAGNOSTIC: Shape = fields! {
    "kind", "category": OneOf(CATEGORIES), "severity": OneOf(SEVERITIES), "certainty": OneOf(CERTAINTIES),
    "subject": fields! {
        "type": OneOf(&[
            "document", "connection", "table", "column", "index", "foreignKey", "constraint", "model", "relationship",
            "link", "comparison", "migration", "inferredAssociation",
        ]),
        "id": MAYBE_NAME, "columns": MAYBE_NAMES, "label": MAYBE_TEXT,
    },
    "message": Text, "extensions": EXTENSIONS, "id",
};

const SCOPE: Shape = fields! { "connection", "schema": MAYBE_NAME };

const COMPARISON: Shape = fields! {
    "id", "baseline": SCOPE, "target": SCOPE, "complete": Bool, "omitted": COUNT,
    "summary": fields! { "missing": COUNT, "extra": COUNT, "changed": COUNT },
    "differences": List(&DIFFERENCE), "extensions": EXTENSIONS,
};

const SIDE: Shape = Nullable(&fields! { "table", "id": MAYBE_NAME, "label" });

const DIFFERENCE: Shape = fields! {
    "id", "change": OneOf(CHANGES), "objectType": OneOf(OBJECT_TYPES), "key": NonEmpty(&Name),
    "baseline": SIDE, "target": SIDE, "fields": List(&fields! { "field", "baseline": Any, "target": Any }),
    "severity": OneOf(SEVERITIES), "certainty": OneOf(CERTAINTIES), "extensions": EXTENSIONS,
};

const MIGRATION: Shape = fields! {
    "id", "connection", "provider": Word, "schema": MAYBE_NAME, "versionTable": MAYBE_NAME,
    "history": Nullable(&fields! {
        "revisions": List(&fields! { "id", "parents": NAMES, "branchLabels": NAMES }), "heads": NAMES, "missing": NAMES,
    }),
    "current": MAYBE_NAMES, "pending": MAYBE_NAMES,
    "status": OneOf(&["up_to_date", "behind", "diverged", "uninitialized", "unknown"]),
    "unknownRevisions": NAMES, "coverage": List(&COVERAGE_ROW), "extensions": EXTENSIONS,
};

const COVERAGE_ROW: Shape = fields! {
    "table": MAYBE_NAME, "name", "declared": Bool, "autogenerate": OneOf(&["included", "excluded", "unknown"]),
    "migrationManaged": OneOf(&["yes", "no", "unknown"]), "certainty": OneOf(CERTAINTIES),
    "evidence": List(&fields! {
        "kind": OneOf(&["create_table", "drop_table", "include_filter", "version_table", "model"]), "detail": Text,
    }),
};

const ASSOCIATION: Shape = fields! {
    "id", "model", "relatedModel", "table", "relatedTable", "kind": OneOf(&["foreign_key", "association_table"]),
    "via": MAYBE_NAME, "cardinality": OneOf(&["many-to-one", "one-to-one", "many-to-many"]),
    "foreignKeys": NonEmpty(&Name), "links": NAMES, "confidence": OneOf(&["high", "medium", "low"]),
    "evidence": NonEmpty(&fields! {
        "kind": OneOf(&["foreign_key", "primary_key", "unique_constraint", "unique_index", "model_mapping"]),
        "id", "confirmed": Bool,
    }),
    "ambiguities": List(&Word), "extensions": EXTENSIONS,
};
