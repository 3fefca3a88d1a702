//! Which games and positions a job keeps.
//!
//! To add a filter, add its flag to `Config` and a variant to one of the three enums here. The
//! compiler then asks for its reason and its test, and warns until `Filters::new` creates it.

use kifuset_core::{
    Error, Game, GameInfo, IntRange, Labels, Reason, Result, Row, RowFacts, UNKNOWN_PLY, name_of,
};
use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Value, json};
use twox_hash::XxHash3_64;

use super::dates::DateRange;
use crate::config::{Config, Quiescent, parse_choice};

/// Why a game or a position is not in the dataset. A filter's reason has the name of its flag.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum DropReason {
    MinRating,
    Length,
    Ending,
    Player,
    Date,
    NoHandicap,
    UniqueGames,
    /// An earlier job of the dataset has read this very record.
    AddedBefore,
    /// The game repeats an earlier one, and belongs to a split of `--freeze`.
    Freeze,
    Ply,
    WinnerOnly,
    Fraction,
    NoCheck,
    Quiescent,
    HasEval,
    MaxEval,
    OnlyMates,
    Exclude,
    /// An earlier split has the position.
    Leak,
    Dedup,
}

/// A filter on whole games.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
enum GameFilter {
    MinRating(f64),
    Length(IntRange),
    Ending(Vec<Reason>),
    Player(Vec<String>),
    Date(DateRange),
    NoHandicap,
    UniqueGames,
}

/// A filter on positions. It runs before the labeller, so that no time is spent on dropped rows.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
enum PositionFilter {
    Ply(IntRange),
    WinnerOnly,
    Fraction(f64),
    NoCheck,
    Quiescent(Quiescent),
}

/// A filter on what the labeller found or, without a labeller, on the labels of the source.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
enum LabelFilter {
    HasEval,
    MaxEval(f64),
    OnlyMates,
}

/// A position that is being filtered.
pub(super) struct Candidate<'a> {
    pub game: &'a dyn Game,
    pub position: &'a [u8],
    pub labels: &'a Labels,
    /// The seed, a number that stands for the position's game, and its index in that game.
    /// `--fraction` hashes these, so its choice does not depend on threads or on other games.
    pub identity: [u64; 3],
    /// What the reader of a teacher file has noticed. `position` may then be in that file's form.
    pub facts: Option<RowFacts>,
}

/// The filters that are on, each list in the order in which they are applied.
#[derive(Clone, Debug)]
pub(super) struct Filters {
    games: Vec<GameFilter>,
    positions: Vec<PositionFilter>,
    labels: Vec<LabelFilter>,
    /// Whether a labeller replaces the moves. `--quiescent drop` then judges the new move.
    pub has_new_moves: bool,
}

impl Filters {
    pub fn new(config: &Config) -> Result<Self> {
        if config.fraction.is_some_and(|share| !(f64::MIN_POSITIVE..=1.0).contains(&share)) {
            return Err(Error::usage("--fraction takes a share above 0 and up to 1"));
        }
        if config.max_eval.is_some_and(|eval| !(0.0..=f64::MAX).contains(&eval)) {
            return Err(Error::usage("--max-eval takes centipawns, 0 or more"));
        }
        if config.min_rating.is_some_and(|rating| !rating.is_finite()) {
            return Err(Error::usage("--min-rating takes a number"));
        }
        let range = |flag, text: &Option<String>| {
            text.as_deref().map(|text| IntRange::parse(flag, text)).transpose()
        };
        let endings = parse_endings(&config.ending)?;
        let games = [
            config.min_rating.map(GameFilter::MinRating),
            range("--length", &config.length)?.map(GameFilter::Length),
            (!endings.is_empty()).then_some(GameFilter::Ending(endings)),
            (!config.player.is_empty()).then(|| GameFilter::Player(config.player.clone())),
            config.date.as_deref().map(DateRange::parse).transpose()?.map(GameFilter::Date),
            config.no_handicap.then_some(GameFilter::NoHandicap),
            config.unique_games.then_some(GameFilter::UniqueGames),
        ];
        let positions = [
            range("--ply", &config.ply)?.map(PositionFilter::Ply),
            config.winner_only.then_some(PositionFilter::WinnerOnly),
            config.fraction.map(PositionFilter::Fraction),
            config.no_check.then_some(PositionFilter::NoCheck),
            config.quiescent.filter(|&how| how == Quiescent::Drop).map(PositionFilter::Quiescent),
        ];
        let labels = [
            config.has_eval.then_some(LabelFilter::HasEval),
            config.max_eval.map(LabelFilter::MaxEval),
            config.only_mates.then_some(LabelFilter::OnlyMates),
        ];
        Ok(Self {
            games: games.into_iter().flatten().collect(),
            positions: positions.into_iter().flatten().collect(),
            labels: labels.into_iter().flatten().collect(),
            has_new_moves: false,
        })
    }

