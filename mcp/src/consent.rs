//! Asking the person: in the window or, with none, through the client. No lock is held meanwhile.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError};
use crowfoot_workspace::State;

use crate::call::Call;
use crate::text::{Text, on_one_line};
use crate::wire::{Ask, Result, Stop, refuse};
use crate::{Question, Subject, Window, secret};

pub const DECLINED: &str = "the person declined, so nothing was done; do not try again unless they ask you to";
pub const UNANSWERED: &str = "the person did not answer in time, so nothing was done; ask them before you try again";

const CANCEL_CHECK: Duration = Duration::from_millis(50);
/// A host's dialog may not scroll. Probes are always listed whole.
const MOST_DELETIONS_LISTED: usize = 100;

/// One thing to agree to. A yes holds for this call, this subject and nothing else.
pub struct Request {
    subject: Subject,
    digest: String,
}

impl Call<'_> {
    /// `particulars` tells apart subjects that read the same. `None` if the person has agreed already.
    pub fn needs_consent(&self, state: &State, subject: Subject, particulars: &str) -> Option<Request> {
        let digest = secret::digest(&format!("{} {} {subject:?} {particulars}", self.fingerprint, state.id));
        (!self.approved.borrow().contains(&digest)).then_some(Request { subject, digest })
    }

    pub fn get_consent(&self, state: &State, Request { subject, digest }: Request) -> Result<()> {
        let Some(window) = self.window else {
            let message = message(&subject.title(&self.caller.name, state.name()), &subject);
            return Err(Stop::Ask(Ask { message, digest, patience: self.settings.patience() }));
        };
        self.ask_in(window, state, subject)?;
        // The person may have withdrawn a permission while the question was open.
        if self.settings.permissions() != crate::Settings::read(self.workspace.folder())?.permissions() {
            return refuse("the person changed what agents may do while this call waited; nothing was done");
        }
        self.approved.borrow_mut().push(digest);
        Ok(())
    }

    /// Gives the password, if one was asked for.
    pub fn ask_in(&self, window: &dyn Window, state: &State, subject: Subject) -> Result<String> {
        let ((reply, answer), waiter) = (crossbeam_channel::bounded(1), Arc::new(()));
        let deadline = Instant::now() + self.settings.patience();
        window.ask(Question {
            agent: self.caller.name.clone(),
            diagram: state.id,
            diagram_name: state.name().to_owned(),
            subject,
            deadline,
            reply,
            waiter: Arc::downgrade(&waiter),
        });
        let outcome = self.wait(&answer, deadline);
        drop(waiter);
        window.repaint();
        match outcome? {
            Ok(password) => Ok(password),
            Err(RecvTimeoutError::Timeout) => refuse(UNANSWERED),
            Err(RecvTimeoutError::Disconnected) => refuse(DECLINED),
        }
    }

    /// Stops early if the agent leaves or is disconnected.
    pub fn wait<T>(
        &self,
        receiver: &Receiver<T>,
        deadline: Instant,
    ) -> Result<std::result::Result<T, RecvTimeoutError>> {
        loop {
            let received = receiver.recv_deadline(deadline.min(Instant::now() + CANCEL_CHECK));
            self.progress.check()?;
            if self.service.roster.is_disconnected(&self.caller) {
                return Err(Stop::Disconnected);
            }
            if !matches!(received, Err(RecvTimeoutError::Timeout)) || Instant::now() >= deadline {
                return Ok(received);
            }
        }
    }
}

fn message(title: &str, subject: &Subject) -> String {
    let mut text = Text::default();
    match subject {
        Subject::Deletions(deletions) => {
            text.short_list(title, deletions, MOST_DELETIONS_LISTED);
            text.line("This edits the diagram only, and can be undone. No database is changed.");
        }
        Subject::Probes(probes) => {
            text.list(title, probes);
            text.line("They only read, and the agent learns each count. A count can give away a value.");
        }
        // These may name a password command, and are asked only in a window.
        Subject::Approval(_) | Subject::Password(_) => return on_one_line(title),
    }
    text.end()
}
