//! Files and MCP resources that a message names with `@`.

use base64::prelude::{BASE64_STANDARD, Engine};
use signoff_mcp::Mcp;
use signoff_protocol::{Image, Place, head_and_tail};
use signoff_workspace::{Content, Window};

use super::mentions::{Lines, mentions};
use super::message::Additions;
use crate::background::blocking;
use crate::halt::Flow;
use crate::images::{Fitted, fit_images};
use crate::journal::Journal;
use crate::worksite::Worksite;

/// They share the room of two tool results.
const MAX_ATTACHMENTS: usize = 20;

#[derive(PartialEq)]
struct Attachment {
    place: Place,
    lines: Option<Lines>,
}

/// `budget` is the room of one tool result.
pub(super) async fn attach(
    journal: &Journal,
    worksite: &Worksite,
    mcp: &Mcp,
    budget: usize,
    text: &str,
    added: &mut Additions,
) -> Flow {
    let mut wanted: Vec<Attachment> = Vec::new();
    for mention in mentions(text) {
        let mut meanings =
            mention.meanings().into_iter().map(|(name, lines)| (worksite.workspace().resolve(name), lines));
        let found = meanings.find(|(place, _)| place.real.exists()).map(|(place, lines)| Attachment { place, lines });
        wanted.extend(found.filter(|attachment| wanted.len() < MAX_ATTACHMENTS && !wanted.contains(attachment)));
    }
    let resources = mcp.mentions(text);
    let max_bytes = budget.min(2 * budget / (wanted.len() + resources.len()).max(1));

    for attachment in wanted {
        let name = worksite.workspace().display(&attachment.place.named);
        match read_attachment(worksite, attachment, max_bytes).await {
            Ok(Content::Text(text)) => added.texts.push(format!("The user attached {name}:\n{text}")),
            Ok(Content::Image { media_type, bytes }) => {
                let image = Image { media_type: media_type.into(), base64: BASE64_STANDARD.encode(bytes) };
                add_images(journal, &name, vec![image], added).await?;
            }
            Err(why) => journal.warn(format!("{name} was not attached: {why}"))?,
        }
    }
    for (server, uri) in resources.into_iter().take(MAX_ATTACHMENTS) {
        match mcp.read_resource(server, uri).await {
            Ok(content) => {
                added.texts.push(format!("The user attached {uri}:\n{}", head_and_tail(&content.text, max_bytes)));
                add_images(journal, &format!("An image in {uri}"), content.images, added).await?;
            }
            Err(error) => journal.warn(format!("{uri} was not attached: {error}"))?,
        }
    }
    Ok(())
}

/// Adds them in a form that services take. The user and the model are both told of one that has none.
pub(super) async fn add_images(journal: &Journal, name: &str, images: Vec<Image>, added: &mut Additions) -> Flow {
    let Fitted { images, notes, problems } = fit_images(images).await;
    added.images.extend(images);
    added.texts.extend(notes);
    problems.iter().try_for_each(|why| journal.warn(format!("{name} was not attached: {why}")))
}

async fn read_attachment(worksite: &Worksite, attachment: Attachment, max_bytes: usize) -> Result<Content, String> {
    let Attachment { place, lines } = attachment;
    let (workspace, may_read) = (worksite.workspace().clone(), worksite.tools.may_read.clone());
    if !may_read(&place) {
        return Err("it may hold secrets, or a rule denies it".into());
    }
    if place.real.is_dir() {
        let listed = blocking(move || workspace.list(&place, None, max_bytes, &*may_read)).await;
        return listed.map(Content::Text).map_err(|error| error.to_string());
    }
    let max_lines = lines.map(|lines| (lines.last - lines.first).saturating_add(1));
    let (window, read) = (Window { start_line: lines.map(|lines| lines.first), max_lines, max_bytes }, place.clone());
    let reading = blocking(move || workspace.read(&read, window)).await.map_err(|error| error.to_string())?;
    worksite.tools.seen.note(&place, reading.fingerprint);
    Ok(reading.content)
}
