//! Which games and positions a job keeps. The filters on whole games are in `select`.
//!
//! To add a filter, add its flag to `Config` and a variant to one of the two enums here. The
//! compiler then asks for its reason and its test, and warns until `Filters::new` creates it.

use kifuset_core::{
    Error, Game, IntRange, Labels, Result, Row, RowFacts, Sides, UNKNOWN_PLY, name_of,
};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};
use twox_hash::XxHash3_64;

use crate::config::{Config, Keep, Quiescent};
use crate::select::{DropReason, GameFilters};

/// For Black and for White: whether `--moves-of` names that player.
pub(super) type NamedSides = [bool; 2];

/// A filter on positions. It runs before the labeller, so that no time is spent on dropped rows.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
enum PositionFilter {
    Ply(IntRange),
    MovesOf(Vec<String>),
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
    pub named_sides: NamedSides,
    /// What the reader of a teacher file has noticed. `position` may then be in that file's form.
    pub facts: Option<RowFacts>,
}

/// The filters that are on, each list in the order in which they are applied.
#[derive(Clone)]
pub(super) struct Filters {
    pub games: GameFilters,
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
        let plies = config.ply.as_deref().map(|text| IntRange::parse("--ply", text));
        let positions = [
            plies.transpose()?.map(PositionFilter::Ply),
            (!config.moves_of.is_empty()).then(|| PositionFilter::MovesOf(config.moves_of.clone())),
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
            games: GameFilters::new(config)?,
            positions: positions.into_iter().flatten().collect(),
            labels: labels.into_iter().flatten().collect(),
            has_new_moves: false,
        })
    }

    /// The values of `--moves-of`.
    pub fn movers(&self) -> Option<&[String]> {
        self.positions.iter().find_map(|filter| match filter {
            PositionFilter::MovesOf(names) => Some(&names[..]),
            _ => None,
        })
    }

    pub fn named_sides(&self, players: Sides<Option<&str>>) -> NamedSides {
        let names = self.movers().unwrap_or_default();
        [players.black, players.white].map(|player| names.iter().any(|name| player == Some(name)))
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
            PositionFilter::MovesOf(_) | PositionFilter::Fraction(_) | PositionFilter::NoCheck => {
                true
            }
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
        let games = self.games.settings();
        let positions = self.positions.iter().map(|filter| (filter.reason(), json!(filter)));
        let labels = self.labels.iter().map(|filter| (filter.reason(), json!(filter)));
        games.chain(positions).chain(labels)
    }
}

/// The filters as config keys, for the manifest.
impl Serialize for Filters {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let settings = self.settings().map(|(reason, value)| {
            (name_of(&reason), if value.is_null() { true.into() } else { value })
        });
        // The default is left out, so that it equals the config of a dataset without this key.
        let keep = self.games.keep.filter(|&keep| keep != Keep::First);
        serializer.collect_map(settings.chain(keep.map(|keep| ("keep".into(), json!(keep)))))
    }
}

impl PositionFilter {
    fn reason(&self) -> DropReason {
        match self {
            Self::Ply(_) => DropReason::Ply,
            Self::MovesOf(_) => DropReason::MovesOf,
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
            Self::MovesOf(_) => {
                candidate.named_sides[candidate.game.turn(candidate.position).index()]
            }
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
