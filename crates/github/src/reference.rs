//! Names of repositories, issues and pull requests, and finding them in prose.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;
use std::sync::LazyLock;

use pulldown_cmark::{Event, Parser, Tag};
use regex::{Captures, Regex};
use signoff_protocol::first_line;
use url::Url;

use crate::Error;
use crate::numbering::Numbering;

pub(crate) const GITHUB_COM: &str = "github.com";
/// Past this the text is a log or a changelog, and naming the rest would only be noise.
const MAX_FOUND: usize = 20;
/// How far back to look for a word that makes `#333` a colour.
const COLOUR_CONTEXT_BYTES: usize = 80;
const COLOUR_WORDS: [&str; 11] =
    ["color", "colour", "background", "foreground", "border", "fill", "stroke", "shadow", "hex", "text", "theme"];
const LINKING_WORDS: [&str; 9] = ["to", "from", "is", "be", "should", "of", "and", "solid", "dashed"];

// ASCII classes keep the automaton small, and so quick to build.
static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?xi-u)
        (?: https?://(?<host>[a-z0-9.-]+)(?::\d+)? / | \bgithub\.com/ )
            (?<url_owner>[\w-]+) / (?<url_name>[\w.-]+) / (?:issues|pull) / (?<url_number>[1-9]\d{0,8})\b
        | \b(?<owner>[\w-]+) / (?<name>[\w.-]+) \# (?<full_number>[1-9]\d{0,8})\b
        | \b(?: (?:issue|pr|pull\ request)\ \#? | (?:issues|bug|fix|fixes|closes?|resolves?|see)\ \# | gh- )
            (?<cued_number>[1-9]\d{0,8})\b
        | \#(?<bare_number>[1-9]\d{0,8})\b";
    Regex::new(pattern).expect("the pattern is valid")
});

/// Lower-case, since GitHub ignores case.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Repository {
    pub(crate) host: String,
    /// `owner/name`.
    pub(crate) path: String,
}

impl Repository {
    pub(crate) fn new(host: &str, owner: &str, name: &str) -> Self {
        Self { host: canonical_host(host), path: format!("{owner}/{name}").to_lowercase() }
    }

    /// From a URL, or from ssh's `user@host:path`.
    pub fn from_remote(remote: &str) -> Option<Self> {
        let remote = remote.trim();
        let url =
            if remote.contains("://") { remote.to_owned() } else { format!("ssh://{}", remote.replace(':', "/")) };
        let url = Url::parse(&url).ok()?;
        let (owner, name) = url.path().trim_matches('/').split_once('/').filter(|(_, name)| !name.contains('/'))?;
        let host = url.host_str().filter(|host| !host.starts_with('.'))?;
        // People with two accounts give ssh an alias such as `github.com-work` or `github-work`.
        let is_alias = host.starts_with("github") && !host.trim_start_matches(GITHUB_COM).contains('.');
        Some(Self::new(if is_alias { GITHUB_COM } else { host }, owner, name.trim_end_matches(".git")))
    }
}

impl fmt::Display for Repository {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.host == GITHUB_COM { f.write_str(&self.path) } else { write!(f, "{}/{}", self.host, self.path) }
    }
}

pub(crate) fn canonical_host(host: &str) -> String {
    match host.to_lowercase().as_str() {
        "www.github.com" | "ssh.github.com" => GITHUB_COM.to_owned(),
        host => host.to_owned(),
    }
}

/// An issue or a pull request, as it was written.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reference {
    pub(crate) host: Option<String>,
    /// Owner and name.
    pub(crate) repository: Option<(String, String)>,
    pub(crate) number: u32,
}

impl Reference {
    fn from_match(found: &Captures<'_>) -> Option<Self> {
        let group = |names: &[&str]| names.iter().find_map(|name| Some(found.name(name)?.as_str().to_owned()));
        let repository = group(&["url_owner", "owner"]).zip(group(&["url_name", "name"]));
        // A name of dots would climb out of the API's path.
        if repository.as_ref().is_some_and(|(_, name)| name.chars().all(|c| c == '.')) {
            return None;
        }
        let host = found.name("url_owner").map(|_| found.name("host").map_or(GITHUB_COM, |host| host.as_str()));
        let number = group(&["url_number", "full_number", "cued_number", "bare_number"])?.parse().ok()?;
        Some(Self { host: host.map(canonical_host), repository, number })
    }
}

