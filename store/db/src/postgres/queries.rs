//! The catalog queries. They are flat, and joined by the reader, so that no plan of the server's can
//! make them quadratic. Objects that come with PostgreSQL have ids below 16384.

use crowfoot_connection::{Failure, Row, Session};

pub(super) struct Rows {
    pub namespaces: Vec<Row>,
    pub extensions: Vec<Row>,
    pub relations: Vec<Row>,
    pub parents: Vec<Row>,
    pub columns: Vec<Row>,
    pub defaults: Vec<Row>,
    pub constraints: Vec<Row>,
    pub indexes: Vec<Row>,
    pub operator_classes: Vec<Row>,
    pub collations: Vec<Row>,
    pub types: Vec<Row>,
    pub sequences: Vec<Row>,
    pub last_numbers: Vec<Row>,
    pub functions: Vec<Row>,
    pub triggers: Vec<Row>,
    pub attachments: Vec<Row>,
    pub grants: Vec<Row>,
    pub dependencies: Vec<Row>,
    pub comments: Vec<Row>,
}

/// Names in the answers are qualified as they would be with `public` on the search path. But a query
/// parsed with that path could be made to call a user's function in place of a built-in one, with the
/// reader's rights. So each is declared under a safe path, and only fetched under the other.
pub(super) fn fetch(session: &mut Session, version: u32) -> Result<Rows, Failure> {
    let since = |first: u32, expression: &'static str| if version >= first { expression } else { "NULL" };
    session.run(
        "SET LOCAL jit = off; SET LOCAL cursor_tuple_fraction = 1; SET LOCAL quote_all_identifiers = off;
         SET LOCAL standard_conforming_strings = on; SET LOCAL IntervalStyle = postgres",
    )?;
    let mut rows = |query: &str| {
        session.rows(&format!(
            "SET LOCAL search_path = pg_catalog; DECLARE answer NO SCROLL CURSOR FOR {query};
             SET LOCAL search_path = public; FETCH ALL answer; CLOSE answer"
        ))
    };
    Ok(Rows {
        namespaces: rows(NAMESPACES)?,
        extensions: rows(EXTENSIONS)?,
        relations: rows(RELATIONS)?,
        parents: rows(PARENTS)?,
        columns: rows(&COLUMNS.replace("$compression", since(14, "attcompression")))?,
        defaults: rows(DEFAULTS)?,
        constraints: rows(
            &CONSTRAINTS
                .replace("$set_columns", since(15, "confdelsetcols"))
                .replace("$enforced", since(18, "conenforced"))
                .replace("$period", since(18, "conperiod")),
        )?,
        indexes: rows(&INDEXES.replace("$nulls_not_distinct", since(15, "indnullsnotdistinct")))?,
        operator_classes: rows(OPERATOR_CLASSES)?,
        collations: rows(COLLATIONS)?,
        types: rows(&TYPES.replace("$multirange", since(14, "rngmultitypid")))?,
        sequences: rows(SEQUENCES)?,
        last_numbers: rows(LAST_NUMBERS)?,
        functions: rows(FUNCTIONS)?,
        triggers: rows(&TRIGGERS.replace("$parent", since(13, "tgparentid")))?,
        attachments: rows(ATTACHMENTS)?,
        grants: rows(GRANTS)?,
        dependencies: rows(DEPENDENCIES)?,
        comments: rows(COMMENTS)?,
    })
}

const NAMESPACES: &str = "
    SELECT oid, nspname AS name, has_schema_privilege(oid, 'USAGE') AS is_usable
    FROM pg_namespace WHERE nspname !~ '^pg_' AND nspname <> 'information_schema'";

const EXTENSIONS: &str = "
    SELECT extname AS name, nspname FROM pg_extension JOIN pg_namespace n ON n.oid = extnamespace
    WHERE extname <> 'plpgsql'";

