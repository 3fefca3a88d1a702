//! [`UsiOption`]: an option that an engine announces, and the values that it takes.

/// An option from a line such as `option name Threads type spin default 1 min 1 max 512`.
pub(super) struct UsiOption {
    pub name: String,
    /// The text after the word `type`.
    description: String,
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
