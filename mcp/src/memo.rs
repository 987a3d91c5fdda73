//! Keeps the last few results of some work, so that a run of calls pays for it once.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;

const KEPT: usize = 8;

pub struct Memo<Key, Value>(Mutex<VecDeque<(Key, Arc<Value>)>>);

impl<Key, Value> Default for Memo<Key, Value> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<Key: PartialEq, Value> Memo<Key, Value> {
    pub fn get(&self, key: &Key) -> Option<Arc<Value>> {
        self.0.lock().iter().find(|(known, _)| known == key).map(|(_, value)| value.clone())
    }

    pub fn keep(&self, key: Key, value: Value) -> Arc<Value> {
        let (value, mut kept) = (Arc::new(value), self.0.lock());
        kept.push_front((key, value.clone()));
        kept.truncate(KEPT);
        value
    }

    /// No lock is held while `make` runs.
    pub fn get_or(&self, key: Key, make: impl FnOnce() -> Value) -> Arc<Value> {
        self.get(&key).unwrap_or_else(|| self.keep(key, make()))
    }
}
