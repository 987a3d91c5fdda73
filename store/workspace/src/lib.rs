//! The one write path and the queries over it. Knows nothing of pixels or of MCP.
