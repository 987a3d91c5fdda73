//! A value that is worked out off the window's thread whenever what it depends on changes.

use std::sync::Arc;

use crowfoot_schema::Progress;
use crowfoot_workspace::State;

use crate::{App, Task};

/// One job runs at a time, so a burst of changes costs two runs and none is starved.
pub struct Derived<Key, Value> {
    asked: Option<Key>,
    task: Option<Task<Value>>,
    latest: Option<Arc<Value>>,
}

impl<Key, Value> Default for Derived<Key, Value> {
    fn default() -> Self {
        Self { asked: None, task: None, latest: None }
    }
}

impl<Key: PartialEq, Value: Send + 'static> Derived<Key, Value> {
    /// The last value, which stays in place while the next is on its way.
    pub fn get(
        &mut self,
        app: &mut App,
        key: Key,
        work: impl FnOnce(&Progress) -> Value + Send + 'static,
    ) -> Option<Arc<Value>> {
        self.latest = Task::take(&mut self.task).map(Arc::new).or(self.latest.take());
        if self.asked.as_ref() == Some(&key) {
            // The same key again is the quickest to compare.
            self.asked = Some(key);
        } else if self.task.is_none() {
            (self.asked, self.task) = (Some(key), Some(app.task("", work)));
        }
        self.latest()
    }

    pub fn latest(&self) -> Option<Arc<Value>> {
        self.latest.clone()
    }

    /// The last value, if it answers this key.
    pub fn known(&self, key: &Key) -> Option<Arc<Value>> {
        self.latest().filter(|_| self.task.is_none() && self.asked.as_ref() == Some(key))
    }
}

/// A state as a key, which stays equal while things only move on the canvas.
pub struct Design(pub Arc<State>);

impl PartialEq for Design {
    fn eq(&self, Self(other): &Self) -> bool {
        let Self(own) = self;
        Arc::ptr_eq(own, other)
            || (own.diagram.schema == other.diagram.schema
                && own.diagram.properties == other.diagram.properties
                && own.baseline() == other.baseline()
                && (std::ptr::eq(own.estimates(), other.estimates()) || own.estimates() == other.estimates()))
    }
}
