//! Which git commands only read, which destroy work, and which need the host.

use super::Word;
use crate::lists::is_among;

const READERS: &str = "blame cat-file check-ignore count-objects describe diff diff-tree for-each-ref grep log \
    ls-files ls-tree merge-base name-rev rev-list rev-parse shortlog show show-ref status version";

/// Options of those that write a file or run a program.
const UNSAFE: &str = "output ext-diff textconv filters open-files-in-pager show-signature help";

const LISTING: &str = "-a -r -v -vv -l -n --all --remotes --list --verbose --show-current --no-color";

/// The subcommand and what follows it.
pub fn subcommand(arguments: &[Word]) -> &[Word] {
    let mut rest = arguments;
    while let [option, tail @ ..] = rest
        && option.is_option()
    {
        let takes_value = is_among(&option.text, "-C -c --git-dir --work-tree --namespace --config-env");
        rest = tail.get(usize::from(takes_value)..).unwrap_or_default();
    }
    rest
}

pub fn is_reader(arguments: &[Word]) -> bool {
    let command = subcommand(arguments);
    let options = &arguments[..arguments.len() - command.len()];
    if !options
        .iter()
        .all(|word| !word.is_option() || is_among(&word.text, "-C -P --no-pager --no-optional-locks --version"))
    {
        return false;
    }
    let [name, rest @ ..] = command else { return true };
    let is_unsafe = |word: &Word| {
        word.has_short("O") || (word.text != "--text" && UNSAFE.split_ascii_whitespace().any(|name| word.is_long(name)))
    };
    if rest.iter().any(is_unsafe) {
        return false;
    }
    let action = rest.first().map_or("", |word| word.text.as_str());
    match name.text.as_str() {
        "branch" | "tag" => {
            let filters = rest.iter().any(|word| is_among(&word.text, "--list --contains --merged --no-merged"));
            rest.iter().all(|word| {
                is_among(&word.text, LISTING)
                    || is_among(&word.text, "--contains --merged --no-merged")
                    || word.text.starts_with("--sort=")
                    || (filters && !word.is_option())
            })
        }
        "remote" => rest.iter().all(|word| word.text == "-v") || action == "get-url",
        "stash" => is_among(action, "list show"),
        "worktree" => action == "list",
        "reflog" => rest.is_empty() || action == "show",
        "config" => is_among(action, "--get --get-all get"),
        name => is_among(name, READERS),
    }
}

/// What the command would lose for good, if anything.
pub fn destroys(arguments: &[Word]) -> Option<&'static str> {
    let [name, rest @ ..] = subcommand(arguments) else { return None };
    let options = || rest.iter().take_while(|word| word.text != "--");
    let has = |short: &str, long: &str| options().any(|word| word.has_short(short) || word.is_long(long));
    let is_dry_run = || options().any(|word| word.is_long("dry-run") || (word.has_short("n") && !word.has_short("e")));
    match name.text.as_str() {
        "reset" if has("", "hard") => Some("`git reset --hard` discards uncommitted changes"),
        "clean" if !is_dry_run() => Some("`git clean` deletes untracked files"),
        "stash" if rest.first().is_some_and(|word| is_among(&word.text, "drop clear")) => {
            Some("`git stash drop` and `git stash clear` discard stashed changes")
        }
        "branch" if has("D", "") || (has("d", "delete") && has("f", "force")) => {
            Some("`git branch -D` deletes a branch that may not be merged")
        }
        _ => None,
    }
}

/// Whether it talks to a remote, which takes the user's credentials, or changes the repository's settings.
pub fn needs_host(arguments: &[Word]) -> bool {
    let [name, rest @ ..] = subcommand(arguments) else { return false };
    let action = rest.iter().find(|word| !word.is_option()).map_or("", |word| word.text.as_str());
    match name.text.as_str() {
        "remote" | "config" => !is_reader(arguments),
        "submodule" => is_among(action, "add init update sync deinit"),
        "lfs" => is_among(action, "fetch pull push install"),
        name => is_among(name, "push pull fetch clone ls-remote"),
    }
}

/// Whether an option names a program for git to run, as `git push --receive-pack=PROGRAM` does.
pub fn names_a_program(arguments: &[Word]) -> bool {
    let [name, rest @ ..] = subcommand(arguments) else { return false };
    let long = |word: &Word| ["upload-pack", "receive-pack", "exec", "config"].iter().any(|name| word.is_long(name));
    let short = match name.text.as_str() {
        "clone" => "uc",
        "rebase" => "x",
        _ => "",
    };
    rest.iter().any(|word| long(word) || word.has_short(short))
}

pub fn stashes(arguments: &[Word]) -> i32 {
    match subcommand(arguments) {
        [name, ..] if name.text != "stash" => 0,
        [_, action, ..] if is_among(&action.text, "pop apply") => -1,
        [_, action, ..] if !action.is_option() && !is_among(&action.text, "push save") => 0,
        command => i32::from(!command.is_empty()),
    }
}
