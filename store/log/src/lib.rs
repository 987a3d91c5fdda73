//! Steps in sled behind a fsynced journal, and snapshots. Knows nothing of what a command means.
