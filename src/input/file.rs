//! The name of an input file, and the decision whether it is a record and in which format.

use std::path::Path;

use kifuset_core::{Format, RecordFile, RejectKind, TextEncoding};

use super::formats;
use super::reject::Reject;

/// The longest ending of a name that a summary shows as an extension.
const MAX_EXTENSION_BYTES: usize = 16;

#[derive(Clone)]
pub(super) struct FileName {
    pub text: String,
    /// See [`RecordFile::relative_start`].
    pub relative_start: usize,
    /// Whether the user named this very file. Then it is an error if it is not a record.
    pub is_named_by_user: bool,
}

/// What a file turned out to be.
pub(super) enum FileKind {
    Records(RecordFile),
    /// A file in a folder or an archive that is plainly not a record.
    Other,
    Rejected(Reject),
}

/// A file's name without its folder, on whichever system the path was written.
pub(crate) fn last_part(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

impl FileName {
    pub fn named_by_user(path: &Path) -> Self {
        let text = path.to_string_lossy().into_owned();
        let name_length = path.file_name().unwrap_or_default().to_string_lossy().len();
        Self {
            relative_start: text.len().saturating_sub(name_length),
            text,
            is_named_by_user: true,
        }
    }

    /// From `relative_start` on, `path` lies below the folder that the user named.
    pub fn in_folder(path: &Path, relative_start: usize) -> Self {
        let text = path.to_string_lossy().into_owned();
        Self { text, relative_start, is_named_by_user: false }
    }

    /// The name of a member of this archive.
    pub fn member(&self, member: &str) -> Self {
        Self { text: format!("{}/{member}", self.text), is_named_by_user: false, ..*self }
    }

    /// The extension with its dot, as a summary shows it.
    pub fn extension(&self) -> String {
        match last_part(&self.text).rsplit_once('.') {
            Some((_, ending)) if ending.len() <= MAX_EXTENSION_BYTES => {
                format!(".{}", ending.to_lowercase())
            }
            _ => "(none)".into(),
        }
    }

    /// Whether the file is taken for PSV. In a folder, `.bin` is more likely a network's weights.
    fn is_named_bin(&self) -> bool {
        self.is_named_by_user && formats::is_bin(&self.text)
    }

    /// The format of a file that starts with `head`, if it is binary. `chosen` is the value of `--from`.
    pub fn binary_format(&self, head: &[u8], chosen: Option<Format>) -> Option<Format> {
        match chosen.or_else(|| formats::of_content_named(&self.text)) {
            // Git's files have this extension too.
            Some(Format::Pack) if head.starts_with(b"PACK") => None,
            Some(format) => Some(format).filter(|format| format.is_binary()),
            None => (self.is_named_bin() && kifuset_shogi::is_psv(head)).then_some(Format::Psv),
        }
    }

    pub fn reject(&self, line: Option<u64>, cause: RejectKind, why: impl ToString) -> Reject {
        Reject::of_file(&self.text, line, cause, why)
    }

    /// Decides what a file is that starts with `head`.
    pub fn identify(
        &self,
        head: &[u8],
        encoding: TextEncoding,
        chosen: Option<Format>,
    ) -> FileKind {
        // macOS keeps the attributes of `a.csa` in a file `._a.csa`.
        if last_part(&self.text).starts_with("._") {
            return FileKind::Other;
        }
        let found = self.detect_format(head, chosen);
        if found.is_none() && !self.is_named_by_user {
            return FileKind::Other;
        }
        let Some(format) = chosen.or(found) else {
            let why = if head.trim_ascii().is_empty() {
                "the file is empty"
            } else if self.is_named_bin() {
                "a .bin file is read as PSV, but the first rows of this one are not PSV; \
                 name its format with --from, such as --from hcpe"
            } else {
                "this is not a record in any format that kifuset reads; \
                 a binary one needs its extension or --from"
            };
            return FileKind::Rejected(self.reject(Some(1), RejectKind::UnknownFormat, why));
        };
        if let Some(why) = kifuset_shogi::why_book_of_other_game(format, head) {
            if !self.is_named_by_user && formats::of_content_named(&self.text) == Some(Format::Fen)
            {
                return FileKind::Other;
            }
            let why = format!("this is a book of a game that kifuset does not play: {why}");
            return FileKind::Rejected(self.reject(Some(1), RejectKind::UnknownFormat, why));
        }
        let name = self.text.clone();
        FileKind::Records(RecordFile {
            name,
            relative_start: self.relative_start,
            format,
            encoding,
        })
    }

    /// The content decides, and the extension only where the content does not tell.
    fn detect_format(&self, head: &[u8], chosen: Option<Format>) -> Option<Format> {
        if let Some(binary) = self.binary_format(head, chosen) {
            return Some(binary);
        }
        let by_name = formats::of_content_named(&self.text).filter(|format| !format.is_binary());
        if by_name == Some(Format::Sgf) && formats::sniff_sgf_after_text(head).is_some() {
            return by_name;
        }
        match formats::sniff(head).or(by_name) {
            // A game without moves looks the same in KIF and in KI2.
            Some(Format::Kif) if by_name == Some(Format::Ki2) && !head.contains(&b'(') => by_name,
            // A line such as `BOARD b - 1` may be a FEN. The other lines tell, or else the name.
            Some(Format::Usi) if by_name != Some(Format::Usi) => {
                let named_fen = by_name.filter(|&format| format == Format::Fen);
                kifuset_shogi::proven_line_format(head).or(named_fen).or(Some(Format::Usi))
            }
            None if self.is_named_by_user => formats::sniff_sgf_after_text(head),
            found => found,
        }
    }
}