impl FromStr for Reference {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let text = text.trim();
        let marked = if text.bytes().all(|byte| byte.is_ascii_digit()) { format!("#{text}") } else { text.to_owned() };
        let found = REFERENCE.captures(&marked).filter(|found| found.get_match().start() == 0);
        found.and_then(|found| Self::from_match(&found)).ok_or_else(|| Error::BadReference(first_line(text, 100)))
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some((owner, name)) = &self.repository {
            write!(f, "{owner}/{name}")?;
        }
        write!(f, "#{}", self.number)
    }
}

/// The references in `text`, in order and once each. Colours, stack frames and code are not references.
pub fn references(text: &str) -> Vec<Reference> {
    if !may_hold_reference(text) {
        return Vec::new();
    }
    let text = text.trim_start();
    let code = code_ranges(text);
    let numbering = Numbering::of(text);
    let mut references = Vec::new();
    for found in REFERENCE.captures_iter(text) {
        let span = found.get_match().range();
        let in_code = code.get(code.partition_point(|code| code.end <= span.start));
        if in_code.is_some_and(|code| code.start <= span.start) || !stands_alone(text, span, &found) {
            continue;
        }
        if found.name("bare_number").is_some() && numbering.covers(found.get_match().start()) {
            continue;
        }
        references.extend(Reference::from_match(&found).filter(|reference| !references.contains(reference)));
        if references.len() == MAX_FOUND {
            break;
        }
    }
    references
}

/// Spares most messages the cost of compiling the pattern.
fn may_hold_reference(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    ["#", "/issues/", "/pull/", "issue ", "pr ", "request ", "gh-"].iter().any(|lead| {
        text.match_indices(lead).any(|(at, _)| text[at + lead.len()..].starts_with(|c: char| c.is_ascii_digit()))
    })
}

fn code_ranges(text: &str) -> Vec<Range<usize>> {
    let events = Parser::new(text).into_offset_iter();
    let code = events.filter(|(event, _)| matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(_))));
    code.map(|(_, range)| range).collect()
}

/// Whether the match is no part of something else: a path, an entity, a version or a colour.
fn stands_alone(text: &str, span: Range<usize>, found: &Captures<'_>) -> bool {
    let (before, after) = (&text[..span.start], &text[span.end..]);
    let continues = after.strip_prefix(['.', '-']).is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    if continues || before.ends_with(|c: char| c.is_ascii_alphanumeric() || "/.&_-)".contains(c)) {
        return false;
    }
    let Some(digits) = found.name("bare_number") else { return true };
    let is_colour = match digits.len() {
        6 | 8 => true,
        3 | 4 => follows_colour_word(before),
        _ => false,
    };
    !is_colour
}

