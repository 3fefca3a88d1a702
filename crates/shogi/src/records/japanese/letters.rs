//! The characters for sides, digits and pieces.

use kifuset_core::Color;

use crate::rules::Kind;

// The digits 1 to 9, in three scripts.
pub(super) const ASCII_DIGITS: [char; 9] = ['1', '2', '3', '4', '5', '6', '7', '8', '9'];
pub(crate) const WIDE_DIGITS: [char; 9] = ['１', '２', '３', '４', '５', '６', '７', '８', '９'];
pub(crate) const KANJI_DIGITS: [char; 9] = ['一', '二', '三', '四', '五', '六', '七', '八', '九'];

/// The marks that kifuset writes for Black and for White.
pub(crate) const SIDE_MARKS: [char; 2] = ['▲', '△'];

/// The side that a mark stands for. `None` for any other character.
pub(crate) fn side_of_mark(mark: char) -> Option<Color> {
    match mark {
        '▲' | '☗' | '▼' => Some(Color::Black),
        '△' | '☖' | '▽' => Some(Color::White),
        _ => None,
    }
}

/// Turns the mark of one side into the other side's. Any other character stays as it is.
pub(crate) fn swapped_side_mark(letter: char) -> char {
    match letter {
        '▲' => '△',
        '△' => '▲',
        '☗' => '☖',
        '☖' => '☗',
        '▼' => '▽',
        '▽' => '▼',
        _ => letter,
    }
}

/// The value of a digit from 1 to 9, in any of the three scripts.
#[inline]
pub(crate) fn digit_value(letter: char) -> Option<u8> {
    match letter {
        '1'..='9' => Some(letter as u8 - b'0'),
        '１'..='９' => Some((letter as u32 - '０' as u32) as u8),
        _ => {
            // At most one term is not 0. Unlike a search, the sum has no branch to mispredict.
            let terms =
                (1..).zip(KANJI_DIGITS).map(|(value, kanji)| value * u8::from(kanji == letter));
            let value: u8 = terms.sum();
            if value > 0 { Some(value) } else { None }
        }
    }
}

/// Parses the first character of `text` with `parse`, and removes it from `text` if that succeeds.
#[inline]
pub(super) fn take_parsed<T>(text: &mut &str, parse: impl Fn(char) -> Option<T>) -> Option<T> {
    let mut letters = text.chars();
    let parsed = parse(letters.next()?)?;
    *text = letters.as_str();
    Some(parsed)
}

/// Removes `letter` from the start of `text`. Returns whether it was there.
#[inline]
pub(super) fn take_letter(text: &mut &str, letter: char) -> bool {
    let mut letters = text.chars();
    let is_there = letters.next() == Some(letter);
    if is_there {
        *text = letters.as_str();
    }
    is_there
}

/// Parses and removes the name of a piece at the start of `text`. 成 before a name means "promoted".
#[inline]
pub(crate) fn take_kind(text: &mut &str) -> Option<Kind> {
    let is_promoted = take_letter(text, '成');
    let kind = take_parsed(text, kind_of_kanji)?;
    if !is_promoted {
        return Some(kind);
    }
    if kind.can_promote() { Some(kind.promoted()) } else { None }
}

#[inline]
fn kind_of_kanji(letter: char) -> Option<Kind> {
    match letter {
        // The king and the dragon each have a second spelling.
        '王' => Some(Kind::KING),
        '竜' => Some(Kind::ROOK.promoted()),
        _ => {
            // This sum has no branch either. It is 0, which is no kind's index, if nothing matches.
            let terms = Kind::all().map(|kind| kind.index() * usize::from(kind.kanji() == letter));
            Kind::from_index(terms.sum())
        }
    }
}

/// Appends the name that a piece has in a move.
/// A promoted lance, knight or silver is 成 and then the name of the unpromoted piece.
pub(crate) fn push_kind(kind: Kind, out: &mut String) {
    let unpromoted = kind.unpromoted();
    if kind != unpromoted && matches!(unpromoted, Kind::LANCE | Kind::KNIGHT | Kind::SILVER) {
        out.push('成');
        out.push(unpromoted.kanji());
    } else {
        out.push(kind.kanji());
    }
}
