//! Reads lines by regular expressions, whose named groups are the fields.

use std::borrow::Cow;

use anyhow::Result;
use regex::bytes::{Captures, Match, Regex};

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

impl<'a> Record for Groups<'a> {
    fn get(&self, name: &str) -> Option<Cow<'_, str>> {
        let name = &*name.to_ascii_lowercase();
        let Searches { anywhere, word, largest } = self.searches;
        let has_group = |pattern: &&Regex| pattern.capture_names().any(|own| own == Some(name));
        let text = |group: Match<'a>| String::from_utf8_lossy(group.as_bytes());
        let group = |pattern: &Regex, within: &'a [u8]| pattern.captures(within)?.name(name);
        let first = || anywhere.iter().filter(has_group).find_map(|own| group(own, self.text));
        self.line.name(name).or_else(first).map(text).or_else(|| {
            let largest = largest.as_ref().filter(has_group)?;
            let fitting = word.find_iter(self.text).filter_map(|it| group(largest, it.as_bytes()));
            fitting.map(text).max_by_key(|it| number(it, DecimalMark::Point))
        })
    }
}
