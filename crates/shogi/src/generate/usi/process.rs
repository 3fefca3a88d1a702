//! A child process that is talked to in lines, is never waited for without a deadline, and ends
//! with its owner.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

/// A longer line is cut here, and the rest of it is dropped.
const LONGEST_LINE: u64 = 64 << 10;
/// A child that talks faster than it is heard has to wait.
const WAITING_BATCHES: usize = 4;
const LONGEST_BATCH: usize = 64;
/// For a child to end by itself, once it has been asked to or has closed its output.
const GRACE: Duration = Duration::from_millis(200);

pub(super) struct Process {
    child: Child,
    input: ChildStdin,
    batches: Receiver<Vec<String>>,
    unread: std::vec::IntoIter<String>,
    /// The last line of standard error.
    complaint: Arc<Mutex<String>>,
    _guard: Option<Guard>,
}

impl Process {
    pub fn start(program: &Path) -> io::Result<Self> {
        let mut command = Command::new(program);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let guard = Guard::over(&mut command);
        let mut child = command.spawn()?;
        let (Some(input), Some(output), Some(errors)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            unreachable!("all three are piped");
        };
        let ((sender, batches), complaint) = (sync_channel(WAITING_BATCHES), Arc::default());
        let (unread, mut batch) = (Vec::new().into_iter(), Vec::new());
        let process = Self {
            child,
            input,
            batches,
            unread,
            complaint: Arc::clone(&complaint),
            _guard: guard,
        };
        // Waking the owner for each `info` line would cost a short search several percent.
        listen(output, move |line| {
            let can_wait = line.starts_with("info ") && batch.len() < LONGEST_BATCH;
            batch.push(line);
            can_wait || sender.send(std::mem::take(&mut batch)).is_ok()
        })?;
        listen(errors, move |line| {
            *complaint.lock().unwrap_or_else(PoisonError::into_inner) = line;
            true
        })?;
        Ok(process)
    }

    /// `text` must end in a line break.
    pub fn send(&mut self, text: &str) -> Result<(), String> {
        self.input.write_all(text.as_bytes()).map_err(|_| self.obituary())
    }

    /// The next line that is not blank. `timeout` counts from `since`.
    pub fn line(&mut self, since: Instant, timeout: Duration) -> Result<String, String> {
        loop {
            if let Some(line) = self.unread.next() {
                return Ok(line);
            }
            // A flood of lines must not outlast the deadline.
            let left = timeout.checked_sub(since.elapsed()).ok_or(RecvTimeoutError::Timeout);
            match left.and_then(|left| self.batches.recv_timeout(left)) {
                Ok(batch) => self.unread = batch.into_iter(),
                Err(RecvTimeoutError::Disconnected) => return Err(self.obituary()),
                Err(RecvTimeoutError::Timeout) => {
                    let seconds = timeout.as_secs_f64();
                    return Err(format!("it gave no answer within {seconds} s (--engine-timeout)"));
                }
            }
        }
    }

    /// Gives the child a moment to end, and tells how it did.
    pub fn obituary(&mut self) -> String {
        let since = Instant::now();
        let status = loop {
            thread::sleep(Duration::from_millis(2));
            match self.child.try_wait() {
                Ok(None) if since.elapsed() < GRACE => {}
                Ok(Some(status)) => break format!("it ended ({status})"),
                _ => break "it closed its pipe".into(),
            }
        };
        match &**self.complaint.lock().unwrap_or_else(PoisonError::into_inner) {
            "" => status,
            complaint => format!("{status}, saying {}", quoted(complaint)),
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

/// A child's words, short and harmless enough for a message.
pub(super) fn quoted(text: &str) -> String {
    format!("{:?}", text.chars().take(200).collect::<String>())
}

/// Passes on lines from a thread, until the pipe closes or `hear` returns false.
fn listen(
    pipe: impl Read + Send + 'static,
    mut hear: impl FnMut(String) -> bool + Send + 'static,
) -> io::Result<()> {
    let work = move || -> io::Result<()> {
        let (mut pipe, mut bytes) = (BufReader::new(pipe), Vec::new());
        while pipe.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut bytes)? > 0 {
            if !bytes.ends_with(b"\n") {
                pipe.skip_until(b'\n')?;
            }
            let line = String::from_utf8_lossy(bytes.trim_ascii());
            if !line.is_empty() && !hear(line.into_owned()) {
                break;
            }
            bytes.clear();
        }
        Ok(())
    };
    thread::Builder::new().spawn(work).map(drop)
}

/// A shell that leads the child's process group, and kills the group once its input closes. That
/// takes down what a wrapper script started, and works even if this process is killed.
struct Guard(Child);

impl Guard {
    #[cfg(unix)]
    fn over(command: &mut Command) -> Option<Self> {
        use std::os::unix::process::CommandExt;

        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", "trap '' HUP; read line; kill -s KILL 0"]).process_group(0);
        shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let guard = Self(shell.spawn().ok()?);
        command.process_group(guard.0.id().try_into().ok()?);
        Some(guard)
    }

    #[cfg(not(unix))]
    fn over(_: &mut Command) -> Option<Self> {
        None
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        // A fork of this process may hold the pipe open, so closing it is not enough.
        if let Some(mut input) = self.0.stdin.take() {
            _ = input.write_all(b"\n");
        }
        _ = self.0.wait();
    }
}
