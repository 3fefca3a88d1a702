//! The implementation of [`Game`] for each variant.

use std::marker::PhantomData;

use kifuset_core::{
    Augment, BadRow, Color, Coordinates, Encoder, Encoding, Error, Game, GameChoice, GameName,
    GameSpec, GenerateOptions, LabelOptions, Labeller, LeafFinder, PackedPosition, ParseError,
    PieceFigure, RawRecord, Record, Referee, Result, Rows, RowsView, Sampler, Symmetry,
    TeacherCodec, View, packed,
};

use crate::referee::ShogiReferee;
use crate::rules::packed::length;
use crate::rules::{
    Flip, Move, Origin, Packed, Piece, Position, Sfen, Variant, draw, with_variant,
};
use crate::{encode, generate, records};

/// The variant with this name. `None` for a game that is not shogi.
// If this were inlined, every caller's crate would compile all variants again.
#[inline(never)]
pub fn game(name: GameName) -> Option<&'static dyn Game> {
    with_variant!(name, V => &ShogiGame::<V>(PhantomData) as &dyn Game)
}

/// A wrapper around a variant. Rust's orphan rule forbids implementing [`Game`] for every `V`.
struct ShogiGame<V>(PhantomData<V>);

impl<V: Variant> ShogiGame<V> {
    fn unpack(position: &[u8]) -> Position<V> {
        Packed::from_row(position).position()
    }
}

/// The move that `code` stands for, if it is legal.
fn legal_move<V: Variant>(position: &Position<V>, code: u16) -> Option<Move<V>> {
    Move::from_code(code).filter(|&mv| position.is_legal(mv))
}

impl<V: Variant> Game for ShogiGame<V> {
    fn spec(&self) -> GameSpec {
        GameSpec {
            id: V::RULES.name.into(),
            board: [V::RANKS, V::FILES],
            position_bytes: length(V::RULES),
            history_bytes: 0,
            ownership_bytes: 0,
        }
    }

    fn read<'a>(
        &self,
        raw: &'a RawRecord,
        choice: GameChoice,
    ) -> Result<Box<dyn Record + 'a>, ParseError> {
        Ok(Box::new(records::read::<V>(raw, choice)?))
    }

    fn resolve_defaults(&self, options: &mut GenerateOptions) -> Result<()> {
        generate::resolve_defaults(options, V::RULES)
    }

    fn sampler(&self, options: &GenerateOptions) -> Result<Box<dyn Sampler>> {
        generate::sampler::<V>(options)
    }

    fn labeller(&self, options: &LabelOptions) -> Result<Option<Box<dyn Labeller>>> {
        generate::labeller::<V>(options)
    }

    fn encoder(&self, encoding: Encoding, view: View) -> Result<Box<dyn Encoder>> {
        encode::encoder::<V>(encoding, view)
    }

    fn referee(&self) -> &dyn Referee {
        &ShogiReferee::<V>(PhantomData)
    }

    fn teacher_codec(&self) -> Option<&'static dyn TeacherCodec> {
        (V::RULES.name == GameName::Shogi).then_some(&records::ShogiCodec)
    }

    fn leaf_finder(&self) -> Option<Box<dyn LeafFinder>> {
        Some(Box::new(generate::Quiescence::<V>::new()))
    }

    fn default_augment(&self, view: View) -> Augment {
        if view == View::Mover { Augment::None } else { Augment::Rotate }
    }

    fn symmetries(&self, augment: Augment, view: View) -> Result<Vec<u8>> {
        if augment == Augment::Rotate && view == View::Mover {
            return Err(Error::usage(
                "in the mover's view the half turn gives the same pieces again; \
                 use --augment mirror or --view absolute",
            ));
        }
        let rotates = augment.rotates() && view != View::Mover;
        let is_wanted = |flip: &Flip| match flip {
            Flip::Identity => true,
            Flip::Rotate => rotates,
            Flip::Mirror => augment.mirrors(),
            Flip::RotateMirror => rotates && augment.mirrors(),
        };
        Ok(Flip::ALL.into_iter().filter(is_wanted).map(|flip| flip as u8).collect())
    }

    fn symmetry_name(&self, symmetry: u8) -> &'static str {
        Flip::ALL[usize::from(symmetry)].name()
    }

    fn augment(&self, rows: RowsView, symmetries: &[u8], out: &mut Rows) {
        packed::augment::<Packed<V>>(rows, symmetries, out);
    }

    fn transform(&self, rows: RowsView, symmetries: &[u8], choices: &[u8], out: &mut Rows) {
        packed::transform::<Packed<V>>(rows, symmetries, choices, out);
    }

    fn symmetry_between(&self, from: &[u8], to: &[u8]) -> Option<u8> {
        packed::symmetry_between::<Packed<V>>(from, to)
    }

    fn symmetric_hashes(&self, rows: RowsView, out: &mut Vec<u64>) {
        packed::symmetric_hashes::<Packed<V>>(rows, out);
    }

    fn game_hash(&self, rows: RowsView) -> u128 {
        packed::recorded_game_hash::<Packed<V>>(rows)
    }

    fn check(&self, position: &[u8], moves: &mut dyn Iterator<Item = u16>) -> Result<(), BadRow> {
        let position = Packed::<V>::checked_position(position).map_err(BadRow::Position)?;
        for code in moves {
            if legal_move(&position, code).is_none() {
                return Err(BadRow::IllegalMove);
            }
        }
        Ok(())
    }

    fn is_well_formed(&self, position: &[u8]) -> bool {
        Packed::<V>::from_row(position).has_only_pieces_of_set()
    }

    fn parse_position(&self, text: &str) -> Result<Vec<u8>, String> {
        let sfen = Sfen::from_argument(text, Some(V::RULES.name))?;
        let position = Position::<V>::from_setup(&sfen.setup).map_err(|why| why.to_string())?;
        Ok(Packed::new(&position).bytes().to_vec())
    }

    fn turn(&self, position: &[u8]) -> Color {
        Packed::<V>::turn_in(position)
    }

    fn in_check(&self, position: &[u8]) -> bool {
        Self::unpack(position).in_check()
    }

    fn is_quiet(&self, position: &[u8], code: u16) -> bool {
        let position = Self::unpack(position);
        !position.in_check()
            && !Move::from_code(code).is_some_and(|mv| position.captures_or_promotes(mv))
    }

    fn legal_moves(&self, position: &[u8], out: &mut Vec<u16>) {
        out.extend(Self::unpack(position).move_list().iter().map(|mv| mv.code()));
    }

    fn move_flags(&self, position: &[u8], code: u16) -> u8 {
        let position = Self::unpack(position);
        legal_move(&position, code).map_or(0, |mv| position.flags(mv))
    }

    fn position_text(&self, position: &[u8]) -> String {
        Self::unpack(position).to_string()
    }

    fn diagram(&self, position: &[u8], _: Coordinates) -> String {
        draw(&Packed::<V>::from_row(position).setup())
    }

    fn pieces(&self, position: &[u8]) -> Vec<PieceFigure> {
        let mut figures = Vec::with_capacity(V::RULES.pieces());
        Packed::<V>::from_row(position).visit(|square, code| {
            if let Some(piece) = Piece::from_code(code) {
                figures.push(PieceFigure {
                    square: square.index(),
                    color: piece.color(),
                    name: piece.kind().name(),
                    glyph: Some(piece.kind().kanji()),
                });
            }
        });
        figures
    }

    fn hand_text(&self, position: &[u8], color: Color) -> Option<String> {
        let setup = Packed::<V>::from_row(position).setup();
        let mut text = String::new();
        for (kind, count) in setup.hand(color) {
            text.push(kind.kanji());
            if count > 1 {
                text += &count.to_string();
            }
        }
        Some(text)
    }

    fn move_text(&self, position: &[u8], code: u16) -> Option<String> {
        legal_move(&Self::unpack(position), code).map(|mv| mv.to_string())
    }

    fn move_squares(&self, code: u16) -> [Option<usize>; 2] {
        let Some(mv) = Move::<V>::from_code(code) else { return [None; 2] };
        match mv.origin() {
            Origin::Board(from) => [Some(from.index()), Some(mv.to().index())],
            Origin::Hand(_) => [None, Some(mv.to().index())],
        }
    }
}

