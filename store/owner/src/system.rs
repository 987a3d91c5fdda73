//! The few things that differ between operating systems.

use std::fs::DirBuilder;
use std::io;
#[cfg(unix)]
pub use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::process::{Command, Stdio};

#[cfg(windows)]
pub use uds_windows::{UnixListener, UnixStream};

/// Sets up a process that outlives its starter: it shares neither its streams nor its Ctrl-C.
pub fn detach(command: &mut Command) -> &mut Command {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    #[cfg(windows)]
    {
        const DETACHED_PROCESS: u32 = 0x8;
        std::os::windows::process::CommandExt::creation_flags(command, DETACHED_PROCESS);
    }
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null())
}

#[cfg(unix)]
pub fn create_private_folder(folder: &Path) -> io::Result<()> {
    use std::os::unix::fs::{DirBuilderExt, PermissionsExt};

    const ONLY_THIS_USER: u32 = 0o700;
    DirBuilder::new().recursive(true).mode(ONLY_THIS_USER).create(folder)?;
    std::fs::set_permissions(folder, PermissionsExt::from_mode(ONLY_THIS_USER))
}

/// It inherits the access list of the user's own data folder.
#[cfg(windows)]
pub fn create_private_folder(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).create(folder)
}

/// A socket's address holds only about a hundred bytes, so a deep folder is reached through a
/// short-lived link.
pub fn with_socket<T>(folder: &Path, name: &str, open: impl FnOnce(&Path) -> io::Result<T>) -> io::Result<T> {
    let socket = folder.join(name);
    #[cfg(unix)]
    if std::os::unix::net::SocketAddr::from_pathname(&socket).is_err() {
        let private = tempfile::tempdir_in("/tmp")?;
        create_private_folder(private.path())?;
        let link = private.path().join("run");
        std::os::unix::fs::symlink(folder, &link)?;
        return open(&link.join(name));
    }
    open(&socket)
}
