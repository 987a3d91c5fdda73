//! Work that is done off the window's thread, and the way back to it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, Receiver, Sender};

use crowfoot_schema::Progress;

use crate::App;

type Message = Box<dyn FnOnce(&mut App) + Send>;

/// Reaches the app from any thread.
#[derive(Clone)]
pub struct Remote {
    messages: Sender<Message>,
    context: egui::Context,
}

impl Remote {
    /// Runs `message` on the window's thread, soon. If the window has closed, it is dropped.
    pub fn run(&self, message: impl FnOnce(&mut App) + Send + 'static) {
        _ = self.messages.send(Box::new(message));
        self.context.request_repaint();
    }
}

pub struct Job {
    number: u64,
    pub label: String,
    pub progress: Progress,
    /// In egui's seconds.
    pub started: f64,
}

pub struct Jobs {
    pub running: Vec<Job>,
    started: u64,
    remote: Remote,
    inbox: Receiver<Message>,
}

impl Jobs {
    pub fn new(context: egui::Context) -> Self {
        let (messages, inbox) = mpsc::channel();
        Self { running: Vec::new(), started: 0, remote: Remote { messages, context }, inbox }
    }

    pub fn remote(&self) -> Remote {
        self.remote.clone()
    }
}

/// A job whose result a panel or a dialog waits for. Dropping it cancels the job.
pub struct Task<T> {
    pub progress: Progress,
    result: Receiver<T>,
}

impl<T> Task<T> {
    /// Gives the result once it is there, and empties the slot.
    pub fn take(slot: &mut Option<Self>) -> Option<T> {
        match slot.as_ref()?.result.try_recv() {
            Err(mpsc::TryRecvError::Empty) => None,
            ended => slot.take().and(ended.ok()),
        }
    }
}

impl<T> Drop for Task<T> {
    fn drop(&mut self) {
        self.progress.cancel();
    }
}

impl App {
    pub fn remote(&self) -> Remote {
        self.jobs.remote()
    }

    /// Runs `work` on a thread of its own, and then `finish` here. The status bar shows the label
    /// with a button that cancels; a blank label keeps the job out of sight.
    pub fn spawn<T: Send + 'static>(
        &mut self,
        label: impl Into<String>,
        work: impl FnOnce(&Progress) -> T + Send + 'static,
        finish: impl FnOnce(&mut App, T) + Send + 'static,
    ) -> Progress {
        self.jobs.started += 1;
        let (number, progress, remote) = (self.jobs.started, Progress::default(), self.remote());
        self.jobs.running.push(Job {
            number,
            label: label.into(),
            progress: progress.clone(),
            started: self.context.time(),
        });
        let watched = progress.clone();
        std::thread::spawn(move || {
            let outcome = catch_unwind(AssertUnwindSafe(|| work(&watched)));
            remote.run(move |app| {
                app.jobs.running.retain(|job| job.number != number);
                match outcome {
                    Ok(result) => finish(app, result),
                    Err(_) => app.complain("A fault in Crowfoot stopped that work. Your edits are stored."),
                }
            });
        });
        self.context.request_repaint();
        progress
    }

    /// Like [`Self::spawn`], but a failure is shown to the person, unless they cancelled.
    pub fn attempt<T: Send + 'static>(
        &mut self,
        label: impl Into<String>,
        work: impl FnOnce(&Progress) -> anyhow::Result<T> + Send + 'static,
        finish: impl FnOnce(&mut App, T) + Send + 'static,
    ) -> Progress {
        let work = |progress: &Progress| (work(progress), progress.check().is_err());
        self.spawn(label, work, |app, outcome| match outcome {
            (Ok(result), _) => finish(app, result),
            (Err(error), false) => app.complain(format_args!("{error:#}")),
            (Err(_), true) => {}
        })
    }

    pub fn task<T: Send + 'static>(
        &mut self,
        label: impl Into<String>,
        work: impl FnOnce(&Progress) -> T + Send + 'static,
    ) -> Task<T> {
        let (sender, result) = mpsc::channel();
        Task { progress: self.spawn(label, work, move |_, value| _ = sender.send(value)), result }
    }

    pub fn is_working(&self) -> bool {
        !self.jobs.running.is_empty()
    }

    /// Takes in what other threads have sent.
    pub fn receive(&mut self) {
        while let Ok(message) = self.jobs.inbox.try_recv() {
            message(self);
            self.context.request_repaint();
        }
        self.tell_agents_of_tabs();
    }
}
