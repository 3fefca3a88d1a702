use kifuset_core::random_stream;
use rand::{Rng, RngExt};

use super::*;
use crate::dataset::WorkDir;

#[test]
fn merged_ranges_equal_a_plain_sort_even_with_crowded_keys_and_long_entries() {
    let scratch = tempfile::tempdir().unwrap();
    let work = WorkDir::at(scratch.path().into());
    let mut random = random_stream(0, 0);
    let mut buffer = RunBuffer::default();
    let mut runs = Vec::new();
    let mut expected = Vec::new();
    for count in 1..=20_000_u64 {
        let key = random.next_u64() & [u64::MAX, 0xff00_0000_0000_0003, 0][count as usize % 3];
        let length = if count % 1000 == 0 { 20_000 } else { random.random_range(0..40) };
        let tie = random.next_u64();
        let payload = vec![count as u8; length];
        buffer.push(key, tie, |out| out.extend(&payload));
        expected.push((key, tie, payload));
        if count % 2500 == 0 {
            runs.push(buffer.write_run(&work).unwrap());
        }
    }
    let before = entries_before_each_range(&work, &runs).unwrap();
    let mut found = Vec::new();
    for ranges in share_out_ranges(7) {
        assert_eq!(before[ranges.start], found.len() as u64);
        let mut merge = Merge::new(&work, &runs, ranges, 0).unwrap();
        while let Some(entry) = merge.next().unwrap() {
            found.push((entry.key, entry.tie, entry.payload.to_vec()));
        }
    }
    expected.sort();
    assert!(found == expected);
}
