//! Puts a question to the person through the client. The answer comes by the protocol, which a model
//! cannot reach from a tool's arguments.

use std::collections::HashMap;
use std::time::Instant;

use parking_lot::Mutex;
use rmcp::RoleServer;
use rmcp::model::{
    CallToolRequestParams, ElicitRequest, ElicitRequestParams, ElicitResult, ElicitationAction, ElicitationSchema,
    InputRequest, InputRequiredResult,
};
use rmcp::service::{RequestContext, ServiceError};

use crate::consent::{DECLINED, UNANSWERED};
use crate::secret;
use crate::wire::{Ask, Result, refuse};

const FIELD: &str = "confirm";

/// Questions that went out as an `InputRequiredResult`, by the random state that the client sends back.
/// Each holds the digests that a yes approves, until it is used once or its time is up.
#[derive(Default)]
pub struct Waiting(Mutex<HashMap<String, (Vec<String>, Instant)>>);

impl Waiting {
    pub fn put(&self, ask: Ask, mut approved: Vec<String>) -> Result<InputRequiredResult> {
        let (state, now) = (secret::random().or_else(|cause| refuse(cause.to_string()))?, Instant::now());
        let question = InputRequest::Elicitation(ElicitRequest::new(form(&ask)));
        approved.push(ask.digest);
        let mut waiting = self.0.lock();
        waiting.retain(|_, (_, deadline)| *deadline > now);
        waiting.insert(state.clone(), (approved, now + ask.patience));
        Ok(InputRequiredResult::new(Some([(FIELD.to_owned(), question)].into()), Some(state)))
    }

    /// What the person has approved by the answer that comes with this request.
    pub fn take(&self, request: &CallToolRequestParams) -> Result<Vec<String>> {
        let Some(state) = &request.request_state else { return Ok(Vec::new()) };
        let Some((approved, _)) = self.0.lock().remove(state).filter(|(_, deadline)| *deadline > Instant::now()) else {
            return refuse("this answer is to no open question: it came too late, or was used before");
        };
        let answer = request.input_responses.as_ref().and_then(|responses| responses.get(FIELD));
        match answer.and_then(|answer| serde_json::from_value(answer.clone()).ok()) {
            Some(answer) if is_yes(&answer) => Ok(approved),
            _ => refuse(DECLINED),
        }
    }
}

pub fn require_support(context: &RequestContext<RoleServer>, ask: &Ask) -> Result<()> {
    let capability = context.client_capabilities().and_then(|capabilities| capabilities.elicitation);
    if capability.is_some_and(|capability| capability.supports_form()) {
        return Ok(());
    }
    refuse(format!(
        "nothing was done: this needs the person's consent, but no window is open and this host has no \
         elicitation. Call open_crowfoot, or ask them to open Crowfoot, and try again. The question:\n{}",
        ask.message
    ))
}

/// For revisions on which a server may send requests of its own.
pub async fn ask_now(context: &RequestContext<RoleServer>, ask: &Ask) -> Result<()> {
    match context.peer.create_elicitation_with_timeout(form(ask), Some(ask.patience)).await {
        Ok(answer) if is_yes(&answer) => Ok(()),
        Ok(_) => refuse(DECLINED),
        Err(ServiceError::Timeout { .. }) => refuse(UNANSWERED),
        Err(cause) => refuse(format!("nothing was done, since the host could not ask the person: {cause}")),
    }
}

/// It has a field, because a host may accept an empty form without showing it.
fn form(ask: &Ask) -> ElicitRequestParams {
    let fields = ElicitationSchema::builder().required_bool_with(FIELD, |field| field.title("Allow this"));
    let requested_schema = fields.build_unchecked();
    ElicitRequestParams::FormElicitationParams { meta: None, message: ask.message.clone(), requested_schema }
}

fn is_yes(answer: &ElicitResult) -> bool {
    let field = answer.content.as_ref().and_then(|content| content.get(FIELD));
    answer.action == ElicitationAction::Accept && field.is_none_or(|ticked| *ticked == true)
}
