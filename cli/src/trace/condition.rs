//! A `--where`: what a field must hold for its row to be kept.

use std::str::FromStr;

use anyhow::{Context, Result, ensure};
use regex::bytes::{Regex, RegexBuilder};

const USAGE: &str = "write COLUMN=TEXT, COLUMN!=TEXT, COLUMN~PATTERN or COLUMN!~PATTERN";

#[derive(Clone, Debug)]
pub(crate) struct Condition {
    pub(super) field: String,
    wanted: Wanted,
    is_negated: bool,
}

#[derive(Clone, Debug)]
enum Wanted {
    Text(String),
    Pattern(Regex),
}

impl FromStr for Condition {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let (field, value) = text.split_once(['=', '~']).context(USAGE)?;
        ensure!(!field.ends_with(['<', '>']), USAGE);
        let wanted = match text.as_bytes()[field.len()] {
            // Programmers write `==`.
            b'=' => Wanted::Text(value.strip_prefix('=').unwrap_or(value).trim().into()),
            _ => Wanted::Pattern(RegexBuilder::new(value).unicode(false).build()?),
        };
        let negated = field.strip_suffix('!');
        let field = negated.unwrap_or(field).trim().into();
        Ok(Self { field, wanted, is_negated: negated.is_some() })
    }
}

impl Condition {
    pub(super) fn holds(&self, text: &str) -> bool {
        let matches = match &self.wanted {
            Wanted::Text(wanted) => wanted.eq_ignore_ascii_case(text),
            Wanted::Pattern(pattern) => pattern.is_match(text.as_bytes()),
        };
        matches != self.is_negated
    }
}
