//! What a record says about its game, such as the players and the date.
//!
//! Each reader translates its format's keys to *common keys*, such as `black` and `start_time`.
//! A key without a common form is kept as it is.

use std::borrow::Cow;

use kifuset_core::{Color, parse_player_rank, rank_in_name};

use super::japanese::swapped_side_mark;
use super::sites::piyo;

// Each of these arrays has Black's entry first, and White's second.
pub(super) const PLAYER_KEYS: [&str; 2] = ["black", "white"];
pub(super) const RATING_KEYS: [&str; 2] = ["black_rating", "white_rating"];
/// The keys for the identifier that the floodgate server gives to a rated player.
pub(super) const PLAYER_ID_KEYS: [&str; 2] = ["black_id", "white_id"];
/// The Japanese names of the sides in an even game: sente and gote.
pub(super) const EVEN_SIDE_NAMES: [&str; 2] = ["先手", "後手"];
/// The Japanese names of the sides in a handicap game: shitate and uwate, who gives the handicap.
pub(super) const HANDICAP_SIDE_NAMES: [&str; 2] = ["下手", "上手"];
/// This key means "winner".
pub(super) const WINNER_KEY: &str = "勝者";

/// The keys of KIF, KI2 and JKF, each with its common key. The players' keys are the side names.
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

/// Both Japanese names of a side.
pub(super) fn side_names(color: Color) -> [&'static str; 2] {
    [EVEN_SIDE_NAMES[color.index()], HANDICAP_SIDE_NAMES[color.index()]]
}

/// Translates a common key to Japanese. `sides` are the names to use for Black and White.
pub(super) fn japanese_key<'k>(key: &'k str, sides: [&'static str; 2]) -> &'k str {
    let mut known = JAPANESE_KEYS.into_iter().chain(sides.into_iter().zip(PLAYER_KEYS));
    known.find(|&(_, common)| common == key).map_or(key, |(japanese, _)| japanese)
}

/// The common key for a Japanese key, if there is one.
fn common_key(key: &str) -> Option<&'static str> {
    if let Some(color) = side_named(key) {
        return Some(PLAYER_KEYS[color.index()]);
    }
    JAPANESE_KEYS.iter().find(|&&(japanese, _)| japanese == key).map(|&(_, common)| common)
}

/// The side that has this Japanese name.
fn side_named(name: &str) -> Option<Color> {
    Color::BOTH.into_iter().find(|&color| side_names(color).contains(&name))
}

/// Replaces line breaks and other control characters by spaces, so that the text stays on one line.
pub(super) fn one_line(text: &str) -> String {
    let could_break_line = |letter: char| {
        // These two are Unicode's line separator and paragraph separator.
        (letter.is_control() && letter != '\t') || matches!(letter, '\u{2028}' | '\u{2029}')
    };
    text.replace(could_break_line, " ")
}

/// Keys and values, in the order of the file. If a key is repeated, its last value counts.
#[derive(Clone, Debug, Default)]
pub(crate) struct Header<'a>(Vec<(Cow<'a, str>, Cow<'a, str>)>);

impl<'a> Header<'a> {
    pub fn add(&mut self, key: impl Into<Cow<'a, str>>, value: impl Into<Cow<'a, str>>) {
        self.0.push((key.into(), value.into()));
    }

    /// Adds a field of KIF, KI2 or JKF under its common key.
    pub fn add_japanese(&mut self, key: Cow<'a, str>, value: Cow<'a, str>) {
        match common_key(&key) {
            Some("note") => self.add("note", value.replace(r"\n", "\n").trim().to_owned()),
            Some(common) => self.add(common, value),
            None => self.add(key, value),
        }
    }

    /// Whether a Japanese key stands for a player whose name is in the header already.
    pub fn has_player(&self, japanese_key: &str) -> bool {
        side_named(japanese_key).is_some_and(|color| self.get(PLAYER_KEYS[color.index()]).is_some())
    }

