//! What a command writes. Files appear whole or not at all, and never replace the trace.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use tempfile::NamedTempFile;

use crate::plot;
use crate::source::Source;
use crate::units::exact_seconds;

pub(crate) const HEADING: &str = "Output";

/// The output flags that `prefetch` and `standby` share.
#[derive(Debug, clap::Args)]
pub(crate) struct Outputs {
    /// Print the chosen rule's figures as JSON, in place of the table
    #[arg(long, help_heading = HEADING)]
    json: bool,
    /// Put the table's other rules in the JSON too, which takes more replays
    #[arg(long, help_heading = HEADING)]
    pub(crate) baselines: bool,
    /// Draw the run
    #[arg(long, value_name = "FILE.svg", help_heading = HEADING, value_parser = plot::parse_path)]
    pub(crate) plot: Option<PathBuf>,
}

impl Outputs {
    /// Whether anything asked for needs more than the chosen rule's replay.
    pub(crate) fn compares(&self) -> bool {
        !self.json || self.baselines || self.plot.is_some()
    }

    pub(crate) fn choose(&self, text: String, json: &Value) -> String {
        if self.json { format!("{json:#}\n") } else { text }
    }
}

/// Refuses, before any work is done, paths that cannot be written or whose writing would lose data.
pub(crate) fn check(source: &Source, paths: &[&Option<PathBuf>]) -> Result<()> {
    let mut targets = Vec::new();
    for path in paths.iter().copied().flatten() {
        let mut check_one = || {
            ensure!(path != Path::new("-"), "standard output holds the report; name a file");
            ensure!(!path.is_dir(), "it is a folder");
            ensure!(!source.is(path), "it is the trace");
            if !is_stream(path) {
                let (_, target) = draft(path)?;
                ensure!(!targets.contains(&target), "two outputs have that name");
                targets.push(target);
            }
            Ok(())
        };
        check_one().with_context(|| cannot_write(path))?;
    }
    Ok(())
}

/// Files that are written beside their places, and moved there together by [`Files::commit`].
#[derive(Default)]
pub(crate) struct Files(Vec<(NamedTempFile, PathBuf)>);

impl Files {
    pub(crate) fn add_text(&mut self, path: &Path, text: &str) -> Result<()> {
        self.add(path, |file| file.write_all(text.as_bytes()))
    }

    /// Adds a CSV file of times in seconds, each with a count.
    pub(crate) fn add_log(
        &mut self,
        path: &Path,
        count_name: &str,
        mut rows: impl Iterator<Item = (u64, u64)>,
    ) -> Result<()> {
        self.add(path, |file| {
            writeln!(file, "time,{count_name}")?;
            rows.try_for_each(|(ticks, count)| writeln!(file, "{},{count}", exact_seconds(ticks)))
        })
    }

    pub(crate) fn commit(self) -> Result<()> {
        for (draft, target) in self.0 {
            draft.persist(&target).map_err(|e| e.error).with_context(|| cannot_write(&target))?;
        }
        Ok(())
    }

    fn add(
        &mut self,
        path: &Path,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        let write = |file: &File| {
            let mut file = BufWriter::new(file);
            fill(&mut file).and_then(|()| file.flush())
        };
        let written = if is_stream(path) {
            File::create(path).and_then(|file| write(&file))
        } else {
            draft(path).and_then(|draft| write(draft.0.as_file()).map(|()| self.0.push(draft)))
        };
        written.with_context(|| cannot_write(path))
    }
}

/// A pipe or a device is written to, not replaced.
fn is_stream(path: &Path) -> bool {
    path.exists() && !path.is_file()
}

/// An empty temporary file, and the place beside it that `path` leads to.
fn draft(path: &Path) -> io::Result<(NamedTempFile, PathBuf)> {
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let (folder, name) =
        path.parent().zip(path.file_name()).ok_or(io::ErrorKind::InvalidFilename)?;
    let folder = fs::canonicalize(folder)?;
    // Unlike `tempfile_in`, this gives the permissions of any other new file.
    let draft = tempfile::Builder::new().make_in(&folder, |path| File::create_new(path))?;
    if let Ok(old) = fs::metadata(&path) {
        if old.permissions().readonly() {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        draft.as_file().set_permissions(old.permissions())?;
    }
    Ok((draft, folder.join(name)))
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}
