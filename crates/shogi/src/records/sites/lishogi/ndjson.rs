//! The export of lishogi's API, which has one JSON object for each game.

use std::ops::Range;

use jiff::Timestamp;
use kifuset_core::text::{leading_padding, lines, span_of, trim, words};
use kifuset_core::{
    Color, GameChoice, GameName, Omission, OmissionKind, Outcome, ParseError, Reason, RejectKind,
};
use memchr::memmem;
use serde::Deserialize;

use super::evals::{eval_comment, mate_comment};
use super::results::decide_repetition;
use crate::records::header::{Header, PLAYER_KEYS, RATING_KEYS};
use crate::records::json_text::parse_json;
use crate::records::line_builder::LineBuilder;
use crate::records::record::{CommentStyle, ShogiRecord};
use crate::records::start::start_of_variant;
use crate::rules::{Move, Variant};

/// A parsed game takes several times the memory of its text.
const MAX_GAME_BYTES: usize = 4 << 20;

/// For each status with a result: its reason, and whether it is a draw if no winner is named.
const STATUSES: [(&str, Reason, bool); 14] = [
    ("mate", Reason::Mate, false),
    ("stalemate", Reason::Mate, true),
    ("resign", Reason::Resignation, false),
    ("outoftime", Reason::Time, true),
    // A player left the game.
    ("timeout", Reason::Disconnection, true),
    ("draw", Reason::Agreement, true),
    ("repetition", Reason::Repetition, true),
    ("perpetualCheck", Reason::PerpetualCheck, false),
    ("impasse27", Reason::Declaration, false),
    ("tryRule", Reason::TryRule, false),
    ("illegalMove", Reason::Foul, false),
    ("cheat", Reason::Forfeit, false),
    ("noStart", Reason::Forfeit, false),
    ("unknownFinish", Reason::Unstated, false),
];

