//! Go on each size of board as a [`Game`].

use kifuset_core::{
    Augment, BadRow, Color, Coordinates, Encoder, Encoding, Game, GameChoice, GameId, GameName,
    GameSpec, GenerateOptions, LabelOptions, Labeller, PackedPosition, ParseError, PieceFigure,
    RawRecord, Record, Referee, Result, Rows, RowsView, Sampler, StoredPlanes, Symmetry, View,
    packed,
};

use crate::referee::GoReferee;
use crate::rules::{
    Dihedral, Packed, Position, Size, move_name, packed_words, parse_line, turn_ownership, unpack,
};
use crate::{encode, generate, records};

/// Returns Go on the board that `id` names. `None` for another game, or for a size that no dataset
/// can have.
// If this were inlined, every caller's crate would compile all sizes again.
#[inline(never)]
pub fn game(id: GameId) -> Option<&'static dyn Game> {
    match (id.name, id.size) {
        (GameName::Go, Some(9)) => Some(&Go::<9, { packed_words(9) }>),
        (GameName::Go, Some(13)) => Some(&Go::<13, { packed_words(13) }>),
        (GameName::Go, Some(19)) => Some(&Go::<19, { packed_words(19) }>),
        _ => None,
    }
}

/// Go on a board of side `N`. `L` is `packed_words(N)`, which a type cannot compute by itself.
struct Go<const N: usize, const L: usize>;

impl<const N: usize, const L: usize> Go<N, L> {
    const SIZE: Size = Size::square(N);

    /// Checks and unpacks a position, without its history.
    fn unpack(position: &[u8]) -> Result<Position, String> {
        unpack(&position[..Packed::<N, L>::ROW_BYTES])
    }

    /// Whether a record could have this move.
    /// Records are replayed as they are, so a suicide and an immediate ko recapture count as legal.
    fn is_legal(position: &Position, code: u16) -> bool {
        Self::SIZE.move_of(code).is_some_and(|mv| position.can_record(mv))
    }
}

impl<const N: usize, const L: usize> Game for Go<N, L> {
    fn spec(&self) -> GameSpec {
        Packed::<N, L>::SPEC
    }

