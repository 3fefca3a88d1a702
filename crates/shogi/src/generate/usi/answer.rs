//! Reading an engine's output for one position, and checking it against our rules.

use kifuset_core::{Labels, MATE_EVAL, Reason, SoftMove};

use super::process::quoted;
use crate::generate::SOFTMAX_CENTIPAWNS;
use crate::rules::legality::IllegalMove;
use crate::rules::{Move, Position, Variant};

/// The score and the first move of one principal variation.
#[derive(Clone, Copy)]
struct Variation<V> {
    eval: f32,
    first_move: Option<Move<V>>,
}

/// Collects the output of a search until its answer is complete.
pub(super) struct AnswerReader<'a, V: Variant> {
    position: &'a Position<V>,
    /// The last exact score for each MultiPV rank. A `lowerbound` or `upperbound` is skipped.
    variations: Vec<Option<Variation<V>>>,
}

/// The result of an engine's search.
pub(super) struct Answer<V> {
    /// The best move. `None` if the engine declares a win.
    best: Option<Move<V>>,
    variations: Vec<Option<Variation<V>>>,
}

impl<'a, V: Variant> AnswerReader<'a, V> {
    pub fn new(position: &'a Position<V>, multi_pv: usize) -> Self {
        Self { position, variations: vec![None; multi_pv] }
    }

    /// Reads one line of output. It returns the answer when the line is `bestmove`.
    pub fn read_line(&mut self, text: &str) -> Result<Option<Answer<V>>, String> {
        let mut words = text.split_ascii_whitespace();
        let explain = |why| format!("it said {}, but {why}", quoted(text));
        match words.next() {
            Some("info") => {
                self.read_info(words).map_err(explain)?;
                Ok(None)
            }
            Some("bestmove") => {
                let answer =
                    self.read_best_move(words.next().unwrap_or_default()).map_err(explain)?;
                Ok(Some(answer))
            }
            _ => Ok(None),
        }
    }

    fn read_info<'w>(&mut self, mut words: impl Iterator<Item = &'w str>) -> Result<(), String> {
        let mut rank: usize = 1;
        let mut eval = None;
        let mut first_word = None;
        while let Some(word) = words.next() {
            match word {
                "string" => break,
                "lowerbound" | "upperbound" => return Ok(()),
                "multipv" => rank = words.next().and_then(|rank| rank.parse().ok()).unwrap_or(0),
                "score" => {
                    let score = parse_score(words.next(), words.next());
                    eval = Some(score.ok_or("that is no score")?);
                }
                "pv" => first_word = words.next(),
                _ => {}
            }
        }
        let Some(eval) = eval else { return Ok(()) };
        if !(1..=self.variations.len()).contains(&rank) {
            return Ok(());
        }
        // A variation may begin with a word that is not a move, such as `resign` or `rep_draw`.
        let first_move = first_word.and_then(|word| Move::from_usi(word.as_bytes()));
        if let Some(mv) = first_move
            && let Err(why) = self.position.validate(mv)
        {
            // Fairy-Stockfish lists a mate by a pawn drop as a move that loses.
            if why == IllegalMove::PawnDropMate && eval < 0.0 {
                self.variations[rank - 1] = None;
                return Ok(());
            }
            return Err(why.to_string());
        }
        self.variations[rank - 1] = Some(Variation { eval, first_move });
        Ok(())
    }

    /// Reads the word after `bestmove`.
    fn read_best_move(&mut self, word: &str) -> Result<Answer<V>, String> {
        let best = match word {
            "win" if self.position.may_declare() => None,
            "win" => return Err("it may not declare".into()),
            "resign" => {
                // An engine that resigns a lost position may still have shown a move for it.
                let losing = self.variations[0].filter(|variation| variation.eval < 0.0);
                let mv = losing.and_then(|variation| variation.first_move);
                Some(mv.ok_or("it has a legal move")?)
            }
            _ => {
                let mv = Move::from_usi(word.as_bytes());
                let mv = mv.ok_or_else(|| format!("that is no move of {}", V::RULES.name))?;
                self.position.validate(mv).map_err(|why| why.to_string())?;
                Some(mv)
            }
        };
        Ok(Answer { best, variations: std::mem::take(&mut self.variations) })
    }
}

/// Parses the two words after `score`, such as `cp 120` or `mate -3`.
fn parse_score(unit: Option<&str>, amount: Option<&str>) -> Option<f32> {
    match (unit?, amount?) {
        ("cp", amount) => {
            let centipawns = amount.parse::<i64>().ok()? as f32;
            // Only a mate may have the eval of a mate.
            Some(centipawns.clamp(1.0 - MATE_EVAL, MATE_EVAL - 1.0))
        }
        ("mate", "+" | "+0") => Some(MATE_EVAL),
        ("mate", "-") => Some(-MATE_EVAL),
        ("mate", plies) => {
            let plies: i64 = plies.parse().ok()?;
            Some(if plies > 0 { MATE_EVAL } else { -MATE_EVAL })
        }
        _ => None,
    }
}

impl<V: Variant> Answer<V> {
    /// Writes the answer to `labels`. With MultiPV, it also appends a soft policy to `soft`.
    ///
    /// We have not proven a mate that the engine reports, so it sets the eval but not the value.
    pub fn label(&self, position: &Position<V>, labels: &mut Labels, soft: &mut Vec<SoftMove>) {
        let Some(best) = self.best else {
            labels.value = 1.0;
            labels.eval = MATE_EVAL;
            labels.swappable = position.result_survives_swap(Reason::Declaration);
            return;
        };
        labels.move_code = best.code();
        labels.eval = self.variations[0].map_or(f32::NAN, |variation| variation.eval);
        // The engine's score depends on which colour wins by a repetition.
        if V::RULES.repetition_loses_for_black {
            labels.swappable = false;
        }
        if self.variations.len() > 1 {
            self.append_soft_policy(best, soft);
        }
    }

    /// Appends each scored move once. Its weight is a softmax of its score, not yet normalised.
    fn append_soft_policy(&self, best: Move<V>, soft: &mut Vec<SoftMove>) {
        let variations = self.variations.iter().flatten();
        let scored_moves =
            variations.filter_map(|variation| Some((variation.first_move?.code(), variation.eval)));
        let best_eval = scored_moves.clone().map(|(_, eval)| eval).fold(f32::MIN, f32::max);
        let start = soft.len();
        for (code, eval) in scored_moves {
            let is_new = soft[start..].iter().all(|other| other.code != code);
            if is_new {
                soft.push(SoftMove {
                    code,
                    weight: ((eval - best_eval) / SOFTMAX_CENTIPAWNS).exp(),
                });
            }
        }
        // The best move may have only a bound. The engine found it at least as good as the others.
        if soft[start..].iter().all(|other| other.code != best.code()) {
            soft.insert(start, SoftMove { code: best.code(), weight: 1.0 });
        }
    }
}
