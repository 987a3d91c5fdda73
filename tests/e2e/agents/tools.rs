//! Every tool and prompt, their refusals, and paging.

use std::collections::BTreeSet;

use itertools::Itertools;
use rmcp::model::GetPromptRequestParams;
use serde_json::{Value, json};

use super::client::{RUNTIME, Reply};
use super::{Agent, agent, assert_says, in_every_way, set, with_shop};
use crate::support::Home;

#[test]
fn every_tool_and_prompt_works_over_each_transport_and_revision() {
    in_every_way(|_, agent, _| {
        read(agent);
        organise(agent);
        design(agent);
        prompts(agent);
        let listed = RUNTIME.block_on(agent.client.list_all_tools()).unwrap();
        let called: BTreeSet<_> = agent.heard.lock().unwrap().iter().map(|(tool, _)| tool.clone()).collect();
        assert_eq!(called, listed.iter().map(|tool| tool.name.to_string()).collect());
    });
}

fn read(agent: &Agent) {
    assert_says(agent.ok("list_diagrams", json!({})), &["1 diagram", "shop: PostgreSQL, 27 tables"]);
    assert_says(agent.ok("find_diagrams", json!({"query": "sho"})), &["shop: "]);
    assert_says(agent.refused("open_crowfoot", json!({})), &["no display"]);
    assert_says(agent.ok("open_diagram", json!({})), &["revision 1", "no display"]);
    assert_says(
        agent.ok("get_schema", json!({"tables": ["orders"]})),
        &[
            "coupon_id bigint?",
            "(customer_id) -> customers(id) on delete restrict",
            "order_items(order_id)",
            "enum order_status (placed, ",
        ],
    );
    assert_says(agent.ok("search_schema", json!({"query": "percent"})), &["column coupons.percent_off smallint"]);
    assert_says(
        agent.ok("get_dependencies", json!({"table": "orders", "depth": 2})),
        &["view order_totals", "2 away: countries"],
    );
    assert_says(
        agent.ok("get_dependencies", json!({"table": "refunds", "path_to": "orders"})),
        &["payments.order_id = orders.id"],
    );
    let dictionary = agent.ok("get_data_dictionary", json!({"tables": ["coupons"]}));
    assert!(dictionary.contains("orders") && dictionary.matches("## ").count() == 1, "{dictionary}");
    assert_says(
        agent.ok("export_schema", json!({"tables": ["tags"], "dialect": "mysql"})),
        &["CREATE TABLE", "AUTO_INCREMENT"],
    );
    let has_function = |table| agent.ok("export_schema", json!({"tables": [table]})).contains("CREATE FUNCTION");
    assert_eq!(["products", "tags"].map(has_function), [true, false]);
    assert_says(agent.ok("export_schema", json!({"format": "mermaid"})), &["erDiagram"]);
    let analysis = agent.ok("analyze_migration_file", json!({"sql": "ALTER TABLE customers DROP phone"}));
    assert_says(analysis.to_lowercase(), &["data loss", "phone"]);
    assert_says(agent.refused("analyze_migration_file", json!({"sql": crate::support::SHOP})), &["opens no path"]);
    assert_says(agent.refused("count_rows", json!({})), &["not read from a database"]);
    assert_eq!(agent.call("show_preview", json!({"tables": ["tags"]})).content.len(), 2);
    assert_says(
        agent.ok("show_preview", json!({"sql": "DROP TABLE coupons"})),
        &["- table coupons", "would fail", "orders"],
    );
}

fn organise(agent: &Agent) {
    let groups = json!([{"name": "Labels", "tables": ["tags", "product_tags"]}]);
    assert_says(agent.ok("group_entities", json!({"groups": groups})), &["step 2", "Labels: 2 tables"]);
    assert_says(agent.ok("route_relations", json!({"move_tables": true})), &["Now: 0 overlaps"]);
    assert_says(agent.ok("check_relation_lines", json!({})), &["0 overlaps", "0 lines through"]);
    let views = [("A", ["orders", "carriers"]), ("B", ["customers", "shipment_items"]), ("C", ["shipments", "tags"])];
    let actions = views.map(|(name, tables)| json!({"action": "set_context_view", "name": name, "tables": tables}));
    agent.ok("propose_changes", json!({"actions": actions}));
    assert_says(agent.ok("get_context_views", json!({})), &["context view C\n  shipments, tags", "group Labels"]);
    assert_says(agent.ok("get_dependencies", json!({})), &["A -> B -> C -> A"]);
    assert_says(agent.ok("get_pending_changes", json!({})), &["Only the layout"]);
}

