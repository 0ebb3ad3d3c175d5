//! A server's answer as a model takes it: text and images.

use base64::prelude::{BASE64_STANDARD, Engine};
use rmcp::model::{
    CallToolResult, ContentBlock, GetPromptResult, ReadResourceResult, Resource, ResourceContents, Role,
};
use serde_json::Value;
use signoff_protocol::Image;

/// Of one answer. Each is scaled down, if need be, before a model gets it.
const MAX_IMAGES: usize = 8;
/// The types that providers take, by how their files start in base64. A server's own label is not always right.
const IMAGE_TYPES: [(&str, &str); 4] =
    [("iVBORw0KGg", "image/png"), ("/9j/", "image/jpeg"), ("R0lGOD", "image/gif"), ("UklGR", "image/webp")];

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Content {
    pub text: String,
    pub images: Vec<Image>,
    /// The tool ran, and reports a failure.
    pub is_error: bool,
}

impl Content {
    fn add(&mut self, block: ContentBlock) {
        match block {
            ContentBlock::Text(text) => self.add_text(&text.text),
            ContentBlock::Image(image) => self.add_bytes(&image.mime_type, image.data),
            ContentBlock::Audio(audio) => self.add_bytes(&audio.mime_type, audio.data),
            ContentBlock::Resource(embedded) => self.add_resource(embedded.resource, true),
            ContentBlock::ResourceLink(link) => self.add_text(&describe(&link)),
            _ => self.add_text("[content of an unknown kind, left out]"),
        }
    }

    fn add_resource(&mut self, resource: ResourceContents, needs_name: bool) {
        if let ResourceContents::TextResourceContents { uri, .. } | ResourceContents::BlobResourceContents { uri, .. } =
            &resource
            && needs_name
        {
            self.add_text(&format!("[resource {uri}]"));
        }
        match resource {
            ResourceContents::TextResourceContents { text, .. } => self.add_text(&text),
            ResourceContents::BlobResourceContents { mime_type, blob, .. } => {
                let label = mime_type.as_deref().unwrap_or("binary");
                match text_in(label, &blob) {
                    Some(text) => self.add_text(&text),
                    None => self.add_bytes(label, blob),
                }
            }
            _ => self.add_text("[a resource of an unknown kind, left out]"),
        }
    }

    fn add_bytes(&mut self, label: &str, base64: String) {
        // A WAV or AVI file starts as a WebP does.
        let may_be_image = !label.starts_with("audio/") && !label.starts_with("video/");
        let fits = may_be_image && self.images.len() < MAX_IMAGES;
        match IMAGE_TYPES.iter().find(|(start, _)| fits && base64.starts_with(start)) {
            Some((_, media_type)) => self.images.push(Image { media_type: (*media_type).to_owned(), base64 }),
            None => {
                self.add_text(&format!("[{} bytes of {label}, left out]", base64.trim_end_matches('=').len() * 3 / 4))
            }
        }
    }

    fn add_text(&mut self, text: &str) {
        if !self.text.is_empty() {
            self.text.push('\n');
        }
        self.text.push_str(text);
    }
}

impl From<CallToolResult> for Content {
    fn from(result: CallToolResult) -> Self {
        let mut content = Self { is_error: result.is_error.unwrap_or(false), ..Self::default() };
        let structured = result.structured_content.filter(|data| !result.content.iter().any(|it| repeats(it, data)));
        result.content.into_iter().for_each(|block| content.add(block));
        if let Some(structured) = structured {
            content.add_text(&structured.to_string());
        }
        content
    }
}

impl From<ReadResourceResult> for Content {
    fn from(result: ReadResourceResult) -> Self {
        let mut content = Self::default();
        let are_several = result.contents.len() > 1;
        result.contents.into_iter().for_each(|resource| content.add_resource(resource, are_several));
        content
    }
}

impl From<GetPromptResult> for Content {
    fn from(result: GetPromptResult) -> Self {
        let has_replies = result.messages.iter().any(|message| message.role == Role::Assistant);
        let mut content = Self::default();
        for message in result.messages {
            if has_replies {
                content.add_text(if message.role == Role::Assistant { "[assistant]" } else { "[user]" });
            }
            content.add(message.content);
        }
        content
    }
}

/// All that a model needs to decide whether to read it.
fn describe(link: &Resource) -> String {
    let name = link.title.as_ref().unwrap_or(&link.name).clone();
    let facts = [Some(name), link.mime_type.clone(), link.size.map(|size| format!("{size} bytes"))];
    let facts: Vec<String> = facts.into_iter().flatten().collect();
    let about = link.description.as_ref().map(|about| format!(" {about}")).unwrap_or_default();
    format!("[resource {} ({})]{about}", link.uri, facts.join(", "))
}

/// Servers send any file as a blob, text too.
fn text_in(media_type: &str, base64: &str) -> Option<String> {
    let is_text = media_type.starts_with("text/") || ["json", "xml", "yaml"].iter().any(|it| media_type.contains(it));
    String::from_utf8(BASE64_STANDARD.decode(is_text.then_some(base64)?).ok()?).ok()
}

/// Whether a block says all that `data` holds. The protocol advises that, but many servers write only a summary.
fn repeats(block: &ContentBlock, data: &Value) -> bool {
    let ContentBlock::Text(block) = block else { return false };
    // What is not an object comes wrapped in one, as its only field.
    let wrapped = data.as_object().filter(|fields| fields.len() == 1).and_then(|fields| fields.values().next());
    if let Ok(written) = serde_json::from_str::<Value>(&block.text)
        && (written == *data || Some(&written) == wrapped)
    {
        return true;
    }
    wrapped.and_then(Value::as_str).is_some_and(|text| block.text == text)
}
