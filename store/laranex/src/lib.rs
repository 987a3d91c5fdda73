//! The laranex-schema document: validation, queries, import and export.
