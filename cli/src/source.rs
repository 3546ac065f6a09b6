//! The trace argument that `prefetch` and `standby` share.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use same_file::Handle;

use crate::trace::{self, Column, DecimalMark, Unit};
use crate::{progress, units};

pub(crate) const HEADING: &str = "Trace";

#[derive(Debug, clap::Args)]
pub(crate) struct Source {
    /// A table with a header, separated by commas, semicolons, tabs or spaces; - reads standard input
    #[arg(value_name = "TRACE")]
    path: PathBuf,
    /// Numbers in the trace are written 0,5 and not 0.5
    #[arg(long, help_heading = HEADING)]
    decimal_comma: bool,
    /// The column of arrival times: numbers or ISO 8601
    #[arg(long, value_name = "NAME", default_value = "time", help_heading = HEADING)]
    time_column: String,
    /// What a 1 in that column stands for
    #[arg(long, value_name = "DUR", default_value = "1s", help_heading = HEADING)]
    #[arg(value_parser = units::parse_time_unit)]
    time_unit: Unit,
}

impl Source {
    pub(crate) fn time_column(&self) -> Column<'_> {
        Column { role: "time", name: &self.time_column, unit: self.time_unit }
    }

    /// The file's name without its folder, safe to print or draw.
    pub(crate) fn name(&self) -> String {
        let Some(path) = self.file() else { return "standard input".into() };
        let name = path.file_name().unwrap_or(path.as_os_str()).to_string_lossy();
        name.replace(char::is_control, "\u{fffd}")
    }

    pub(crate) fn read<const N: usize>(&self, columns: [Column; N]) -> Result<Vec<[u64; N]>> {
        let mark = if self.decimal_comma { DecimalMark::Comma } else { DecimalMark::Point };
        let Some(path) = self.file() else {
            return trace::read(io::stdin().lock(), columns, mark).context("standard input");
        };
        let read_file = || {
            let file = File::open(path)?;
            let bar = progress::bar("reading", file.metadata()?.len());
            trace::read(bar.wrap_read(file), columns, mark)
        };
        read_file().with_context(|| path.display().to_string())
    }

    /// Whether the trace comes from the regular file at `other`, by any name or redirection.
    pub(crate) fn is(&self, other: &Path) -> bool {
        // Opening anything else, such as a named pipe, could block or lose its data.
        let handle = |path: &Path| path.is_file().then(|| Handle::from_path(path).ok()).flatten();
        let own = self.file().map_or_else(|| Handle::stdin().ok(), handle);
        own.is_some() && own == handle(other)
    }

    fn file(&self) -> Option<&Path> {
        (self.path != Path::new("-")).then_some(&self.path)
    }
}
