//! Where the user's own ignore rules are, found without starting git.
//!
//! The `ignore` crate finds them too, but reads git's settings to their end, whatever kind of file those are.

use std::env;
use std::path::{Path, PathBuf};

use crate::small_file::small_file;

/// The file that `core.excludesFile` names, or else the one that git reads by default.
pub fn users_excludes() -> Option<PathBuf> {
    let variable = |name: &str| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let home = env::home_dir();
    let in_home = |name: &str| Some(home.as_ref()?.join(name));
    let in_settings = |name: &str| Some(variable("XDG_CONFIG_HOME").or_else(|| in_home(".config"))?.join(name));
    let users = match variable("GIT_CONFIG_GLOBAL") {
        Some(only) => [Some(only), None],
        None => [in_home(".gitconfig"), in_settings("git/config")],
    };
    let systems = variable("GIT_CONFIG_SYSTEM").unwrap_or_else(|| "/etc/gitconfig".into());
    let named = users.into_iter().flatten().chain([systems]).find_map(|file| named_in(&small_file(&file)?));
    match named {
        Some(path) => path.strip_prefix("~").ok().and_then(|rest| Some(home.as_ref()?.join(rest))).or(Some(path)),
        None => in_settings("git/ignore"),
    }
}

/// The last line that names it wins.
fn named_in(settings: &str) -> Option<PathBuf> {
    let mut assignments = settings.lines().rev().filter_map(|line| line.split_once('='));
    let (_, value) = assignments.find(|(key, _)| key.trim().eq_ignore_ascii_case("excludesFile"))?;
    let path = match value.trim().strip_prefix('"') {
        Some(quoted) => quoted.split('"').next()?,
        None => value.split(['#', ';']).next()?.trim(),
    };
    Some(Path::new(path).to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_name_is_read_as_git_reads_it() {
        for (settings, expected) in [
            ("[core]\n\texcludesfile = ~/.ignore # mine\n", Some("~/.ignore")),
            ("[core]\r\nexcludesFile=/a\r\nexcludesFile = \"/b c;d\"\r\n", Some("/b c;d")),
            ("[core]\n# excludesfile = /a\n", None),
        ] {
            assert_eq!(named_in(settings), expected.map(PathBuf::from), "{settings}");
        }
    }
}
