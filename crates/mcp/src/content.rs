//! A server's answer as a model takes it: text and images.

use rmcp::model::{CallToolResult, ContentBlock, GetPromptResult, ReadResourceResult, ResourceContents, Role};
use signoff_protocol::Image;

/// A provider that is sent an image it cannot take refuses the whole conversation. These limits suit them all.
const MAX_IMAGE_BASE64_BYTES: usize = 5_000_000;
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
            ContentBlock::Resource(embedded) => self.add_resource(embedded.resource),
            ContentBlock::ResourceLink(link) => self.add_text(&format!("[resource {} ({})]", link.uri, link.name)),
            _ => self.add_text("[content of an unknown kind, left out]"),
        }
    }

    fn add_resource(&mut self, resource: ResourceContents) {
        match resource {
            ResourceContents::TextResourceContents { text, .. } => self.add_text(&text),
            ResourceContents::BlobResourceContents { mime_type, blob, .. } => {
                self.add_bytes(mime_type.as_deref().unwrap_or("binary"), blob);
            }
            _ => self.add_text("[a resource of an unknown kind, left out]"),
        }
    }

    fn add_bytes(&mut self, label: &str, base64: String) {
        let fits =
            label.starts_with("image/") && base64.len() <= MAX_IMAGE_BASE64_BYTES && self.images.len() < MAX_IMAGES;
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
        result.content.into_iter().for_each(|block| content.add(block));
        // Where there is text too, it usually repeats this.
        if let Some(structured) = result.structured_content.filter(|_| content.text.is_empty()) {
            content.text = structured.to_string();
        }
        content
    }
}

impl From<ReadResourceResult> for Content {
    fn from(result: ReadResourceResult) -> Self {
        let mut content = Self::default();
        result.contents.into_iter().for_each(|resource| content.add_resource(resource));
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
