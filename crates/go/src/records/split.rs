//! Cutting an SGF file into records.

use std::ops::Range;

use super::scan::best_scan;
use super::tree_start::{first_tree_start, has_possible_start, is_root, possible_starts};

/// Scanning stops when it has read this many times the length of the file. Without a limit, each of
/// many broken trees could be scanned to the end of the file.
const MAX_SCANS_OF_FILE: usize = 16;

/// Finds the bytes of each record: one tree, and the text that follows it.
///
/// The records cover the whole file, so the first one also has the text before its tree.
pub fn split(bytes: &[u8]) -> Vec<Range<usize>> {
    let mut records = Vec::new();
    let Some(mut tree_start) = first_tree_start(bytes) else { return records };
    let mut record_start = 0;
    // Most files hold one game without variations. No other tree can start in such a file, so it
    // needs no scan.
    if has_possible_start(bytes, tree_start + 1) {
        let mut bytes_scanned = 0;
        while let Some(next_start) = next_tree_start(bytes, tree_start, &mut bytes_scanned) {
            records.push(record_start..next_start);
            record_start = next_start;
            tree_start = next_start;
        }
    }
    records.push(record_start..bytes.len());
    records
}

/// Where the tree after the one at `start` starts.
fn next_tree_start(bytes: &[u8], start: usize, bytes_scanned: &mut usize) -> Option<usize> {
    if *bytes_scanned < MAX_SCANS_OF_FILE * bytes.len() {
        let scan = best_scan(bytes, start, bytes_scanned);
        if scan.error.is_none() {
            return scan.next_start;
        }
    }
    // The end of this tree is not known. Only a root counts, because its variations are not games.
    possible_starts(bytes, start + 1).find(|&at| is_root(bytes, at))
}
