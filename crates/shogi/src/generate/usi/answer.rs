//! What an engine says of one position, checked against our rules.

use super::process::quoted;
use crate::rules::legality::IllegalMove;
use crate::rules::{Move, Position, Variant};
use kifuset_core::{Labels, MATE_EVAL, SoftMove};

/// A move that scores this many centipawns less gets 1/e of the weight.
const TEMPERATURE: f32 = 200.0;

/// A score and the move that it belongs to.
#[derive(Clone, Copy)]
struct Line<V> {
    eval: f32,
    first: Option<Move<V>>,
}

/// The lines of a search that is under way.
pub(super) struct Analysis<'a, V: Variant> {
    position: &'a Position<V>,
    /// By MultiPV rank: the last score that was no mere bound.
    lines: Vec<Option<Line<V>>>,
}

pub(super) struct Answer<V> {
    /// `None` if the position is won by declaration.
    best: Option<Move<V>>,
    lines: Vec<Option<Line<V>>>,
}

impl<'a, V: Variant> Analysis<'a, V> {
    pub fn new(position: &'a Position<V>, lines: usize) -> Self {
        Self { position, lines: vec![None; lines] }
    }

    /// Takes in a line of output. The last one gives the answer.
    pub fn hear(&mut self, text: &str) -> Result<Option<Answer<V>>, String> {
        let mut words = text.split_ascii_whitespace();
        let answer = match words.next() {
            Some("info") => self.hear_info(words).map(|()| None),
            Some("bestmove") => self.conclude(words.next().unwrap_or_default()).map(Some),
            _ => Ok(None),
        };
        answer.map_err(|why| format!("it said {}, but {why}", quoted(text)))
    }

    fn hear_info<'w>(&mut self, mut words: impl Iterator<Item = &'w str>) -> Result<(), String> {
        let (mut rank, mut eval, mut first) = (1, None, None);
        while let Some(word) = words.next() {
            match word {
                "string" => break,
                "lowerbound" | "upperbound" => return Ok(()),
                "multipv" => {
                    rank = words.next().and_then(|rank| rank.parse().ok()).unwrap_or(0_usize)
                }
                "score" => {
                    eval = Some(parse_score(words.next(), words.next()).ok_or("that is no score")?)
                }
                "pv" => first = words.next(),
                _ => {}
            }
        }
        let (Some(eval), true) = (eval, (1..=self.lines.len()).contains(&rank)) else {
            return Ok(());
        };
        // A line may begin with a word such as `resign` or `rep_draw`.
        let first = first.and_then(|word| Move::from_usi(word.as_bytes()));
        match first.map_or(Ok(()), |mv| self.position.judge(mv)) {
            Ok(()) => self.lines[rank - 1] = Some(Line { eval, first }),
            // Fairy-Stockfish lists it, as a move that loses.
            Err(IllegalMove::PawnDropMate) if eval < 0.0 => self.lines[rank - 1] = None,
            Err(why) => return Err(why.to_string()),
        }
        Ok(())
    }

    fn conclude(&mut self, word: &str) -> Result<Answer<V>, String> {
        let best = match word {
            "win" if self.position.may_declare() => None,
            "win" => return Err("it may not declare".into()),
            "resign" => {
                let hopeless = self.lines[0].filter(|line| line.eval < 0.0);
                Some(hopeless.and_then(|line| line.first).ok_or("it has a legal move")?)
            }
            _ => {
                let mv = Move::from_usi(word.as_bytes());
                let mv = mv.ok_or_else(|| format!("that is no move of {}", V::RULES.name))?;
                self.position.judge(mv).map_err(|why| why.to_string())?;
                Some(mv)
            }
        };
        Ok(Answer { best, lines: std::mem::take(&mut self.lines) })
    }
}

fn parse_score(unit: Option<&str>, amount: Option<&str>) -> Option<f32> {
    match (unit?, amount?) {
        ("cp", amount) => {
            Some((amount.parse::<i64>().ok()? as f32).clamp(1.0 - MATE_EVAL, MATE_EVAL - 1.0))
        }
        ("mate", "+" | "+0") => Some(MATE_EVAL),
        ("mate", "-") => Some(-MATE_EVAL),
        ("mate", plies) => {
            Some(if plies.parse::<i64>().ok()? > 0 { MATE_EVAL } else { -MATE_EVAL })
        }
        _ => None,
    }
}

impl<V: Variant> Answer<V> {
    /// An engine's mate is no proof of ours, so it changes the eval and not the value.
    pub fn label(&self, position: &Position<V>, labels: &mut Labels, soft: &mut Vec<SoftMove>) {
        let Some(best) = self.best else {
            let swappable = position.result_survives_swap(kifuset_core::Reason::Declaration);
            *labels = Labels { value: 1.0, eval: MATE_EVAL, swappable, ..*labels };
            return;
        };
        labels.move_code = best.code();
        labels.eval = self.lines[0].map_or(f32::NAN, |line| line.eval);
        // The engine counts on the side that a repetition favours.
        labels.swappable &= !V::RULES.repetition_loses_for_black;
        if self.lines.len() == 1 {
            return;
        }
        let scored =
            self.lines.iter().flatten().filter_map(|line| Some((line.first?.code(), line.eval)));
        let (top, start) =
            (scored.clone().map(|(_, eval)| eval).fold(f32::MIN, f32::max), soft.len());
        for (code, eval) in scored {
            if soft[start..].iter().all(|other| other.code != code) {
                soft.push(SoftMove { code, weight: ((eval - top) / TEMPERATURE).exp() });
            }
        }
    }
}
