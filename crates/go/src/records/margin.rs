//! The margin in the value of `RE`, in points.

/// In Chinese counting, a stone is worth two points.
pub(super) const POINTS_PER_STONE: f64 = 2.0;
/// No lead comes near this, even on the largest board.
const MAX_POINTS: f64 = 10_000.0;
/// The draws that a count gave. Servers also write `Draw` for a game that was given up.
const JIGO: [&str; 4] = ["0", "jigo", "持碁", "ジゴ"];
/// The units of a margin in words: the stone first, and then the words for a point.
const UNITS: [char; 4] = ['子', '目', '点', '點'];

/// Whether a draw is one of equal points.
pub(super) fn is_jigo(result: &str) -> bool {
    JIGO.iter().any(|word| {
        result.eq_ignore_ascii_case(word) || (!word.is_ascii() && result.contains(word))
    })
}

/// The number that `text` starts with, after any words in Chinese or Japanese.
pub(super) fn parse_number(text: &str) -> Option<f64> {
    let from_number = text.trim_start_matches(|letter: char| !letter.is_ascii());
    let length = from_number.bytes().take_while(|byte| b"+-.,0123456789".contains(byte)).count();
    from_number[..length].replace(',', ".").parse().ok()
}

/// The margin of a game that was won by counting. `is_in_stones` tells the unit of a bare number.
///
/// `None` for a margin that no count can give. Fox writes `B+0.0` or `W+0.03` for games that were
/// not counted.
pub(super) fn parse_margin(result: &str, is_in_stones: bool, komi: Option<f64>) -> Option<f64> {
    let points = match result.split_once('+') {
        Some((_, number)) => {
            let has_stones = is_in_stones || number.contains('子');
            parse_number(number.trim_start())? * if has_stones { POINTS_PER_STONE } else { 1.0 }
        }
        None => points_in_words(result)?,
    };
    // Without the komi, a count gives whole points. Half points are accepted too, because a record's
    // komi may be missing or wrong. A margin in stones must fit a known komi exactly. If it does not,
    // the number may be in points already.
    let step = if is_in_stones && komi.is_some() { 1.0 } else { 0.5 };
    let is_in_steps = |points: f64| (points / step - (points / step).round()).abs() < 1e-6;
    let komi = komi.unwrap_or(0.0);
    let fits_a_count = is_in_steps(points - komi) || is_in_steps(points + komi);
    (points > 0.0 && points < MAX_POINTS && fits_a_count).then_some(points)
}

/// Reads `白胜3.5目`, `黒3目半勝ち`, `黒半目勝ち` or `黑胜1又3/4子`. 半 means "half", and 又 "and".
fn points_in_words(result: &str) -> Option<f64> {
    // Another clause may state the komi, as in `黑贴6目半, 白胜2目半`.
    let mut clauses = result.split(['，', '、', ';', '；']).flat_map(|part| part.split(", "));
    let clause = clauses.find(|clause| clause.contains(['胜', '勝', '负', '負']))?;
    let (before, after) = clause.split_at(clause.find(UNITS)?);
    if after.matches(UNITS).count() > 1 {
        return None;
    }
    let is_numeral = |letter: char| letter.is_ascii_digit() || "./又半".contains(letter);
    let before = before.trim_end();
    let amount = &before[before.trim_end_matches(is_numeral).len()..];
    let mut total: f64 = amount.split('又').map(parse_amount).sum::<Option<f64>>()?;
    if after.chars().nth(1) == Some('半') {
        total += 0.5;
    }
    Some(if after.starts_with('子') { total * POINTS_PER_STONE } else { total })
}

/// Reads `3.5`, `3/4` or `半`.
fn parse_amount(text: &str) -> Option<f64> {
    match text.split_once('/') {
        Some((top, bottom)) => Some(top.parse::<f64>().ok()? / bottom.parse::<f64>().ok()?),
        None if text == "半" => Some(0.5),
        None => text.parse().ok(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_margin_is_in_points_or_unknown() {
        let cases = [
            ("B+3.5", Some(3.5)),
            ("W+ 12,5", Some(12.5)),
            ("B+0.75子", Some(1.5)),
            ("白胜3.5目", Some(3.5)),
            ("共250手 白3目半勝ち", Some(3.5)),
            ("黒半目勝ち", Some(0.5)),
            ("黑胜1又3/4子", Some(3.5)),
            ("白胜1/4子", Some(0.5)),
            ("黑贴6目半, 白胜2目半", Some(2.5)),
            ("黑贴6目半白胜2目半", None),
            ("黑胜四分之三子", None),
            ("黑胜1/0子", None),
            ("B+0.0", None),
            ("W+0.03", None),
            ("W+0.75", None),
        ];
        for (result, points) in cases {
            assert_eq!(parse_margin(result, false, Some(7.5)), points, "{result}");
        }
        assert_eq!(parse_margin("W+0.75", true, Some(7.5)), Some(1.5));
        assert_eq!(parse_margin("W+0.75", false, Some(6.75)), Some(0.75));
    }
}
