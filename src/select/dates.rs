//! Dates as records spell them, for `--date`.

use jiff::civil::Date;
use kifuset_core::{IntRange, Result};
use serde::Serialize;

/// The value of `--date`. The manifest gets it as the user wrote it.
#[derive(Clone, Serialize)]
#[serde(transparent)]
pub(super) struct DateRange {
    text: String,
    #[serde(skip)]
    days: IntRange,
}

impl DateRange {
    pub fn parse(text: &str) -> Result<Self> {
        let parse_end = |end: &str| {
            let is_plain = end.bytes().all(|byte| byte.is_ascii_digit() || b"-/.".contains(&byte));
            if is_plain { days_of(end) } else { None }
        };
        let days = IntRange::parse_with("--date", text, "2020..2023-06-30", parse_end)?;
        Ok(Self { text: text.into(), days })
    }

    /// Whether a record's date lies in the range. `None` if it is no date, or if only some of the
    /// days that it can mean lie in the range.
    pub fn contains(&self, date: &str) -> Option<bool> {
        let days = days_of(date)?;
        if days.high < self.days.low || days.low > self.days.high {
            return Some(false);
        }
        (self.days.contains(days.low) && self.days.contains(days.high)).then_some(true)
    }
}

/// The days that the first date in `text` can mean, as numbers like 20240131.
/// A date without a day means its whole month, and one without a month its whole year.
fn days_of(text: &str) -> Option<IntRange> {
    let ranges = readings(text)?.into_iter().filter_map(days_of_reading);
    ranges.reduce(|a, b| IntRange { low: a.low.min(b.low), high: a.high.max(b.high) })
}

fn days_of_reading([year, month, day]: [i16; 3]) -> Option<IntRange> {
    let month_start = Date::new(year, month.max(1).try_into().ok()?, 1).ok()?;
    let (first, last) = match (month, day) {
        (0, _) => (month_start, month_start.last_of_year()),
        (_, 0) => (month_start, month_start.last_of_month()),
        (_, 1..=31) => {
            // People write the 31st for the end of any month.
            let day = (day as i8).min(month_start.days_in_month());
            let date = month_start.with().day(day).build().ok()?;
            (date, date)
        }
        _ => return None,
    };
    let number =
        |date: Date| date.year() as u64 * 10_000 + date.month() as u64 * 100 + date.day() as u64;
    Some(IntRange { low: number(first), high: number(last) })
}

/// The year, month and day of the first date in `text`, with 0 for one that is missing.
///
/// A date that ends with its year has two readings, because `05/01/2023` may be in January or May.
fn readings(text: &str) -> Option<Vec<[i16; 3]>> {
    let to_ascii = |letter| match letter {
        '０'..='９' => char::from(b'0' + (letter as u32 - '０' as u32) as u8),
        _ => letter,
    };
    let text: String = text.chars().take(64).map(to_ascii).collect();
    let number = |digits: &str| digits.parse().unwrap_or(i16::MAX);
    let first = numbers_in(&text).find(|digits| digits.len() >= 4)?;
    if first.len() >= 8 {
        return Some(vec![[&first[..4], &first[4..6], &first[6..8]].map(number)]);
    }
    if first.len() > 4 {
        return None;
    }
    let year = number(first);
    let (before, after) = text.split_once(first)?;
    let word_before = before.rsplit(' ').next().unwrap_or_default();
    if word_before.is_ascii() && word_before.ends_with(['/', '.', '-']) {
        match numbers_in(word_before).map(number).collect::<Vec<i16>>()[..] {
            [month] => return Some(vec![[year, month, 0]]),
            [a, b] => return Some(vec![[year, a, b], [year, b, a]]),
            _ => {}
        }
    }
    // A time of day gives no month and no day.
    let date_words = after.split(' ').take_while(|word| !is_time_of_day(word));
    let mut later = date_words.flat_map(numbers_in).map(number);
    Some(vec![[year, later.next().unwrap_or(0), later.next().unwrap_or(0)]])
}

fn numbers_in(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_ascii_digit()).filter(|digits| !digits.is_empty())
}

/// Whether a word is like `10:00` or `9時`.
fn is_time_of_day(word: &str) -> bool {
    let after_hour = word.trim_start_matches(|letter: char| letter.is_ascii_digit());
    after_hour.len() < word.len() && after_hour.starts_with([':', '時'])
}

#[cfg(test)]
mod tests {
    #[test]
    fn dates_are_read_as_records_spell_them() {
        let cases = [
            ("2023/01/05 10:00:00", Some((20230105, 20230105))),
            ("２０２３年１月５日(木)", Some((20230105, 20230105))),
            ("20230105100000", Some((20230105, 20230105))),
            ("2023-01-05,06", Some((20230105, 20230105))),
            ("2023-02", Some((20230201, 20230228))),
            ("2024-02-31", Some((20240229, 20240229))),
            ("05/01/2023 10:00:00", Some((20230105, 20230501))),
            ("25.12.2023, 26.12.2023", Some((20231225, 20231225))),
            ("12-25-2023", Some((20231225, 20231225))),
            ("02/2023", Some((20230201, 20230228))),
            ("Thu Jan 5 2023 10:11:12", Some((20230101, 20231231))),
            ("2023-02 10:00", Some((20230201, 20230228))),
            ("第3期 2023-01-05T10:00", Some((20230105, 20230105))),
            ("1846", Some((18460101, 18461231))),
            ("2023-13-01", None),
            ("yesterday", None),
        ];
        for (text, days) in cases {
            assert_eq!(super::days_of(text).map(|days| (days.low, days.high)), days, "{text}");
        }
    }
}