fn design(agent: &Agent) {
    assert_says(agent.propose("ALTER TABLE customers ALTER phone SET NOT NULL"), &["can-fail", "Safer"]);
    assert_says(agent.propose("COMMENT ON TABLE tags IS 'Labels'"), &["Impact of migrating: 0 findings"]);
    assert_says(agent.ok("analyze_impact", json!({})), &["phone"]);
    let diagram = |mut arguments: Value| {
        arguments["diagram"] = json!("library");
        arguments
    };
    assert_says(agent.ok("create_diagram", json!({"name": "library"})), &["Created library", "0 tables"]);
    let actions = json!([
        {"action": "create_table", "name": "authors"},
        {"action": "create_table", "name": "books"},
        {"action": "relate", "child": "books", "parent": "authors"},
    ]);
    agent.ok("propose_changes", diagram(json!({"actions": actions})));
    assert_says(agent.ok("get_schema", diagram(json!({}))), &["primary key (id)", "(author_id) -> authors(id)"]);
    let staged = agent.ok("propose_changes", diagram(json!({"sql": "CREATE TABLE notes (words text)"})));
    assert_says(staged, &["step 3", "+ table notes", "1 finding introduced", "no primary key"]);
    assert_says(agent.ok("lint", diagram(json!({"tables": ["notes"]}))), &["1 finding", "no primary key"]);
    assert_says(agent.ok("get_pending_changes", diagram(json!({}))), &["+ table books", "CREATE TABLE"]);
    assert_says(agent.replying(Reply::Yes).ok("revert_step", diagram(json!({"step": 3}))), &["- table notes"]);
    assert_says(agent.ok("get_history", diagram(json!({"limit": 1}))), &["step 4", "wren", "\"before\": 4"]);
    assert_says(agent.ok("get_history", diagram(json!({"step": 3}))), &["+ table notes"]);
    let created = agent
        .ok("create_diagram", json!({"name": "b", "sql": "CREATE TABLE `t` (a int) ENGINE=InnoDB;\nCREATE TABLE ("}));
    assert_says(created, &["MySQL, 1 table", "Not understood", "sql:2"]);
}

fn prompts(agent: &Agent) {
    let tools = RUNTIME.block_on(agent.client.list_all_tools()).unwrap();
    let prompts = RUNTIME.block_on(agent.client.list_all_prompts()).unwrap();
    assert_eq!(prompts.iter().map(|it| &it.name).join(" "), "organize_by_domain review_migration design_feature");
    for prompt in prompts {
        let arguments = prompt.arguments.unwrap();
        let given = arguments.iter().map(|argument| (argument.name.clone(), json!(format!("my {}", argument.name))));
        let request = GetPromptRequestParams::new(&prompt.name);
        let answer = RUNTIME.block_on(agent.client.get_prompt(request.clone().with_arguments(given.collect())));
        let text = json!(answer.unwrap().messages)[0]["content"]["text"].as_str().unwrap().to_owned();
        assert_says(&text, &["unsaved", &format!("my {}", arguments[0].name)]);
        for named in text.split("Call ").skip(1).map(|rest| rest.split([' ', ',', '.']).next().unwrap()) {
            assert!(tools.iter().any(|tool| tool.name == named), "{} names {named}", prompt.name);
        }
        assert_eq!(RUNTIME.block_on(agent.client.get_prompt(request)).is_err(), arguments.len() > 1);
    }
}

#[test]
fn the_list_of_tools_is_small_and_says_which_of_them_edit() {
    let home = with_shop();
    let agent = agent(&home);
    let tools = RUNTIME.block_on(agent.client.list_all_tools()).unwrap();
    let listing = json!(tools).to_string();
    assert!(listing.len() < 26_000 && !listing.contains("$ref") && !listing.contains("\"null\""), "{listing}");
    set(&home, json!({"stage_edits": false}));
    for tool in tools {
        let is_edit = agent.refused(&tool.name, json!({"nonsense": 1})).contains("switched off edits");
        let is_read_only = tool.annotations.unwrap().read_only_hint.unwrap();
        assert_eq!(is_read_only, !is_edit && !tool.name.starts_with("open_"), "{}", tool.name);
    }
}

