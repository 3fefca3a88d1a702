//! Makes any number of realistic shogi positions for the benchmark.
//!
//! `random_games N` reads SFENs from standard input. It prints short USI games of about N moves in
//! all, each of which starts from one of the SFENs and goes on at random.

use std::error::Error;
use std::io::{self, BufWriter, Write};

use kifuset::shogi::{Position, Shogi};
use rand::seq::IndexedRandom;

const MOVES_PER_GAME: usize = 16;

fn main() -> Result<(), Box<dyn Error>> {
    let wanted: usize = std::env::args().nth(1).ok_or("give the number of moves")?.parse()?;
    let mut starts: Vec<(Position<Shogi>, String)> = Vec::new();
    for line in io::stdin().lines() {
        let sfen = line?;
        starts.push((sfen.parse()?, sfen));
    }
    let mut random = kifuset_core::random_stream(0, 0);
    let mut out = BufWriter::with_capacity(1 << 20, io::stdout().lock());
    let mut moves = 0;
    while moves < wanted {
        let (start, sfen) = starts.choose(&mut random).ok_or("there is no SFEN")?;
        let mut position = start.clone();
        write!(out, "sfen {sfen} moves")?;
        for _ in 0..MOVES_PER_GAME {
            let Some(&mv) = position.legal_moves().choose(&mut random) else { break };
            position.play(mv)?;
            write!(out, " {mv}")?;
            moves += 1;
        }
        writeln!(out, " resign")?;
    }
    Ok(out.flush()?)
}
