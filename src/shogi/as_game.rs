//! Every variant as a [`Game`] of the pipeline.

use super::{Flip, Kind, Move, Origin, Packed, Piece, Position, Sfen, Variant, draw, packed};
use crate::error::{Error, Result};
use crate::game::{Augment, Color, Figure, Game, GameName, SymmetryChoice};

impl<V: Variant> Game for V {
    const NAME: GameName = V::RULES.name;
    const BOARD: [usize; 2] = [V::RANKS, V::FILES];
    const PACKED_BYTES: usize = packed::length(V::RULES);

    const SYMMETRIES: &'static [Flip] = &Flip::ALL;

    type Packed = Packed<V>;
    type Symmetry = Flip;

    fn packed_from_bytes(bytes: &[u8]) -> Result<Packed<V>, String> {
        Packed::from_bytes(bytes)
    }

    #[inline]
    fn packed_from_trusted_bytes(bytes: &[u8]) -> Result<Packed<V>, String> {
        Packed::from_trusted_bytes(bytes)
    }

    fn parse_position(text: &str) -> Result<Packed<V>, String> {
        let position = Position::from_setup(&Sfen::from_argument(text, Some(Self::NAME))?.setup);
        position.map(|position| Packed::new(&position)).map_err(|why| why.to_string())
    }

    #[inline]
    fn twin_key(position: &Packed<V>) -> u64 {
        position.twin_key()
    }

    #[inline]
    fn turn(position: &Packed<V>) -> Color {
        position.turn()
    }

    #[inline]
    fn transform(position: &Packed<V>, flip: Flip) -> Packed<V> {
        position.flipped(flip)
    }

    #[inline]
    fn transform_move(code: u16, flip: Flip) -> u16 {
        Move::<V>::from_code(code).map_or(0, |mv| mv.flipped(flip).code())
    }

    fn symmetries(augment: Option<Augment>, movers_view: bool) -> Result<(Augment, Vec<Flip>)> {
        let augment = augment.unwrap_or(if movers_view { Augment::None } else { Augment::Rotate });
        let flips = match (augment, movers_view) {
            (Augment::None, _) => vec![Flip::Identity],
            (Augment::Mirror, _) | (Augment::All, true) => vec![Flip::Identity, Flip::Mirror],
            (Augment::Rotate, false) => vec![Flip::Identity, Flip::Rotate],
            (Augment::All, false) => Flip::ALL.to_vec(),
            (Augment::Rotate, true) => {
                return Err(Error::usage(
                    "in the mover's view the half turn gives the same pieces again; \
                     use --augment mirror or --view absolute",
                ));
            }
        };
        Ok((augment, flips))
    }

    fn symmetries_chosen(choice: SymmetryChoice) -> Result<Vec<Flip>> {
        Ok(match choice {
            SymmetryChoice::Rotate | SymmetryChoice::Rot180 => vec![Flip::Rotate],
            SymmetryChoice::Rot90 | SymmetryChoice::Rot270 => {
                return Err(Error::usage(format!("`{}` is for Go", crate::game::name_of(&choice))));
            }
            SymmetryChoice::Mirror => vec![Flip::Mirror],
            SymmetryChoice::RotateMirror => vec![Flip::RotateMirror],
            SymmetryChoice::All => Flip::ALL[1..].to_vec(),
        })
    }

    fn in_check(position: &Packed<V>) -> bool {
        position.position().in_check()
    }

    fn for_each_piece(position: &Packed<V>, mut visit: impl FnMut(usize, Figure)) {
        position.visit(|square, code| {
            if let Some(piece) = Piece::from_code(code) {
                let (color, kind) = (piece.color(), piece.kind());
                visit(
                    square.index(),
                    Figure { color, name: kind.name(), glyph: Some(kind.kanji()) },
                );
            }
        });
    }

    fn hand_text(position: &Packed<V>, color: Color) -> Option<String> {
        let held = |(kind, count): (Kind, u8)| match count {
            1 => kind.kanji().to_string(),
            _ => format!("{}{count}", kind.kanji()),
        };
        Some(position.setup().hand(color).map(held).collect())
    }

    fn move_squares(code: u16) -> [Option<usize>; 2] {
        Move::<V>::from_code(code).map_or([None; 2], |mv| match mv.origin() {
            Origin::Board(from) => [Some(from.index()), Some(mv.to().index())],
            Origin::Hand(_) => [None, Some(mv.to().index())],
        })
    }

    fn move_flags(position: &Packed<V>, code: u16) -> u8 {
        let position = position.position();
        Move::from_code(code).filter(|&mv| position.is_legal(mv)).map_or(0, |mv| position.flags(mv))
    }

    fn for_each_legal_move(position: &Packed<V>, mut visit: impl FnMut(u16)) {
        position.position().move_list().iter().for_each(|mv| visit(mv.code()));
    }

    fn draw(position: &Packed<V>) -> String {
        draw(&position.setup())
    }

    fn position_text(position: &Packed<V>) -> String {
        position.position().to_string()
    }

    fn move_text(position: &Packed<V>, code: u16) -> Option<String> {
        Move::from_code(code)
            .filter(|&mv| position.position().is_legal(mv))
            .map(|mv| mv.to_string())
    }
}
