//! Parsers for the values of flags and config keys.

use std::fmt;
use std::num::NonZeroU64;

use kifuset_core::{Augment, QUARTER_TURN_NOTE};
use serde::de::value::StrDeserializer;
use serde::de::{self, DeserializeOwned};
use serde::{Deserialize, Deserializer};

/// A whole number such as `1_000`, `1e6` or `10M`. `K`, `M`, `G` and `B` are powers of 1000.
pub(crate) fn parse_count(text: &str) -> Result<NonZeroU64, String> {
    /// A float is exact only up to this number.
    const MAX_EXACT: f64 = (1_u64 << 53) as f64;
    let digits = text.replace('_', "");
    let rounded = || {
        let powers = [('K', 3), ('M', 6), ('G', 9), ('B', 9)];
        let upper = digits.to_ascii_uppercase();
        let with_power = |(suffix, power)| Some(format!("{}e{power}", upper.strip_suffix(suffix)?));
        let number: f64 = powers.into_iter().find_map(with_power).unwrap_or(upper).parse().ok()?;
        let is_whole = number.fract() == 0.0 && number <= MAX_EXACT;
        NonZeroU64::new(number as u64).filter(|_| is_whole)
    };
    let count = digits.parse().ok().or_else(rounded);
    count.ok_or_else(|| "expected a whole number, at least 1, like 1000, 1e6 or 10M".into())
}

/// A size in bytes. `K`, `M`, `G` and `T` are powers of 1024.
pub(crate) fn parse_size(text: &str) -> Result<u64, String> {
    let is_bare_prefix = text.ends_with(['K', 'M', 'G', 'T', 'k', 'm', 'g', 't']);
    let text = if is_bare_prefix { format!("{text}iB") } else { text.to_owned() };
    let size = text.parse::<bytesize::ByteSize>();
    size.map(|size| size.as_u64()).map_err(|_| "expected a size, like 512M or 2G".into())
}

/// The enum value of this name. The error suggests a name, if one is close.
pub(crate) fn parse_choice<T: DeserializeOwned>(name: &str) -> Result<T, String> {
    T::deserialize(StrDeserializer::<ChoiceError>::new(name)).map_err(|error| error.0)
}

/// [`parse_choice`] for an optional config key.
pub(crate) fn choice<'de, D: Deserializer<'de>, T: DeserializeOwned>(
    from: D,
) -> Result<Option<T>, D::Error> {
    let name = Option::<String>::deserialize(from)?;
    name.as_deref().map(parse_choice).transpose().map_err(de::Error::custom)
}

/// [`parse_choice`] for a config key that takes a list.
pub(super) fn choices<'de, D: Deserializer<'de>, T: DeserializeOwned>(
    from: D,
) -> Result<Vec<T>, D::Error> {
    let names = Vec::<String>::deserialize(from)?;
    names.iter().map(|name| parse_choice(name).map_err(de::Error::custom)).collect()
}

/// [`choice`], which also explains why there is no quarter turn.
pub(super) fn deserialize_augment<'de, D: Deserializer<'de>>(
    from: D,
) -> Result<Option<Augment>, D::Error> {
    let Some(name) = Option::<String>::deserialize(from)? else { return Ok(None) };
    parse_choice(&name).map(Some).map_err(|mut message| {
        if is_quarter_turn(&name) {
            message += &format!("\n{QUARTER_TURN_NOTE}");
        }
        de::Error::custom(message)
    })
}

pub(crate) fn is_quarter_turn(name: &str) -> bool {
    matches!(name, "rot90" | "rot270" | "90" | "270" | "quarter")
}

/// The one of `names` that `typed` is probably a misspelling of.
pub(super) fn closest_name<'a>(
    typed: &str,
    names: impl Iterator<Item = &'a str>,
) -> Option<&'a str> {
    let typed = typed.to_lowercase().replace('_', "-");
    let scored = names.map(|name| (strsim::jaro_winkler(&typed, name), name));
    let close = scored.filter(|(score, _)| *score > 0.8);
    close.max_by(|left, right| left.0.total_cmp(&right.0)).map(|(_, name)| name)
}

/// Serde hands the known names to the error type, so this one can suggest one of them.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct ChoiceError(String);

impl de::Error for ChoiceError {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self(message.to_string())
    }

    fn unknown_variant(typed: &str, names: &'static [&'static str]) -> Self {
        match closest_name(typed, names.iter().copied()) {
            Some(name) => Self(format!("unknown variant `{typed}`; did you mean `{name}`?")),
            None => Self::custom(de::value::Error::unknown_variant(typed, names)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_count_is_exact_or_refused() {
        let counts = [
            ("10M", 10_000_000),
            ("1.1M", 1_100_000),
            ("1e6", 1_000_000),
            ("2.5b", 2_500_000_000),
            ("18446744073709551615", u64::MAX),
        ];
        for (text, count) in counts {
            assert_eq!(parse_count(text).map(NonZeroU64::get), Ok(count));
        }
        for text in ["0", "-1e3", "1.5", "1e17", "inf", "NaN", "M", "1e3k", "10MB", ""] {
            assert!(parse_count(text).is_err(), "{text}");
        }
    }
}
