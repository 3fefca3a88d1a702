//! `peers PEER SFEN DEPTH` prints a perft count, and the seconds that the counting alone took.

use std::time::Instant;

/// Counts the leaves at `depth`. Like kifuset, it counts the last moves without playing them.
fn haitaka_perft(board: &haitaka::Board, depth: u8) -> u64 {
    let mut nodes = 0;
    if depth == 1 {
        board.generate_moves(|moves| {
            nodes += moves.into_iter().len() as u64;
            false
        });
    } else {
        board.generate_moves(|moves| {
            for mv in moves {
                let mut next = board.clone();
                next.play_unchecked(mv);
                nodes += haitaka_perft(&next, depth - 1);
            }
            false
        });
    }
    nodes
}

fn report(count: impl FnOnce() -> u64) {
    let started = Instant::now();
    println!("{} {}", count(), started.elapsed().as_secs_f64());
}

fn main() {
    let [_, peer, sfen, depth]: [String; 4] =
        Vec::from_iter(std::env::args()).try_into().expect("the arguments are PEER SFEN DEPTH");
    let depth = depth.parse().expect("the depth is a number");
    if peer == "haitaka" {
        let board = haitaka::Board::from_sfen(&sfen).expect("haitaka reads the position");
        report(|| haitaka_perft(&board, depth));
    } else {
        rsshogi::board::init();
        let position =
            rsshogi::board::position_from_sfen(&sfen).expect("rsshogi reads the position");
        report(|| rsshogi::board::perft::perft(&position, depth).expect("rsshogi counts").nodes);
    }
}
