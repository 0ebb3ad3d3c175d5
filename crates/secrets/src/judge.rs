//! Telling a secret from a setting, by its name and its look.
//!
//! A mask on an ordinary word would spoil every text that has the word, and give the secret away by where it appears.

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode_str;

/// A part of a name that ends with one of these says that the value is secret.
const SECRET_ENDINGS: &str = "KEY KEYS SECRET SECRETS TOKEN PASSWORD PASSWD PASSPHRASE PASS PWD CREDENTIAL CREDENTIALS \
    AUTH AUTHORIZATION AUTHIDENT SALT PEPPER COOKIE WEBHOOK JWT";
/// The same, but only as a whole part.
const SECRET_PARTS: &str = "PAT PW SIG SIGNATURE DSN";
/// A name whose last part is one of these is a setting, whatever comes before.
const SETTING_ENDINGS: &str = "ALGORITHM APP ARGS AUDIENCE BACKEND BRANCH BUCKET CHANNEL CLASS CMD COMMAND DATABASE DB \
    DIR DIRECTORY DOMAIN DRIVER EMAIL ENABLED ENGINE ENV ENVIRONMENT EXPIRY FILE FLAGS FOLDER FORMAT FROM HEADER HELPER \
    HOME HOST HOSTNAME HOSTS IMAGE ISSUER LANG LENGTH LEVEL LOCALE METHOD MODE MODEL MODULE NAME NAMESPACE OPTIONS \
    OPTS ORIGIN ORIGINS PATH PORT PREFIX PROFILE PROJECT PROVIDER QUEUE REGION ROOT SCHEMA SCOPE SCOPES SERVICE \
    SIGNINGKEY SOCK STORE TABLE TAG TARGET TIMEOUT TIMEZONE TITLE TOPIC TTL TYPE TZ USER USERNAME VERSION ZONE";
/// Before `KEY`, these make it a column's or an entry's name.
const DATA_KEYS: &str = "CACHE FOREIGN PARTITION RANGE ROUTING SHARD SORT";
/// What services put before their tokens.
const TOKEN_PREFIXES: &str =
    "ghp_ gho_ ghs_ ghu_ github_pat_ glpat- npm_ pypi- sk- sk_live_ sk_test_ rk_live_ xoxb- xoxp- hf_ AKIA AIza eyJ";
/// A value that is made of these alone is a default, or waits to be filled in.
const STOCK_WORDS: &str = "access admin api app auth change changeme db default dev development disabled dummy enabled \
    example fake false goes guest here in insecure it jwt key local localhost me minioadmin mongo my mysql no none not \
    null off on pass passwd password placeholder please postgres postgresql production rabbitmq redis replace root \
    secret test testing this todo token true undefined user value xxx yes your";

/// Anything shorter turns up by chance even beside its name.
const MIN_BYTES: usize = 4;
/// Up to here, letters alone may be a word and digits alone a number.
const MAX_WORD_BYTES: usize = 8;
/// From here, a value in an env file that nothing marks as a setting is taken for a secret.
const MIN_UNNAMED_BYTES: usize = 12;
/// No token is shorter.
const MIN_RANDOM_BYTES: usize = 16;

