//! A debug log on disk: private, and bounded in size and in number.

use std::fs::{self, DirBuilder, File};
use std::io;
use std::os::unix::fs::{DirBuilderExt, FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

/// About 15,000 events, and small enough to attach to a report.
const MAX_BYTES: u64 = 2 << 20;
/// The start of a log tells of the launch and the settings, so this much of it always stays.
const HEAD_BYTES: usize = 32 << 10;
/// Enough to go back to the run that went wrong, after a few more tries.
const MAX_FILES: usize = 10;
const GAP: &[u8] = b"[Older lines were left out here.]\n";

pub struct LogFile {
    file: File,
    path: PathBuf,
    length: u64,
    /// Where the lines that always stay end, once it has been full.
    head_end: Option<usize>,
}

impl LogFile {
    /// Its name starts with the time, so that names sort by age.
    pub fn create_in(folder: &Path) -> io::Result<Self> {
        DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
        remove_oldest(folder)?;
        let name = format!("{}-{}.log", jiff::Timestamp::now().strftime("%Y%m%dT%H%M%S%.3fZ"), std::process::id());
        let path = folder.join(name);
        let file = File::options().read(true).write(true).create_new(true).mode(0o600).open(&path)?;
        Ok(Self { file, path, length: 0, head_end: None })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Nothing is buffered, so the line is there even if the process is killed next.
    pub fn append(&mut self, line: &str) -> io::Result<()> {
        let line = format!("{line}\n");
        if self.length + line.len() as u64 > MAX_BYTES {
            self.drop_older_half()?;
        }
        self.file.write_all_at(line.as_bytes(), self.length)?;
        self.length += line.len() as u64;
        Ok(())
    }

    fn drop_older_half(&mut self) -> io::Result<()> {
        let mut text = vec![0; self.length as usize];
        self.file.read_exact_at(&mut text, 0)?;
        let line_start = |near: usize| text.iter().take(near).rposition(|byte| *byte == b'\n').map_or(0, |end| end + 1);
        let head_end = *self.head_end.get_or_insert_with(|| line_start(HEAD_BYTES));
        let kept = [&text[..head_end], GAP, &text[line_start(text.len() / 2)..]].concat();
        self.file.write_all_at(&kept, 0)?;
        self.length = kept.len() as u64;
        self.file.set_len(self.length)
    }
}

/// Makes room for one more log.
fn remove_oldest(folder: &Path) -> io::Result<()> {
    let paths = fs::read_dir(folder)?.flatten().map(|entry| entry.path());
    let mut logs: Vec<_> = paths.filter(|path| path.extension().is_some_and(|extension| extension == "log")).collect();
    logs.sort();
    for old in logs.iter().rev().skip(MAX_FILES - 1) {
        // Another process that starts now may have removed it already.
        _ = fs::remove_file(old);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_log_keeps_its_start_and_its_end_in_whole_lines() {
        let folder = tempfile::tempdir().unwrap();
        let mut log = LogFile::create_in(folder.path()).unwrap();
        let line = |number: u64| format!("{number:0500}");
        let last = 3 * MAX_BYTES / 500;
        for number in 0..=last {
            log.append(&line(number)).unwrap();
            assert!(log.path().metadata().unwrap().len() <= MAX_BYTES);
        }
        let text = fs::read_to_string(log.path()).unwrap();
        assert!(text.starts_with(&line(0)) && text.ends_with(&(line(last) + "\n")));
        let odd_lines: Vec<_> = text.lines().filter(|line| line.len() != 500).collect();
        assert_eq!(odd_lines, ["[Older lines were left out here.]"]);
    }
}
