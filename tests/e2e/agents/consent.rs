//! Deleting with no window: the person is asked through the host.

use rmcp::model::{CallToolRequestParams, CallToolResponse};
use serde_json::json;

use super::client::{RUNTIME, Reply, request, words};
use super::{Host, NEW, OLD, agent, assert_says, in_every_way, set, steps, with_shop};

#[test]
fn a_plan_that_deletes_needs_a_yes_and_is_dropped_whole_without_one() {
    const PLAN: &str = "CREATE TABLE gifts (id int); DROP TABLE refunds; ALTER TABLE customers DROP phone";
    in_every_way(|home, agent, has_identity| {
        for reply in [Reply::No, Reply::Unticked] {
            assert_says(agent.replying(reply).cannot_propose(PLAN), &["declined"]);
        }
        assert_says(
            &agent.questions()[0],
            &["wren wants to delete from shop", "table refunds", "column customers.phone"],
        );
        set(home, json!({"patience_seconds": 1}));
        agent.replying(Reply::Silence).cannot_propose(PLAN);
        assert_eq!(steps(home).len(), 1);

        set(home, json!({}));
        assert_says(agent.replying(Reply::Yes).propose(PLAN), &["- table refunds", "+ table gifts"]);
        assert_eq!(agent.questions().len(), 2);
        agent.replying(Reply::Yes).propose("DROP TABLE gifts");
        assert_eq!(agent.questions().is_empty(), has_identity);
    });
}

#[test]
fn a_host_with_no_elicitation_is_refused_for_every_kind_of_deletion() {
    let home = with_shop();
    let setup = json!([
        {"action": "sql", "sql": "CREATE TYPE mood AS ENUM ('glad', 'sad'); CREATE SEQUENCE tickets"},
        {"action": "set_context_view", "name": "Labels", "tables": ["tags"]},
        {"action": "set_group", "name": "Stock", "tables": ["warehouses"]},
    ]);
    agent(&home).ok("propose_changes", json!({"actions": setup}));
    let sql = |sql: &str| json!({"action": "sql", "sql": sql});
    let key = "orders_coupon_id_fkey";
    for revision in [OLD, NEW] {
        let agent = Host::new("wren", revision).without_elicitation().on_stdio(&home);
        for (action, deleted) in [
            (sql("DROP TABLE refunds; CREATE TABLE refunds (id int)"), "table refunds"),
            (sql("DROP TABLE coupons CASCADE"), "foreign key orders_coupon_id_fkey on orders"),
            (sql("DO $$ BEGIN ALTER TABLE customers DROP phone; END $$"), "column customers.phone"),
            (sql("DROP INDEX customers_email_key"), "index customers_email_key"),
            (sql("DROP VIEW order_totals"), "view order_totals"),
            (sql("DROP FUNCTION touch_updated_at CASCADE"), "trigger products_touch"),
            (sql("DROP TYPE mood"), "type mood"),
            (sql("DROP SEQUENCE tickets"), "sequence tickets"),
            (json!({"action": "set_enum", "name": "mood", "values": ["glad"]}), "value sad of type mood"),
            (json!({"action": "set_primary_key", "table": "product_tags", "columns": []}), "primary key"),
            (json!({"action": "alter_relation", "table": "orders", "constraint": key, "virtual": true}), key),
            (json!({"action": "drop_context_view", "name": "Labels"}), "context view Labels"),
            (json!({"action": "drop_group", "name": "Stock"}), "group Stock"),
        ] {
            assert_says(
                agent.refused("propose_changes", json!({"actions": [action]})),
                &["has no elicitation", deleted],
            );
        }
    }
    assert_eq!(steps(&home).len(), 2);
    agent(&home).propose("ALTER TABLE refunds RENAME TO returns; ALTER TYPE mood RENAME VALUE 'sad' TO 'blue'");
}

#[test]
fn an_agent_deletes_unasked_only_its_own_unsaved_and_untouched_work() {
    let home = with_shop();
    let (agent, namesake) = (agent(&home), agent(&home));
    agent.propose("CREATE TABLE a (id serial); CREATE TABLE b (id int); CREATE TABLE c (id int)");
    agent.propose("ALTER TYPE order_status ADD VALUE 'lost'");
    assert_says(namesake.cannot_propose("DROP TABLE a"), &["declined"]);
    assert_says(namesake.refused("revert_step", json!({"step": 3})), &["not on this connection"]);
    assert_says(agent.refused("revert_step", json!({"step": 1})), &["not on this connection"]);
    agent.ok("revert_step", json!({"step": 3}));
    agent.propose("DROP TABLE a");
    assert!(agent.questions().is_empty());

    namesake.propose("ALTER TABLE b ADD note text");
    assert_says(agent.cannot_propose("DROP TABLE b"), &["declined"]);
    agent.propose("ALTER TABLE c ADD note text");
    home.ok(&["save", "shop", "-o", "shop.crowfoot.json"]);
    assert_says(agent.cannot_propose("DROP TABLE c"), &["declined"]);
    assert_says(agent.refused("revert_step", json!({"step": 7})), &["declined"]);
    assert_says(agent.replying(Reply::Yes).ok("revert_step", json!({"step": 7})), &["- column c.note"]);
}

#[test]
fn a_yes_holds_once_and_only_for_the_plan_that_was_shown() {
    let home = with_shop();
    let agent = Host::new("wren", NEW).on_stdio(&home);
    let send = |request: CallToolRequestParams| RUNTIME.block_on(agent.client.call_tool_once(request)).unwrap();
    let drop_table = |table: &str| request("propose_changes", json!({"sql": format!("DROP TABLE {table} CASCADE")}));
    let state_of = |response| match response {
        CallToolResponse::InputRequired(question) => question.request_state,
        other => panic!("nobody was asked: {other:?}"),
    };
    let answer = |mut request: CallToolRequestParams, state: Option<String>| {
        let yes = json!({"action": "accept", "content": {"confirm": true}});
        (request.request_state, request.input_responses) = (state, Some([("confirm".to_owned(), yes)].into()));
        send(request)
    };
    let text_of = |response| match response {
        CallToolResponse::Complete(result) => words(&result),
        other => panic!("there is no result: {other:?}"),
    };

    for key in ["confirm", "approved", "requestState"] {
        assert_says(
            agent.refused("propose_changes", json!({"sql": "DROP TABLE refunds", key: true})),
            &["unknown field"],
        );
    }
    state_of(answer(drop_table("refunds"), None));
    assert_says(text_of(answer(drop_table("refunds"), Some("made up".into()))), &["no open question"]);
    state_of(answer(drop_table("reviews"), state_of(send(drop_table("refunds")))));

    let before_the_change = state_of(send(drop_table("refunds")));
    super::agent(&home).propose("CREATE TABLE appeals (refund_id bigint REFERENCES refunds)");
    let state = state_of(answer(drop_table("refunds"), before_the_change));
    assert_eq!(steps(&home).len(), 2);
    assert_says(text_of(answer(drop_table("refunds"), state.clone())), &["- table refunds"]);
    home.ok(&["undo", "shop"]);
    assert_says(text_of(answer(drop_table("refunds"), state)), &["no open question"]);
}
