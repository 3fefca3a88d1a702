//! pychess, the site on which Gorogoro is played. It publishes its games as PGN.

use kifuset_core::GameName;

/// The `Variant` tag of each game. The site has no Judkins, so that name is Fairy-Stockfish's.
const VARIANT_TAGS: [(&str, GameName); 6] = [
    ("Shogi", GameName::Shogi),
    ("Minishogi", GameName::Minishogi),
    ("Gorogoro", GameName::Gorogoro),
    ("Gorogoroplus", GameName::GorogoroPlus),
    ("Gorogoro+", GameName::GorogoroPlus),
    ("Judkins", GameName::Judkins),
];

/// In the dumps before this day, `Result` names the loser of nearly every mate.
const FIRST_SOUND_RESULT: &str = "2020.04.01";

pub(crate) fn game_of_tag(variant: &str) -> Option<GameName> {
    let found = VARIANT_TAGS.iter().find(|(tag, _)| tag.eq_ignore_ascii_case(variant));
    found.map(|&(_, game)| game)
}

pub(crate) fn tag_of_game(game: GameName) -> &'static str {
    VARIANT_TAGS.iter().find(|&&(_, known)| known == game).map_or("Shogi", |&(tag, _)| tag)
}

/// Whether the `Result` of a game with these `Site` and `Date` tags cannot be trusted.
pub(crate) fn has_unreliable_result(site: &str, date: &str) -> bool {
    site.contains("pychess") && date < FIRST_SOUND_RESULT
}

/// The number in a rating such as `1612`, or `1500?` while it is provisional.
pub(crate) fn rating_of_tag(elo: &str) -> &str {
    elo.trim_end_matches('?')
}
