//! `read_file`: a numbered window of a text file, or an image.

use async_trait::async_trait;
use base64::prelude::{BASE64_STANDARD, Engine};
use schemars::JsonSchema;
use serde::Deserialize;
use signoff_protocol::{Effect, Image};
use signoff_workspace::{Content, Window};

use crate::{Context, Output, PathArgument, Permit, Tool, ToolError};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReadFile {
    path: PathArgument,
    start_line: Option<u64>,
    max_lines: Option<u64>,
}

#[async_trait]
impl Tool for ReadFile {
    fn summary(&self, context: &Context) -> String {
        let from = self.start_line.filter(|&line| line > 1).map(|line| format!(" from line {line}"));
        format!("Read {}{}", self.path.display(context), from.unwrap_or_default())
    }

    async fn effect(&self, context: &Context) -> Result<Effect, ToolError> {
        Ok(Effect::Read(self.path.place(context).clone()))
    }

    async fn run(&self, context: &Context, permit: Permit<'_>) -> Result<Output, ToolError> {
        let (workspace, place) = (context.workspace.clone(), self.path.place(context).clone());
        let window = Window { start_line: self.start_line, max_lines: self.max_lines, max_bytes: permit.max_bytes };
        let reading = tokio::task::spawn_blocking(move || workspace.read(&place, window)).await??;
        context.sandbox.secrets().note_readable(&self.path.place(context).real);
        context.seen.note(self.path.place(context), reading.fingerprint);
        Ok(match reading.content {
            Content::Text(text) => Output::text(text),
            Content::Image { media_type, bytes } if permit.takes_images => Output {
                images: vec![Image { media_type: media_type.into(), base64: BASE64_STANDARD.encode(bytes) }],
                ..Output::text(format!("The image {} is attached.", self.path.display(context)))
            },
            Content::Image { media_type, bytes } => {
                Output::text(format!("An image ({media_type}, {} bytes). This model cannot see images.", bytes.len()))
            }
        })
    }
}
