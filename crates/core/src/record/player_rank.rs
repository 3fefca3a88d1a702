//! The dan and kyu ranks of players, as records spell them.

/// A professional Go player's first dan is the next number after this.
const PROFESSIONAL: i8 = 10;
const MAX_DAN: i8 = 9;
const MAX_KYU: i8 = 50;
/// What may stand before the rank of a professional Go player, and before that of an amateur.
const PROFESSIONAL_WORDS: [&str; 3] = ["p", "职业", "職業"];
const AMATEUR_WORDS: [&str; 3] = ["アマ", "业余", "業餘"];
const KANJI_DIGITS: [char; 9] = ['一', '二', '三', '四', '五', '六', '七', '八', '九'];

/// A rank as the `rank` array has it: n for n dan, -n for n kyu, and 10 + n for a professional's
/// n dan in Go. `None` for a text that is no rank, such as a title or a rating.
pub fn parse_player_rank(text: &str) -> Option<i8> {
    // Go servers mark a rank that is uncertain, or established.
    let text = text.trim().trim_end_matches(['?', '*']).to_lowercase();
    let after_any = |words: &[&str]| words.iter().find_map(|word| text.strip_prefix(word));
    let (is_professional, text) = match after_any(&PROFESSIONAL_WORDS) {
        Some(rest) => (true, rest),
        None => (false, after_any(&AMATEUR_WORDS).unwrap_or(&text)),
    };
    let is_numeral = |letter: char| {
        letter.is_numeric() || "初十".contains(letter) || KANJI_DIGITS.contains(&letter)
    };
    let (number, unit) =
        text.split_at(text.find(|letter| !is_numeral(letter)).unwrap_or(text.len()));
    let number = parse_number(number).filter(|&number| number > 0)?;
    let dan = (number <= MAX_DAN).then_some(number);
    match (is_professional, unit.trim_start_matches([' ', '-'])) {
        (false, "d" | "dan" | "段" | "단") => dan,
        (false, "k" | "kyu" | "級" | "级" | "급") => (number <= MAX_KYU).then_some(-number),
        (false, "p") | (true, "" | "段" | "p") => dan.map(|dan| PROFESSIONAL + dan),
        _ => None,
    }
}

/// The rank at the end of a shogi player's name, as in `羽生善治九段`, `name 3級` or `name (2 Dan)`.
pub fn rank_in_name(name: &str) -> Option<i8> {
    let name = name.trim_end_matches([')', '）']);
    if !name.ends_with(['段', '級']) {
        return english_rank_in_name(name);
    }
    let last_word =
        name.rsplit(|letter: char| letter.is_whitespace() || "(（".contains(letter)).next()?;
    // Without a space, only the one kanji of a dan can be told from the name.
    let (start, numeral) = name.char_indices().nth_back(1)?;
    let is_kanji_dan = name.ends_with('段') && !numeral.is_numeric();
    parse_player_rank(last_word)
        .or_else(|| parse_player_rank(&name[start..]).filter(|_| is_kanji_dan))
}

/// A short form such as `10k` does not count, because engines have such names.
fn english_rank_in_name(name: &str) -> Option<i8> {
    let (before, unit) = name.split_at_checked(name.len().checked_sub(3)?)?;
    if !unit.eq_ignore_ascii_case("dan") && !unit.eq_ignore_ascii_case("kyu") {
        return None;
    }
    let number_start = before.trim_end().rfind([' ', '('])? + 1;
    parse_player_rank(&name[number_start..])
}

/// Reads digits of either width, or kanji up to 99. 初 means "first".
fn parse_number(text: &str) -> Option<i8> {
    let kanji = |digit: &str| {
        (1..)
            .zip(KANJI_DIGITS)
            .find(|(_, kanji)| digit.chars().eq([*kanji]))
            .map(|(number, _)| number)
    };
    if let Some((tens, ones)) = text.split_once('十') {
        let tens: i8 = if tens.is_empty() { 1 } else { kanji(tens)? };
        return Some(10 * tens + if ones.is_empty() { 0 } else { kanji(ones)? });
    }
    let narrow = |digit: char| match digit {
        '０'..='９' => char::from(b'0' + (digit as u32 - '０' as u32) as u8),
        '初' => '1',
        _ => digit,
    };
    kanji(text).or_else(|| text.chars().map(narrow).collect::<String>().parse().ok())
}