/// Sizes are the planner's own figures: measuring the files would wait for locks.
const RELATIONS: &str = "
    SELECT c.oid, relnamespace AS namespace, relname AS name, relkind, reltype, relpersistence,
      relrowsecurity, relforcerowsecurity, relreplident, quote_ident(pg_get_userbyid(relowner)) AS owner,
      pg_has_role(relowner, 'USAGE') OR has_table_privilege(c.oid, 'SELECT, DELETE, TRUNCATE, TRIGGER')
        OR has_any_column_privilege(c.oid, 'SELECT, INSERT, UPDATE, REFERENCES') AS is_visible,
      to_json(reloptions) AS options, spcname AS tablespace, nullif(amname, 'heap') AS method,
      (SELECT to_json(t.reloptions) FROM pg_class t WHERE t.oid = c.reltoastrelid) AS toast_options,
      CASE WHEN reloftype <> 0 THEN format_type(reloftype, NULL) END AS of_type,
      CASE WHEN relkind = 'p' THEN pg_get_partkeydef(c.oid) END AS partition_by,
      pg_get_expr(relpartbound, 0) AS bound,
      CASE WHEN relkind IN ('v', 'm') THEN pg_get_viewdef(c.oid) END AS query,
      (SELECT srvname FROM pg_foreign_server s WHERE s.oid = ftserver) AS server,
      (SELECT string_agg(format('%I %L', option_name, option_value), ', ')
       FROM pg_options_to_table(ftoptions)) AS foreign_options,
      CASE WHEN relpages > 0 AND reltuples >= 0 THEN reltuples::bigint
        WHEN relkind IN ('r', 'm') THEN coalesce(nullif(pg_stat_get_live_tuples(c.oid), 0), reltuples::bigint)
      END AS rows,
      (relpages::bigint + coalesce((SELECT t.relpages FROM pg_class t WHERE t.oid = c.reltoastrelid), 0))
        * current_setting('block_size')::bigint AS bytes
    FROM pg_class c LEFT JOIN pg_tablespace s ON s.oid = reltablespace LEFT JOIN pg_am a ON a.oid = relam
      LEFT JOIN pg_foreign_table ON ftrelid = c.oid
    WHERE c.oid >= 16384 AND relkind IN ('r', 'p', 'f', 'v', 'm') AND relpersistence <> 't'
    ORDER BY relname";

const PARENTS: &str = "SELECT inhrelid AS child, inhparent AS parent FROM pg_inherits ORDER BY inhseqno";

/// Of tables, views and composite types.
const COLUMNS: &str = "
    SELECT attrelid AS relation, attnum, attname AS name, format_type(atttypid, atttypmod) AS type,
      attnotnull, attislocal, attgenerated, attidentity, attcollation, typcollation,
      nullif(attstorage, typstorage) AS storage, $compression AS compression,
      nullif(attstattarget, -1) AS statistics, to_json(attoptions) AS options
    FROM pg_attribute JOIN pg_type t ON t.oid = atttypid
    WHERE attnum > 0 AND NOT attisdropped AND attrelid IN (
      SELECT oid FROM pg_class WHERE oid >= 16384 AND relkind IN ('r', 'p', 'f', 'v', 'm', 'c'))
    ORDER BY attrelid, attnum";

/// Naming the table costs time for each of its columns, so it is named only where a column is used.
const DEFAULTS: &str = "
    SELECT adrelid AS relation, adnum AS attnum,
      pg_get_expr(adbin, CASE WHEN strpos(adbin::text, '{VAR ') > 0 THEN adrelid ELSE 0 END) AS expression
    FROM pg_attrdef";

/// Without the foreign keys that the engine clones for partitions.
const CONSTRAINTS: &str = "
    SELECT oid, conrelid AS relation, contypid, conname AS name, contype, condeferrable, condeferred,
      convalidated, conislocal AND conparentid = 0 AS is_local, connoinherit, conindid, conkey, confrelid, confkey,
      confupdtype, confdeltype, confmatchtype, $set_columns AS set_columns, $enforced AS enforced,
      $period AS period,
      CASE contype WHEN 'c' THEN pg_get_expr(conbin, conrelid) WHEN 'x' THEN pg_get_constraintdef(oid) END AS expression
    FROM pg_constraint
    WHERE oid >= 16384 AND (contype IN ('p', 'u', 'c', 'x') OR contype = 'f' AND conparentid = 0)
    ORDER BY conname";

