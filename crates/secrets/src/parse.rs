//! Finding the values in a file. Unlike a loader, this takes every dialect and expands nothing: `cat` prints them as
//! they stand.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::files::{TEMPLATES, is_env_file};
use crate::judge::{self, Assignment, Presumption, Secret};

/// Real ones are a few kilobytes.
const MAX_FILE_BYTES: u64 = 256 << 10;
const QUOTES: [char; 3] = ['"', '\'', '`'];

/// The names that an env file sets.
pub fn variables_in(file: &Path) -> Vec<String> {
    let text = read(file);
    let set = text.lines().filter(|line| !line.trim_start().starts_with('#'));
    set.filter_map(assignment).map(|it| it.name.to_owned()).collect()
}

pub(crate) fn secrets_in_file(file: &Path) -> Vec<Secret> {
    let mut found = secrets_in(file, &read(file));
    if is_env_file(file) && !found.is_empty() {
        // What the template beside it has too is public.
        let templates = TEMPLATES.map(|ending| read(&file.with_file_name(format!(".env.{ending}"))));
        let public: Vec<_> = templates.iter().flat_map(|text| in_env_file(text)).collect();
        found.retain(|secret| !public.iter().any(|known| known.text == secret.text));
    }
    found
}

pub(crate) fn secrets_in(file: &Path, text: &str) -> Vec<Secret> {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let lines = text.lines().map(str::trim);
    match &*name {
        _ if is_env_file(file) => in_env_file(text),
        "config.fish" => {
            // `set -x NAME VALUE`
            let as_assignment = |line: &str| {
                let mut words = line.strip_prefix("set ")?.split_whitespace().skip_while(|word| word.starts_with('-'));
                Some(format!("{}={}", words.next()?, words.next()?))
            };
            lines.flat_map(|line| in_line_of_settings(&as_assignment(line).unwrap_or(line.into()))).collect()
        }
        _ if text.contains("PRIVATE KEY-----") && text.starts_with("-----") => {
            lines.filter(|line| judge::looks_random(line)).map(|line| judge::anywhere(line, "private key")).collect()
        }
        ".pgpass" => {
            let passwords = lines.filter_map(|line| line.splitn(5, ':').nth(4));
            passwords.flat_map(|value| named("password", value)).collect()
        }
        "token" | ".vault-token" => named("token", text.trim()),
        _ => lines.flat_map(in_line_of_settings).collect(),
    }
}

fn read(file: &Path) -> String {
    let mut bytes = Vec::new();
    // Opening a pipe would wait for its writer.
    if file.is_file() {
        _ = File::open(file).and_then(|file| file.take(MAX_FILE_BYTES).read_to_end(&mut bytes));
    }
    encoding_rs::UTF_8.decode(&bytes).0.into_owned()
}

fn named(name: &str, value: &str) -> Vec<Secret> {
    Assignment { name, joint: "=", value }.secrets(Presumption::Setting)
}

fn in_env_file(text: &str) -> Vec<Secret> {
    let (mut found, mut name) = (Vec::new(), "value");
    // A key that was commented out may still be good.
    for line in text.lines().map(|line| line.trim().trim_start_matches(['#', ' '])) {
        let continued = line.trim_matches(QUOTES);
        if let Some(assignment) = assignment(line) {
            name = assignment.name;
            found.extend(assignment.secrets(Presumption::Secret));
        } else if judge::looks_random(continued) && !continued.contains("://") {
            found.push(judge::anywhere(continued, name));
        } else {
            found.extend(in_line_of_settings(line));
        }
    }
    found
}

fn assignment(line: &str) -> Option<Assignment<'_>> {
    let line = line.trim();
    let line = line.strip_prefix("export ").unwrap_or(line).trim_start();
    let (name, rest) = line.split_at(line.find(|c| !is_in_name(c))?);
    let written = rest.trim_start().strip_prefix('=')?.trim_start();
    let (from_value, value) = match written.strip_prefix(QUOTES) {
        Some(inner) => (inner, up_to_closing(inner, &written[..1])),
        None => (written, written.split(" #").next().unwrap_or(written).trim_end()),
    };
    // A line of base64 may end with `=`.
    let is_assignment = !name.is_empty() && !value.trim_matches(['=', '"', '\'']).is_empty();
    is_assignment.then(|| Assignment { name, joint: &rest[..rest.len() - from_value.len()], value })
}

fn up_to_closing<'a>(text: &'a str, quote: &str) -> &'a str {
    let mut ends = text.match_indices(quote).map(|(at, _)| at);
    &text[..ends.find(|&at| !text[..at].ends_with('\\')).unwrap_or(text.len())]
}

/// INI, TOML, YAML, JSON, XML, properties, netrc and shell all put a value soon after its name.
fn in_line_of_settings(line: &str) -> Vec<Secret> {
    let mut found = judge::in_urls(line, "password", Presumption::Setting);
    let mut rest = line;
    while let Some(start) = rest.find(is_in_name) {
        let word;
        (word, rest) = rest[start..].split_at(rest[start..].find(|c| !is_in_name(c)).unwrap_or(rest.len() - start));
        if judge::is_token(word) {
            found.push(judge::anywhere(word, "token"));
        } else if let Some(assignment) = value_after(word, rest) {
            // Bundler names a login after its host.
            match assignment.value.split_once(':').filter(|_| word.starts_with("BUNDLE_") && word.contains("__")) {
                Some((_, password)) if !password.starts_with("//") => found.extend(named("password", password)),
                _ => found.extend(assignment.secrets(Presumption::Setting)),
            }
        }
    }
    found
}

fn value_after<'a>(name: &'a str, rest: &'a str) -> Option<Assignment<'a>> {
    let after_name = rest.strip_prefix(QUOTES).unwrap_or(rest).trim_start();
    let joined = after_name.strip_prefix("value=").or_else(|| after_name.strip_prefix(['=', ':', '>']));
    let is_spaced = matches!(name, "password" | "_authToken") && after_name.len() < rest.len();
    let written = joined.or(is_spaced.then_some(after_name))?.trim_start();
    let (from_value, value) = match written.strip_prefix(QUOTES) {
        Some(inner) => (inner, up_to_closing(inner, &written[..1])),
        None => {
            let has_scheme =
                |scheme: &&str| written.get(..scheme.len()).is_some_and(|it| it.eq_ignore_ascii_case(scheme));
            let written = &written[["bearer ", "basic "].into_iter().find(has_scheme).map_or(0, str::len)..];
            (written, written.split(char::is_whitespace).next()?.split("</").next()?)
        }
    };
    let is_nested = value.starts_with(['{', '[']) || value.starts_with("//");
    // NuGet writes `key="NAME" value="VALUE"`.
    let is_a_name = name == "key" && from_value.contains(" value=");
    (!is_nested && !is_a_name).then(|| Assignment { name, joint: &rest[..rest.len() - from_value.len()], value })
}

fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '.' | '-')
}
