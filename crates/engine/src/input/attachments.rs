//! Files and MCP resources that a message names with `@`.

use base64::prelude::{BASE64_STANDARD, Engine};
use signoff_mcp::Mcp;
use signoff_protocol::{Image, Place, head_and_tail};
use signoff_workspace::{Content, Window};

use super::message::Additions;
use crate::background::blocking;
use crate::halt::Flow;
use crate::journal::Journal;
use crate::worksite::Worksite;

/// They share the room of two tool results.
const MAX_ATTACHMENTS: usize = 20;

/// `budget` is the room of one tool result.
pub(super) async fn attach(
    journal: &Journal,
    worksite: &Worksite,
    mcp: &Mcp,
    budget: usize,
    text: &str,
    added: &mut Additions,
) -> Flow {
    let mut places: Vec<Place> = Vec::new();
    for mention in mentions(text) {
        let names = [mention, mention.trim_end_matches(['.', ',', ';', ':', '?', '!', ')'])];
        let found = names.into_iter().map(|name| worksite.workspace().resolve(name)).find(|place| place.real.exists());
        places.extend(found.filter(|place| places.len() < MAX_ATTACHMENTS && !places.contains(place)));
    }
    let resources = mcp.mentions(text);
    let max_bytes = budget.min(2 * budget / (places.len() + resources.len()).max(1));

    for place in places {
        let name = worksite.workspace().display(&place.named);
        match read_attachment(worksite, place, max_bytes).await {
            Ok(Content::Text(text)) => added.texts.push(format!("The user attached {name}:\n{text}")),
            Ok(Content::Image { media_type, bytes }) => {
                added.images.push(Image { media_type: media_type.into(), base64: BASE64_STANDARD.encode(bytes) });
            }
            Err(why) => journal.warn(format!("{name} was not attached: {why}"))?,
        }
    }
    for (server, uri) in resources.into_iter().take(MAX_ATTACHMENTS) {
        match mcp.read_resource(server, uri).await {
            Ok(content) => {
                added.texts.push(format!("The user attached {uri}:\n{}", head_and_tail(&content.text, max_bytes)));
                added.images.extend(content.images);
            }
            Err(error) => journal.warn(format!("{uri} was not attached: {error}"))?,
        }
    }
    Ok(())
}

async fn read_attachment(worksite: &Worksite, place: Place, max_bytes: usize) -> Result<Content, String> {
    let (workspace, may_read) = (worksite.workspace().clone(), worksite.tools.may_read.clone());
    if !may_read(&place) {
        return Err("it may hold secrets, or a rule denies it".into());
    }
    if place.real.is_dir() {
        let listed = blocking(move || workspace.list(&place, None, max_bytes, &*may_read)).await;
        return listed.map(Content::Text).map_err(|error| error.to_string());
    }
    let (window, read) = (Window { start_line: None, max_lines: None, max_bytes }, place.clone());
    let reading = blocking(move || workspace.read(&read, window)).await.map_err(|error| error.to_string())?;
    worksite.tools.seen.note(&place, reading.fingerprint);
    Ok(reading.content)
}

/// What follows each `@` that starts a word: the word, or the text in quotes.
fn mentions(text: &str) -> impl Iterator<Item = &str> {
    let starts_word = |at: &usize| text[..*at].chars().next_back().is_none_or(|c| c.is_whitespace() || c == '(');
    let rests = text.match_indices('@').map(|(at, _)| at).filter(starts_word).map(|at| &text[at + 1..]);
    let names = rests.filter_map(|rest| match rest.strip_prefix('"') {
        Some(quoted) => Some(quoted.split_once('"')?.0),
        None => rest.split(char::is_whitespace).next(),
    });
    // Pasted code is full of decorators, and each name costs a look at the disk.
    names.filter(|name| name.contains(char::is_alphanumeric)).take(50 * MAX_ATTACHMENTS)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_mention_starts_a_word_and_may_be_quoted() {
        let found: Vec<_> = super::mentions("@a.rs, me@example.com (@\"b c.png\") @ @. @\"open").collect();
        assert_eq!(found, ["a.rs,", "b c.png"]);
    }
}