/// `indexprs` and `indpred` are parse trees, in which `:varattno` gives each column that is used.
const INDEXES: &str = "
    SELECT c.oid, indrelid AS relation, relname AS name, indisunique, $nulls_not_distinct AS nulls_not_distinct,
      indisclustered, indisreplident, indisvalid OR relkind = 'I' AS is_valid, indnkeyatts, indkey, indoption,
      indclass, indcollation, nullif(amname, 'btree') AS method, to_json(reloptions) AS options,
      spcname AS tablespace, relpages::bigint * current_setting('block_size')::bigint AS bytes,
      pg_get_expr(indpred, indrelid) AS predicate,
      CASE WHEN indexprs IS NOT NULL THEN to_json(ARRAY(
        SELECT pg_get_indexdef(c.oid, part, false) FROM generate_series(1, indnkeyatts) part)) END AS expressions,
      CASE WHEN indexprs IS NOT NULL OR indpred IS NOT NULL THEN ARRAY(
        SELECT (regexp_matches(concat(indexprs, indpred), ':varattno ([0-9]+)', 'g'))[1]) END AS expression_columns,
      CASE WHEN amname <> 'btree' THEN to_json(ARRAY(
        SELECT coalesce(array_to_string(attoptions, ', '), '') FROM pg_attribute
        WHERE attrelid = c.oid ORDER BY attnum)) END AS class_options
    FROM pg_index JOIN pg_class c ON c.oid = indexrelid JOIN pg_am a ON a.oid = relam
      LEFT JOIN pg_tablespace s ON s.oid = reltablespace
    WHERE indrelid >= 16384 AND relkind IN ('i', 'I') AND relnamespace <> 'pg_toast'::regnamespace
    ORDER BY relname";

const OPERATOR_CLASSES: &str = "
    SELECT oid, opcdefault, CASE WHEN pg_opclass_is_visible(oid) THEN quote_ident(opcname)
      ELSE format('%s.%I', opcnamespace::regnamespace, opcname) END AS name
    FROM pg_opclass";

const COLLATIONS: &str = "
    SELECT oid, collname AS name, collnamespace AS namespace,
      CASE WHEN oid >= 16384 AND collnamespace <> 'pg_catalog'::regnamespace THEN
        concat(format('CREATE COLLATION %s.%I (', collnamespace::regnamespace, collname),
          CASE collprovider WHEN 'c' THEN format('lc_collate = %L, lc_ctype = %L', collcollate, collctype)
            ELSE format('provider = %s, locale = %L', CASE collprovider WHEN 'i' THEN 'icu' ELSE 'builtin' END,
              coalesce(to_json(c) ->> 'colllocale', to_json(c) ->> 'colliculocale', collcollate::text)) END,
          CASE WHEN NOT collisdeterministic THEN ', deterministic = false' END, ')') END AS definition
    FROM pg_collation c WHERE collname <> 'default'";

