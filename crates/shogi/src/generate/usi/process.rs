//! [`Process`]: a child process that reads and writes lines of text.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use super::process_group::GroupGuard;

/// A longer line is cut here, and the rest of it is dropped.
const MAX_LINE_BYTES: u64 = 64 << 10;
/// When this many batches of lines are unread, the child has to wait. That limits the memory used.
const MAX_WAITING_BATCHES: usize = 4;
const MAX_BATCH_LINES: usize = 64;
/// The time that a child gets to exit, after it was asked to or has closed its output.
const EXIT_TIMEOUT: Duration = Duration::from_millis(200);

/// A running child process. Every wait for its output has a time limit, and dropping it kills it.
pub(super) struct Process {
    child: Child,
    input: ChildStdin,
    /// The lines of standard output, which a thread reads.
    batches: Receiver<Vec<String>>,
    /// The rest of the batch that was received last.
    unread: std::vec::IntoIter<String>,
    /// The last line of standard error.
    last_error_line: Arc<Mutex<String>>,
    _guard: Option<GroupGuard>,
}

impl Process {
    /// The program runs in its own folder, because many engines look for their weights there.
    pub fn start(program: &Path) -> io::Result<Self> {
        let program = locate(program)?;
        let mut command = Command::new(&program);
        if let Some(folder) = program.parent().filter(|folder| folder.is_dir()) {
            command.current_dir(folder);
        }
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let guard = GroupGuard::start(&mut command);
        let mut child = command.spawn()?;
        let input = child.stdin.take().expect("standard input is piped");
        let output = child.stdout.take().expect("standard output is piped");
        let errors = child.stderr.take().expect("standard error is piped");
        let (sender, batches) = sync_channel(MAX_WAITING_BATCHES);
        let last_error_line = Arc::default();
        let process = Self {
            child,
            input,
            batches,
            unread: Vec::new().into_iter(),
            last_error_line: Arc::clone(&last_error_line),
            _guard: guard,
        };
        // `info` lines wait for a line of another kind. Waking the receiver for each of them would slow
        // a short search by several percent. Lines that were written together stay together.
        let mut batch = Vec::new();
        let mut is_urgent = false;
        spawn_line_reader(output, move |line, has_next_line| {
            is_urgent |= !line.starts_with("info ");
            batch.push(line);
            if (has_next_line || !is_urgent) && batch.len() < MAX_BATCH_LINES {
                return true;
            }
            is_urgent = false;
            sender.send(std::mem::take(&mut batch)).is_ok()
        })?;
        spawn_line_reader(errors, move |line, _| {
            *last_error_line.lock().unwrap_or_else(PoisonError::into_inner) = line;
            true
        })?;
        Ok(process)
    }

    /// Writes `text` to the child. It must end in a line break.
    pub fn send(&mut self, text: &str) -> Result<(), String> {
        self.input.write_all(text.as_bytes()).map_err(|_| self.wait_for_exit())
    }

    /// Returns the next line that is not blank. `timeout` counts from `since`.
    pub fn read_line(&mut self, since: Instant, timeout: Duration) -> Result<String, String> {
        loop {
            if let Some(line) = self.unread.next() {
                return Ok(line);
            }
            // The time is checked first, so that endless output cannot delay the timeout.
            let received = match timeout.checked_sub(since.elapsed()) {
                Some(time_left) => self.batches.recv_timeout(time_left),
                None => Err(RecvTimeoutError::Timeout),
            };
            match received {
                Ok(batch) => self.unread = batch.into_iter(),
                Err(RecvTimeoutError::Disconnected) => return Err(self.wait_for_exit()),
                Err(RecvTimeoutError::Timeout) => {
                    let seconds = timeout.as_secs_f64();
                    return Err(format!("it gave no answer within {seconds} s (--engine-timeout)"));
                }
            }
        }
    }

    /// Takes the lines that have arrived and were not read. It does not wait.
    pub fn take_unread(&mut self) -> impl Iterator<Item = String> {
        self.unread.by_ref().chain(self.batches.try_iter().take(MAX_WAITING_BATCHES).flatten())
    }

    /// The last line of standard error, if there is one.
    pub fn last_error_line(&self) -> Option<String> {
        let line = self.last_error_line.lock().unwrap_or_else(PoisonError::into_inner);
        (!line.is_empty()).then(|| line.clone())
    }

    /// Waits a short time for the child to exit, and describes how it ended.
    pub fn wait_for_exit(&mut self) -> String {
        let since = Instant::now();
        let status = loop {
            thread::sleep(Duration::from_millis(2));
            match self.child.try_wait() {
                Ok(None) if since.elapsed() < EXIT_TIMEOUT => {}
                Ok(Some(status)) => break format!("it ended ({status})"),
                _ => break "it closed its pipe".into(),
            }
        };
        match self.last_error_line() {
            Some(line) => format!("{status}, saying {}", quoted(&line)),
            None => status,
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

/// The program's absolute path. A bare name is looked for on the `PATH`, and else left as it is.
fn locate(program: &Path) -> io::Result<PathBuf> {
    if program.components().count() > 1 {
        return std::path::absolute(program);
    }
    let folders = std::env::var_os("PATH").unwrap_or_default();
    let mut candidates = std::env::split_paths(&folders).map(|folder| folder.join(program));
    candidates.find(|path| path.is_file()).map_or(Ok(program.into()), std::path::absolute)
}

/// Quotes a child's output for a message. It cuts a long text, and escapes control characters.
pub(super) fn quoted(text: &str) -> String {
    format!("{:?}", text.chars().take(200).collect::<String>())
}

/// Starts a thread that passes each line of `pipe` to `on_line`, and skips blank lines.
/// It also tells whether the next line has arrived already.
/// The thread ends when the pipe closes or `on_line` returns false.
fn spawn_line_reader(
    pipe: impl Read + Send + 'static,
    mut on_line: impl FnMut(String, bool) -> bool + Send + 'static,
) -> io::Result<()> {
    let work = move || -> io::Result<()> {
        let mut pipe = BufReader::new(pipe);
        let mut bytes = Vec::new();
        while pipe.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut bytes)? > 0 {
            if !bytes.ends_with(b"\n") {
                pipe.skip_until(b'\n')?;
            }
            let line = String::from_utf8_lossy(bytes.trim_ascii());
            let has_next_line = pipe.buffer().trim_ascii_start().contains(&b'\n');
            if !line.is_empty() && !on_line(line.into_owned(), has_next_line) {
                break;
            }
            bytes.clear();
        }
        Ok(())
    };
    thread::Builder::new().spawn(work)?;
    Ok(())
}