#[cfg(test)]
mod tests {
    use kifuset_core::{ArrayName, Labels, Storage, random_stream};
    use rand::RngExt;

    use super::*;
    use crate::rules::tests::random_games;
    use crate::rules::{Gorogoro, GorogoroPlus, Judkins, Minishogi, Shogi};

    /// The loader relies on this for rows whose checksum has not been checked yet.
    #[test]
    fn a_damaged_position_that_is_well_formed_can_be_turned_and_encoded() {
        fn test<V: Variant>(encodings: &[Encoding]) {
            let game = ShogiGame::<V>(PhantomData);
            let mut random = random_stream(6, 0);
            let mut damaged = Rows::new(length(V::RULES));
            let mut refused = 0;
            for (position, _) in random_games::<V>(30).into_iter().flatten() {
                let mut bytes = Packed::new(&position).bytes().to_vec();
                assert!(game.is_well_formed(&bytes), "{position}");
                for _ in 0..20 {
                    let at = random.random_range(0..bytes.len());
                    let changed =
                        bytes[at] & random.random::<u8>() ^ 1 << random.random_range(0..8);
                    let before = std::mem::replace(&mut bytes[at], changed);
                    if game.is_well_formed(&bytes) {
                        damaged.push(
                            &bytes,
                            Labels { move_code: random.random(), ..Labels::UNKNOWN },
                            &[],
                        );
                    } else {
                        bytes[at] = before;
                        refused += 1;
                    }
                }
            }
            assert!(refused > 100 && damaged.len() > 100);
            let mut rows = Rows::new(damaged.stride());
            game.augment(damaged.view(), &[0, 1, 2, 3], &mut rows);
            for &encoding in encodings {
                let encoder = game.encoder(encoding, View::Mover).unwrap();
                for block in rows.view().blocks(64) {
                    let mut planes = vec![0; block.len() * encoder.spec().squares().div_ceil(8)];
                    encoder.encode(&ArrayName::PLANES, Storage::Bits, block, &mut planes);
                    encoder.encode(
                        &ArrayName::POLICY,
                        Storage::Bits,
                        block,
                        &mut vec![0; 2 * block.len()],
                    );
                }
            }
        }
        use Encoding::{Dlshogi, Minimal, Pieces, Pydlshogi, Pydlshogi2};
        test::<Shogi>(&[Pieces, Minimal, Dlshogi, Pydlshogi, Pydlshogi2]);
        test::<Gorogoro>(&[Pieces, Minimal]);
        test::<GorogoroPlus>(&[Pieces]);
        test::<Minishogi>(&[Pieces]);
        test::<Judkins>(&[Pieces]);
    }
}
