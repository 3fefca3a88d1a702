//! [`GroupGuard`]: ending an engine together with all the processes that it started.

use std::io::Write;
use std::process::{Child, Command};

/// A shell that leads a child's process group, and kills the whole group when its own input closes.
///
/// This also ends the programs that a wrapper script started, and it works even if kifuset itself
/// is killed.
pub(super) struct GroupGuard(Child);

impl GroupGuard {
    /// Starts the shell, and sets `command` to run in its group. `None` if that is not possible.
    #[cfg(unix)]
    pub fn start(command: &mut Command) -> Option<Self> {
        use std::os::unix::process::CommandExt;
        use std::process::Stdio;

        let mut shell = Command::new("/bin/sh");
        // `read` waits for a line or for the end of the input, and `kill 0` signals the whole
        // group.
        shell.args(["-c", "trap '' HUP; read line; kill -s KILL 0"]).process_group(0);
        shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let guard = Self(shell.spawn().ok()?);
        command.process_group(guard.0.id().try_into().ok()?);
        Some(guard)
    }

    #[cfg(not(unix))]
    pub fn start(_: &mut Command) -> Option<Self> {
        None
    }
}

impl Drop for GroupGuard {
    fn drop(&mut self) {
        // A fork of this process may hold the pipe open, so closing it is not enough.
        if let Some(mut input) = self.0.stdin.take() {
            _ = input.write_all(b"\n");
        }
        _ = self.0.wait();
    }
}
