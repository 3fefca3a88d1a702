//! One entry of a run, and its bytes.

/// An entry starts with its length in 4 bytes, and its key and tie-breaker in 8 bytes each.
const HEAD_BYTES: usize = 20;

/// Entries are sorted by `key`, and then by `tie`.
#[derive(Clone, Copy)]
pub(crate) struct Entry<'a> {
    pub key: u64,
    pub tie: u64,
    pub payload: &'a [u8],
}

impl<'a> Entry<'a> {
    /// The length of the entry that `bytes` start with. `None` if they are too short to tell.
    #[inline]
    pub(super) fn length(bytes: &[u8]) -> Option<usize> {
        bytes.first_chunk().map(|&length| (u32::from_le_bytes(length) as usize).max(HEAD_BYTES))
    }

    /// The entry that `bytes` start with. `None` unless all of it is there.
    #[inline]
    pub fn first_of(bytes: &'a [u8]) -> Option<Self> {
        let entry = bytes.get(..Self::length(bytes)?)?;
        let word = |at| u64::from_le_bytes(bytemuck::pod_read_unaligned(&entry[at..at + 8]));
        Some(Self { key: word(4), tie: word(12), payload: &entry[HEAD_BYTES..] })
    }

    /// Appends an entry. `fill` appends its payload.
    #[inline]
    pub fn write(key: u64, tie: u64, out: &mut Vec<u8>, fill: impl FnOnce(&mut Vec<u8>)) {
        let start = out.len();
        let mut head = [0; HEAD_BYTES];
        head[4..12].copy_from_slice(&key.to_le_bytes());
        head[12..].copy_from_slice(&tie.to_le_bytes());
        out.extend_from_slice(&head);
        fill(out);
        let length = (out.len() - start) as u32;
        out[start..start + 4].copy_from_slice(&length.to_le_bytes());
    }

    pub fn stored_bytes(&self) -> usize {
        HEAD_BYTES + self.payload.len()
    }
}