    /// A copy that says about White what this header says about Black, and the other way round.
    pub fn with_sides_swapped(&self) -> Self {
        let mut swapped = Self(Vec::with_capacity(self.0.len()));
        for (key, value) in &self.0 {
            let new_key = match split_side_name(key) {
                Some((other_side, rest)) => format!("{other_side}{rest}").into(),
                None => key.clone(),
            };
            swapped.add(new_key, swapped_value(key, value).unwrap_or_else(|| value.clone()));
        }
        swapped
    }

    pub fn fields(&self) -> impl DoubleEndedIterator<Item = (&str, &str)> {
        self.0.iter().map(|(key, value)| (&**key, &**value))
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.fields().rfind(|&(field_key, _)| field_key == key).map(|(_, value)| value)
    }

    /// A player's name, without the rating that may follow it.
    pub fn player(&self, color: Color) -> Option<&str> {
        let (name, _) = split_rating(self.get(PLAYER_KEYS[color.index()])?);
        if name.is_empty() { None } else { Some(name) }
    }

    /// A player's rating, from its own field or else from the end of the player's name.
    pub fn rating(&self, color: Color) -> Option<f64> {
        let rating_in_name = || {
            let (_, rating) = split_rating(self.get(PLAYER_KEYS[color.index()])?);
            rating
        };
        let text = self.get(RATING_KEYS[color.index()]).or_else(rating_in_name)?;
        text.parse().ok().filter(|rating: &f64| rating.is_finite())
    }

    /// A player's dan or kyu, from its own field or else from the end of the player's name.
    pub fn player_rank(&self, color: Color) -> Option<i8> {
        // 段級 means "dan or kyu".
        let keys = [["先手段級", "下手段級"], ["後手段級", "上手段級"]][color.index()];
        let stated = keys.into_iter().find_map(|key| parse_player_rank(self.get(key)?));
        // A rating may follow the rank, or stand in one pair of brackets with it.
        let whole_name = self.get(PLAYER_KEYS[color.index()]);
        stated.or_else(|| rank_in_name(whole_name?)).or_else(|| rank_in_name(self.player(color)?))
    }

    /// The date of the game, as the record spells it. 対局日 means "day of the game".
    pub fn date(&self) -> Option<&str> {
        ["start_time", "対局日", "end_time"].into_iter().find_map(|key| self.get(key))
    }
}

/// If `text` starts with the name of a side, returns the name of the *other* side and the rest.
fn split_side_name(text: &str) -> Option<(&'static str, &str)> {
    for [black, white] in [PLAYER_KEYS, EVEN_SIDE_NAMES, HANDICAP_SIDE_NAMES] {
        if let Some(rest) = text.strip_prefix(black) {
            return Some((white, rest));
        }
        if let Some(rest) = text.strip_prefix(white) {
            return Some((black, rest));
        }
    }
    None
}

/// The value of a field after the sides are swapped. `None` if it stays as it is.
fn swapped_value(key: &str, value: &str) -> Option<Cow<'static, str>> {
    if key == WINNER_KEY {
        return Some(match split_side_name(value) {
            Some((other_side, "")) => other_side.into(),
            _ => value.chars().map(swapped_side_mark).collect(),
        });
    }
    // 消費時間 means "time used". A value such as `117▲268△283` marks each side's time.
    if key.contains("消費時間") {
        return Some(value.chars().map(swapped_side_mark).collect());
    }
    None
}

/// Splits a player such as `name(1500)` into the name and the rating.
fn split_rating(player: &str) -> (&str, Option<&str>) {
    let is_rating =
        |text: &str| matches!(text.len(), 3 | 4) && text.bytes().all(|byte| byte.is_ascii_digit());
    match player.strip_suffix(')').and_then(|player| player.rsplit_once('(')) {
        Some((name, rating)) if is_rating(rating) => (name.trim_end(), Some(rating)),
        Some((name, brackets)) => match piyo::rating_in(brackets) {
            Some(rating) => (name.trim_end(), Some(rating)),
            None => (player, None),
        },
        None => (player, None),
    }
}
