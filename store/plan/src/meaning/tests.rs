//! What must never be forgiven. That respelling is forgiven is tested against the engines.

use super::*;
use crate::tests::schema;

fn check(dialect: Dialect, expected: bool, pairs: &[(&str, &str)]) {
    let schema = schema(dialect, "CREATE TABLE t (a int, b int, n numeric, s varchar(9), at timestamp)");
    let scope = Scope::new(&schema, &schema.find_table("t").unwrap().columns);
    for &(old, new) in pairs {
        assert_eq!(
            [scope.same_expression(old, new, None), scope.same_expression(new, old, None)],
            [expected; 2],
            "{old} | {new}"
        );
    }
}

#[test]
fn a_change_of_meaning_is_never_forgiven() {
    check(
        Dialect::Postgres,
        false,
        &[
            ("(a + b) * 2 > 0", "a + b * 2 > 0"),
            ("a > 0 AND b > 0 OR n > 0", "a > 0 AND (b > 0 OR n > 0)"),
            ("a / b > 1", "a::numeric / b > 1"),
            ("a / 2 > 1", "a / 2.0 > 1"),
            ("a / 2 > 1", "a / 2::numeric > 1"),
            ("n > 1", "n::integer > 1"),
            ("n > 1", "n::numeric(3,1) > 1"),
            ("s = 'ab'", "s::varchar(1) = 'ab'"),
            ("s = 'ab'", "s = 'AB'"),
            ("s = 'a b'", "s = 'a  b'"),
            ("s = '1'", "s = '01'"),
            ("at > '2020-01-01'", "at::date > '2020-01-01'"),
            ("at > '2020-01-01 10:00'", "at > '2020-01-01 10:00'::date"),
            ("a IN (1, 2)", "a = ANY (ARRAY[1, 3])"),
            ("a IN (1, 2)", "a NOT IN (1, 2)"),
            ("a BETWEEN 1 AND 2", "a > 1 AND a <= 2"),
            ("at + '1 day'::interval > now()", "at + '24 hours'::interval > now()"),
            ("\"A\" > 0", "a > 0"),
            ("count(a)", "count(DISTINCT a)"),
            ("a > 0 garbage", "a > 0"),
        ],
    );
    check(Dialect::MariaDb, false, &[("s = 0", "s = '00'"), ("a", "a <> 0"), ("cast(n AS signed) > 1", "n > 1")]);
}

#[test]
fn what_other_servers_print_is_forgiven() {
    check(
        Dialect::Postgres,
        true,
        &[
            (
                "s IN ('x', 'y')",
                "((s)::text = ANY (ARRAY[('x'::character varying)::text, ('y'::character varying)::text]))",
            ),
            ("at AT TIME ZONE 'utc'", "timezone('utc'::text, at)"),
            ("nextval('s'::text)", "nextval(('s'::text)::regclass)"),
            ("interval '90'", "'00:01:30'::interval"),
            ("trim(s)", "btrim((s)::text)"),
        ],
    );
    check(
        Dialect::MySql,
        true,
        &[("s <> 'x'", "(`s` <> _utf8mb4'x')"), ("a OR b", "(0 <> `a`) or (0 <> `b`)"), ("'ab'", "x'6162'")],
    );
    check(Dialect::SqlServer, true, &[("a BETWEEN 1 AND 2", "([a]>=(1) AND [a]<=(2))")]);
}

#[test]
fn an_expression_too_large_to_parse_is_compared_by_its_words() {
    for (start, end) in [("a + ", ""), ("(", ")"), ("(", " IN (1, 2))")] {
        for depth in [300, 30_000] {
            let text = |middle| [start.repeat(depth), end.repeat(depth)].join(middle);
            check(Dialect::Postgres, true, &[(&text("a"), &text("A"))]);
            check(Dialect::Postgres, false, &[(&text("a"), &text("b"))]);
        }
    }
}

#[test]
fn a_view_is_the_same_in_parentheses_and_with_its_join_spelled_out() {
    let same = |dialect, queries: [&str; 2]| {
        let tables = "CREATE TABLE t (a int, b int); CREATE TABLE u (a int, b int);";
        let [old, new] = queries.map(|query| schema(dialect, &format!("{tables} CREATE VIEW v AS {query}")));
        same_query([&old, &new], old.views.iter().next().unwrap(), new.views.iter().next().unwrap())
    };
    assert!(same(Dialect::Postgres, ["((SELECT a FROM t))", "SELECT t.a FROM t"]));
    assert!(!same(Dialect::Postgres, ["(SELECT a FROM t) LIMIT 1", "SELECT t.a FROM t"]));
    let using = "SELECT t.b FROM t LEFT OUTER JOIN u USING (a)";
    assert!(same(Dialect::MariaDb, [using, "select t.b from (t left join u on(t.a = u.a))"]));
    assert!(!same(Dialect::MariaDb, [using, "select t.b from (t left join u on(t.a = u.b))"]));
}
