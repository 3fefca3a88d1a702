//! Numbers in the text of moves. With `write!`, they take half of the time of writing a record.

/// Appends the last digit of `number`.
pub(super) fn push_digit(number: impl Into<u64>, out: &mut String) {
    out.push(char::from(b'0' + (number.into() % 10) as u8));
}

/// Appends `number` with at least `width` characters. `padding` fills the places before it.
pub(super) fn push_number(number: impl Into<u64>, width: usize, padding: char, out: &mut String) {
    let number = number.into();
    let places_before = width.saturating_sub(1);
    if number >= 10 {
        push_number(number / 10, places_before, padding, out);
    } else {
        for _ in 0..places_before {
            out.push(padding);
        }
    }
    push_digit(number, out);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_as_format_writes_them() {
        for number in (0..1100).chain([99_999, u64::MAX]) {
            let mut text = String::new();
            push_number(number, 0, ' ', &mut text);
            push_number(number, 2, '0', &mut text);
            push_number(number, 4, ' ', &mut text);
            assert_eq!(text, format!("{number}{number:02}{number:4}"));
        }
    }
}
