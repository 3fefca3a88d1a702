//! [`UsiOption`]: an option that an engine announces, and the values that it takes.

/// An option from a line such as `option name Threads type spin default 1 min 1 max 512`.
pub(super) struct UsiOption {
    pub name: String,
    /// The text after the word `type`.
    description: String,
}

/// Whether two names stand for the same option. Engines differ in case, and in whether they put
/// `USI_` or `UCI_` before a name.
pub(super) fn is_same_option(left: &str, right: &str) -> bool {
    without_prefix(left).eq_ignore_ascii_case(without_prefix(right))
}

fn without_prefix(name: &str) -> &str {
    match name.split_once('_') {
        Some((prefix, rest))
            if prefix.eq_ignore_ascii_case("USI") || prefix.eq_ignore_ascii_case("UCI") =>
        {
            rest
        }
        _ => name,
    }
}

impl UsiOption {
    /// Parses a line of the engine's output. `None` if the line does not announce an option.
    pub fn parse(line: &str) -> Option<Self> {
        let (name, description) = line.strip_prefix("option name ")?.split_once(" type ")?;
        Some(Self { name: name.trim().into(), description: description.trim().into() })
    }

    /// Checks a value, because engines ignore a bad one without any message.
    /// The error describes the values that the option takes.
    pub fn check(&self, value: &str) -> Result<(), String> {
        match self.description.split_whitespace().next() {
            Some("check") => check_boolean(value),
            Some("spin") => self.check_number(value),
            Some("combo") => self.check_choice(value),
            _ => Ok(()),
        }
    }

    /// Whether the value may be a path.
    pub fn takes_text(&self) -> bool {
        matches!(self.description.split_whitespace().next(), Some("string" | "filename"))
    }

    /// The number that the option takes and that is nearest to `wanted`.
    pub fn nearest_number(&self, wanted: i64) -> i64 {
        let min = self.number_after("min").unwrap_or(i64::MIN);
        wanted.min(self.number_after("max").unwrap_or(i64::MAX)).max(min)
    }

    fn check_number(&self, value: &str) -> Result<(), String> {
        let min = self.number_after("min").unwrap_or(i64::MIN);
        let max = self.number_after("max").unwrap_or(i64::MAX);
        let is_in_range = value.parse().is_ok_and(|number| (min..=max).contains(&number));
        if is_in_range { Ok(()) } else { Err(format!("a number from {min} to {max}")) }
    }

    fn number_after(&self, keyword: &str) -> Option<i64> {
        let mut words = self.description.split_whitespace();
        words.find(|&word| word == keyword)?;
        words.next()?.parse().ok()
    }

    fn check_choice(&self, value: &str) -> Result<(), String> {
        let choices: Vec<_> = self.description.split(" var ").skip(1).map(str::trim).collect();
        if choices.is_empty() || choices.contains(&value) {
            Ok(())
        } else {
            Err(format!("one of {}", choices.join(", ").escape_debug()))
        }
    }
}

fn check_boolean(value: &str) -> Result<(), String> {
    if matches!(value, "true" | "false") { Ok(()) } else { Err("true or false".into()) }
}
