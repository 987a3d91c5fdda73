//! Agents on a diagram of a live database: counts, consent, and what they must never learn.

use crowfoot_mcp::{Question, Subject};
use crowfoot_schema::Dialect;
use crowfoot_tests::TestDatabase;
use serde_json::json;

use super::client::{RUNTIME, Reply};
use super::window::Desk;
use super::{Host, OLD, agent, assert_says, set, steps};
use crate::support::Home;

const PASSWORD: &str = "quince-jelly";
const VALUE: &str = "marmalade";

fn pantry(user: &str) -> TestDatabase {
    let sql = format!(
        "CREATE TABLE jars (id int PRIMARY KEY, label text);
         INSERT INTO jars VALUES (1, '{VALUE}'), (2, '{VALUE}'), (3, NULL);
         CREATE USER {user} PASSWORD '{PASSWORD}'; GRANT pg_read_all_data TO {user};"
    );
    TestDatabase::with(Dialect::Postgres, &sql)
}

#[test]
fn counting_follows_the_permission_and_is_kept_in_history() {
    let (home, database) = (Home::new(), pantry("counter"));
    home.ok(&["import", &database.url(), "--name", "shop"]);
    let (agent, whole) = (agent(&home), || json!({"tables": ["jars"]}));
    assert_says(agent.refused("count_rows", whole()), &["declined"]);
    assert_says(&agent.questions()[0], &["wren wants to count rows", "SELECT count(*) FROM"]);
    let unasked = Host::new("wren", OLD).without_elicitation().on_stdio(&home);
    assert_says(unasked.refused("count_rows", whole()), &["no elicitation"]);
    assert_eq!(steps(&home).len(), 1);
    assert_eq!(agent.replying(Reply::Yes).ok("count_rows", whole()), "jars: 3 rows");
    assert_eq!([&steps(&home)[1]["cause"], &steps(&home)[1]["author"]], ["probe", "wren"]);

    set(&home, json!({"query_databases": "allowed"}));
    assert_eq!(unasked.ok("count_rows", whole()), "jars: 3 rows");
    set(&home, json!({"query_databases": "off"}));
    assert_says(agent.refused("count_rows", whole()), &["switched off"]);
    assert_says(agent.ok("open_diagram", json!({})), &["not tested"]);
}

#[test]
fn a_count_that_holds_an_agents_expression_always_needs_a_yes() {
    let (home, database) = (Home::new(), pantry("guesser"));
    home.ok(&["import", &database.url(), "--name", "shop"]);
    set(&home, json!({"query_databases": "allowed"}));
    database.run("CREATE TABLE lids (id int);");
    let agent = agent(&home);
    let counted = agent.ok("count_rows", json!({"sql": "ALTER TABLE jars ALTER label SET NOT NULL"}));
    assert_says(counted, &["database has changed", "+ table lids", "1 row"]);
    assert!(agent.questions().is_empty());

    let steps_before = steps(&home).len();
    let guesses = [
        "ALTER TABLE jars ADD CHECK (id <> 1 OR label NOT LIKE 'guess%')",
        "CREATE UNIQUE INDEX ON jars (label) WHERE label > 'guess'",
        "CREATE TYPE kind AS ENUM ('guess'); ALTER TABLE jars ALTER label TYPE kind USING label::kind",
        "UPDATE jars SET label = NULL WHERE label > 'guess'; ALTER TABLE jars ALTER label SET NOT NULL",
    ];
    for sql in guesses {
        assert_says(agent.refused("count_rows", json!({"sql": sql})), &["declined"]);
        assert_says(&agent.questions()[0], &["SELECT count(*)", "guess"]);
    }
    assert_eq!(steps(&home).len(), steps_before);
    agent.propose("ALTER TABLE jars ADD CHECK (id > 2)");
    assert_says(agent.refused("count_rows", json!({})), &["declined"]);
    assert_says(agent.replying(Reply::Yes).ok("count_rows", json!({})), &["2 rows"]);
}

#[test]
fn no_answer_or_file_holds_a_password_its_command_or_a_value() {
    let (home, elsewhere, database) = (Home::new(), Home::new(), pantry("keeper"));
    let script = elsewhere.write("vault-reader.sh", format!("echo {PASSWORD}"));
    let command = format!("sh '{}'", script.display());
    home.ok(&["import", &database.url_as("keeper"), "--name", "shop", "--password-command", &command]);
    set(&home, json!({"query_databases": "allowed"}));
    let (agent, dump) = (agent(&home), database.dump());
    let tools = RUNTIME.block_on(agent.client.list_all_tools()).unwrap();
    let call_everything = || {
        let sql =
            "ALTER TABLE jars ADD UNIQUE (label), ADD CHECK (label::int > 0), ALTER label TYPE int USING label::int";
        for tool in &tools {
            for arguments in [json!({}), json!({"sql": sql}), json!({"tables": ["jars"]}), json!({"query": "keeper"})] {
                agent.replying(Reply::Yes).call(&tool.name, arguments);
            }
        }
        for format in ["sql", "dbml", "mermaid", "laranex"] {
            agent.ok("export_schema", json!({"format": format}));
        }
    };
    assert_says(agent.ok("open_diagram", json!({})), &["Its database answers: PostgreSQL"]);
    call_everything();
    elsewhere.write("vault-reader.sh", format!("echo {PASSWORD} >&2; exit 1"));
    assert_says(agent.refused("open_diagram", json!({})), &["password command failed"]);
    call_everything();
    std::fs::remove_dir_all(home.data().join("approvals")).unwrap();
    assert_says(agent.refused("open_diagram", json!({})), &["only the person can give"]);
    call_everything();

    let heard = format!("{:?} {:?}", agent.heard.lock().unwrap(), agent.questions());
    assert!([PASSWORD, VALUE, "vault-reader"].iter().all(|secret| !heard.contains(secret)), "{heard}");
    assert!(!home.holds(PASSWORD) && !home.holds(VALUE));
    assert_eq!((database.dump(), database.value("SELECT count(label) FROM jars")), (dump, "2".to_owned()));
    assert_eq!(std::fs::read_dir(home.path()).unwrap().count(), 1, "a file was saved");
}

#[test]
fn a_password_is_asked_of_the_person_and_a_dismissal_is_not_retried() {
    let (home, database) = (Home::new(), pantry("typist"));
    home.ok(&["import", &database.url_as(&format!("typist:{PASSWORD}")), "--name", "shop"]);
    let (desk, dismissed, welcome) = (Desk::open(&home), agent(&home), agent(&home));
    assert_says(desk.answering(|| dismissed.refused("open_diagram", json!({})), drop), &["not opened", "declined"]);
    assert_says(dismissed.refused("open_diagram", json!({})), &["dismissed"]);
    assert!(desk.questions.try_recv().is_err());
    let type_it = |question: Question| {
        assert!(matches!(question.subject, Subject::Password(_)));
        question.give_password(PASSWORD.to_owned());
    };
    let answer = desk.answering(|| welcome.ok("open_diagram", json!({})), type_it);
    assert!(answer.contains("active tab") && !answer.contains(PASSWORD) && !home.holds(PASSWORD));
}