const TYPES: &str = "
    SELECT t.oid, typnamespace AS namespace, typname AS name, typtype, typarray, typrelid, typnotnull,
      pg_get_expr(typdefaultbin, 0) AS default, format_type(typbasetype, typtypmod) AS base,
      nullif(typcollation, (SELECT b.typcollation FROM pg_type b WHERE b.oid = t.typbasetype)) AS collation,
      to_json(ARRAY(SELECT enumlabel FROM pg_enum WHERE enumtypid = t.oid ORDER BY enumsortorder)) AS labels,
      (SELECT concat('AS RANGE (subtype = ', format_type(rngsubtype, NULL),
         ', subtype_opclass = ' || (SELECT quote_ident(opcname) FROM pg_opclass o
                                    WHERE o.oid = rngsubopc AND NOT opcdefault),
         ', collation = ' || (SELECT quote_ident(collname) FROM pg_collation l
                              WHERE l.oid = rngcollation AND collname <> 'default'),
         ', multirange_type_name = ' || (SELECT format_type(m.oid, NULL) FROM pg_type m WHERE m.oid = $multirange
           AND m.typname NOT IN (t.typname || '_multirange', regexp_replace(t.typname, 'range', 'multirange'))),
         ', subtype_diff = ' || nullif(rngsubdiff, 0)::regproc, ')')
       FROM pg_range WHERE rngtypid = t.oid) AS range
    FROM pg_type t
    WHERE t.oid >= 16384 AND (typtype IN ('e', 'd', 'r')
      OR typrelid IN (SELECT oid FROM pg_class WHERE relkind = 'c'))";

const SEQUENCES: &str = "
    SELECT c.oid, relnamespace AS namespace, relname AS name, format_type(seqtypid, NULL) AS type,
      seqstart, seqincrement, seqmin, seqmax, seqcache, seqcycle
    FROM pg_sequence JOIN pg_class c ON c.oid = seqrelid";

/// Only for the narrow columns of the largest tables: each sequence that is read takes one of the
/// server's few thousand locks.
const LAST_NUMBERS: &str = "
    SELECT relation, CASE WHEN has_sequence_privilege(sequence, 'SELECT, USAGE')
      THEN pg_sequence_last_value(sequence) END AS last_number
    FROM (
      SELECT objid AS sequence, refobjid AS relation
      FROM pg_depend JOIN pg_class s ON s.oid = objid JOIN pg_class t ON t.oid = refobjid
        JOIN pg_attribute ON attrelid = refobjid AND attnum = refobjsubid
      WHERE classid = 'pg_class'::regclass AND s.relkind = 'S' AND s.relpersistence = 'p'
        AND atttypid IN ('smallint'::regtype, 'integer'::regtype)
      ORDER BY t.relpages DESC, t.oid LIMIT 1000
    ) owned";

/// Without those of extensions, which can be thousands, and a range type's constructors.
const FUNCTIONS: &str = "
    SELECT p.oid, pronamespace AS namespace, proname AS name, prokind, provolatile, lanname,
      to_json(ARRAY(SELECT format_type(type, NULL) FROM unnest(proargtypes) type)) AS arguments,
      pg_get_function_result(p.oid) AS returns,
      CASE WHEN prokind <> 'a' THEN pg_get_functiondef(p.oid) ELSE (
        SELECT format('CREATE AGGREGATE %s.%I(%s) (%s)', pronamespace::regnamespace, proname,
          coalesce(nullif(pg_get_function_arguments(p.oid), ''), '*'), concat_ws(', ',
            'SFUNC = ' || aggtransfn, 'STYPE = ' || format_type(aggtranstype, NULL),
            'SSPACE = ' || nullif(aggtransspace, 0), 'INITCOND = ' || quote_literal(agginitval),
            'FINALFUNC = ' || nullif(aggfinalfn::text, '-'), CASE WHEN aggfinalextra THEN 'FINALFUNC_EXTRA' END,
            'COMBINEFUNC = ' || nullif(aggcombinefn::text, '-'), 'SERIALFUNC = ' || nullif(aggserialfn::text, '-'),
            'DESERIALFUNC = ' || nullif(aggdeserialfn::text, '-'), 'MSFUNC = ' || nullif(aggmtransfn::text, '-'),
            'MINVFUNC = ' || nullif(aggminvtransfn::text, '-'), 'MSTYPE = ' || format_type(nullif(aggmtranstype, 0), NULL),
            'MFINALFUNC = ' || nullif(aggmfinalfn::text, '-'), 'MINITCOND = ' || quote_literal(aggminitval),
            'SORTOP = ' || (SELECT oprname FROM pg_operator o WHERE o.oid = aggsortop),
            CASE proparallel WHEN 's' THEN 'PARALLEL = safe' WHEN 'r' THEN 'PARALLEL = restricted' END,
            CASE aggkind WHEN 'h' THEN 'HYPOTHETICAL' END))
        FROM pg_aggregate WHERE aggfnoid = p.oid) END AS definition
    FROM pg_proc p JOIN pg_language l ON l.oid = prolang
    WHERE p.oid >= 16384 AND NOT EXISTS (
      SELECT FROM pg_depend WHERE classid = 'pg_proc'::regclass AND objid = p.oid AND deptype IN ('e', 'i'))";

