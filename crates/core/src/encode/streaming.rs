//! [`StreamingExpander`]: unpacking bits into an array that is too large for the cache.

use bytemuck::Pod;

use crate::has_fast_instructions;

const LINE_BYTES: usize = 64;
/// The bits that wait for the next row fit in this many bytes.
const WAITING_BYTES: usize = 8;
/// The kernel loads this many bytes of bits for each line.
const LOAD_BYTES: usize = 16;

/// Writes whole cache lines straight to memory, so the processor need not read them first. A row
/// seldom ends with a line, so its last few bits wait for the next row.
pub struct StreamingExpander<'a, T> {
    one: T,
    /// The part of the array that has not been written. It starts on a cache line.
    out: &'a mut [T],
    /// The waiting bits, at the end of the first [`WAITING_BYTES`], and then the present row.
    bits: Vec<u8>,
    waiting: usize,
    /// One for each bit of a byte at which a line can start.
    patterns: [LinePattern; 8],
}

/// For each byte of a line: the byte of bits that decides it, and the bit in that byte.
#[derive(Clone, Copy)]
#[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
struct LinePattern {
    bytes: [u8; LINE_BYTES],
    masks: [u8; LINE_BYTES],
}

impl<'a, T: Pod> StreamingExpander<'a, T> {
    const PER_LINE: usize = LINE_BYTES / size_of::<T>();

    /// `None` unless the processor has AVX2, and `out` starts on a cache line.
    pub fn new(one: T, out: &'a mut [T]) -> Option<Self> {
        let pattern_of = |first_bit: usize| {
            let bit_of = |byte: usize| first_bit + byte / size_of::<T>();
            LinePattern {
                bytes: std::array::from_fn(|byte| (bit_of(byte) / 8) as u8),
                masks: std::array::from_fn(|byte| 0x80 >> (bit_of(byte) % 8)),
            }
        };
        let is_possible = has_fast_instructions() && out.as_ptr().addr().is_multiple_of(LINE_BYTES);
        is_possible.then(|| Self {
            one,
            out,
            bits: vec![0; WAITING_BYTES],
            waiting: 0,
            patterns: std::array::from_fn(pattern_of),
        })
    }

    /// Appends one number for each of the first `count` bits of `row`.
    pub fn push(&mut self, row: &[u8], count: usize) {
        self.bits.truncate(WAITING_BYTES);
        self.bits.extend_from_slice(row);
        self.bits.extend([0; LOAD_BYTES]);
        let first_bit = 8 * WAITING_BYTES - self.waiting;
        let length = (self.waiting + count) / Self::PER_LINE * Self::PER_LINE;
        let (lines, rest) = std::mem::take(&mut self.out).split_at_mut(length);
        self.out = rest;
        self.write_lines(first_bit, lines);

        self.waiting = self.waiting + count - length;
        let window =
            u128::from_be_bytes(bytemuck::pod_read_unaligned(&self.bits[count / 8..][..16]));
        let last_bits = (window << (count % 8) >> 64) as u64;
        self.bits[..WAITING_BYTES].copy_from_slice(&last_bits.to_be_bytes());
    }

    /// Writes the bits that still wait.
    pub fn finish(self) {
        let last_bits =
            u64::from_be_bytes(bytemuck::pod_read_unaligned(&self.bits[..WAITING_BYTES]));
        for (number, bit) in self.out.iter_mut().zip((0..self.waiting).rev()) {
            *number = if last_bits >> bit & 1 == 1 { self.one } else { T::zeroed() };
        }
    }

    #[cfg(not(target_arch = "x86_64"))]
    fn write_lines(&self, _first_bit: usize, _lines: &mut [T]) {
        unreachable!("`new` needs AVX2");
    }

    #[cfg(target_arch = "x86_64")]
    #[allow(unsafe_code)]
    fn write_lines(&self, first_bit: usize, lines: &mut [T]) {
        // SAFETY: `new` has seen that the processor has AVX2.
        unsafe { self.write_lines_with_avx2(first_bit, lines) };
    }

    #[cfg(target_arch = "x86_64")]
    #[allow(unsafe_code)]
    #[target_feature(enable = "avx2")]
    fn write_lines_with_avx2(&self, first_bit: usize, lines: &mut [T]) {
        use std::arch::x86_64::*;

        use bytemuck::{cast, cast_slice_mut, pod_read_unaligned};

        let pattern = &self.patterns[first_bit % 8];
        let bytes: [__m256i; 2] = cast(pattern.bytes);
        let masks: [__m256i; 2] = cast(pattern.masks);
        let one = bytemuck::bytes_of(&self.one);
        let ones: __m256i = cast(std::array::from_fn::<u8, 32, _>(|byte| one[byte % one.len()]));
        let bits = &self.bits[first_bit / 8..];
        for (index, line) in cast_slice_mut::<T, [__m256i; 2]>(lines).iter_mut().enumerate() {
            let loaded = pod_read_unaligned(&bits[index * Self::PER_LINE / 8..][..LOAD_BYTES]);
            let loaded = _mm256_broadcastsi128_si256(loaded);
            for half in 0..2 {
                let bit = _mm256_and_si256(_mm256_shuffle_epi8(loaded, bytes[half]), masks[half]);
                let numbers = _mm256_and_si256(_mm256_cmpeq_epi8(bit, masks[half]), ones);
                // SAFETY: a reference is aligned and writable. The expander has borrowed the array,
                // so nothing touches it before the fence in `drop`.
                unsafe { _mm256_stream_si256(&mut line[half], numbers) };
            }
        }
    }
}

impl<T> Drop for StreamingExpander<'_, T> {
    #[allow(unsafe_code)]
    fn drop(&mut self) {
        // SAFETY: every x86-64 processor has this instruction.
        #[cfg(target_arch = "x86_64")]
        unsafe {
            std::arch::x86_64::_mm_sfence();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn test<T: Pod + PartialEq + std::fmt::Debug>(one: T) {
        const ROWS: usize = 19;
        let byte_of = |row: usize, at: usize| ((row * 31 + at) * 149) as u8 ^ 0x5a;
        for count in 1..200_usize {
            let mut memory = vec![one; ROWS * count + LINE_BYTES];
            let start = memory.as_ptr().align_offset(LINE_BYTES);
            let out = &mut memory[start..][..ROWS * count];
            let mut stream = StreamingExpander::new(one, out).unwrap();
            let mut expected = Vec::new();
            for row in 0..ROWS {
                let bits: Vec<u8> = (0..count.div_ceil(8)).map(|at| byte_of(row, at)).collect();
                stream.push(&bits, count);
                let is_set = |at: usize| bits[at / 8] >> (7 - at % 8) & 1 == 1;
                expected.extend((0..count).map(|at| if is_set(at) { one } else { T::zeroed() }));
            }
            stream.finish();
            assert_eq!(out, expected);
        }
    }

    #[test]
    fn streaming_equals_a_plain_expansion_for_every_type_and_length_of_row() {
        if has_fast_instructions() {
            test(1_u8);
            test(0x3c00_u16);
            test(1.0_f32);
        }
    }
}
