//! Rewriting the text of a move for a symmetric copy of its record.

use kifuset_core::Symmetry;

use super::letters::{ASCII_DIGITS, KANJI_DIGITS, WIDE_DIGITS, swapped_side_mark};
use crate::rules::{Flip, Variant};

/// Appends the text of one move under a symmetry, and keeps its way of spelling.
pub(crate) fn push_flipped_move<V: Variant>(text: &str, flip: Flip, out: &mut String) {
    let rotates = flip.swaps_colors();
    let mirrors = matches!(flip, Flip::Mirror | Flip::RotateMirror);
    // The rotation reverses files and ranks. The mirror reverses the files again.
    let reverses_files = rotates != mirrors;
    // The digits of a move come in pairs: a file, and then a rank.
    let mut is_file = true;
    for letter in text.chars() {
        if let Some((script, index)) = find_digit(letter) {
            let is_reversed = if is_file { reverses_files } else { rotates };
            let count = if is_file { V::FILES } else { V::RANKS };
            out.push(if is_reversed { script[count - 1 - index] } else { letter });
            is_file = !is_file;
        } else if mirrors && letter == '左' {
            // Left and right are the mover's own, so only the mirror swaps them.
            out.push('右');
        } else if mirrors && letter == '右' {
            out.push('左');
        } else if rotates {
            out.push(swapped_side_mark(letter));
        } else {
            out.push(letter);
        }
    }
}

/// The script that has this digit, and the digit's index in it.
fn find_digit(letter: char) -> Option<([char; 9], usize)> {
    [ASCII_DIGITS, WIDE_DIGITS, KANJI_DIGITS].into_iter().find_map(|script| {
        let index = script.iter().position(|&digit| digit == letter)?;
        Some((script, index))
    })
}
