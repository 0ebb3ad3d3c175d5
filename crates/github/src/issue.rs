//! Issues, pull requests and diffs as text for a model.

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::api::Api;
use crate::{Error, Repository};

#[derive(Deserialize)]
struct Issue {
    title: String,
    #[serde(default)]
    state: String,
    #[serde(default)]
    labels: Vec<Label>,
    user: Option<User>,
    body: Option<String>,
    comments: Option<u64>,
    pull_request: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Label {
    Bare(String),
    Full { name: String },
}

#[derive(Deserialize)]
struct User {
    login: String,
}

/// A comment, a review, or a comment on a line of a diff.
#[derive(Deserialize)]
struct Comment {
    user: Option<User>,
    body: Option<String>,
    state: Option<String>,
    path: Option<String>,
    line: Option<u64>,
}

#[derive(Deserialize)]
struct ChangedFile {
    filename: String,
    #[serde(default)]
    status: String,
    #[serde(default)]
    additions: u64,
    #[serde(default)]
    deletions: u64,
    patch: Option<String>,
}

/// In two parts, so that the comments can be shortened first.
pub(crate) struct Thread {
    pub opening: String,
    pub comments: String,
}

pub(crate) async fn thread(api: &Api, repository: &Repository, number: u32) -> Result<Thread, Error> {
    let issue: Issue = api.object(&format!("issues/{number}")).await?;
    let kind = if issue.pull_request.is_some() { "Pull request" } else { "Issue" };
    let mut opening = format!("{kind} {repository}#{number}: {}\nState: {}\n", issue.title, issue.state);
    opening += &format!("Author: {}\n", login(&issue.user));
    if !issue.labels.is_empty() {
        let names: Vec<&str> = issue.labels.iter().map(|(Label::Bare(name) | Label::Full { name })| &**name).collect();
        opening += &format!("Labels: {}\n", names.join(", "));
    }
    opening += &format!("\n{}\n", issue.body.as_deref().unwrap_or("(no description)").trim());

    let mut lists = Vec::new();
    if issue.comments != Some(0) {
        lists.push(("comments", format!("issues/{number}/comments")));
    }
    if issue.pull_request.is_some() {
        lists.push(("reviews", format!("pulls/{number}/reviews")));
        lists.push(("review comments", format!("pulls/{number}/comments")));
    }
    let mut comments = String::new();
    for (what, path) in lists {
        match api.pages::<Comment>(&path).await {
            Ok(pages) => {
                comments.extend(pages.items.iter().map(Comment::render));
                if pages.has_more {
                    comments += &format!("\n[Only the first {} {what} were fetched.]\n", pages.items.len());
                }
            }
            Err(error) => comments += &format!("\n[The {what} could not be fetched: {error}]\n"),
        }
    }
    Ok(Thread { opening, comments })
}

impl Comment {
    fn render(&self) -> String {
        let (author, body) = (login(&self.user), self.body.as_deref().unwrap_or_default().trim());
        let heading = match (&self.state, &self.path, self.line) {
            (Some(state), ..) => format!("Review by {author} ({})", state.to_lowercase()),
            (_, Some(path), Some(line)) => format!("Comment by {author} on {path}:{line}"),
            (_, Some(path), None) => format!("Comment by {author} on {path}"),
            _ => format!("Comment by {author}"),
        };
        format!("\n{heading}:\n{body}\n")
    }
}

fn login(user: &Option<User>) -> &str {
    user.as_ref().map_or("a deleted account", |user| &user.login)
}

pub(crate) async fn diff(api: &Api, number: u32) -> Result<String, Error> {
    match api.diff(&format!("pulls/{number}")).await {
        Err(Error::TooLarge) => files(api, number).await,
        whole => whole,
    }
}

/// Every name comes before any patch, since the end of a long result is cut.
async fn files(api: &Api, number: u32) -> Result<String, Error> {
    let pages = api.pages::<ChangedFile>(&format!("pulls/{number}/files")).await?;
    let which = if pages.has_more { "first files that it changes" } else { "files that it changes" };
    let mut text = format!("The diff is too large for GitHub to send whole. The {which}:\n");
    for ChangedFile { filename, status, additions, deletions, .. } in &pages.items {
        text += &format!("{filename} ({status}, +{additions} -{deletions})\n");
    }
    for file in &pages.items {
        text.extend(file.patch.iter().map(|patch| format!("\n--- {}\n{patch}\n", file.filename)));
    }
    Ok(text)
}