#[test]
fn a_refusal_names_the_place_and_the_nearest_name() {
    let home = with_shop();
    let agent = agent(&home);
    let add =
        json!({"action": "add_column", "table": "orders", "column": {"name": "a", "type": "int", "nullible": true}});
    for (tool, arguments, expected) in [
        ("get_shema", json!({}), "did you mean get_schema?"),
        ("get_schema", json!({"diagram": "shopp"}), "did you mean shop?"),
        ("get_schema", json!({"diagram": crate::support::SHOP}), "no diagram named"),
        ("get_schema", json!({"table": "orders"}), "did you mean tables?"),
        ("get_schema", json!({"tables": "orders"}), "at tables: invalid type"),
        ("get_schema", json!({"tables": ["order"]}), "did you mean orders?"),
        ("get_schema", json!({"cursor": "next"}), "not a cursor"),
        ("get_schema", json!({"cursor": "1-0-0"}), "start again"),
        ("get_history", json!({"step": 99}), "99"),
        ("export_schema", json!({"format": "diagram"}), "expected one of"),
        ("create_diagram", json!({"name": "shop"}), "already a diagram"),
        ("create_diagram", json!({"name": "x", "sql": crate::support::SHOP}), "no tables"),
        ("show_preview", json!({"sql": "DROP TABLE cupons"}), "cupons"),
        ("propose_changes", json!({}), "either `sql` or `actions`"),
        ("propose_changes", json!({"actions": []}), "give 1 to"),
        ("propose_changes", json!({"actions": [{"action": "add_colum"}]}), "did you mean add_column?"),
        ("propose_changes", json!({"actions": [add]}), "at actions[0]: unknown field `nullible`"),
    ] {
        assert_says(agent.refused(tool, arguments), &[expected]);
    }
    assert!(json!(agent.call("get_schema", json!({"diagram": "x".repeat(1 << 20)}))).to_string().len() < 64 << 10);
}

#[test]
fn a_name_or_a_description_cannot_pose_as_a_line_of_the_answer() {
    let home = with_shop();
    let agent = agent(&home);
    agent.propose("CREATE TABLE \"a b\" (\"c\nd\" int); COMMENT ON TABLE \"a b\" IS 'x\ntable ghost'");
    assert_says(agent.schema(), &["table \"a b\" -- x\\ntable ghost\n  \"c\\nd\" integer?"]);
}

#[test]
fn pages_keep_to_their_revision_through_edits_and_a_change_of_owner() {
    let home = Home::new();
    let columns = (0..40).map(|number| format!("a_column_with_a_long_name_{number} timestamptz")).join(", ");
    home.write("shop.sql", (0..90).map(|number| format!("CREATE TABLE t{number} ({columns});")).join("\n"));
    home.ok(&["import", "shop.sql"]);
    let agent = agent(&home);
    let (mut cursor, mut tables) = (Value::Null, Vec::new());
    for page in 0.. {
        let result = agent.call("get_schema", json!({"cursor": cursor}));
        assert!(json!(result).to_string().len() <= 64 << 10);
        let text = super::client::words(&result);
        tables.extend(text.lines().filter(|line| line.starts_with("table ")).map(str::to_owned));
        let Some((_, last_line)) = text.split_once("\"cursor\": \"") else { break };
        cursor = json!(last_line.trim_end_matches("\"]"));
        agent.propose(&format!("CREATE TABLE a{page} (id int); CREATE TABLE z{page} (id int)"));
        if page == 1 {
            drop(super::window::Desk::open(&home));
        }
    }
    assert_says(agent.refused("get_schema", json!({"cursor": cursor, "detail": "names"})), &["other arguments"]);
    assert_eq!(tables, (0..90).map(|number| format!("table t{number}")).sorted().collect_vec());
    assert!(super::steps(&home).len() > 3);
}

#[test]
fn agents_see_only_the_selected_workspaces() {
    let home = with_shop();
    home.write("team/secret.sql", "CREATE TABLE payroll (id int);");
    home.ok(&["import", "team/secret.sql"]);
    home.ok(&["save", "shop", "-o", "shop.crowfoot.json"]);
    home.ok(&["save", "secret", "-o", "team/secret.crowfoot.json"]);
    let agent = agent(&home);
    assert_says(agent.ok("find_diagrams", json!({"query": "team"})), &["secret: ", "workspace team"]);
    set(&home, json!({"workspaces": [home.path().canonicalize().unwrap()]}));
    assert!(!agent.ok("list_diagrams", json!({})).contains("secret"));
    assert!(!agent.refused("get_schema", json!({"diagram": "secre"})).contains("secret"));
    for tool in ["get_schema", "get_history", "open_diagram", "route_relations"] {
        assert_says(agent.refused(tool, json!({"diagram": "secret"})), &["no diagram named"]);
    }
    agent.refused("create_diagram", json!({"name": "new"}));
    agent.propose("ALTER TABLE tags ADD colour text");

    home.write("data/agents.json", "{\"stage_edit\": false}");
    assert_says(agent.refused("list_diagrams", json!({})), &["agents.json", "stage_edit"]);
}