const TRIGGERS: &str = "
    SELECT oid, tgrelid AS relation, tgname AS name, tgenabled, pg_get_triggerdef(oid) AS definition
    FROM pg_trigger WHERE NOT tgisinternal AND coalesce($parent, 0) = 0";

const ATTACHMENTS: &str = "
    SELECT 'pg_policy' AS catalog, p.oid, polrelid AS relation, polname AS name,
      concat(format('CREATE POLICY %I ON %s.%I', polname, relnamespace::regnamespace, relname),
        CASE WHEN NOT polpermissive THEN ' AS RESTRICTIVE' END,
        ' FOR ' || CASE polcmd WHEN 'r' THEN 'SELECT' WHEN 'a' THEN 'INSERT' WHEN 'w' THEN 'UPDATE'
          WHEN 'd' THEN 'DELETE' END,
        ' TO ' || (SELECT string_agg(role::regrole::text, ', ') FROM unnest(polroles) role WHERE role <> 0),
        ' USING (' || pg_get_expr(polqual, polrelid) || ')',
        ' WITH CHECK (' || pg_get_expr(polwithcheck, polrelid) || ')') AS definition
    FROM pg_policy p JOIN pg_class c ON c.oid = polrelid
    UNION ALL
    SELECT 'pg_rewrite', oid, ev_class, rulename, CASE WHEN rulename <> '_RETURN' THEN pg_get_ruledef(oid) END
    FROM pg_rewrite WHERE oid >= 16384
    UNION ALL
    SELECT 'pg_statistic_ext', oid, stxrelid, stxname, pg_get_statisticsobjdef(oid) FROM pg_statistic_ext";

/// What was granted on tables, views and their columns, beyond the owner's own rights.
const GRANTS: &str = "
    SELECT relation, is_grantable, string_agg(privilege, ', ' ORDER BY privilege) AS privileges,
      CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END AS grantee
    FROM (
      SELECT c.oid AS relation, grantee, is_grantable, privilege_type::text COLLATE \"C\" AS privilege
      FROM pg_class c, aclexplode(relacl) WHERE c.oid >= 16384 AND grantee <> relowner
      UNION
      SELECT attrelid, grantee, is_grantable, format('%s (%I)', privilege_type, attname) COLLATE \"C\"
      FROM pg_attribute, aclexplode(attacl) WHERE attrelid >= 16384 AND attacl IS NOT NULL AND NOT attisdropped
    ) granted GROUP BY relation, granted.grantee, is_grantable";

/// Membership of extensions, owners of sequences, and what views, functions and the like use.
const DEPENDENCIES: &str = "
    SELECT classid::regclass AS catalog, objid AS oid, refclassid::regclass AS used_catalog,
      refobjid AS used, refobjsubid AS attnum, deptype
    FROM pg_depend
    WHERE objid >= 16384 AND (deptype = 'e'
      OR deptype = 'n' AND refobjid >= 16384 AND classid IN ('pg_rewrite'::regclass, 'pg_proc'::regclass,
        'pg_trigger'::regclass, 'pg_policy'::regclass)
      OR classid = 'pg_class'::regclass AND refobjsubid > 0 AND objid IN (SELECT seqrelid FROM pg_sequence))
    ORDER BY refobjid, refobjsubid";

const COMMENTS: &str = "
    SELECT classoid::regclass AS catalog, objoid AS oid, objsubid AS attnum, description
    FROM pg_description WHERE objoid >= 16384";