    /// The reason of the first filter that drops the game. `info` is `None` for a position that is
    /// from no game.
    pub fn check_game(&self, info: Option<&GameInfo>) -> Option<DropReason> {
        self.games.iter().find(|filter| !filter.keeps(info)).map(GameFilter::reason)
    }

    #[inline]
    pub fn check_position(&self, candidate: &Candidate) -> Option<DropReason> {
        self.positions
            .iter()
            .find(|filter| !filter.keeps(candidate, self.has_new_moves))
            .map(PositionFilter::reason)
    }

    #[inline]
    pub fn check_labels(&self, labels: &Labels) -> Option<DropReason> {
        self.labels.iter().find(|filter| !filter.keeps(labels)).map(LabelFilter::reason)
    }

    /// The same for a row that a labeller has labelled.
    pub fn check_labelled(&self, game: &dyn Game, row: Row) -> Option<DropReason> {
        let is_noisy =
            self.drops_noisy_rows() && !game.is_quiet(row.position, row.labels.move_code);
        self.check_labels(row.labels).or(is_noisy.then_some(DropReason::Quiescent))
    }

    /// Whether the job has `--quiescent drop`.
    pub fn drops_noisy_rows(&self) -> bool {
        self.positions.iter().any(|filter| matches!(filter, PositionFilter::Quiescent(_)))
    }

    pub fn has_position_filters(&self) -> bool {
        !self.positions.is_empty()
    }

    /// Whether a filter looks at [`Candidate::position`], although it has [`Candidate::facts`].
    pub fn reads_positions(&self) -> bool {
        self.positions.iter().any(|filter| match filter {
            PositionFilter::Fraction(_) | PositionFilter::NoCheck => true,
            PositionFilter::Ply(_) | PositionFilter::WinnerOnly | PositionFilter::Quiescent(_) => {
                false
            }
        })
    }

    pub fn has_label_filters(&self) -> bool {
        !self.labels.is_empty() || (self.has_new_moves && self.drops_noisy_rows())
    }

    pub fn reasons(&self) -> Vec<DropReason> {
        self.settings().map(|(reason, _)| reason).collect()
    }

    /// Each filter with its value, which is null for a flag that takes none.
    fn settings(&self) -> impl Iterator<Item = (DropReason, Value)> {
        let games = self.games.iter().map(|filter| (filter.reason(), json!(filter)));
        let positions = self.positions.iter().map(|filter| (filter.reason(), json!(filter)));
        let labels = self.labels.iter().map(|filter| (filter.reason(), json!(filter)));
        games.chain(positions).chain(labels)
    }
}

/// The filters as config keys, for the manifest.
impl Serialize for Filters {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.settings().map(|(reason, value)| {
            (name_of(&reason), if value.is_null() { true.into() } else { value })
        }))
    }
}

impl GameFilter {
    fn reason(&self) -> DropReason {
        match self {
            Self::MinRating(_) => DropReason::MinRating,
            Self::Length(_) => DropReason::Length,
            Self::Ending(_) => DropReason::Ending,
            Self::Player(_) => DropReason::Player,
            Self::Date(_) => DropReason::Date,
            Self::NoHandicap => DropReason::NoHandicap,
            Self::UniqueGames => DropReason::UniqueGames,
        }
    }

