//! Japanese move notation, `▲５八金右` and `７六歩(77)`, as KIF, KI2, JKF and engines use it.

use std::cmp::Ordering;

use arrayvec::ArrayVec;

use crate::rules::{Flip, Kind, Move, Origin, Position, Square, Variant};
use kifuset_core::{Color, Symmetry};

pub(super) const WIDE_DIGITS: [char; 9] = ['１', '２', '３', '４', '５', '６', '７', '８', '９'];
pub(super) const NUMERALS: [char; 9] = ['一', '二', '三', '四', '五', '六', '七', '八', '九'];
const DIGITS: [char; 9] = ['1', '2', '3', '4', '5', '6', '7', '8', '9'];
pub(super) const MARKS: [char; 2] = ['▲', '△'];

/// 上, 寄 and 引, from the mover's seat.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Motion {
    Forward,
    Across,
    Back,
}

/// 左, 直 and 右, from the mover's seat.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Place {
    Left,
    Straight,
    Right,
}

/// The words that tell a piece from others of its kind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Relative {
    pub place: Option<Place>,
    pub motion: Option<Motion>,
    pub drop: bool,
}

/// A move as it is written, not yet held against a position.
#[derive(Clone, Copy, Debug)]
pub(super) struct Written<V> {
    pub side: Option<Color>,
    /// `None` is 同.
    pub to: Option<Square<V>>,
    /// The piece before the move.
    pub kind: Kind,
    pub from: Option<Square<V>>,
    pub relative: Relative,
    pub promotes: bool,
}

pub(super) enum Unresolved {
    /// No piece fits, which may be a recorded foul.
    Illegal(String),
    /// The words do not say which move is meant.
    Unclear(String),
}

pub(super) fn side_marked(mark: char) -> Option<Color> {
    match mark {
        '▲' | '☗' | '▼' => Some(Color::Black),
        '△' | '☖' | '▽' => Some(Color::White),
        _ => None,
    }
}

/// 1 to 9, in any of three scripts.
#[inline]
pub(super) fn digit(letter: char) -> Option<u8> {
    match letter {
        '1'..='9' => Some(letter as u8 - b'0'),
        '１'..='９' => Some((letter as u32 - '０' as u32) as u8),
        _ => {
            let found =
                (1..).zip(NUMERALS).map(|(value, numeral)| value * u8::from(numeral == letter));
            Some(found.sum()).filter(|&value| value > 0)
        }
    }
}

/// Takes the first character of `text` if `read` makes something of it.
#[inline]
fn take<T>(text: &mut &str, read: impl Fn(char) -> Option<T>) -> Option<T> {
    let mut letters = text.chars();
    read(letters.next()?).inspect(|_| *text = letters.as_str())
}

#[inline]
fn take_letter(text: &mut &str, letter: char) -> bool {
    take(text, |found| (found == letter).then_some(())).is_some()
}

#[inline]
pub(super) fn take_kind(text: &mut &str) -> Option<Kind> {
    let is_promoted = take_letter(text, '成');
    let kind = take(text, |letter| match letter {
        '王' => Some(Kind::KING),
        '竜' => Some(Kind::ROOK.promoted()),
        _ => Kind::from_index(
            Kind::all().map(|kind| kind.index() * usize::from(kind.kanji() == letter)).sum(),
        ),
    })?;
    (!is_promoted || kind.can_promote()).then(|| if is_promoted { kind.promoted() } else { kind })
}

/// The name in a move: two characters for a promoted lance, knight or silver.
pub(super) fn push_kind(kind: Kind, out: &mut String) {
    match kind.unpromoted() {
        plain @ (Kind::LANCE | Kind::KNIGHT | Kind::SILVER) if kind != plain => {
            out.extend(['成', plain.kanji()])
        }
        _ => out.push(kind.kanji()),
    }
}

