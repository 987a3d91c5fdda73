//! What to paste into each host.

use serde_json::{Value, json};

use crate::protocol::program;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Snippet {
    pub host: &'static str,
    /// Where it goes.
    pub place: &'static str,
    pub stdio: String,
    /// `None` if the host cannot reach a local HTTP server.
    pub http: Option<String>,
}

/// The command that connects Claude Code.
pub fn connect_command() -> String {
    Launch::of_this_program().for_claude_code()
}

pub fn all(url: &str, token: &str) -> Vec<Snippet> {
    Launch::of_this_program().snippets(url, token)
}

/// A host starts the server with its own PATH and environment, so both are spelled out.
struct Launch {
    program: String,
    home: Option<String>,
}

impl Launch {
    fn of_this_program() -> Self {
        let home = std::env::var_os("CROWFOOT_HOME").and_then(|home| std::path::absolute(home).ok());
        Self { program: program().display().to_string(), home: home.map(|home| home.display().to_string()) }
    }

    fn for_claude_code(&self) -> String {
        let variable = self.home.as_ref().map(|home| format!("CROWFOOT_HOME={home}"));
        // `--env` takes any number of values, so another option has to follow it.
        let environment = variable.iter().flat_map(|variable| ["--env", variable]);
        let rest = ["--scope", "user", "crowfoot", "--", &self.program, "mcp"];
        shell_words::join(["claude", "mcp", "add"].into_iter().chain(environment).chain(rest))
    }

    fn with_environment(&self, key: &str, mut server: Value) -> Value {
        if let Some(home) = &self.home {
            server[key] = json!({"CROWFOOT_HOME": home});
        }
        server
    }

    fn snippets(&self, url: &str, token: &str) -> Vec<Snippet> {
        let bearer = format!("Bearer {token}");
        let headers = json!({"Authorization": bearer});
        let servers = |server: Value| format!("{:#}", json!({"mcpServers": {"crowfoot": server}}));
        let local = servers(self.with_environment("env", json!({"command": self.program, "args": ["mcp"]})));
        let opencode_local =
            self.with_environment("environment", json!({"type": "local", "command": [self.program, "mcp"]}));
        let opencode_remote = json!({"type": "remote", "url": url, "oauth": false, "headers": headers});
        let opencode_1 = |server: &Value| format!("{:#}", json!({"mcp": {"crowfoot": server}}));
        let opencode_2 = |server: &Value| format!("{:#}", json!({"mcp": {"servers": {"crowfoot": server}}}));
        let snippet = |host, place, stdio, http| Snippet { host, place, stdio, http };
        let claude_http =
            format!("claude mcp add --scope user --transport http crowfoot {url} --header 'Authorization: {bearer}'");
        let codex_http = codex(&format!("url = \"{url}\"\nhttp_headers = {{ Authorization = \"{bearer}\" }}"));
        let opencode_file = "~/.config/opencode/opencode.json";
        vec![
            snippet("Claude Code", "Run in a terminal", self.for_claude_code(), Some(claude_http)),
            snippet(
                "Claude Desktop",
                "claude_desktop_config.json (Settings, Developer, Edit Config)",
                local.clone(),
                None,
            ),
            snippet("Cursor", "~/.cursor/mcp.json", local, Some(servers(json!({"url": url, "headers": headers})))),
            snippet("Codex", "~/.codex/config.toml", self.for_codex(), Some(codex_http)),
            snippet("OpenCode", opencode_file, opencode_2(&opencode_local), Some(opencode_2(&opencode_remote))),
            snippet("OpenCode 1", opencode_file, opencode_1(&opencode_local), Some(opencode_1(&opencode_remote))),
        ]
    }

    /// A JSON string is a TOML string too. Codex passes on few variables, and the window needs these.
    fn for_codex(&self) -> String {
        let desktop = [
            "DISPLAY",
            "WAYLAND_DISPLAY",
            "XAUTHORITY",
            "XDG_RUNTIME_DIR",
            "XDG_DATA_HOME",
            "DBUS_SESSION_BUS_ADDRESS",
        ];
        let home = self.home.as_ref().map(|home| format!("\nenv = {{ CROWFOOT_HOME = {} }}", json!(home)));
        let (program, desktop) = (json!(self.program), json!(desktop));
        codex(&format!("command = {program}\nargs = [\"mcp\"]\nenv_vars = {desktop}{}", home.unwrap_or_default()))
    }
}

/// Codex would otherwise give up on a call while the person is still being asked.
fn codex(settings: &str) -> String {
    format!("[mcp_servers.crowfoot]\n{settings}\ntool_timeout_sec = 180")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_with_spaces_and_quotes_stays_one_word_in_every_snippet() {
        let program = "/opt/Ann's \"apps\"/crowfoot";
        let launch = Launch { program: program.to_owned(), home: Some("/srv/my data".to_owned()) };
        let snippets = launch.snippets("http://127.0.0.1:7332/mcp", "abc");
        let words = shell_words::split(&snippets[0].stdio).unwrap();
        assert_eq!(
            words[3..],
            ["--env", "CROWFOOT_HOME=/srv/my data", "--scope", "user", "crowfoot", "--", program, "mcp"]
        );
        for snippet in &snippets[1..] {
            assert!(snippet.stdio.contains(&json!(program).to_string()), "{}", snippet.stdio);
            assert!(snippet.stdio.contains("\"/srv/my data\""), "{}", snippet.stdio);
        }
        assert!(snippets.iter().filter_map(|snippet| snippet.http.as_ref()).all(|http| http.contains("Bearer abc")));
    }
}
