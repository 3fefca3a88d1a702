//! Unpacking bits into zeros and ones of a number type, in the order of `numpy.unpackbits`.

use bytemuck::Pod;

/// A table that gives, for each byte, its eight bits as numbers of type `T`.
pub struct Expander<T>(Box<[[T; 8]; 256]>);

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