    /// A game with no rating fails `--min-rating`, one with no date fails `--date`, and so on.
    fn keeps(&self, info: Option<&GameInfo>) -> bool {
        match self {
            Self::MinRating(least) => info.is_some_and(|info| {
                let ratings = [info.ratings.black, info.ratings.white];
                ratings.iter().all(|rating| rating.is_some_and(|rating| rating >= *least))
            }),
            Self::Length(moves) => info.is_some_and(|info| moves.contains(info.moves as u64)),
            Self::Ending(reasons) => info
                .is_some_and(|info| reasons.contains(&info.reason.unwrap_or(Reason::Unfinished))),
            Self::Player(names) => info.is_some_and(|info| {
                let players = [info.players.black, info.players.white];
                names.iter().any(|name| players.contains(&Some(name)))
            }),
            Self::Date(days) => {
                info.and_then(|info| info.date).is_some_and(|date| days.contains(date))
            }
            Self::NoHandicap => !info.is_some_and(|info| info.handicap),
            // Only `Placer` can apply this one, because it sees all games in their order.
            Self::UniqueGames => true,
        }
    }
}

impl PositionFilter {
    fn reason(&self) -> DropReason {
        match self {
            Self::Ply(_) => DropReason::Ply,
            Self::WinnerOnly => DropReason::WinnerOnly,
            Self::Fraction(_) => DropReason::Fraction,
            Self::NoCheck => DropReason::NoCheck,
            Self::Quiescent(_) => DropReason::Quiescent,
        }
    }

    #[inline]
    fn keeps(&self, candidate: &Candidate, has_new_moves: bool) -> bool {
        let labels = candidate.labels;
        match *self {
            Self::Ply(plies) => labels.ply != UNKNOWN_PLY && plies.contains(labels.ply.into()),
            Self::WinnerOnly => labels.value > 0.0,
            Self::Fraction(share) => candidate.random_share() < share,
            Self::NoCheck => !candidate.game.in_check(candidate.position),
            Self::Quiescent(_) => candidate.is_quiet(!has_new_moves),
        }
    }
}

impl LabelFilter {
    fn reason(&self) -> DropReason {
        match self {
            Self::HasEval => DropReason::HasEval,
            Self::MaxEval(_) => DropReason::MaxEval,
            Self::OnlyMates => DropReason::OnlyMates,
        }
    }

    #[inline]
    fn keeps(&self, labels: &Labels) -> bool {
        match *self {
            Self::HasEval => !labels.eval.is_nan(),
            Self::MaxEval(most) => {
                let mut labels = *labels;
                labels.round_mate_score();
                labels.eval.is_nan() || f64::from(labels.eval.abs()) <= most
            }
            Self::OnlyMates => labels.mate != 0,
        }
    }
}

impl Candidate<'_> {
    #[inline]
    fn is_quiet(&self, judges_move: bool) -> bool {
        match self.facts {
            Some(facts) if judges_move => {
                !facts.has(RowFacts::IN_CHECK | RowFacts::CAPTURES_OR_PROMOTES)
            }
            Some(facts) => !facts.has(RowFacts::IN_CHECK),
            None => {
                self.game.is_quiet(self.position, self.labels.move_code * u16::from(judges_move))
            }
        }
    }

    /// A number from 0 up to 1 that looks random, but depends only on the position and its identity.
    fn random_share(&self) -> f64 {
        let position = XxHash3_64::oneshot(&self.position[..self.game.spec().position_bytes]);
        let identity = self.identity.map(u64::to_le_bytes);
        let hash = XxHash3_64::oneshot_with_seed(position, identity.as_flattened());
        (hash >> 11) as f64 / (1_u64 << 53) as f64
    }
}

/// Each value may be a list with commas, on the command line and in a config alike.
fn parse_endings(values: &[String]) -> Result<Vec<Reason>> {
    let names = values.iter().flat_map(|value| value.split(','));
    let parse = |name: &str| parse_choice(&name.trim().to_lowercase());
    names.map(|name| parse(name).map_err(|why| Error::usage(format!("--ending: {why}")))).collect()
}
