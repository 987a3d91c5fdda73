//! Turns what a person names (a file, a folder, a URL) into a schema. Knows nothing of the log.