impl<V: Variant> Written<V> {
    /// The move that `text` starts with, and the rest.
    #[inline]
    pub fn parse(mut text: &str) -> Option<(Self, &str)> {
        let rest = &mut text;
        let side = take(rest, side_marked);
        let to = match take(rest, digit) {
            Some(file) => Some(Square::at(file, take(rest, digit)?)?),
            None => None,
        };
        if take_letter(rest, '同') {
            *rest = rest.trim_start_matches([' ', '\u{3000}']);
        } else {
            to?;
        }
        let kind = take_kind(rest)?;
        let mut written =
            Self { side, to, kind, from: None, relative: Relative::default(), promotes: false };
        while written.take_word(rest) {}
        if let [b'(', file @ b'0'..=b'9', rank @ b'0'..=b'9', b')', ..] = *rest.as_bytes() {
            match (file - b'0', rank - b'0') {
                (0, 0) => written.relative.drop = true,
                (file, rank) => written.from = Some(Square::at(file, rank)?),
            }
            *rest = &rest[4..];
        }
        Some((written, text))
    }

    #[inline]
    fn take_word(&mut self, text: &mut &str) -> bool {
        let mut letters = text.chars();
        match letters.next() {
            Some('左') => self.relative.place = Some(Place::Left),
            Some('直') => self.relative.place = Some(Place::Straight),
            Some('右') => self.relative.place = Some(Place::Right),
            Some('上' | '行' | '入') => self.relative.motion = Some(Motion::Forward),
            Some('寄') => self.relative.motion = Some(Motion::Across),
            Some('引') => self.relative.motion = Some(Motion::Back),
            Some('打') => self.relative.drop = true,
            Some('成') => self.promotes = true,
            Some('生') => {}
            Some('不') if letters.next() == Some('成') => {}
            _ => return false,
        }
        *text = letters.as_str();
        true
    }

    /// The move that is meant, legal or not. `previous` is where the last move went.
    #[inline]
    pub fn resolve(
        &self,
        position: &Position<V>,
        previous: Option<Square<V>>,
    ) -> Result<Move<V>, Unresolved> {
        let to = self
            .to
            .or(previous)
            .ok_or_else(|| Unresolved::Unclear("同 needs a move before it".into()))?;
        let name = self.kind.name();
        match self.from {
            Some(_) if self.relative.drop => {
                Err(Unresolved::Unclear("a drop cannot come from a square".into()))
            }
            Some(from) => match position.piece_on(from).map(|piece| piece.kind()) {
                Some(found) if found != self.kind => Err(Unresolved::Illegal(format!(
                    "the piece on {from} is a {}, not a {name}",
                    found.name()
                ))),
                _ => Ok(Move::step(from, to, self.promotes)),
            },
            None if self.relative.drop && self.can_drop() => Ok(Move::drop(self.kind, to)),
            None if self.relative.drop => {
                Err(Unresolved::Illegal("a promoted piece or a king cannot be dropped".into()))
            }
            None => self.find_source(position, to),
        }
    }

    fn can_drop(&self) -> bool {
        self.kind.can_be_held() && !self.promotes
    }

    fn find_source(&self, position: &Position<V>, to: Square<V>) -> Result<Move<V>, Unresolved> {
        let (us, name) = (position.turn(), self.kind.name());
        let mut sources: Sources<V> = position.sources(self.kind, to).collect();
        if sources.is_empty() && self.can_drop() && position.held(us, self.kind) > 0 {
            return Ok(Move::drop(self.kind, to));
        }
        narrow(&mut sources, self.relative, to, us);
        let step = |from| Move::step(from, to, self.promotes);
        let fitting = sources.len();
        if fitting > 1 {
            sources.retain(|&mut from| position.is_legal(step(from)));
        }
        match sources[..] {
            [from] => Ok(step(from)),
            [] => {
                Err(Unresolved::Illegal(format!("no {name} of {us}'s can make this move to {to}")))
            }
            _ => Err(Unresolved::Unclear(format!(
                "{fitting} {name}s can reach {to}, and no word says which moves"
            ))),
        }
    }
}

/// At most six pieces of a kind bear on one square.
type Sources<V> = ArrayVec<Square<V>, 8>;

