//! What a record says about its game, under names that no format owns.

use std::borrow::Cow;

use super::japanese::swapped_mark;
use kifuset_core::Color;

pub(super) const PLAYER: [&str; 2] = ["black", "white"];
pub(super) const RATING: [&str; 2] = ["black_rating", "white_rating"];
/// Floodgate's name for a rated player.
pub(super) const PLAYER_ID: [&str; 2] = ["black_id", "white_id"];

/// Black and White in an even game, and in a handicap game.
pub(super) const SIDE_NAMES: [[&str; 2]; 2] = [["先手", "後手"], ["下手", "上手"]];

/// The keys of KIF, KI2 and JKF that have a common name, the players apart.
const JAPANESE_KEYS: [(&str, &str); 9] = [
    ("開始日時", "start_time"),
    ("終了日時", "end_time"),
    ("棋戦", "event"),
    ("場所", "site"),
    ("戦型", "opening"),
    ("持ち時間", "time_limit"),
    ("備考", "note"),
    ("先手レーティング", "black_rating"),
    ("後手レーティング", "white_rating"),
];

pub(super) fn japanese_key<'k>(key: &'k str, sides: [&'static str; 2]) -> &'k str {
    let mut known = JAPANESE_KEYS.into_iter().chain(sides.into_iter().zip(PLAYER));
    known.find(|entry| entry.1 == key).map_or(key, |entry| entry.0)
}

/// Text that cannot break out of its line.
pub(super) fn one_line(text: &str) -> String {
    text.replace(
        |letter: char| {
            (letter.is_control() && letter != '\t') || matches!(letter, '\u{2028}' | '\u{2029}')
        },
        " ",
    )
}

/// Keys and values in the order of the file. Of equal keys, the last counts.
#[derive(Clone, Debug, Default)]
pub(crate) struct Header<'a>(Vec<(Cow<'a, str>, Cow<'a, str>)>);

impl<'a> Header<'a> {
    pub fn add(&mut self, key: impl Into<Cow<'a, str>>, value: impl Into<Cow<'a, str>>) {
        self.0.push((key.into(), value.into()));
    }

    pub fn add_japanese(&mut self, key: Cow<'a, str>, value: Cow<'a, str>) {
        let players = SIDE_NAMES.into_iter().flat_map(|sides| sides.into_iter().zip(PLAYER));
        match players.chain(JAPANESE_KEYS).find(|entry| entry.0 == key) {
            Some((_, "note")) => self.add("note", value.replace(r"\n", "\n").trim().to_owned()),
            Some((_, common)) => self.add(common, value),
            None => self.add(key, value),
        }
    }

    /// Whether a Japanese key stands for a player who has a name already.
    pub fn names_player(&self, key: &str) -> bool {
        (0..2).any(|side| {
            SIDE_NAMES.iter().any(|names| names[side] == key) && self.get(PLAYER[side]).is_some()
        })
    }

    /// What was said of Black is said of White, and the other way round.
    pub fn with_sides_swapped(&self) -> Self {
        let pairs = [PLAYER, SIDE_NAMES[0], SIDE_NAMES[1]]
            .into_iter()
            .flat_map(|[black, white]| [(black, white), (white, black)]);
        let swap = |(key, value): &(Cow<'a, str>, Cow<'a, str>)| {
            let swapped = pairs
                .clone()
                .find_map(|(old, new)| Some(format!("{new}{}", key.strip_prefix(old)?)));
            // `消費時間：117▲268△283` marks each side's time.
            let value = match pairs.clone().find(|(old, _)| key == "勝者" && value == old) {
                Some((_, other_side)) => other_side.into(),
                None if key.contains("消費時間") => value.chars().map(swapped_mark).collect(),
                None => value.clone(),
            };
            (swapped.map_or_else(|| key.clone(), Cow::from), value)
        };
        Self(self.0.iter().map(swap).collect())
    }

    pub fn fields(&self) -> impl DoubleEndedIterator<Item = (&str, &str)> {
        self.0.iter().map(|(key, value)| (&**key, &**value))
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.fields().rfind(|field| field.0 == key).map(|field| field.1)
    }

    /// Without the rating that may trail the name.
    pub fn player(&self, color: Color) -> Option<&str> {
        self.get(PLAYER[color.index()])
            .map(|name| split_rating(name).0)
            .filter(|name| !name.is_empty())
    }

    pub fn rating(&self, color: Color) -> Option<f64> {
        let text = self
            .get(RATING[color.index()])
            .or_else(|| split_rating(self.get(PLAYER[color.index()])?).1);
        text?.parse().ok().filter(|rating: &f64| rating.is_finite())
    }
}

/// `name(1500)`
fn split_rating(name: &str) -> (&str, Option<&str>) {
    let is_rating =
        |text: &str| matches!(text.len(), 3 | 4) && text.bytes().all(|byte| byte.is_ascii_digit());
    match name.strip_suffix(')').and_then(|name| name.rsplit_once('(')) {
        Some((name, rating)) if is_rating(rating) => (name.trim_end(), Some(rating)),
        _ => (name, None),
    }
}
