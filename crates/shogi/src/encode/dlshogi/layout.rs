//! The order of the planes, and of the squares in a plane, for each of the three projects.

use kifuset_core::{Color, EncoderSpec};

use crate::encode::policy::MOVE_KINDS;
use crate::rules::{Kind, Piece, Shogi, Square, VariantData};

/// The names of the sides. In the mover's view, the mover is Black.
pub(super) const SIDES: [&str; 2] = ["mover", "opponent"];

/// The project whose planes are made.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::encode) enum Project {
    Dlshogi,
    Pydlshogi,
    Pydlshogi2,
}

/// The planes of one kind in one hand. With `n` pieces in hand, the first `n` planes are filled.
#[derive(Clone, Copy, Default)]
pub(super) struct HandPlanes {
    pub first: u8,
    pub count: u8,
}

/// The meaning of each plane in one project's encoding.
pub(super) struct DlshogiLayout {
    pub project: Project,
    pub spec: EncoderSpec,
    /// The bit of each square.
    pub square_bits: [u8; 128],
    /// The plane of each piece code, with the mover as Black.
    pub piece_planes: [u8; 32],
    /// The planes of the hands, by side and [`Kind::slot`].
    pub hand_planes: [[HandPlanes; 8]; 2],
    /// The number of groups of eight planes that it takes to cover all the planes of the board.
    pub board_groups: usize,
}

impl DlshogiLayout {
    pub fn new(project: Project) -> Self {
        let mut layout = Self {
            project,
            spec: EncoderSpec {
                board: [9, 9],
                policy_size: MOVE_KINDS * 81,
                ..EncoderSpec::default()
            },
            square_bits: [0; _],
            piece_planes: [0; _],
            hand_planes: Default::default(),
            board_groups: match project {
                Project::Dlshogi => 8,
                Project::Pydlshogi => 9,
                Project::Pydlshogi2 => 4,
            },
        };
        for square in Square::<Shogi>::all() {
            // python-dlshogi lists the squares rank by rank, and the others file by file.
            let index_in_plane = if project == Project::Pydlshogi {
                square.index()
            } else {
                9 * (8 - square.column()) + square.row()
            };
            layout.square_bits[square.index()] = 80 - index_in_plane as u8;
        }
        layout.add_planes();
        layout
    }

    fn add_planes(&mut self) {
        let mut kinds: Vec<Kind> = Kind::all().collect();
        if self.project == Project::Pydlshogi {
            kinds[..7].copy_from_slice(&Kind::BY_VALUE);
        }
        for color in Color::BOTH {
            self.add_piece_planes(color, &kinds);
            match self.project {
                Project::Dlshogi => self.add_attack_planes(color, &kinds),
                Project::Pydlshogi => self.add_hand_planes(color),
                Project::Pydlshogi2 => {}
            }
        }
        if self.project != Project::Pydlshogi {
            for color in Color::BOTH {
                self.add_hand_planes(color);
            }
        }
        if self.project == Project::Dlshogi {
            self.spec.plane_names.push("in check".into());
        }
    }

    fn add_piece_planes(&mut self, color: Color, kinds: &[Kind]) {
        let side = SIDES[color.index()];
        for &kind in kinds {
            let plane = self.spec.plane_names.len();
            self.piece_planes[Piece::new(color, kind).code()] = plane as u8;
            self.spec.piece_planes.push(plane);
            self.spec.plane_names.push(format!("{side} {}", kind.symbol()));
        }
    }

    fn add_attack_planes(&mut self, color: Color, kinds: &[Kind]) {
        let side = SIDES[color.index()];
        for kind in kinds {
            self.spec.plane_names.push(format!("{side} attacks by {}", kind.symbol()));
        }
        for count in 1..=3 {
            self.spec.plane_names.push(format!("{side} attacks {count}"));
        }
    }

    fn add_hand_planes(&mut self, color: Color) {
        let side = SIDES[color.index()];
        // dlshogi shows at most 8 of the 18 pawns.
        let max_planes = if self.project == Project::Dlshogi { 8 } else { 18 };
        for kind in Kind::BY_VALUE {
            let first = self.spec.plane_names.len() as u8;
            let count = Shogi::RULES.copies(kind).min(max_planes);
            self.hand_planes[color.index()][kind.slot()] = HandPlanes { first, count };
            for held in 1..=count {
                self.spec.plane_names.push(format!("{side} hand {} {held}", kind.symbol()));
            }
        }
    }
}