/// The texts that errors point at are borrowed. None of them needs an escape.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Game<'a> {
    id: Option<String>,
    variant: Option<String>,
    status: &'a str,
    winner: Option<Side>,
    #[serde(default)]
    moves: &'a str,
    initial_sfen: Option<String>,
    #[serde(default)]
    players: Players,
    /// Milliseconds since 1970.
    created_at: Option<i64>,
    last_move_at: Option<i64>,
    analysis: Option<Vec<Analysis>>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Side {
    Sente,
    Gote,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Players {
    sente: Player,
    gote: Player,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Player {
    user: Option<User>,
    /// The name of a player who has no account.
    name: Option<String>,
    ai_level: Option<u32>,
    rating: Option<f64>,
}

#[derive(Deserialize)]
struct User {
    name: Option<String>,
}

/// For Black, after the move.
#[derive(Deserialize)]
struct Analysis {
    eval: Option<i32>,
    mate: Option<i32>,
}

/// Whether a file that starts with `head` is this export.
pub(crate) fn is_ndjson(head: &[u8]) -> bool {
    let text = &head[leading_padding(head)..];
    let has = |key: &&str| memmem::find(text, key.as_bytes()).is_some();
    // The output of `convert --to json` starts with `file`, and its headers can have any keys.
    text.starts_with(b"{")
        && !text.starts_with(br#"{"file":"#)
        && [r#""status""#, r#""players""#, r#""sente""#].iter().all(has)
}

/// Finds the bytes of each game. A game is one line, or several if it was indented for reading.
pub(crate) fn split_ndjson(bytes: &[u8]) -> Vec<Range<usize>> {
    let mut games: Vec<Range<usize>> = Vec::new();
    let mut is_indented_game = false;
    for line in lines(bytes) {
        let is_at_margin = line.start == 0 || matches!(bytes[line.start - 1], b'\n' | b'\r');
        match games.last_mut() {
            Some(game) if is_indented_game && !(is_at_margin && bytes[line.start] == b'{') => {
                game.end = line.end;
            }
            _ => {
                is_indented_game = bytes[line.clone()] == *b"{";
                games.push(line);
            }
        }
    }
    games
}

pub(crate) fn read_ndjson<V: Variant>(
    text: &str,
    choice: GameChoice,
) -> Result<ShogiRecord<'_, V>, ParseError> {
    if text.len() > MAX_GAME_BYTES {
        let why = "a game of NDJSON may be 4 MiB at most";
        return Err(ParseError::new(RejectKind::TooLarge, 0..0, why));
    }
    let game: Game = parse_json(trim(text), text, "a game of lishogi")?;
    let variant = match game.variant.as_deref() {
        None | Some("standard" | "fromPosition") => GameName::Shogi,
        Some("minishogi") => GameName::Minishogi,
        Some(other) => return Err(ParseError::passed_over(other)),
    };
    let sfen_at = text.find(r#""initialSfen""#).unwrap_or(0);
    let sfen = game.initial_sfen.as_deref().map(str::parse).transpose();
    let start = start_of_variant::<V>(variant, sfen, choice, sfen_at..sfen_at + 1)?;

    let mut builder = LineBuilder::new(start.position.clone(), Vec::new(), game.moves.len() / 5);
    let mut analysis = game.analysis.iter().flatten();
    for word in words(game.moves) {
        let span = span_of(word, text);
        builder.check_can_continue(span.clone())?;
        let Some(mv) = Move::from_usi_or_uci(word.as_bytes()) else {
            let why = format!("this is not a USI move of {}", V::RULES.name);
            return Err(ParseError::syntax(span, why));
        };
        builder.play(mv, span);
        if let Some(comment) = analysis.next().and_then(Analysis::comment) {
            builder.add_comment(comment, CommentStyle::Shown);
        }
    }
    game.end(&mut builder, span_of(game.status, text));
    let mut record = ShogiRecord::new(game.header(), start.position, builder.finish()?);
    decide_repetition(&mut record);
    Ok(ShogiRecord { move_number: start.move_number, ..record })
}

impl Analysis {
    fn comment(&self) -> Option<String> {
        self.mate.map(mate_comment).or(self.eval.map(eval_comment))
    }
}

impl Game<'_> {
    fn end<V: Variant>(&self, builder: &mut LineBuilder<V>, status_span: Range<usize>) {
        let may_be_foul = self.status == "illegalMove" || builder.ends_in_pawn_drop_mate();
        if may_be_foul && builder.accept_foul() {
            return;
        }
        let win =
            self.winner.map(|side| Outcome::win_for(Color::white_if(matches!(side, Side::Gote))));
        match (self.status, STATUSES.iter().find(|(status, ..)| *status == self.status)) {
            ("created" | "started", _) => {}
            ("paused" | "aborted", _) => builder.set_result(Reason::Suspended, None),
            (_, Some(&(_, reason, may_be_draw))) => {
                builder.set_result(reason, win.or(may_be_draw.then_some(Outcome::Draw)));
            }
            (_, None) => {
                builder
                    .line
                    .omissions
                    .push(Omission::one(OmissionKind::UnknownEnding, status_span));
                builder.set_result(win.map_or(Reason::Unfinished, |_| Reason::Unstated), win);
            }
        }
    }

    fn header(self) -> Header<'static> {
        let mut header = Header::default();
        for (side, player) in [self.players.sente, self.players.gote].into_iter().enumerate() {
            let engine_name = player.ai_level.map(|level| format!("lishogi AI level {level}"));
            if let Some(name) =
                player.user.and_then(|user| user.name).or(player.name).or(engine_name)
            {
                header.add(PLAYER_KEYS[side], name);
            }
            if let Some(rating) = player.rating {
                header.add(RATING_KEYS[side], rating.to_string());
            }
        }
        if let Some(id) = self.id {
            header.add("site", format!("{}{id}", super::SITE));
        }
        for (key, millis) in [("start_time", self.created_at), ("end_time", self.last_move_at)] {
            if let Some(time) = millis.and_then(|millis| Timestamp::from_millisecond(millis).ok()) {
                // The site's KIF has the same form, and is in UTC too.
                header.add(key, time.strftime("%Y/%m/%d %H:%M:%S").to_string());
            }
        }
        header
    }
}
