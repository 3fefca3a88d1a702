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
    /// The bytes of an entry whose payload has this length.
    pub const fn stored_bytes_of(payload_bytes: usize) -> usize {
        HEAD_BYTES + payload_bytes
    }

    #[inline]
    pub fn stored_bytes(&self) -> usize {
        Self::stored_bytes_of(self.payload.len())
    }

    /// The entry that `bytes` start with. `None` unless all of it is there.
    #[inline(always)]
    pub fn first_of(bytes: &'a [u8]) -> Option<Self> {
        let head: &[u8; HEAD_BYTES] = bytes.first_chunk()?;
        let length = u32::from_le_bytes(bytemuck::pod_read_unaligned(&head[..4])) as usize;
        let word = |at| u64::from_le_bytes(bytemuck::pod_read_unaligned(&head[at..at + 8]));
        Some(Self { key: word(4), tie: word(12), payload: bytes.get(HEAD_BYTES..length)? })
    }

    /// The stored bytes of the entry at `offset`, which must be whole.
    #[inline(always)]
    pub(super) fn stored_at(bytes: &[u8], offset: usize) -> &[u8] {
        let length = u32::from_le_bytes(bytemuck::pod_read_unaligned(&bytes[offset..offset + 4]));
        &bytes[offset..offset + length as usize]
    }

    /// The whole entries at the start of `bytes`, each with its offset.
    #[inline]
    pub fn all_in(bytes: &'a [u8]) -> impl Iterator<Item = (usize, Self)> {
        let mut next = 0;
        std::iter::from_fn(move || {
            let offset = next;
            let entry = Self::first_of(&bytes[offset..])?;
            next += entry.stored_bytes();
            Some((offset, entry))
        })
    }

    /// Writes an entry at the start of `out`, and returns its length. `fill` does the same for the payload.
    #[inline(always)]
    pub fn write(
        key: u64,
        tie: u64,
        out: &mut [u8],
        fill: impl FnOnce(&mut [u8]) -> usize,
    ) -> usize {
        let (head, payload) = out.split_at_mut(HEAD_BYTES);
        let length = HEAD_BYTES + fill(payload);
        head[..4].copy_from_slice(&(length as u32).to_le_bytes());
        head[4..12].copy_from_slice(&key.to_le_bytes());
        head[12..].copy_from_slice(&tie.to_le_bytes());
        length
    }
}

/// Copies a short slice to the start of `out`, and returns its length. For the length of a typical
/// entry, this is faster than a call of `memcpy`.
#[inline(always)]
pub(crate) fn copy_short(bytes: &[u8], out: &mut [u8]) -> usize {
    const PIECE: usize = 32;
    let length = bytes.len();
    let out = &mut out[..length];
    if (PIECE..=3 * PIECE).contains(&length) {
        // The three pieces overlap, unless the slice has the greatest length.
        for start in [0, (length - PIECE) / 2, length - PIECE] {
            out[start..start + PIECE].copy_from_slice(&bytes[start..start + PIECE]);
        }
    } else {
        out.copy_from_slice(bytes);
    }
    length
}
