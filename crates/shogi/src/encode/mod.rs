//! Shogi positions as planes, and moves as policy labels. Imports `rules`.

mod dlshogi;
mod pieces;
mod policy;

use kifuset_core::{Encoder, Encoding, Error, GameName, Result, View, name_of};

use self::dlshogi::{Dlshogi, Project};
use self::pieces::Pieces;
pub(crate) use self::pieces::plane_numbers;
use crate::rules::Variant;

/// An encoding that is not named here is refused, so a new one cannot get another's encoder.
pub(crate) fn encoder<V: Variant>(encoding: Encoding, view: View) -> Result<Box<dyn Encoder>> {
    let refusal = |owner: &str| {
        let name = name_of(&encoding);
        Error::usage(format!("the {name} encoding is for {owner}, not {}", V::RULES.name))
    };
    let of_project = |project| -> Result<Box<dyn Encoder>> {
        if V::RULES.name != GameName::Shogi {
            return Err(refusal("shogi"));
        }
        Ok(Box::new(Dlshogi::new(project)))
    };
    match encoding {
        Encoding::Pieces => Ok(Box::new(Pieces::<V>::new(view, false))),
        Encoding::Minimal => Ok(Box::new(Pieces::<V>::new(view, true))),
        Encoding::Dlshogi => of_project(Project::Dlshogi),
        Encoding::Pydlshogi => of_project(Project::Pydlshogi),
        Encoding::Pydlshogi2 => of_project(Project::Pydlshogi2),
        Encoding::Alphazero | Encoding::Leela => Err(refusal("Go")),
        _ => Err(refusal("another game")),
    }
}
