//! What an SGF record says about its game: players, result, komi and handicap.

use std::borrow::Cow;

use encoding_rs::Encoding;

use super::charset;
use super::record::{B, W};
use super::token::Name;
use super::tree::{Tree, Value};
use kifuset_core::{Color, Outcome, Reason};

/// The properties that are read, wherever on the main line they stand.
const READ: [Name; 11] = [
    Name::of("PB"),
    Name::of("PW"),
    Name::of("BR"),
    Name::of("WR"),
    Name::of("RE"),
    Name::of("KM"),
    Name::of("HA"),
    Name::of("DT"),
    Name::of("AP"),
    Name::of("KO"),
    Name::of("RD"),
];

#[derive(Default)]
pub(super) struct Header<'a> {
    /// The first value of each of [`READ`] that is not blank. Of `AP` the last, which is Fox's own.
    texts: [Option<Cow<'a, str>>; READ.len()],
    pub outcome: Option<Outcome>,
    pub reason: Option<Reason>,
    /// In points.
    pub komi: Option<f64>,
    pub handicap: u32,
}

impl<'a> Header<'a> {
    pub fn new(tree: &Tree<'a>, main: &[Value], encoding: &'static Encoding) -> Self {
        let mut header = Self::default();
        for value in main.iter().filter(|value| !matches!(value.name, B | W)) {
            if let Some(at) = READ.iter().position(|&name| name == value.name)
                && (header.texts[at].is_none() || value.name == const { Name::of("AP") })
                && !tree.word(value).is_empty()
            {
                header.texts[at] = Some(charset::text(tree.word(value), encoding));
            }
        }
        (header.outcome, header.reason) = header.get("RE").and_then(result).unzip();
        header.handicap = header.get("HA").and_then(|text| text.parse().ok()).unwrap_or(0);
        // Fox writes 0 for an even game whose komi it does not know.
        let is_unknown = header.get("AP") == Some("foxwq") && header.handicap == 0;
        let given = header.get("KM").or(header.get("KO")).and_then(komi);
        header.komi = given.filter(|&points| points != 0.0 || !is_unknown);
        header
    }

    #[inline]
    fn get(&self, name: &str) -> Option<&str> {
        self.texts[READ.iter().position(|&known| known == Name::of(name))?].as_deref()
    }

    pub fn player(&self, color: Color) -> Option<&str> {
        self.get(["PB", "PW"][color.index()])
    }

    /// Engines' servers put a rating where people have a rank, such as `3d`.
    pub fn rating(&self, color: Color) -> Option<f64> {
        let rating = self.get(["BR", "WR"][color.index()])?.trim_end_matches('?').parse().ok();
        rating.filter(|rating: &f64| rating.is_finite() && *rating >= 100.0)
    }

    pub fn date(&self) -> Option<&str> {
        self.get("DT").or(self.get("RD"))
    }
}

fn result(text: &str) -> Option<(Outcome, Reason)> {
    let text = text.to_ascii_lowercase();
    let (side, how) = text.split_once('+').unwrap_or((&text, ""));
    let winner = match side.trim_end() {
        "b" => Outcome::Black,
        "w" => Outcome::White,
        "0" | "draw" | "jigo" if how.is_empty() => return Some((Outcome::Draw, Reason::Unstated)),
        _ => return None,
    };
    let reason = match how.trim_start().as_bytes() {
        [b'r', ..] => Reason::Resignation,
        [b't', ..] => Reason::Time,
        [b'f', ..] => Reason::Forfeit,
        [b'0'..=b'9' | b'.', ..] => Reason::Score,
        _ => Reason::Unstated,
    };
    Some((winner, reason))
}

/// Fox writes hundredths of a point, or of a stone that is worth two. Nihon Ki-in writes `黒6目半`.
fn komi(text: &str) -> Option<f64> {
    let number = text.trim_start_matches(|letter: char| !letter.is_ascii());
    let length = number.bytes().take_while(|byte| b"+-.,0123456789".contains(byte)).count();
    let number: f64 = number[..length].replace(',', ".").parse().ok()?;
    Some(match number {
        275.0 | 325.0 | 350.0 | 375.0 => number / 50.0,
        _ if number.abs() >= 150.0 && number % 25.0 == 0.0 => number / 100.0,
        _ => number + if text.ends_with('半') { 0.5 } else { 0.0 },
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn komi_is_in_points_however_it_is_written() {
        let cases = [
            ("7.5", 7.5),
            ("7.500000", 7.5),
            ("6,5", 6.5),
            ("-59.5", -59.5),
            ("0", 0.0),
            ("750", 7.5),
            ("650", 6.5),
            ("550", 5.5),
            ("450", 4.5),
            ("375", 7.5),
            ("350", 7.0),
            ("325", 6.5),
            ("275", 5.5),
            ("黒6目半", 6.5),
        ];
        for (text, points) in cases {
            assert_eq!(komi(text), Some(points), "{text}");
        }
        assert_eq!(["none", "nan", "hc"].map(komi), [None; 3]);
    }
}