fn motion<V: Variant>(from: Square<V>, to: Square<V>, us: Color) -> Motion {
    match to.ranks_ahead(us).cmp(&from.ranks_ahead(us)) {
        Ordering::Less => Motion::Forward,
        Ordering::Equal => Motion::Across,
        Ordering::Greater => Motion::Back,
    }
}

/// Keeps the sources that the words describe.
fn narrow<V: Variant>(sources: &mut Sources<V>, relative: Relative, to: Square<V>, us: Color) {
    sources.retain(|&mut from| relative.motion.is_none_or(|wanted| motion(from, to, us) == wanted));
    let from_left = |square: &Square<V>| {
        if us == Color::Black { square.column() } else { V::FILES - square.column() }
    };
    let edge = match relative.place {
        None => return,
        Some(Place::Straight) => {
            return sources.retain(|from| {
                from.column() == to.column() && motion(*from, to, us) == Motion::Forward
            });
        }
        Some(Place::Left) => sources.iter().map(from_left).min(),
        Some(Place::Right) => sources.iter().map(from_left).max(),
    };
    sources.retain(|from| Some(from_left(from)) == edge);
}

impl Relative {
    /// The fewest words that single out a legal move, by the Japan Shogi Association's rules.
    pub fn of<V: Variant>(mv: Move<V>, kind: Kind, position: &Position<V>) -> Self {
        let (us, to) = (position.turn(), mv.to());
        let sources: Sources<V> = position.sources(kind, to).collect();
        let Origin::Board(from) = mv.origin() else {
            return Self { drop: !sources.is_empty(), ..Self::default() };
        };
        let motion = Some(motion(from, to, us));
        let may_be_straight = !matches!(kind.unpromoted(), Kind::ROOK | Kind::BISHOP);
        let [left, straight, right] = [Place::Left, Place::Straight, Place::Right].map(Some);
        let choices = [
            (None, None),
            (None, motion),
            (straight, None),
            (left, None),
            (right, None),
            (left, motion),
            (right, motion),
        ];
        let allowed =
            choices.into_iter().filter(|&(place, _)| place != straight || may_be_straight);
        let singles_out = |words: &Self| {
            let mut kept = sources.clone();
            narrow(&mut kept, *words, to, us);
            kept[..] == [from]
        };
        allowed
            .map(|(place, motion)| Self { place, motion, drop: false })
            .find(singles_out)
            .unwrap_or_default()
    }

    /// The words, spelt with these letters for 左直右, 上寄引 and 打.
    pub fn letters(
        self,
        places: [char; 3],
        motions: [char; 3],
        drop: char,
    ) -> impl Iterator<Item = char> {
        let (place, motion) =
            (self.place.map(|at| places[at as usize]), self.motion.map(|at| motions[at as usize]));
        [place, motion, self.drop.then_some(drop)].into_iter().flatten()
    }
}

/// Appends the text of one written move under a symmetry, in the same spelling.
pub(super) fn push_flipped<V: Variant>(text: &str, flip: Flip, out: &mut String) {
    let (swaps, mirrors) = (flip.swaps_colors(), matches!(flip, Flip::Mirror | Flip::RotateMirror));
    let mut is_file = true;
    for letter in text.chars() {
        let script =
            [DIGITS, WIDE_DIGITS, NUMERALS].into_iter().find(|script| script.contains(&letter));
        out.push(match (letter, script.zip(digit(letter))) {
            (_, Some((script, value))) => {
                let (reverses, length) =
                    if is_file { (swaps != mirrors, V::FILES) } else { (swaps, V::RANKS) };
                is_file = !is_file;
                if reverses { script[length - usize::from(value)] } else { letter }
            }
            ('左', _) if mirrors => '右',
            ('右', _) if mirrors => '左',
            _ if swaps => swapped_mark(letter),
            _ => letter,
        });
    }
}

pub(super) fn swapped_mark(letter: char) -> char {
    let pairs = [['▲', '△'], ['☗', '☖'], ['▼', '▽']];
    let pair = pairs.into_iter().find(|pair| pair.contains(&letter));
    pair.map_or(letter, |[black, white]| if letter == black { white } else { black })
}
