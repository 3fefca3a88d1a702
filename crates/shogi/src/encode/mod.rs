//! Encoding shogi positions as planes or features, and moves as policy labels. This module imports `rules`.

mod dlshogi;
mod hands;
mod nnue;
#[cfg(target_arch = "x86_64")]
mod piece_list;
mod pieces;
mod policy;

use kifuset_core::{Encoder, Encoding, Error, GameName, Result, View, name_of};

use self::dlshogi::{DlshogiEncoder, NyugyokuEncoder, Project};
use self::nnue::NnueEncoder;
use self::pieces::PiecesEncoder;
pub(crate) use self::pieces::plane_numbers;
use crate::rules::Variant;

/// The encoder for an encoding and a view.
///
/// An encoding that is not listed here is refused, so a new one cannot get another's encoder.
pub(crate) fn encoder<V: Variant>(encoding: Encoding, view: View) -> Result<Box<dyn Encoder>> {
    let wrong_game = |owner: &str| {
        let name = name_of(&encoding);
        Error::usage(format!("the {name} encoding is for {owner}, not {}", V::RULES.name))
    };
    let for_shogi = |encoder: Box<dyn Encoder>| {
        if V::RULES.name == GameName::Shogi { Ok(encoder) } else { Err(wrong_game("shogi")) }
    };
    let dlshogi_encoder = |project| for_shogi(Box::new(DlshogiEncoder::new(project)));
    match encoding {
        Encoding::Pieces => Ok(Box::new(PiecesEncoder::<V>::new(view, false))),
        Encoding::Minimal => Ok(Box::new(PiecesEncoder::<V>::new(view, true))),
        Encoding::Dlshogi => dlshogi_encoder(Project::Dlshogi),
        Encoding::DlshogiNyugyoku => for_shogi(Box::new(NyugyokuEncoder::new())),
        Encoding::Pydlshogi => dlshogi_encoder(Project::Pydlshogi),
        Encoding::Pydlshogi2 => dlshogi_encoder(Project::Pydlshogi2),
        Encoding::Halfkp => Ok(Box::new(NnueEncoder::<V>::new(false))),
        Encoding::HalfkaHm => Ok(Box::new(NnueEncoder::<V>::new(true))),
        Encoding::Alphazero | Encoding::Leela => Err(wrong_game("Go")),
        _ => Err(wrong_game("another game")),
    }
}
