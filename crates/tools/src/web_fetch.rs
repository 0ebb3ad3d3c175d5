//! `web_fetch`: a page as Markdown. Each host on the way to it needs the gate's leave.

use std::iter::successors;
use std::time::Duration;

use async_trait::async_trait;
use reqwest::header::{ACCEPT, CONTENT_TYPE, LOCATION};
use reqwest::{Response, redirect};
use schemars::JsonSchema;
use serde::Deserialize;
use signoff_protocol::Effect;
use url::Url;

use crate::{Context, Output, Permit, Tool, ToolError};

const MAX_REDIRECTS: usize = 10;
/// Far more than a window takes, even after the markup is gone.
const MAX_BODY_BYTES: usize = 2 * 1024 * 1024;
/// The conversion recurses, and must stay within a thread's stack.
const MAX_DEPTH: usize = 256;
const TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WebFetch {
    url: String,
}

impl WebFetch {
    fn url(&self) -> Result<Url, ToolError> {
        self.url.parse().map_err(|error| ToolError::Arguments(format!("url: {error}")))
    }

    fn failed(&self, cause: impl ToString) -> ToolError {
        ToolError::Fetch { url: self.url.clone(), cause: cause.to_string() }
    }

    async fn get(&self, url: &Url) -> reqwest::Result<Response> {
        let client = signoff_http::builder(url).redirect(redirect::Policy::none()).timeout(TIMEOUT).build()?;
        client.get(url.clone()).header(ACCEPT, "text/markdown, text/html;q=0.9, */*;q=0.5").send().await
    }

    async fn text_of(&self, mut response: Response) -> Result<String, ToolError> {
        let kind = response.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok()).unwrap_or("text/plain");
        let kind = kind.to_ascii_lowercase();
        if !["text", "json", "xml", "javascript"].iter().any(|textual| kind.contains(textual)) {
            return Err(self.failed(format!("it is {kind}, not text")));
        }
        let mut body = Vec::new();
        while body.len() < MAX_BODY_BYTES
            && let Some(chunk) = response.chunk().await.map_err(|error| self.failed(signoff_http::cause(&error)))?
        {
            body.extend_from_slice(&chunk);
        }
        if signoff_workspace::is_pdf(&body) {
            return Err(self.failed("it is a PDF, not text"));
        }
        let media_type = kind.parse::<mime::Mime>().ok();
        let label = media_type.as_ref().and_then(|media_type| media_type.get_param(mime::CHARSET));
        let charset = label.and_then(|label| encoding_rs::Encoding::for_label(label.as_str().as_bytes()));
        let text = charset.unwrap_or(encoding_rs::UTF_8).decode(&body).0.into_owned();
        if !kind.contains("html") {
            return Ok(text);
        }
        let markdown = tokio::time::timeout(TIMEOUT, tokio::task::spawn_blocking(move || markdown_of(&text))).await;
        markdown.map_err(|_| self.failed("its HTML takes too long to read"))??.map_err(|error| self.failed(error))
    }
}

fn markdown_of(html: &str) -> std::io::Result<String> {
    let converter =
        htmd::HtmlToMarkdown::builder().skip_tags(vec!["head", "script", "style", "noscript", "svg"]).build();
    let tree = converter.html_to_tree(html)?;
    let mut level = vec![tree.root()];
    for _ in 0..=MAX_DEPTH {
        let children = level.iter().flat_map(|node| successors(node.first_child(), htmd::node::Node::next_sibling));
        level = children.collect();
    }
    match level.is_empty() {
        true => converter.convert(&tree),
        false => Err(std::io::Error::other(format!("its HTML is nested more than {MAX_DEPTH} levels deep"))),
    }
}

fn fetching(url: &Url) -> Result<Effect, ToolError> {
    match (url.scheme(), url.host_str()) {
        ("http" | "https", Some(host)) => Ok(Effect::Fetch { host: host.trim_end_matches('.').to_owned() }),
        _ => Err(ToolError::Arguments(format!("{url} is not an http or https address"))),
    }
}

#[async_trait]
impl Tool for WebFetch {
    fn summary(&self, _: &Context) -> String {
        format!("Fetch {}", self.url)
    }

    async fn effect(&self, _: &Context) -> Result<Effect, ToolError> {
        fetching(&self.url()?)
    }

    async fn run(&self, _: &Context, permit: Permit<'_>) -> Result<Output, ToolError> {
        let mut url = self.url()?;
        let permitted = fetching(&url)?;
        for _ in 0..=MAX_REDIRECTS {
            let response = self.get(&url).await.map_err(|error| self.failed(signoff_http::cause(&error)))?;
            let status = response.status();
            if status.is_success() {
                return Ok(Output::text(self.text_of(response).await?));
            }
            let location = response.headers().get(LOCATION).filter(|_| status.is_redirection());
            url = location
                .and_then(|location| url.join(location.to_str().ok()?).ok())
                .ok_or_else(|| self.failed(format!("the server answered {status}")))?;
            let next = fetching(&url)?;
            if next != permitted && !(permit.allows)(&next) {
                let cause = format!("it redirects to {url}, a host that is not allowed yet; fetch that address to ask");
                return Err(self.failed(cause));
            }
        }
        Err(self.failed(format!("more than {MAX_REDIRECTS} redirects")))
    }
}