    fn read<'a>(
        &self,
        raw: &'a RawRecord,
        _: GameChoice,
    ) -> Result<Box<dyn Record + 'a>, ParseError> {
        records::read::<N, L>(raw)
    }

    fn resolve_defaults(&self, options: &mut GenerateOptions) -> Result<()> {
        generate::resolve_defaults(options)
    }

    fn sampler(&self, options: &GenerateOptions) -> Result<Box<dyn Sampler>> {
        Ok(Box::new(generate::Playouts::<N, L>::new(&options.sampler)))
    }

    fn labeller(&self, _: &LabelOptions) -> Result<Option<Box<dyn Labeller>>> {
        Ok(None)
    }

    fn encoder(&self, encoding: Encoding, view: View) -> Result<Box<dyn Encoder>> {
        encode::encoder::<N, L>(encoding, view)
    }

    fn referee(&self) -> &dyn Referee {
        &GoReferee::<N, L>
    }

    fn default_augment(&self, _: View) -> Augment {
        Augment::Rotate
    }

    fn symmetries(&self, augment: Augment, _: View) -> Result<Vec<u8>> {
        let symmetries = match (augment.rotates(), augment.mirrors()) {
            (false, false) => &[Dihedral::Identity][..],
            (false, true) => &[Dihedral::Identity, Dihedral::Mirror],
            (true, false) => &Dihedral::ALL[..4],
            (true, true) => &Dihedral::ALL,
        };
        Ok(symmetries.iter().map(|&symmetry| symmetry as u8).collect())
    }

    fn symmetry_name(&self, symmetry: u8) -> &'static str {
        Dihedral::ALL[usize::from(symmetry)].name()
    }

    fn augment(&self, rows: RowsView, symmetries: &[u8], out: &mut Rows) {
        packed::augment::<Packed<N, L>>(rows, symmetries, out);
        let copies =
            rows.positions().flat_map(|row| symmetries.iter().map(move |&each| (row, each)));
        turn_ownership::<N, L>(copies, rows.len() * symmetries.len(), out);
    }

    fn transform(&self, rows: RowsView, symmetries: &[u8], choices: &[u8], out: &mut Rows) {
        packed::transform::<Packed<N, L>>(rows, symmetries, choices, out);
        let chosen = choices.iter().map(|&choice| symmetries[usize::from(choice)]);
        turn_ownership::<N, L>(rows.positions().zip(chosen), rows.len(), out);
    }

    fn symmetry_between(&self, from: &[u8], to: &[u8]) -> Option<u8> {
        packed::symmetry_between::<Packed<N, L>>(from, to)
    }

    fn symmetric_hashes(&self, rows: RowsView, out: &mut Vec<u64>) {
        packed::symmetric_hashes::<Packed<N, L>>(rows, out);
    }

    fn game_hash(&self, rows: RowsView) -> u128 {
        packed::recorded_game_hash::<Packed<N, L>>(rows)
    }

    fn check(&self, position: &[u8], moves: &mut dyn Iterator<Item = u16>) -> Result<(), BadRow> {
        let position = Self::unpack(position).map_err(BadRow::Position)?;
        for code in moves {
            if !Self::is_legal(&position, code) {
                return Err(BadRow::IllegalMove);
            }
        }
        Ok(())
    }

    fn restore_history(&self, position: &mut [u8], planes: StoredPlanes) {
        let restored = encode::restore_history(&Packed::<N, L>::from_row(position), planes);
        let history = Packed::<N, L>::ROW_BYTES..Packed::<N, L>::STRIDE;
        position[history].copy_from_slice(restored.history());
    }

    fn parse_position(&self, text: &str) -> Result<Vec<u8>, String> {
        let line = records::line_of_record(text).unwrap_or_else(|| parse_line(text, Self::SIZE))?;
        if line.size != Self::SIZE {
            return Err(format!("the board is {}, not {N}x{N}", line.size));
        }
        let position = Packed::<N, L>::at_ply(&line, line.moves.len());
        Ok([position.bytes(), position.history()].concat())
    }

    fn turn(&self, position: &[u8]) -> Color {
        Packed::<N, L>::turn_in(position)
    }

    fn legal_moves(&self, position: &[u8], out: &mut Vec<u16>) {
        if let Ok(position) = Self::unpack(position) {
            position.for_each_legal_move(|mv| out.push(Self::SIZE.move_code(mv)));
        }
    }

    fn move_flags(&self, position: &[u8], code: u16) -> u8 {
        let Some(Some(point)) = Self::SIZE.move_of(code) else { return 0 };
        // Go has only one flag, bit 0, which says that the move captures.
        let captures = Self::unpack(position).is_ok_and(|position| position.captures(point));
        u8::from(captures)
    }

    fn position_text(&self, position: &[u8]) -> String {
        Self::unpack(position).map(|position| position.to_string()).unwrap_or_default()
    }

    fn diagram(&self, position: &[u8], coordinates: Coordinates) -> String {
        Self::unpack(position).map(|position| position.diagram(coordinates)).unwrap_or_default()
    }

    fn pieces(&self, position: &[u8]) -> Vec<PieceFigure> {
        let position = Packed::<N, L>::from_row(position);
        let mut stones = Vec::new();
        for color in Color::BOTH {
            position.for_each_stone(color, |square| {
                stones.push(PieceFigure { square, color, name: "stone", glyph: None });
            });
        }
        stones
    }

    fn move_text(&self, position: &[u8], code: u16) -> Option<String> {
        let mv = Self::SIZE.move_of(code)?;
        let position = Self::unpack(position).ok()?;
        if Self::is_legal(&position, code) { Some(move_name(mv).to_string()) } else { None }
    }

    fn move_squares(&self, code: u16) -> [Option<usize>; 2] {
        // A stone comes from no point, and a pass goes to none.
        let to = usize::from(code).checked_sub(1).filter(|&index| index < N * N);
        [None, to]
    }
}
