//! KIF and KI2, the Japanese text formats. Imports `rules`, the record model and `japanese`.
//!
//! The two differ only in how they write moves, so they share a reader and a writer. KIF has one
//! numbered move on each line, and KI2 has several moves, each after a mark such as `▲`.
//!
//! These words give a record its structure:
//!
//! | Text | Meaning |
//! |---|---|
//! | `手合割：香落ち` | The name of the start position |
//! | `先手の持駒：歩二` | The pieces in Black's hand, beside a board diagram |
//! | `手数＝30` | The number of moves that were played before the diagram |
//! | `手数----指手----` | The heading of the moves |
//! | `変化：5手` | The start of a variation that replaces move 5 |
//! | `まで84手で後手の勝ち` | The result line: "after 84 moves, White wins" |

mod detect;
mod diagram;
mod endings;
mod preamble;
mod read;
mod start;
mod syntax;
mod write;

pub(super) use detect::{sniff, split};
pub(super) use read::read;
pub(super) use write::write;
