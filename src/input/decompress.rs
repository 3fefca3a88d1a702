//! The decoders of compressed streams.

use std::io::{self, BufRead, Read};

use flate2::bufread::GzDecoder;
use liblzma::stream::Stream;

/// The largest dictionary that a decoder may allocate. The strongest usual settings need half of it.
pub(super) const MAX_DICTIONARY_KIB: u32 = 512 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Compression {
    Gzip,
    Bzip2,
    Xz,
    Zstd,
}

impl Compression {
    pub fn of_extension(extension: &str) -> Option<Self> {
        match extension {
            "gz" => Some(Self::Gzip),
            "bz2" => Some(Self::Bzip2),
            "xz" => Some(Self::Xz),
            "zst" => Some(Self::Zstd),
            _ => None,
        }
    }

    pub fn sniff(head: &[u8]) -> Option<Self> {
        match head {
            [0x1f, 0x8b, 8, 0..0x20, ..] => Some(Self::Gzip),
            [b'B', b'Z', b'h', b'1'..=b'9', b'1', b'A', b'Y', b'&', ..] => Some(Self::Bzip2),
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Some(Self::Xz),
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(Self::Zstd),
            _ => None,
        }
    }

    /// Streams that follow one another are read as one.
    pub fn decoder<'a>(self, source: impl BufRead + 'a) -> io::Result<Box<dyn Read + 'a>> {
        Ok(match self {
            Self::Gzip => Box::new(PaddedGzip(Some(GzDecoder::new(source)))),
            Self::Bzip2 => Box::new(bzip2::bufread::MultiBzDecoder::new(source)),
            Self::Xz => {
                // The decoder's own state counts towards its limit.
                let memory = (u64::from(MAX_DICTIONARY_KIB) << 10) + (1 << 20);
                let stream = Stream::new_stream_decoder(memory, liblzma::stream::CONCATENATED)?;
                Box::new(WithDictionaryLimit(liblzma::bufread::XzDecoder::new_stream(
                    source, stream,
                )))
            }
            Self::Zstd => {
                let mut decoder = zstd::Decoder::with_buffer(source)?;
                decoder.window_log_max(MAX_DICTIONARY_KIB.ilog2() + 10)?;
                Box::new(WithDictionaryLimit(decoder))
            }
        })
    }
}

pub(super) fn dictionary_error() -> io::Error {
    let mebibytes = MAX_DICTIONARY_KIB >> 10;
    let why =
        format!("an archive's dictionary may be {mebibytes} MiB at most; unpack it into a pipe");
    io::Error::new(io::ErrorKind::FileTooLarge, why)
}

/// Tells a dictionary that is too large from damage.
struct WithDictionaryLimit<R>(R);

impl<R: Read> Read for WithDictionaryLimit<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // The zstd library gives only a text. Both it and the xz library speak of memory.
        let is_limit = |error: &io::Error| error.to_string().contains("memory");
        self.0
            .read(buffer)
            .map_err(|error| if is_limit(&error) { dictionary_error() } else { error })
    }
}

/// Gzip streams that may be followed by zero bytes, as `tar` writes them to a pipe or a tape.
struct PaddedGzip<R>(Option<GzDecoder<R>>);

impl<R: BufRead> Read for PaddedGzip<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(decoder) = &mut self.0 {
            let length = decoder.read(buffer)?;
            if length > 0 || buffer.is_empty() {
                return Ok(length);
            }
            let has_next_stream = skip_zeros(decoder.get_mut())?;
            let source = self.0.take().map(GzDecoder::into_inner);
            if has_next_stream {
                self.0 = source.map(GzDecoder::new);
            }
        }
        Ok(0)
    }
}

/// Returns whether other bytes follow.
fn skip_zeros(source: &mut impl BufRead) -> io::Result<bool> {
    loop {
        let bytes = source.fill_buf()?;
        let zeros = bytes.iter().take_while(|&&byte| byte == 0).count();
        if zeros == 0 {
            return Ok(!bytes.is_empty());
        }
        source.consume(zeros);
    }
}
