use kifuset_core::random_stream;
use rand::{Rng, RngExt};

use super::*;
use crate::dataset::WorkDir;

/// Sorts 20,000 entries, of which many share a key or its leading bits, and some are very long.
fn check_against_a_plain_sort(memory: usize, stays_in_memory: bool, tasks: usize) {
    let scratch = tempfile::tempdir().unwrap();
    let work = WorkDir::at(scratch.path().into());
    let mut random = random_stream(0, 0);
    let mut buffer = RunBuffer::new(0).unwrap();
    let mut runs = Vec::new();
    let mut expected = Vec::new();
    for count in 1..=20_000_u64 {
        let key = random.next_u64() & [u64::MAX, 0xff00_0000_0000_0003, 0][count as usize % 3];
        let length = if count % 1000 == 0 { 200_000 } else { random.random_range(0..110) };
        let tie = random.next_u64();
        let payload: Vec<u8> = (0..length).map(|at| (count + at) as u8).collect();
        buffer.push(key, tie, &payload).unwrap();
        expected.push((key, tie, payload));
        if count % 2500 == 0 && stays_in_memory {
            let full = std::mem::replace(&mut buffer, RunBuffer::new(0).unwrap());
            runs.push(full.into_run().unwrap());
        } else if count % 2500 == 0 {
            runs.push(buffer.write_run(&work).unwrap());
        }
    }
    let before = entries_before_each_range(&work, &runs).unwrap();
    let mut found = Vec::new();
    for ranges in share_out_ranges(tasks) {
        assert_eq!(before[ranges.start], found.len() as u64);
        let mut reader = SortedReader::new(&work, &runs, ranges, memory).unwrap();
        let mut may_repeat = true;
        while let Some((entry, hint)) = reader.next_with_hint().unwrap() {
            assert!(may_repeat || found.last().is_none_or(|&(key, _, _)| key != entry.key));
            may_repeat = hint;
            found.push((entry.key, entry.tie, entry.payload.to_vec()));
        }
    }
    expected.sort();
    assert!(found == expected);
}

#[test]
fn ranges_that_fit_in_memory_equal_a_plain_sort() {
    check_against_a_plain_sort(1 << 30, false, 1);
    check_against_a_plain_sort(1 << 30, false, 7);
}

#[test]
fn ranges_that_are_too_large_for_memory_equal_a_plain_sort() {
    check_against_a_plain_sort(0, false, 7);
}

#[test]
fn runs_without_files_equal_a_plain_sort() {
    check_against_a_plain_sort(0, true, 3);
}

#[test]
fn a_window_of_three_radix_passes_equals_a_plain_sort() {
    let mut random = random_stream(0, 1);
    let mut buffer = RunBuffer::new(0).unwrap();
    let mut expected = Vec::new();
    for _ in 0..300_000 {
        // All keys lie in the first range.
        let key = random.next_u64() >> 12 & !0xf_ffff;
        let tie = random.next_u64();
        buffer.push(key, tie, &[]).unwrap();
        expected.push((key, tie));
    }
    let runs = [buffer.into_run().unwrap()];
    let work = WorkDir::at("unused".into());
    let mut reader = SortedReader::new(&work, &runs, 0..RANGES, 0).unwrap();
    let mut found = Vec::new();
    while let Some(entry) = reader.next().unwrap() {
        found.push((entry.key, entry.tie));
    }
    expected.sort();
    assert!(found == expected);
}
