//! Reads lines by regular expressions, whose named groups are the fields.

use std::borrow::Cow;

use anyhow::Result;
use regex::bytes::{Captures, Regex};

use super::cell::{DecimalMark, number};
use super::layout::Cause;
use super::rows::{Position, Record, Rows};
use super::text::{Lines, pattern};

/// Passes over quoted text, where a client's URL or name may look like any field.
const UP_TO_A_FIELD: &str = r#"^(?:[^"]|"(?:[^"\\]|\\.)*")*?"#;
/// Quoted text belongs to one word, spaces and all.
const WORD: &str = r#"(?:[^\s|"]|"(?:[^"\\]|\\.)*")+"#;

/// Where to look for a field that the pattern of the line lacks.
struct Searches {
    anywhere: Vec<Regex>,
    word: Regex,
    largest: Option<Regex>,
}

struct Groups<'a> {
    text: &'a [u8],
    line: Captures<'a>,
    searches: &'a Searches,
}

pub(super) fn read<const N: usize>(
    mut lines: Lines,
    line: &str,
    anywhere: &[&str],
    largest: Option<&str>,
    rows: &mut Rows<N>,
) -> Result<()> {
    let line = pattern(line);
    let anywhere = anywhere.iter().map(|own| pattern(&format!("{UP_TO_A_FIELD}{own}"))).collect();
    let searches = &Searches { anywhere, word: pattern(WORD), largest: largest.map(pattern) };
    while let Some((number, text)) = lines.take()? {
        if text.trim_ascii().is_empty() {
            continue;
        }
        match line.captures(text) {
            Some(line) => rows.add(Position::Line(number), &Groups { text, line, searches })?,
            None => rows.leave_out(Cause::Other),
        }
    }
    Ok(())
}

impl Searches {
    fn first<'t>(&self, text: &'t [u8], name: &str) -> Option<Cow<'t, str>> {
        let mut patterns = self.anywhere.iter().filter(|pattern| has_group(pattern, name));
        patterns.find_map(|pattern| group(&pattern.captures(text)?, name))
    }

    fn largest<'t>(&self, text: &'t [u8], name: &str) -> Option<Cow<'t, str>> {
        let pattern = self.largest.as_ref().filter(|pattern| has_group(pattern, name))?;
        let words = self.word.find_iter(text);
        let numbers = words.filter_map(|word| group(&pattern.captures(word.as_bytes())?, name));
        numbers.max_by_key(|text| number(text, DecimalMark::Point))
    }
}

fn has_group(pattern: &Regex, name: &str) -> bool {
    pattern.capture_names().any(|own| own == Some(name))
}

fn group<'t>(captures: &Captures<'t>, name: &str) -> Option<Cow<'t, str>> {
    Some(String::from_utf8_lossy(captures.name(name)?.as_bytes()))
}

impl Record for Groups<'_> {
    fn get(&self, name: &str) -> Option<Cow<'_, str>> {
        let name = &name.to_ascii_lowercase();
        group(&self.line, name)
            .or_else(|| self.searches.first(self.text, name))
            .or_else(|| self.searches.largest(self.text, name))
    }
}