fn follows_colour_word(before: &str) -> bool {
    let near = before[before.ceil_char_boundary(before.len().saturating_sub(COLOUR_CONTEXT_BYTES))..].to_lowercase();
    let line = near.rsplit('\n').next().unwrap_or_default();
    let is_link = |word: &&str| word.is_empty() || word.contains(char::is_numeric) || LINKING_WORDS.contains(word);
    let word = line.rsplit(|c: char| !c.is_alphanumeric()).find(|word| !is_link(word));
    word.is_some_and(|word| COLOUR_WORDS.iter().any(|colour| word.trim_end_matches('s').ends_with(colour)))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn found(text: &str) -> String {
        references(text).iter().map(Reference::to_string).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn references_are_found_as_people_write_them() {
        for (text, expected) in [
            ("Fix issue #113.", "#113"),
            ("Issue 113, then PR 7 (and #8); GH-9", "#113 #7 #8 #9"),
            ("#113 and again #113", "#113"),
            ("like rust-lang/rust.vim#12?", "rust-lang/rust.vim#12"),
            ("<https://github.com/a/b/issues/5#issuecomment-77>", "a/b#5"),
            ("[it](https://www.github.com/a/b/pull/6/files) or github.com/a/b/pull/7", "a/b#6 a/b#7"),
            ("the colour bug in #333", "#333"),
            ("#12 crashes in calc.py:3\n#13 hangs", "#12 #13"),
            ("- #1 crashes on start", "#1"),
            ("do #1 and #2, then #3 (the crash) or #4", "#1 #2 #3 #4"),
            ("Fix #1\nFix #2", "#1 #2"),
            ("Is this #57?\n#0 f (a=1) at a.c:3\n#1 main () at a.c:9\nor issue #1", "#57 #1"),
            ("fixes #123456", "#123456"),
            ("    이슈 #12를 고쳐줘", "#12"),
        ] {
            assert_eq!(found(text), expected, "{text}");
        }
    }

    #[test]
    fn look_alikes_are_not_references() {
        for text in [
            "use #123456, #000, #1a2b3c or #12345678",
            "make the background #333",
            "change the text colour from #333 to #444",
            "border: 1px solid #999;",
            "`#12` and\n```\nfix #13\n```\n\n    #14",
            "an unclosed\n```\nissue 13",
            "&#123; C#7 page.html#12 https://example.com/a/b#3 a/..#3",
            "#1  0x00007f in main",
            "It dies:\n#0  crash (p=0x0) at a.c:3\n#1  run (n=2) at a.c:7\n#2  main () at a.c:9",
            "#7  run (n=2) at a.c:7\n#8  main () at a.c:9",
            "#1 in parse at calc.py:3\n#2 in main at calc.py:9",
            "#3 /var/www/a.php(12): Foo->bar()",
            "PHP Fatal error: Stack trace: #0 [internal function]: f() #1 A->b() #2 {main}",
            "#1      main (file:///app/main.dart:5:3)",
            "12:00:01 E app: #4 load (a.js:1)\n12:00:02 E app: #5 start (a.js:9)",
            "* thread #1, stop reason = signal\n  * frame #2: a.out`main at a.c:3",
            "#5 [2/3] RUN make\n#5 DONE 0.4s\n#6 [3/3] COPY . .\n#6 ERROR: no such file",
            "bad argument #1 to 'insert'; object(Foo)#3 (2); {lambda(int)#2}",
            "#1 rename it\n#2 add a test",
            "issue 2024-01-05, issue 1.2, tissue 3, #99999999999",
        ] {
            assert_eq!(found(text), "", "{text}");
        }
    }

    #[test]
    fn remotes_name_their_repository() {
        for remote in [
            "https://github.com/Acme/calc.git",
            "https://user:secret@github.com/acme/calc/",
            "git@github.com:acme/calc.git",
            "ssh://git@ssh.github.com:443/acme/calc",
            "git@github.com-work:acme/calc.git",
        ] {
            assert_eq!(Repository::from_remote(remote).unwrap().to_string(), "acme/calc", "{remote}");
        }
        let other = Repository::from_remote("git@github.com.example.org:acme/calc").unwrap();
        assert_eq!(other.to_string(), "github.com.example.org/acme/calc");
        for remote in ["/srv/calc.git", "../acme/calc", "file:///acme/calc", "https://example.org/a/b/c", ""] {
            assert_eq!(Repository::from_remote(remote), None, "{remote}");
        }
    }

    #[test]
    fn a_tool_argument_may_be_a_bare_number() {
        assert_eq!(" 123456 ".parse::<Reference>().unwrap().to_string(), "#123456");
        assert!(matches!("main".parse::<Reference>(), Err(Error::BadReference(_))));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(113), ..ProptestConfig::default() })]

        #[test]
        fn whatever_is_found_reads_back_the_same(text in r"(#|issue |a/b|https://github.com/|/pull/|[0-9]{1,7}|`|\n|\PC| ){0,30}") {
            for reference in references(&text) {
                let again: Reference = reference.to_string().parse().unwrap();
                prop_assert_eq!(again.to_string(), reference.to_string());
            }
        }
    }
}
