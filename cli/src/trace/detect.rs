//! Tells a file's layout from its top, and suggests one when reading fails.

use anyhow::{Error, Result, anyhow, bail};

use super::layout::{Format, Layout, Syntax};
use super::layouts::{JSON_LINES, LAYOUTS, TABLE};
use super::text::pattern;
use super::{Column, Options, header};

/// Files that no layout reads, and what to do about each.
const UNREADABLE: [(&str, &str); 4] = [
    (r"^\x1f\x8b", "it is compressed: end its name in .gz, or pipe it through gzip -dc"),
    (r"^(BZh\d|\xfd7zXZ|\x28\xb5\x2f\xfd)", "it is compressed, and not by gzip: decompress it"),
    (r"^\s*<(\?xml|testResults)", "it is XML; JMeter must save CSV"),
    (
        r"^[^\n]{0,8}[\x00-\x08]",
        "it is not text. Save a table as CSV in UTF-8; Gatling's log is binary from about 3.12 on",
    ),
];

/// The layout to read, and a warning if the user's flags have set a tool's aside.
pub(super) fn choose(
    head: &[u8],
    columns: &[Column],
    options: &Options,
) -> Result<(&'static Layout, Option<String>)> {
    if let Some(format) = options.format {
        return Ok((of_format(head, format, options.file_name)?, None));
    }
    let Some(signed) = candidates(columns).find(|layout| fits(layout.signature, head)) else {
        return Ok((&TABLE, None));
    };
    // Whoever names the columns describes the file, and gets every row.
    let is_described = columns.iter().all(|column| column.name.is_some());
    let names: Vec<_> = columns.iter().map(|column| column.name.unwrap_or(column.role)).collect();
    let plain = match signed.syntax {
        Syntax::Table { .. } if is_described => &TABLE,
        Syntax::W3c { .. } => return Ok((signed, None)),
        _ if header::is_among(head, &names) => &TABLE,
        Syntax::JsonLines { .. } if is_described => &JSON_LINES,
        _ => return Ok((signed, None)),
    };
    let is_unaware = options.stamp.is_none() && options.conditions.is_empty();
    let warning = signed.tool().filter(|_| is_unaware && !signed.failed.is_empty()).map(|tool| {
        format!(
            "every row of this {tool} log is read as a request that started at its time, \
             failures and other records too; pass --format {tool}"
        )
    });
    Ok((plain, warning))
}

fn of_format(head: &[u8], format: Format, file_name: &str) -> Result<&'static Layout> {
    let own = || LAYOUTS.into_iter().filter(|layout| layout.format == format);
    let fitting = own().find(|layout| fits(layout.signature, head) || fits(layout.likeness, head));
    let layout = fitting.or(own().next()).unwrap_or(&TABLE);
    if fits(layout.foreign_names, file_name.as_bytes()) {
        bail!("by its name, this {format} log holds no latencies of requests. {}", layout.advice);
    }
    Ok(layout)
}

/// Whether records that are usually lines have been gathered into an array, as by `jq -s`.
pub(super) fn is_array(head: &[u8]) -> bool {
    fits(Some(r"^\s*\[\s*\{"), head)
}

/// The error for a file of which `tried` could read no row, with what else to try.
pub(super) fn explain(error: Error, head: &[u8], tried: &Layout, columns: &[Column]) -> Error {
    if let Some((_, remedy)) = UNREADABLE.iter().find(|(sign, _)| fits(Some(sign), head)) {
        return anyhow!(*remedy);
    }
    match suggestion(head, tried, columns) {
        Some(suggestion) => anyhow!("{error:#}. {suggestion}"),
        None => error,
    }
}

fn suggestion(head: &[u8], tried: &Layout, columns: &[Column]) -> Option<String> {
    let tools = || candidates(columns).filter(|layout| layout.tool().is_some());
    let alike = tools().find(|layout| fits(layout.signature, head) || fits(layout.likeness, head));
    match alike.map(|layout| layout.format) {
        Some(tool) if tool != tried.format => {
            Some(format!("If {tool} wrote it, pass --format {tool}"))
        }
        _ if tried.tool().is_some() || head.trim_ascii().is_empty() => None,
        _ => {
            let mut names: Vec<_> = tools().map(|layout| layout.format.to_string()).collect();
            names.dedup();
            let is_helpful = !names.is_empty() && !header::is_among(head, &["time", "transfer"]);
            is_helpful.then(|| format!("For a tool's log, pass --format {}", names.join("|")))
        }
    }
}

/// Tools log requests, so their layouts serve only a reader of transfers.
fn candidates(columns: &[Column]) -> impl Iterator<Item = &'static Layout> {
    let wants_requests = matches!(columns, [_, Column { role: "transfer", .. }]);
    LAYOUTS.into_iter().filter(move |layout| wants_requests || layout.tool().is_none())
}

fn fits(sign: Option<&str>, text: &[u8]) -> bool {
    sign.is_some_and(|sign| pattern(sign).is_match(text))
}
