//! The owner's side: counts each call, checks it against the person's settings, runs it and pages the answer.

use std::sync::Arc;
use std::thread;

use crowfoot_analysis::dependencies::Relations;
use crowfoot_analysis::search::SearchIndex;
use crowfoot_analysis::{impact, lint};
use crowfoot_db::Keychain;
use crowfoot_schema::{Diagram, Estimates, Schema};
use crowfoot_workspace::Workspace;
use serde_json::Value;

use crate::call::Call;
use crate::memo::Memo;
use crate::page::{self, Cursor, UNKNOWN_CURSOR};
use crate::roster::Roster;
use crate::tools::{self, Definition};
use crate::wire::{Answer, Request, Result, ToolCall, refuse};
use crate::{Settings, Window};

pub struct Service {
    pub workspace: Workspace,
    pub window: Option<Arc<dyn Window>>,
    pub keychain: Keychain,
    pub roster: Roster,
    pub search_indexes: Memo<Schema, SearchIndex>,
    pub relations: Memo<Schema, Relations>,
    pub findings: Memo<(Diagram, Estimates), Vec<lint::Finding>>,
    /// By the schemas before and after.
    pub impacts: Memo<[Schema; 2], Vec<impact::Finding>>,
    /// By call and checksum. After a change of settings they are made, and so checked, again.
    long_answers: Memo<(String, u64, Settings), String>,
}

impl Service {
    pub fn new(workspace: Workspace, window: Option<Arc<dyn Window>>, keychain: Keychain) -> Self {
        let (roster, search_indexes, relations, findings, impacts, long_answers) = Default::default();
        Self { workspace, window, keychain, roster, search_indexes, relations, findings, impacts, long_answers }
    }

    pub fn answer(&self, origin: &crowfoot_owner::Call, request: Request) -> Result {
        match request {
            Request::WarmUp => self.warm_up(),
            Request::Present(caller) if self.roster.see(&caller)? => self.repaint(),
            Request::Present(_) => {}
            Request::Call(request) => return self.run(origin, request),
        }
        Ok(Answer::default())
    }

    pub fn repaint(&self) {
        self.window.iter().for_each(|window| window.repaint());
    }

    fn warm_up(&self) {
        let workspace = self.workspace.clone();
        // Whoever asks for the diagram meets any failure again, and reports it.
        let _ = thread::Builder::new().spawn(move || {
            let latest = workspace.list().ok()?.into_iter().max_by_key(|listing| listing.changed)?;
            workspace.state(latest.id?).ok()
        });
    }

    fn run(&self, origin: &crowfoot_owner::Call, mut request: ToolCall) -> Result {
        let tool = tools::find(&request.tool)?;
        self.roster.count_call(&request.caller, tool.name, tool.effect.is_edit())?;
        self.repaint();
        let settings = Settings::read(self.workspace.folder())?;
        if tool.effect.is_edit() && !settings.stage_edits {
            return refuse("the person has switched off edits by agents in the MCP panel; give them the SQL instead");
        }
        let cursor = match tool.effect.is_paged().then(|| request.arguments.shift_remove("cursor")).flatten() {
            None | Some(Value::Null) => None,
            Some(given) => Some(given.as_str().and_then(Cursor::parse).map_or_else(|| refuse(UNKNOWN_CURSOR), Ok)?),
        };
        let mut arguments = Value::Object(std::mem::take(&mut request.arguments));
        arguments.sort_all_objects();
        let call = Call::new(self, origin, request, &arguments, settings, cursor.map(|cursor| cursor.revision));
        match cursor {
            Some(cursor) => self.later_page(tool, &call, arguments, cursor),
            None => self.first_page(tool, &call, arguments),
        }
    }

    fn first_page(&self, tool: &Definition, call: &Call, arguments: Value) -> Result {
        let answer = (tool.run)(call, arguments)?;
        if !tool.effect.is_paged() || page::fits(&answer.text) {
            return Ok(Answer { text: page::clip(answer.text), ..answer });
        }
        let cursor = Cursor::start(call.revision_read(), &answer.text);
        let key = (call.fingerprint.clone(), cursor.checksum, call.settings.clone());
        Ok(cursor.page_of(&self.long_answers.keep(key, answer.text))?.into())
    }

    fn later_page(&self, tool: &Definition, call: &Call, arguments: Value, cursor: Cursor) -> Result {
        let key = (call.fingerprint.clone(), cursor.checksum, call.settings.clone());
        if let Some(whole) = self.long_answers.get(&key) {
            return Ok(cursor.page_of(&whole)?.into());
        }
        let whole = (tool.run)(call, arguments)?.text;
        if Cursor::start(cursor.revision, &whole).checksum != cursor.checksum {
            return refuse(
                "this cursor is for other arguments, or for an answer that has changed; leave it out to start again",
            );
        }
        Ok(cursor.page_of(&self.long_answers.keep(key, whole))?.into())
    }
}
