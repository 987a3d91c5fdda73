//! Runs the binary in a scratch folder, with a data folder of its own.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub const SHOP: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/sample/shop.sql");

/// The one that Cargo built, unless `CROWFOOT_BINARY` names another, such as an installed one.
fn binary() -> PathBuf {
    std::env::var_os("CROWFOOT_BINARY").map_or(env!("CARGO_BIN_EXE_crowfoot").into(), PathBuf::from)
}

/// Has `launcher`, such as `time`, run the command.
pub fn through(mut launcher: Command, command: &Command) -> Command {
    launcher.arg(command.get_program()).args(command.get_args()).stdin(Stdio::null());
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => launcher.env(name, value),
            None => launcher.env_remove(name),
        };
    }
    launcher.current_dir(command.get_current_dir().unwrap_or(Path::new(".")));
    launcher
}

pub struct Home(tempfile::TempDir);

impl Home {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// The working folder of every command.
    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// What `CROWFOOT_HOME` names.
    pub fn data(&self) -> PathBuf {
        self.path().join("data")
    }

    /// Sees no display, and no keychain of whoever runs the tests.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(binary());
        command.args(arguments).current_dir(self.path()).env("CROWFOOT_HOME", self.data()).stdin(Stdio::null());
        command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY");
        command.env("CROWFOOT_KEYCHAIN", "off");
        command
    }

    /// Expects the exit code, and gives stdout and stderr.
    #[track_caller]
    pub fn exits(&self, code: i32, arguments: &[&str]) -> (String, String) {
        let output = self.command(arguments).output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        assert_eq!(output.status.code(), Some(code), "crowfoot {arguments:?}\n{stdout}{stderr}");
        (stdout, stderr)
    }

    #[track_caller]
    pub fn ok(&self, arguments: &[&str]) -> String {
        self.exits(0, arguments).0
    }

    #[track_caller]
    pub fn fails(&self, arguments: &[&str]) -> String {
        self.exits(2, arguments).1
    }

    /// Whether any file in the scratch folder or the data folder has this text in it.
    pub fn holds(&self, text: &str) -> bool {
        let mut entries = walkdir::WalkDir::new(self.path()).into_iter().flatten();
        entries.any(|entry| String::from_utf8_lossy(&std::fs::read(entry.path()).unwrap_or_default()).contains(text))
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, contents).unwrap();
        path
    }
}
