//! Agents beside an open window. The test owns the store and stands in for the person.

use std::net::TcpListener;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use crowfoot_db::Keychain;
use crowfoot_mcp::{Agents, HttpStatus, Question, Settings, Shown, Subject, Tabs, Token, Window};
use crowfoot_owner::{Client, Owner, Role, Services, claim};
use crowfoot_schema::DiagramId;
use crowfoot_workspace::Workspace;
use serde_json::json;

use super::http::status;
use super::{Host, NEW, agent, assert_says, set, wait_until, with_shop};
use crate::support::Home;

struct Screen {
    tabs: Mutex<Tabs>,
    shown: Mutex<Vec<Shown>>,
    questions: Sender<Question>,
}

impl Window for Screen {
    fn raise(&self) {}

    fn tabs(&self) -> Tabs {
        self.tabs.lock().unwrap().clone()
    }

    fn open(&self, diagram: DiagramId) {
        let mut tabs = self.tabs.lock().unwrap();
        tabs.open.push(diagram);
        tabs.active = Some(diagram);
    }

    fn show(&self, _: DiagramId, _: &str, shown: Shown) {
        self.shown.lock().unwrap().push(shown);
    }

    fn ask(&self, question: Question) {
        self.questions.send(question).unwrap();
    }

    fn repaint(&self) {}
}

pub struct Desk {
    agents: Agents,
    screen: Arc<Screen>,
    pub questions: Receiver<Question>,
    _owner: Owner,
}

impl Desk {
    pub fn open(home: &Home) -> Self {
        let data = crowfoot_owner::Home::at(&home.data());
        let claim = claim(&data, Role::Window).unwrap().unwrap();
        let (workspace, mut services) = (Workspace::open(&home.data()).unwrap(), Services::default());
        let (sender, questions) = channel();
        let screen = Arc::new(Screen { tabs: Mutex::default(), shown: Mutex::default(), questions: sender });
        let agents = Agents::new(&mut services, &workspace, Some(screen.clone()), Keychain::in_memory());
        services.on_close(move || workspace.close());
        let owner = claim.serve(services).unwrap();
        agents.start_http(Client::new(data, || unreachable!("a window needs no other owner")));
        Self { agents, screen, questions, _owner: owner }
    }

    /// Has the person act on the question that the call raises. Gives the call's result.
    pub fn answering<T: Send>(&self, call: impl FnOnce() -> T + Send, act: impl FnOnce(Question)) -> T {
        thread::scope(|scope| {
            let calling = scope.spawn(call);
            act(self.questions.recv_timeout(Duration::from_secs(60)).unwrap());
            calling.join().unwrap()
        })
    }

    fn url(&self) -> String {
        match self.agents.http_status() {
            HttpStatus::Listening { url } => url,
            other => panic!("{other:?}"),
        }
    }
}

#[test]
fn the_window_takes_over_unnoticed_and_shows_what_the_agent_asks_for() {
    let home = with_shop();
    let agent = agent(&home);
    agent.propose("CREATE TABLE gifts (id int)");
    let desk = Desk::open(&home);
    agent.ok("open_crowfoot", json!({}));
    agent.ok("create_diagram", json!({"name": "empty"}));
    agent.ok("open_diagram", json!({}));
    assert_says(agent.ok("list_diagrams", json!({})), &["0 tables, open in a tab", "unsaved changes, active tab"]);
    agent.ok("lint", json!({}));
    for arguments in [json!({}), json!({"sql": "DROP TABLE gifts"}), json!({"tables": ["tags"]})] {
        assert_eq!(agent.call("show_preview", arguments).content.len(), 2);
    }
    let shown = desk.screen.shown.lock().unwrap();
    assert!(matches!(shown[..], [Shown::Lint, Shown::Pending, Shown::Impact { .. }, Shown::Tables(_)]));
    agent.propose("DROP TABLE gifts");
}

#[test]
fn a_question_blocks_nobody_and_its_plan_is_checked_again() {
    let home = with_shop();
    let (desk, agent, other) = (Desk::open(&home), agent(&home), agent(&home));
    assert_says(desk.answering(|| agent.cannot_propose("DROP TABLE refunds"), drop), &["declined"]);
    let refusal = desk.answering(
        || agent.cannot_propose("DROP TABLE refunds"),
        |question| {
            assert_eq!(question.title(), "wren wants to delete from shop");
            assert!(matches!(&question.subject, Subject::Deletions(listed) if listed[0].starts_with("table refunds")));
            other.propose("ALTER TABLE refunds RENAME TO returns");
            assert_says(agent.schema(), &["table returns"]);
            question.approve();
        },
    );
    assert_says(refusal, &["nothing was changed", "refunds"]);
    let withdrawn = |question: Question| {
        set(&home, json!({"stage_edits": false}));
        question.approve();
    };
    assert_says(desk.answering(|| agent.cannot_propose("DROP TABLE returns"), withdrawn), &["nothing was done"]);

    set(&home, json!({"patience_seconds": 1}));
    let too_late = |question: Question| {
        wait_until(|| !question.is_open());
        question.approve();
    };
    assert_says(desk.answering(|| agent.cannot_propose("DROP TABLE returns"), too_late), &["did not answer"]);
    set(&home, json!({}));
    assert_says(desk.answering(|| agent.propose("DROP TABLE returns"), Question::approve), &["as step 3"]);
    assert!(agent.questions().is_empty());
}

#[test]
fn the_panel_lists_agents_and_disconnects_one() {
    let home = with_shop();
    let (desk, agent) = (Desk::open(&home), agent(&home));
    wait_until(|| desk.agents.connected().len() == 1);
    agent.schema();
    let refusal = desk.answering(
        || agent.cannot_propose("DROP TABLE refunds"),
        |question| {
            let listed = desk.agents.connected().remove(0);
            assert_eq!((&*listed.name, listed.transport), ("wren", "stdio"));
            assert!(listed.calls_today > 0 && listed.last_call.unwrap().0 == "propose_changes");
            desk.agents.disconnect(&listed.key);
            question.approve();
        },
    );
    assert_says(refusal, &["disconnected"]);
    assert!(desk.agents.connected().is_empty());
    drop(desk);
    assert_says(agent.refused("list_diagrams", json!({})), &["disconnected"]);
    assert_eq!(super::steps(&home).len(), 1);
}

#[test]
fn the_panel_switches_http_moves_it_and_replaces_its_token() {
    let home = with_shop();
    let desk = Desk::open(&home);
    assert_eq!(desk.agents.http_status(), HttpStatus::Off);
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let on = |port| Settings { http: true, port, ..Settings::default() };
    desk.agents.set_settings(&on(taken.local_addr().unwrap().port())).unwrap();
    assert!(matches!(desk.agents.http_status(), HttpStatus::Failed(why) if why.contains("in use")));

    desk.agents.set_settings(&on(0)).unwrap();
    assert_says(desk.agents.test_connection().unwrap(), &["over HTTP", "1 diagram"]);
    let Token::InKeychain(old) = desk.agents.reveal_token().unwrap() else { panic!("the keychain was not used") };
    assert_eq!(desk.agents.reveal_token().unwrap().text(), Some(&*old));
    Host::new("wren", NEW).on_http(&desk.url(), &old).propose("CREATE TABLE gifts (id int)");
    assert!(!home.holds(&old));

    let new = desk.agents.regenerate_token().unwrap();
    assert_eq!([Some(&*old), new.text()].map(|token| status(&desk.url(), token, &[])), [401, 200]);
    desk.agents.set_settings(&Settings::default()).unwrap();
    assert_eq!(desk.agents.http_status(), HttpStatus::Off);
}
