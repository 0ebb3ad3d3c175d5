//! What an editor sends, in Signoff's terms.

use std::collections::BTreeMap;
use std::path::Path;

use agent_client_protocol::v1::schema as acp;
use signoff_protocol::{Image, McpServer, Refusal};

use crate::cards::fenced;

/// A prompt's text and images. A linked file is mentioned with `@`, so that the read rules apply to it.
pub fn message(blocks: Vec<acp::ContentBlock>, workspace: &Path) -> Result<(String, Vec<Image>), Refusal> {
    let (mut text, mut attached, mut images) = (String::new(), String::new(), Vec::new());
    let mut append = |words: &str| {
        let is_apart = text.is_empty() || text.ends_with(char::is_whitespace) || words.starts_with(char::is_whitespace);
        text.extend([if is_apart { "" } else { " " }, words]);
    };
    for block in blocks {
        match block {
            acp::ContentBlock::Text(block) => append(&block.text),
            acp::ContentBlock::Image(image) => images.push(Image { media_type: image.mime_type, base64: image.data }),
            acp::ContentBlock::ResourceLink(link) => append(&match path_of(&link.uri, workspace) {
                Some(path) if path.contains(char::is_whitespace) => format!("@\"{path}\""),
                Some(path) => format!("@{path}"),
                None => link.uri,
            }),
            acp::ContentBlock::Resource(acp::EmbeddedResource {
                resource: acp::EmbeddedResourceResource::TextResourceContents(resource),
                ..
            }) => {
                let name = path_of(&resource.uri, workspace).unwrap_or(resource.uri);
                append(&name);
                attached += &format!("\n\n{name}:\n{}", fenced(&resource.text));
            }
            _ => return Err(Refusal::invalid("a prompt may hold text, images and text files, but no audio or blobs")),
        }
    }
    Ok((text + &attached, images))
}

fn path_of(uri: &str, workspace: &Path) -> Option<String> {
    let path = url::Url::parse(uri).ok().filter(|url| url.scheme() == "file")?.to_file_path().ok()?;
    Some(path.strip_prefix(workspace).unwrap_or(&path).display().to_string())
}

pub fn mcp_servers(servers: Vec<acp::McpServer>) -> Result<BTreeMap<String, McpServer>, Refusal> {
    let convert = |server| match server {
        acp::McpServer::Stdio(server) => {
            let env = server.env.into_iter().map(|variable| (variable.name, variable.value)).collect();
            let command = server.command.display().to_string();
            Ok((server.name, McpServer::Stdio { command, args: server.args, env }))
        }
        acp::McpServer::Http(server) => {
            let headers = server.headers.into_iter().map(|header| (header.name, header.value)).collect();
            Ok((server.name, McpServer::Http { url: server.url, headers }))
        }
        _ => Err(Refusal::invalid("an MCP server must use stdio or streamable HTTP; the SSE transport is not spoken")),
    };
    servers.into_iter().map(convert).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[track_caller]
    fn check(attachment: Value, expected: &str) {
        let blocks = json!([{"type": "text", "text": "See "}, attachment, {"type": "text", "text": "now"}]);
        assert_eq!(message(serde_json::from_value(blocks).unwrap(), Path::new("/repo")).unwrap().0, expected);
    }

    #[test]
    fn attachments_become_mentions_and_quoted_text() {
        let link = |uri| json!({"type": "resource_link", "name": "a", "uri": uri});
        check(link("file:///repo/src/a.rs"), "See @src/a.rs now");
        check(link("file:///repo/my%20notes.md"), "See @\"my notes.md\" now");
        check(link("https://example.com/a"), "See https://example.com/a now");
        check(
            json!({"type": "resource", "resource": {"uri": "file:///repo/a.md", "text": "```\nx\n```"}}),
            "See a.md now\n\na.md:\n````\n```\nx\n```\n````",
        );
    }
}
