//! A value that is worked out again only when what it depends on changes.

pub struct Cached<Key, Value>(Option<(Key, Value)>);

impl<Key, Value> Default for Cached<Key, Value> {
    fn default() -> Self {
        Self(None)
    }
}

impl<Key: PartialEq, Value> Cached<Key, Value> {
    pub fn get(&mut self, key: Key, compute: impl FnOnce() -> Value) -> &Value {
        self.0.take_if(|(known, _)| *known != key);
        &self.0.get_or_insert_with(|| (key, compute())).1
    }

    /// The last value, however stale.
    pub fn latest(&self) -> Option<&Value> {
        self.0.as_ref().map(|(_, value)| value)
    }
}
