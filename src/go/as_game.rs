//! Go on one size of board as a [`Game`] of the pipeline.

use twox_hash::XxHash3_64;

use super::{BOARDS, Dihedral, Packed, Size, move_name, parse_line, unpack};
use crate::error::Result;
use crate::game::{Augment, Color, Edition, Figure, Game, GameName, SymmetryChoice};

/// `N` is the board's side, and `L` is [`packed_words`](super::packed_words) of it.
pub(crate) struct Go<const N: usize, const L: usize>;

impl<const N: usize, const L: usize> Game for Go<N, L> {
    const NAME: GameName = GameName::Go;
    const BOARD: [usize; 2] = [N, N];
    const PACKED_BYTES: usize = Packed::<N, L>::ROW_BYTES;
    const HISTORY_BYTES: usize = (BOARDS - 1) * 16 * Packed::<N, L>::WORDS;
    const EDITION: Edition = Edition { name: GameName::Go, size: Some(N as u8) };
    const SYMMETRIES: &'static [Dihedral] = &Dihedral::ALL;

    type Packed = Packed<N, L>;
    type Symmetry = Dihedral;

    fn packed_from_bytes(bytes: &[u8]) -> Result<Self::Packed, String> {
        let packed = Packed::from_row(bytes)?;
        unpack(bytes).map(|_| packed)
    }

    #[inline]
    fn packed_from_trusted_bytes(bytes: &[u8]) -> Result<Self::Packed, String> {
        Packed::from_row(bytes)
    }

    fn parse_position(text: &str) -> Result<Self::Packed, String> {
        match parse_line(text, Size::square(N))? {
            line if line.size == Size::square(N) => Ok(Packed::after(&line, line.moves.len())),
            line => Err(format!("the board is {}, not {N}x{N}", line.size)),
        }
    }

    fn history(position: &Self::Packed) -> &[u8] {
        position.history()
    }

    fn with_history(mut position: Self::Packed, history: &[u8]) -> Self::Packed {
        let length = history.len().min(Self::HISTORY_BYTES);
        position.history_mut()[..length].copy_from_slice(&history[..length]);
        position
    }

    fn twin_key(position: &Self::Packed) -> u64 {
        let mixed = position.twin_hashes().map(|hash| XxHash3_64::oneshot(&hash.to_le_bytes()));
        mixed.into_iter().fold(0, u64::wrapping_add)
    }

    #[inline]
    fn turn(position: &Self::Packed) -> Color {
        position.turn()
    }

    fn for_each_piece(position: &Self::Packed, mut visit: impl FnMut(usize, Figure)) {
        for color in Color::BOTH {
            let figure = Figure { color, name: "stone", glyph: None };
            position.for_each_stone(color, |index| visit(index, figure));
        }
    }

    fn move_squares(code: u16) -> [Option<usize>; 2] {
        [None, usize::from(code).checked_sub(1).filter(|&index| index < N * N)]
    }

    #[inline]
    fn transform(position: &Self::Packed, symmetry: Dihedral) -> Self::Packed {
        if symmetry == Dihedral::Identity { *position } else { position.transformed(symmetry) }
    }

    #[inline]
    fn transform_move(code: u16, symmetry: Dihedral) -> u16 {
        let size = Size::square(N);
        size.move_of(code)
            .map_or(0, |mv| size.move_code(mv.map(|point| symmetry.point(point, size))))
    }

    fn symmetries(
        augment: Option<Augment>,
        _movers_view: bool,
    ) -> Result<(Augment, Vec<Dihedral>)> {
        let augment = augment.unwrap_or(Augment::Rotate);
        let symmetries = match augment {
            Augment::None => &[Dihedral::Identity][..],
            Augment::Mirror => &[Dihedral::Identity, Dihedral::Mirror],
            Augment::Rotate => &Dihedral::ALL[..4],
            Augment::All => &Dihedral::ALL,
        };
        Ok((augment, symmetries.to_vec()))
    }

    fn symmetries_chosen(choice: SymmetryChoice) -> Result<Vec<Dihedral>> {
        Ok(Dihedral::chosen(choice).to_vec())
    }

    fn move_flags(position: &Self::Packed, code: u16) -> u8 {
        let (position, point) =
            (unpack(position.as_ref()).ok(), Size::square(N).move_of(code).flatten());
        position.zip(point).is_some_and(|(position, point)| position.captures(point)).into()
    }

    fn for_each_legal_move(position: &Self::Packed, mut visit: impl FnMut(u16)) {
        if let Ok(position) = unpack(position.as_ref()) {
            position.for_each_legal_move(|mv| visit(Size::square(N).move_code(mv)));
        }
    }

    fn draw(position: &Self::Packed) -> String {
        unpack(position.as_ref()).map(|position| position.draw()).unwrap_or_default()
    }

    fn position_text(position: &Self::Packed) -> String {
        unpack(position.as_ref()).map(|position| position.to_string()).unwrap_or_default()
    }

    /// Records are not refereed, so a suicide and a ko taken back at once pass here too.
    fn move_text(position: &Self::Packed, code: u16) -> Option<String> {
        let mv = Size::square(N).move_of(code)?;
        unpack(position.as_ref()).ok()?.can_record(mv).then(|| move_name(mv))
    }
}
