//! Reading records as a program asks for them. A thread reads a few batches ahead.

use std::cell::RefCell;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::task::Poll;
use std::time::Duration;
use std::{io, process, thread, vec};

use kifuset_core::{Error, ErrorKind, Format, GameName, Result};
use serde::Deserialize;

use super::record::Record;
use crate::config::choice;
use crate::exec::{Observer, Progress, RecordScan, Reporter, StopAt, ThreadPool};
use crate::input::{Inputs, Reject};
use crate::load::parse_options;
use crate::summary::Summary;

/// How many batches wait for the program.
const WAITING_BATCHES: usize = 2;

/// Reads the records of a file, a folder, an archive or a dataset, one after another.
///
/// Without a `game`, each record is read as the game that it looks like. A bad record is an `Err`
/// with its file, line and cause, and the records after it still come.
///
/// ```
/// # let file = "tests/cases/manual/game.csa";
/// let mut moves = 0;
/// for record in kifuset::read(file, None)? {
///     match record {
///         Ok(record) => moves += record.moves().len(),
///         Err(error) => eprintln!("skipped {error}"),
///     }
/// }
/// assert_eq!(moves, 5);
/// # Ok::<(), kifuset::Error>(())
/// ```
pub fn read(path: impl AsRef<Path>, game: Option<GameName>) -> Result<Records, Error> {
    let options =
        ReadOptions { inputs: vec![path.as_ref().into()], game, ..ReadOptions::default() };
    Ok(Records { stream: RecordStream::of(options)?, items: Vec::new().into_iter() })
}

/// The iterator that [`read`] returns.
///
/// ```
/// # let file = "tests/cases/manual/game.csa";
/// let records: Vec<kifuset::Record> = kifuset::read(file, None)?.collect::<Result<_, _>>()?;
/// assert_eq!(records.len(), 1);
/// # Ok::<(), kifuset::Error>(())
/// ```
pub struct Records {
    stream: RecordStream,
    items: vec::IntoIter<ReadItem>,
}

impl Iterator for Records {
    type Item = Result<Record, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            match self.items.next() {
                Some(ReadItem::Record(record)) => return Some(Ok(record)),
                Some(ReadItem::Rejected(why)) => return Some(Err(Error::data(why))),
                Some(ReadItem::End(summary)) => return summary.err().map(Err),
                None => {}
            }
            if let Poll::Ready(items) = self.stream.next_items(Duration::MAX) {
                self.items = items?.into_iter();
            }
        }
    }
}

/// What a [`RecordStream`] gives.
pub enum ReadItem {
    /// A good record.
    Record(Record),
    /// The place and the cause of a record that was skipped.
    Rejected(String),
    /// The last item.
    End(Result<Box<Summary>>),
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ReadOptions {
    inputs: Vec<PathBuf>,
    #[serde(deserialize_with = "choice")]
    game: Option<GameName>,
    #[serde(deserialize_with = "choice")]
    from: Option<Format>,
    threads: Option<NonZeroUsize>,
    strict: bool,
}

/// Records in batches. Its thread starts with the first request, and ends when it is dropped.
pub struct RecordStream {
    unstarted: Option<(Inputs, ReadOptions)>,
    /// The channel from the thread, and the process in which that thread runs.
    running: Option<(Receiver<Vec<ReadItem>>, u32)>,
}

impl RecordStream {
    /// `options` is JSON.
    pub fn open(options: &str) -> Result<Self> {
        Self::of(parse_options(options)?)
    }

    fn of(options: ReadOptions) -> Result<Self> {
        let inputs = Inputs::new(&options.inputs, options.from, &[])?;
        Ok(Self { unstarted: Some((inputs, options)), running: None })
    }

    /// Waits for the next items, but no longer than `patience`. `None` after the last item.
    pub fn next_items(&mut self, patience: Duration) -> Poll<Option<Vec<ReadItem>>> {
        if let Some((inputs, options)) = self.unstarted.take() {
            let (sender, receiver) = mpsc::sync_channel(WAITING_BATCHES);
            thread::spawn(move || send_all(inputs, &options, sender));
            self.running = Some((receiver, process::id()));
        }
        let Some((receiver, process)) = &self.running else { return Poll::Ready(None) };
        let failure = |why| vec![ReadItem::End(Err(Error::usage(why)))];
        let items = if *process != process::id() {
            failure("these records are being read by another process; read them anew in this one")
        } else {
            match receiver.recv_timeout(patience) {
                Ok(items) => items,
                Err(RecvTimeoutError::Timeout) => return Poll::Pending,
                Err(RecvTimeoutError::Disconnected) => failure("the thread that reads has failed"),
            }
        };
        if matches!(items.last(), Some(ReadItem::End(_))) {
            self.stop();
        }
        Poll::Ready(Some(items))
    }

    fn stop(&mut self) {
        // In a forked process, a thread that no longer exists may hold the channel's lock.
        if let Some((receiver, process)) = self.running.take()
            && process != process::id()
        {
            std::mem::forget(receiver);
        }
    }
}

impl Drop for RecordStream {
    fn drop(&mut self) {
        self.stop();
    }
}

/// Gathers the items of one batch, and sends them when the batch ends.
struct Outbox {
    items: RefCell<Vec<ReadItem>>,
    sender: SyncSender<Vec<ReadItem>>,
}

impl Outbox {
    fn send(&self) -> Result<()> {
        let closed = |_| Error::new(ErrorKind::Io(io::ErrorKind::BrokenPipe), "nobody reads");
        self.sender.send(self.items.take()).map_err(closed)
    }
}

impl Observer for &Outbox {
    fn rejected(&mut self, reject: &Reject, stops: bool) -> Result<()> {
        if !stops {
            self.items.borrow_mut().push(ReadItem::Rejected(reject.to_string()));
        }
        Ok(())
    }

    fn progress(&mut self, _: Progress, _: &Summary) -> Result<()> {
        self.send()
    }
}

fn send_all(inputs: Inputs, options: &ReadOptions, sender: SyncSender<Vec<ReadItem>>) {
    let outbox = Outbox { items: RefCell::default(), sender };
    let summary = scan(inputs, options, &outbox);
    outbox.items.borrow_mut().push(ReadItem::End(summary.map(Box::new)));
    _ = outbox.send();
}

fn scan(inputs: Inputs, options: &ReadOptions, outbox: &Outbox) -> Result<Summary> {
    let scan = RecordScan { inputs, game: options.game, pool: ThreadPool::new(options.threads)? };
    let mut observer = outbox;
    let mut reporter = Reporter::new(&mut observer, StopAt::when_skipping(options.strict));
    scan.for_each_game_or_block(Record::read, None, &mut reporter, |record| {
        outbox.items.borrow_mut().push(ReadItem::Record(record));
        Ok(())
    })?;
    reporter.require_record()?;
    Ok(reporter.finish().with_omission_warnings())
}