/// A name and its value, as they are written.
#[derive(Clone, Copy)]
pub(crate) struct Assignment<'a> {
    pub name: &'a str,
    /// What stands between the two, such as ` = "`.
    pub joint: &'a str,
    pub value: &'a str,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Secret {
    pub text: String,
    /// What its mask calls it.
    pub label: String,
    /// If it could be an ordinary word, it is masked only between one of these pairs.
    pub only_between: Vec<(String, String)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Presumption {
    /// As in an env file, which exists to keep values out of the repository.
    Secret,
    Setting,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Name {
    /// Such as `API_TOKEN`.
    OfSecret,
    /// Such as `SECRET_KEY_BASE`, but also `TOKEN_LIFETIME`.
    NearSecret,
    OfSetting,
    Other,
}

impl Name {
    fn of(name: &str) -> Self {
        let name = name.to_ascii_uppercase();
        let parts: Vec<_> = name.split(|c: char| !c.is_ascii_alphabetic()).filter(|part| !part.is_empty()).collect();
        let is_secret = |part: &&str| {
            is_among(part, SECRET_PARTS) || SECRET_ENDINGS.split_whitespace().any(|ending| part.ends_with(ending))
        };
        let is_public = parts.iter().any(|part| is_among(part, "PUBLIC PUBLISHABLE"));
        match parts.last() {
            _ if is_public || name.starts_with("GIT_CONFIG_KEY_") => Self::OfSetting,
            Some(&"KEY") if parts.iter().any(|part| is_among(part, DATA_KEYS)) => Self::OfSetting,
            Some(last) if is_among(last, SETTING_ENDINGS) => Self::OfSetting,
            Some(last) if is_secret(last) => Self::OfSecret,
            _ if parts.iter().any(is_secret) => Self::NearSecret,
            _ => Self::Other,
        }
    }
}

impl Assignment<'_> {
    pub fn secrets(self, presumption: Presumption) -> Vec<Secret> {
        let mut found = in_urls(self.value, self.name, presumption);
        found.extend(self.nested());
        let whole = without_scheme(self.value.trim());
        if !self.holds_secret(whole, presumption) {
            return found;
        }
        let is_plain_setting = Name::of(self.name) == Name::Other && may_be_identifier(whole);
        let lines: Vec<_> = whole.split("\\n").flat_map(str::lines).map(str::trim).collect();
        if lines.len() > 1 || whole.starts_with("-----BEGIN") {
            // A key's own lines, and not its frame or the JSON around it.
            let words = lines.iter().flat_map(|line| line.split([' ', '"']));
            let is_key =
                |word: &&str| looks_random(word) || (lines.contains(word) && is_opaque(word) && !word.ends_with('-'));
            found.extend(words.filter(is_key).map(|word| anywhere(word, self.name)));
        } else if !may_be_word(whole) && !is_plain_setting {
            found.push(anywhere(whole, self.name));
            // Some loaders take the rest for a comment.
            let before_hash = whole.split_once('#').map(|(start, _)| start).filter(|start| !may_be_word(start));
            found.extend(before_hash.map(|start| anywhere(start, self.name)));
            found.extend(self.encoded_password(whole).map(|password| anywhere(&password, self.name)));
        } else if is_plain_setting || Name::of(self.name) == Name::OfSecret {
            let only_between = [self.joint, "="].map(|joint| (format!("{}{joint}", self.name), String::new())).into();
            found.push(Secret { only_between, ..anywhere(whole, self.name) });
        }
        found
    }

    /// Connection strings, lists of headers and a program's options hold assignments of their own.
    fn nested(self) -> impl Iterator<Item = Secret> {
        let parts = self.value.split([';', ',']).flat_map(|part| part.split(" -")).filter(|part| !part.contains("://"));
        let named = parts.filter_map(|part| part.split_once('=')).filter(|(name, _)| Name::of(name) == Name::OfSecret);
        let values = named.filter_map(|(_, value)| without_scheme(value).split(' ').next());
        let values = values.map(|value| value.trim_matches(['"', '\'']));
        values
            .filter(|value| !may_be_word(value) && !is_stand_in(value) && !is_path(value))
            .map(move |it| anywhere(it, self.name))
    }

    fn holds_secret(self, value: &str, presumption: Presumption) -> bool {
        // A password may start with a slash.
        let is_one_step = Name::of(self.name) == Name::OfSecret && value.rfind('/') == Some(0) && !value.contains('.');
        if is_stand_in(value) || self.name.contains(value) || (is_path(value) && !is_one_step) {
            return false;
        }
        match Name::of(self.name) {
            _ if is_token(value) => true,
            name if value.contains("://") && !value.starts_with('{') => {
                name == Name::OfSecret || self.name.to_ascii_uppercase().contains("WEBHOOK")
            }
            Name::OfSecret => true,
            Name::OfSetting => false,
            Name::NearSecret => value.len() > MAX_WORD_BYTES,
            Name::Other => {
                let has_password = value.to_ascii_lowercase().contains("password=");
                has_password || (presumption == Presumption::Secret && is_opaque(value))
            }
        }
    }

    /// npm and Docker keep `user:password` in base64.
    fn encoded_password(self, value: &str) -> Option<String> {
        let is_encoded = ["auth", "_auth", "_password"].contains(&self.name);
        let text = String::from_utf8(BASE64_STANDARD.decode(value).ok().filter(|_| is_encoded)?).ok()?;
        let password = text.split_once(':').map_or(&*text, |(_, password)| password);
        (!may_be_word(password) && !is_stand_in(password)).then(|| password.to_owned())
    }
}

/// The passwords and tokens in each URL of `text`.
pub(crate) fn in_urls(text: &str, label: &str, presumption: Presumption) -> Vec<Secret> {
    let mut found = Vec::new();
    for (start, separator) in text.match_indices("://") {
        let ends_url = |c: char| c.is_whitespace() || "\"'`<>".contains(c);
        let url = text[start + separator.len()..].split(ends_url).next().unwrap_or_default();
        let (authority, rest) = split_after_authority(url);
        if let Some((login, _)) = authority.rsplit_once('@') {
            let (user, password) = login.split_once(':').unwrap_or((login, ""));
            // A token may stand in the user's place.
            let is_alone = password == "x-oauth-basic" || password.is_empty();
            if is_token(user) || looks_random(user) || (is_alone && user.len() >= MIN_RANDOM_BYTES) {
                found.push(anywhere(user, label));
            }
            if !is_alone && !is_stand_in(password) && password != user {
                let only_between = Vec::from_iter(may_be_word(password).then(|| (":".into(), "@".into())));
                found.push(Secret { only_between, ..anywhere(password, label) });
                let decoded = percent_decode_str(password).decode_utf8_lossy();
                found.extend((!may_be_word(&decoded)).then(|| anywhere(&decoded, label)));
            }
        }
        let query = url.split_once('?').map_or("", |(_, query)| query);
        let parameters = query.split(['&', ';']).filter_map(|parameter| parameter.split_once('='));
        let named =
            parameters.filter(|(name, value)| is_secret_name(name) && !is_stand_in(value) && !may_be_word(value));
        found.extend(named.map(|(_, value)| anywhere(value, label)));
        let is_key = |step: &&str| is_token(step) || (presumption == Presumption::Secret && looks_random(step));
        found.extend(rest.split(['/', '?', '&', '=']).filter(is_key).map(|step| anywhere(step, label)));
    }
    found
}

