//! Unpacking bits into zeros and ones of a number type, in the order of `numpy.unpackbits`.

use bytemuck::Pod;

/// A table that gives, for each byte, its eight bits as numbers of type `T`.
pub struct Expander<T>(Box<[[T; 8]; 256]>);

const CACHE_LINE: usize = 64;

/// Fills `out` with one byte for each bit.
pub fn expand_bytes(bits: &[u8], out: &mut [u8]) {
    static BYTES: std::sync::LazyLock<Expander<u8>> = std::sync::LazyLock::new(|| Expander::new(1));
    BYTES.expand(bits, out);
}

impl<T: Pod> Expander<T> {
    pub fn new(one: T) -> Self {
        let entry = |byte: usize| {
            std::array::from_fn(|bit| if byte << bit & 0x80 != 0 { one } else { T::zeroed() })
        };
        Self(Box::new(std::array::from_fn(entry)))
    }

    /// Fills `out` with one number for each bit.
    pub fn expand(&self, bits: &[u8], out: &mut [T]) {
        let table = &*self.0;
        let (groups, rest) = out.as_chunks_mut::<8>();
        for (group, &byte) in groups.iter_mut().zip(bits) {
            *group = table[usize::from(byte)];
        }
        if !rest.is_empty() {
            rest.copy_from_slice(&table[usize::from(bits[groups.len()])][..rest.len()]);
        }
    }

    /// The same for a batch that is too large for the cache. Whole cache lines are written straight
    /// to memory, so the processor need not read them first. `bits` is overwritten.
    pub fn expand_past_cache(&self, bits: &mut [u8], out: &mut [T]) {
        let per_line = CACHE_LINE / size_of::<T>();
        // The whole cache lines are `out[head..tail]`.
        let head = out.as_ptr().align_offset(CACHE_LINE).min(out.len());
        let tail = head + (out.len() - head) / per_line * per_line;
        if !cfg!(target_arch = "x86_64") || size_of::<T>() == 1 || tail == head {
            return self.expand(bits, out);
        }
        let bit = |at: usize| self.0[usize::from(bits[at / 8])][at % 8];
        for at in (0..head).chain(tail..out.len()) {
            out[at] = bit(at);
        }
        // Shift the bits so that the first whole line starts at a whole byte.
        let bits = &mut bits[head / 8..];
        let shift = head % 8;
        for at in 1..bits.len() {
            bits[at - 1] = (u16::from_be_bytes([bits[at - 1], bits[at]]) << shift >> 8) as u8;
        }
        bits[bits.len() - 1] <<= shift;
        let table = &*self.0;
        let groups = bits.iter().map(|&byte| bytemuck::bytes_of(&table[usize::from(byte)]));
        stream(bytemuck::cast_slice_mut(&mut out[head..tail]), 8 * size_of::<T>(), groups);
    }

    /// Fills `out` with the planes as the last axis. `squares` is the size of one plane.
    pub fn expand_channels_last(&self, bits: &[u8], squares: usize, out: &mut [T]) {
        let planes = out.len() / squares;
        let one = self.0[255][0];
        out.fill(T::zeroed());
        let mut plane = 0;
        let mut plane_start = 0;
        for (word_index, bytes) in bits.chunks(8).enumerate() {
            let mut word = bytes.iter().fold(0_u64, |word, &byte| word << 8 | u64::from(byte))
                << (64 - 8 * bytes.len());
            while word != 0 {
                let at = 64 * word_index + word.leading_zeros() as usize;
                word ^= 1 << (63 - at % 64);
                while at >= plane_start + squares {
                    plane += 1;
                    plane_start += squares;
                }
                out[(at - plane_start) * planes + plane] = one;
            }
        }
    }
}

/// Copies groups of `group_bytes` bytes to `out` without using the cache. `out` starts on a cache line.
#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
#[inline(always)]
fn stream<'a>(out: &mut [u8], group_bytes: usize, source: impl Iterator<Item = &'a [u8]>) {
    use std::arch::x86_64::{__m128i, _mm_sfence, _mm_stream_si128};
    for (group, bytes) in
        bytemuck::cast_slice_mut::<u8, __m128i>(out).chunks_exact_mut(group_bytes / 16).zip(source)
    {
        for (lane, bytes) in group.iter_mut().zip(bytes.chunks_exact(16)) {
            // SAFETY: `lane` is a reference, so it is aligned and writable, and every x86-64 has
            // SSE2. Nothing touches it again before the fence below.
            unsafe { _mm_stream_si128(lane, bytemuck::pod_read_unaligned(bytes)) };
        }
    }
    // SAFETY: every x86-64 has SSE.
    unsafe { _mm_sfence() };
}

#[cfg(not(target_arch = "x86_64"))]
fn stream<'a>(out: &mut [u8], group_bytes: usize, source: impl Iterator<Item = &'a [u8]>) {
    out.chunks_exact_mut(group_bytes)
        .zip(source)
        .for_each(|(group, bytes)| group.copy_from_slice(bytes));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn streaming_equals_the_plain_expansion_at_every_alignment_and_length() {
        fn test<T: Pod + PartialEq + std::fmt::Debug>(one: T) {
            let bits: Vec<u8> = (0..40_u8).map(|byte| byte.wrapping_mul(149) ^ 0x5a).collect();
            for (start, length) in
                (0..33).flat_map(|start| (0..200).map(move |length| (start, length)))
            {
                let expected: Vec<T> = (0..length)
                    .map(|at| if bits[at / 8] >> (7 - at % 8) & 1 == 1 { one } else { T::zeroed() })
                    .collect();
                let mut out = vec![one; start + length];
                Expander::new(one)
                    .expand_past_cache(&mut bits.clone()[..length.div_ceil(8)], &mut out[start..]);
                assert_eq!(out[start..], expected);
            }
        }
        test(1_u8);
        test(0x3c00_u16);
        test(1.0_f32);
    }
}
