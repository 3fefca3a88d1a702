//! What a uniform sample is limited to.

use crate::rules::setup::Hand;
use crate::rules::{Kind, Rules};
use kifuset_core::{Color, GenerateOptions, IntRange, Method};
use kifuset_core::{Error, Result};

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Constraints {
    /// What each side owns, on the board or in hand, the king apart. `None` is the whole set.
    pub material: Option<[Hand; 2]>,
    pub no_hands: bool,
    pub no_promotions: bool,
    /// Kings included.
    pub on_board: Option<IntRange>,
    pub no_check: bool,
    pub only_reachable: bool,
}

impl Constraints {
    pub fn new(options: &GenerateOptions, rules: &Rules) -> Result<Self> {
        let only_reachable = options.method == Some(Method::Reachable);
        let options = &options.sampler;
        let material = options.material.as_deref().map(|text| {
            parse_material(text, rules)
                .map_err(|why| Error::usage(format!("--material {text:?}: {why}")))
        });
        let material = material.transpose()?;
        let owned = |hands: [Hand; 2]| usize::from(hands.as_flattened().iter().sum::<u8>()) + 2;
        if only_reachable && material.is_some_and(|material| owned(material) < rules.pieces()) {
            return Err(Error::usage(
                "no game loses a piece, so a reachable position has the whole set; \
                 name all of it in --material, or use --method uniform",
            ));
        }
        let starting = options.starting_pieces.then(|| [rules.set.map(|copies| copies / 2); 2]);
        Ok(Self {
            material: material.or(starting),
            no_hands: options.no_hands || options.starting_pieces,
            no_promotions: options.no_promotions || options.starting_pieces,
            on_board: options.on_board,
            no_check: options.no_check,
            only_reachable,
        })
    }
}

/// SFEN's letters, each with an optional count before it. The kings need not be named.
fn parse_material(text: &str, rules: &Rules) -> Result<[Hand; 2], String> {
    let mut owned = [[0_usize; 8]; 2];
    for item in text.trim().split_inclusive(|letter: char| !letter.is_ascii_digit()) {
        let (count, letter) = item.split_at(item.find(|c: char| !c.is_ascii_digit()).unwrap_or(0));
        let kind = match letter.as_bytes() {
            b"+" => {
                return Err("name pieces unpromoted; each may then stand promoted or not".into());
            }
            &[letter] => Kind::from_letter(letter.to_ascii_uppercase()),
            _ => None,
        };
        let (Some(kind), Ok(count)) =
            (kind, if count.is_empty() { Ok(1) } else { count.parse::<u8>() })
        else {
            return Err(format!("expected pieces like GS2Pg3p, but found {item:?}"));
        };
        let color = Color::white_if(letter.as_bytes()[0].is_ascii_lowercase());
        owned[color.index()][kind.slot()] += usize::from(count);
    }
    for (color, side) in Color::BOTH.into_iter().zip(&mut owned) {
        if std::mem::take(&mut side[Kind::KING.slot()]) > 1 {
            return Err(format!("{color} has more than one king"));
        }
    }
    for kind in Kind::IN_HAND {
        let (set, named) = (rules.copies(kind), owned[0][kind.slot()] + owned[1][kind.slot()]);
        if named > set.into() {
            return Err(format!("{} has {set} {}s, not {named}", rules.name, kind.name()));
        }
    }
    Ok(owned.map(|side| side.map(|count| count as u8)))
}
