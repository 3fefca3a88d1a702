//! What a record says about its game, under names that no format owns.

use std::borrow::Cow;

use crate::game::Color;

pub(super) const PLAYER: [&str; 2] = ["black", "white"];
pub(super) const RATING: [&str; 2] = ["black_rating", "white_rating"];
/// Floodgate's name for a rated player.
pub(super) const PLAYER_ID: [&str; 2] = ["black_id", "white_id"];

/// Keys and values in the order of the file. Of equal keys, the last counts.
#[derive(Clone, Debug, Default)]
pub(crate) struct Header<'a>(Vec<(Cow<'a, str>, Cow<'a, str>)>);

impl<'a> Header<'a> {
    pub fn add(&mut self, key: impl Into<Cow<'a, str>>, value: impl Into<Cow<'a, str>>) {
        self.0.push((key.into(), value.into()));
    }

    pub fn fields(&self) -> impl DoubleEndedIterator<Item = (&str, &str)> {
        self.0.iter().map(|(key, value)| (&**key, &**value))
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.fields().rfind(|field| field.0 == key).map(|field| field.1)
    }

    pub fn player(&self, color: Color) -> Option<&str> {
        self.get(PLAYER[color.index()]).filter(|name| !name.is_empty())
    }

    pub fn rating(&self, color: Color) -> Option<f64> {
        self.get(RATING[color.index()])?.parse().ok().filter(|rating: &f64| rating.is_finite())
    }
}
