//! What an SGF record says about its game: players, result, rules, komi and handicap.

use std::borrow::Cow;

use encoding_rs::Encoding;
use kifuset_core::{Color, Outcome, Reason, parse_player_rank};

use super::charset;
use super::margin::{POINTS_PER_STONE, is_jigo, parse_margin, parse_number};
use super::property::PropertyName;
use super::result::{is_unknown_result, parse_result};
use super::tree::{PropertyValue, SgfTree};

/// The program that wrote the record.
const APPLICATION: PropertyName = PropertyName::of("AP");

/// The properties that are read. They may stand anywhere on the main line.
const HEADER_PROPERTIES: [PropertyName; 14] = [
    PropertyName::of("PB"), // Black's name
    PropertyName::of("PW"), // White's name
    PropertyName::of("BR"), // Black's rank
    PropertyName::of("WR"), // White's rank
    PropertyName::of("RE"), // the result
    PropertyName::of("KM"), // the komi
    PropertyName::of("HA"), // the handicap
    PropertyName::of("DT"), // the date
    PropertyName::of("RU"), // the rules
    APPLICATION,
    PropertyName::of("TC"), // Fox: the number of byo-yomi periods
    PropertyName::of("TT"), // Fox: the length of one period
    PropertyName::of("KO"), // the komi, in files that have no KM
    PropertyName::of("RD"), // the date, in files that have no DT
];

/// The lowest number in `BR` or `WR` that is taken for a rating, and not for a rank.
const MIN_RATING: f64 = 100.0;

/// The facts about a game that filters and `games.jsonl` use.
#[derive(Default)]
pub(super) struct SgfHeader<'a> {
    /// For each of [`HEADER_PROPERTIES`], its first value that is not blank.
    texts: [Option<Cow<'a, str>>; HEADER_PROPERTIES.len()],
    pub outcome: Option<Outcome>,
    pub reason: Option<Reason>,
    /// The komi, in points.
    pub komi: Option<f64>,
    pub handicap: u32,
}

impl<'a> SgfHeader<'a> {
    pub fn new(
        tree: &SgfTree<'a>,
        main_values: &[PropertyValue],
        encoding: &'static Encoding,
    ) -> Self {
        let mut header = Self::default();
        for value in main_values.iter().filter(|value| !value.name.is_move()) {
            let Some(index) = index_of(value.name) else { continue };
            // For `AP` the last value counts, because the Fox server writes its own name last.
            let is_wanted = header.texts[index].is_none() || value.name == APPLICATION;
            if is_wanted && !tree.trimmed(value).is_empty() {
                header.texts[index] = Some(charset::text(tree.trimmed(value), encoding));
            }
        }
        if let Some((outcome, reason)) = header.get("RE").and_then(parse_result) {
            header.outcome = Some(outcome);
            header.reason = Some(reason);
        }
        header.handicap = header.get("HA").and_then(|text| text.parse().ok()).unwrap_or(0);

        let komi = match header.komi_in_stones() {
            Some(stones) => Some(stones * POINTS_PER_STONE),
            None => header.komi_text().and_then(parse_komi),
        };
        // Fox writes 0 for an even game whose komi it does not know.
        let is_unknown = komi == Some(0.0) && header.handicap == 0 && header.is_from_fox();
        header.komi = if is_unknown { None } else { komi };
        header
    }

    fn komi_text(&self) -> Option<&str> {
        self.get("KM").or(self.get("KO"))
    }

    /// The komi in stones, if the record counts in stones, as Chinese rules do.
    fn komi_in_stones(&self) -> Option<f64> {
        let text = self.komi_text()?;
        match parse_number(text)? {
            // Fox writes hundredths.
            number @ (275.0 | 325.0 | 350.0 | 375.0) => Some(number / 100.0),
            number @ (2.75 | 3.25 | 3.75) => {
                let counts_stones =
                    text.contains('子') || self.has_chinese_rules() || self.is_from_fox();
                counts_stones.then_some(number)
            }
            _ => None,
        }
    }