/// People leave a `/` in a password unescaped. What follows the colon is then no port.
fn split_after_authority(url: &str) -> (&str, &str) {
    let (start, rest) = url.split_once('/').unwrap_or((url, ""));
    let is_cut_login =
        !start.contains(['@', '[']) && start.split_once(':').is_some_and(|(_, it)| it.parse::<u16>().is_err());
    let Some(at) = url.find('@').filter(|_| is_cut_login) else { return (start, rest) };
    url[at..].find('/').map_or((url, ""), |slash| (&url[..at + slash], &url[at + slash + 1..]))
}

pub(crate) fn anywhere(text: &str, label: &str) -> Secret {
    Secret { text: text.to_owned(), label: label.to_owned(), only_between: Vec::new() }
}

pub(crate) fn is_secret_name(name: &str) -> bool {
    matches!(Name::of(name), Name::OfSecret | Name::NearSecret)
}

pub(crate) fn is_token(value: &str) -> bool {
    TOKEN_PREFIXES.split_whitespace().any(|prefix| value.starts_with(prefix))
        && value.len() >= MIN_RANDOM_BYTES
        && value.contains(|c: char| c.is_ascii_digit())
        && !value.contains(char::is_whitespace)
}

/// Random text changes between digits, capitals and small letters far more often than names do.
pub(crate) fn looks_random(text: &str) -> bool {
    let class = |byte: u8| (byte.is_ascii_digit(), byte.is_ascii_uppercase());
    let is_change = |pair: &&[u8]| pair.iter().all(u8::is_ascii_alphanumeric) && class(pair[0]) != class(pair[1]);
    text.len() >= MIN_RANDOM_BYTES
        && !text.contains(char::is_whitespace)
        && text.as_bytes().windows(2).filter(is_change).count() * 4 >= text.len()
}

fn is_opaque(value: &str) -> bool {
    let (has_letter, has_digit) = (value.contains(char::is_alphabetic), value.contains(char::is_numeric));
    let least = if has_digit { MAX_WORD_BYTES } else { MIN_UNNAMED_BYTES };
    // Such as a host, an address or a module.
    let is_dotted_name = value.contains('.') && !has_digit && !value.contains(char::is_uppercase);
    has_letter
        && value.len() >= least
        && !is_dotted_name
        && !value.contains([' ', ','])
        && !value.starts_with("localhost")
}

/// Such as `billing_service`, `us-east-1` or `python3.11`, which a project's code holds too.
fn may_be_identifier(value: &str) -> bool {
    let is_word = |word: &&str| {
        let letters = word.trim_end_matches(|c: char| c.is_ascii_digit());
        letters.bytes().all(|it| it.is_ascii_lowercase()) && letters.len() <= 14 && word.len() - letters.len() <= 2
    };
    let words: Vec<_> = value.split(['_', '-', '.']).collect();
    words.len() <= 3 && words.iter().all(is_word) && !is_secret_name(value)
}

fn may_be_word(value: &str) -> bool {
    let is_one_kind = value.bytes().all(|it| it.is_ascii_alphabetic()) || value.bytes().all(|it| it.is_ascii_digit());
    value.len() <= if is_one_kind { MAX_WORD_BYTES } else { MIN_BYTES }
}

/// Nothing yet, a reference to another variable, or a default that everybody knows.
fn is_stand_in(value: &str) -> bool {
    let is_variable = |name: &str| name.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_');
    let is_reference = value.strip_prefix('$').is_some_and(|rest| rest.starts_with(['{', '(']) || is_variable(rest));
    let lowercase = value.to_ascii_lowercase();
    value.len() < MIN_BYTES
        || is_reference
        || (value.starts_with('<') && value.ends_with('>'))
        || value.bytes().all(|byte| byte == value.as_bytes()[0])
        || lowercase.split(['-', '_', ' ', '.']).all(|word| word.is_empty() || is_among(word, STOCK_WORDS))
}

fn is_path(value: &str) -> bool {
    let is_rooted = ["/", "./", "../", "~/", "$HOME/", "$PWD/"].iter().any(|start| value.starts_with(start));
    // A key in base64 may start with a slash.
    is_rooted && (!looks_random(value) || value.contains('.') || std::path::Path::new(value).exists())
}

fn without_scheme(value: &str) -> &str {
    match value.split_once(' ') {
        Some((scheme, rest)) if is_among(&scheme.to_ascii_lowercase(), "bearer basic token") => rest.trim_start(),
        _ => value,
    }
}

fn is_among(word: &str, words: &str) -> bool {
    words.split_whitespace().any(|known| known == word)
}