    fn has_chinese_rules(&self) -> bool {
        self.rules().is_some_and(|rules| rules.eq_ignore_ascii_case("chinese"))
    }

    /// Whether the Fox server wrote the record. It also names itself `GNU Go:3.8` or `YuanYu`, so two
    /// of its other habits count too.
    fn is_from_fox(&self) -> bool {
        let is_chinese_rank = |rank: &str| rank.ends_with(['段', '级']);
        let has_chinese_rank =
            ["BR", "WR"].iter().any(|key| self.get(key).is_some_and(is_chinese_rank));
        let habits = [self.get("TC").is_some(), self.get("TT").is_some(), has_chinese_rank];
        self.get("AP") == Some("foxwq") || habits.into_iter().filter(|&has| has).count() >= 2
    }

    /// The winner's lead in points, if the game was counted.
    pub fn margin(&self) -> Option<f64> {
        let result = self.get("RE")?;
        if self.outcome == Some(Outcome::Draw) {
            return is_jigo(result).then_some(0.0);
        }
        if self.reason != Some(Reason::Score) {
            return None;
        }
        let is_in_stones =
            self.komi_in_stones().is_some() || (self.has_chinese_rules() && self.is_from_fox());
        parse_margin(result, is_in_stones, self.komi)
    }

    pub fn rules(&self) -> Option<&str> {
        self.get("RU")
    }

    /// Whether `RE` has words that are not understood.
    pub fn has_unknown_result(&self) -> bool {
        self.outcome.is_none() && self.get("RE").is_some_and(is_unknown_result)
    }

    #[inline]
    fn get(&self, name: &str) -> Option<&str> {
        self.texts[index_of(PropertyName::of(name))?].as_deref()
    }

    pub fn player(&self, color: Color) -> Option<&str> {
        self.get(if color == Color::Black { "PB" } else { "PW" })
    }

    /// A player's rating. Servers for engines write one where people have a rank, such as `3d`.
    pub fn rating(&self, color: Color) -> Option<f64> {
        let rank = self.get(if color == Color::Black { "BR" } else { "WR" })?;
        let rating = rank.trim_end_matches('?').parse().ok();
        rating.filter(|rating: &f64| rating.is_finite() && *rating >= MIN_RATING)
    }

    pub fn player_rank(&self, color: Color) -> Option<i8> {
        parse_player_rank(self.get(if color == Color::Black { "BR" } else { "WR" })?)
    }

    pub fn date(&self) -> Option<&str> {
        self.get("DT").or(self.get("RD"))
    }
}

#[inline]
fn index_of(name: PropertyName) -> Option<usize> {
    HEADER_PROPERTIES.iter().position(|&known| known == name)
}

/// Parses a komi that is not in stones.
fn parse_komi(text: &str) -> Option<f64> {
    let number = parse_number(text)?;
    if matches!(number, 450.0 | 550.0 | 650.0 | 750.0) {
        // Fox writes these in hundredths of a point.
        return Some(number / 100.0);
    }
    // Nihon Ki-in writes `黒6目半`, which means "Black gives 6 points and a half".
    let half = if text.ends_with('半') { 0.5 } else { 0.0 };
    Some(number + half)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn komi_of(text: &str) -> Option<f64> {
        let record = format!("(;KM[{text}])");
        let tree = SgfTree::new(record.as_bytes()).unwrap();
        let values: Vec<_> = tree.main_values().collect();
        SgfHeader::new(&tree, &values, encoding_rs::UTF_8).komi
    }

    #[test]
    fn komi_is_in_points_however_it_is_written() {
        let cases = [
            ("7.5", 7.5),
            ("7.500000", 7.5),
            ("6,5", 6.5),
            ("-59.5", -59.5),
            ("0", 0.0),
            ("150", 150.0),
            ("-200", -200.0),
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
            assert_eq!(komi_of(text), Some(points), "{text}");
        }
        assert_eq!(["none", "nan", "hc"].map(komi_of), [None; 3]);
    }
}
