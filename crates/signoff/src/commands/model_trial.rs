//! `signoff doctor --model`: a few cheap real requests, and what they show of a model.

use serde::Serialize;
use serde_json::json;
use signoff_config::Settings;
use signoff_protocol::{Image, Message, Part, ToolSpec, Usage, calls_of, first_line, text_of};
use signoff_provider::{Model, Progress, Reply, Request};

/// Room to think a little, and a bound on what a reply can cost.
const MAX_REPLY_TOKENS: u64 = 4096;
/// Of a wrong reply, in the report.
const MAX_QUOTE: usize = 80;
/// These come to over 4,096 tokens, which is the most that any service wants before it caches a prompt.
const CACHED_LINES: u32 = 450;
/// A model cannot guess it.
const CODE_WORD: &str = "marzipan";
/// 128 pixels square: green on the left and yellow on the right.
const PICTURE: &str = "iVBORw0KGgoAAAANSUhEUgAAAIAAAACAAQMAAAD58POIAAAABlBMVEUAqgD/5gApTF5/AAAAIUlEQVR42mNggIL/UMAwKjAqMCowKjAqMCowKjAqQFsBABWg/C7iMlG+AAAAAElFTkSuQmCC";

#[derive(Serialize)]
pub struct Report {
    checks: Vec<Check>,
    usage: Usage,
}

#[derive(Serialize)]
struct Check {
    name: &'static str,
    #[serde(flatten)]
    finding: Finding,
}

#[derive(Serialize)]
#[serde(tag = "result", content = "why", rename_all = "snake_case")]
enum Finding {
    Works,
    /// The model or its service does without, and so does Signoff.
    Absent(String),
    Fails(String),
    NotTried(String),
}

type Checked = Result<(), Finding>;

impl Report {
    pub fn was_answered(&self) -> bool {
        self.usage.requests > 0
    }

    pub fn has_failure(&self) -> bool {
        self.checks.iter().any(|check| matches!(check.finding, Finding::Fails(_)))
    }

    pub fn lines(&self) -> Vec<String> {
        let line = |Check { name, finding }: &Check| match finding {
            Finding::Works => format!("{name}: works"),
            Finding::Absent(why) => format!("{name}: not available: {why}"),
            Finding::Fails(why) => format!("{name}: FAILS: {why}"),
            Finding::NotTried(why) => format!("{name}: not tried: {why}"),
        };
        let Usage { requests, input_tokens, output_tokens, cost_usd, .. } = self.usage;
        let cost = cost_usd.map_or("an unknown cost".into(), |dollars| format!("${dollars:.4}"));
        let total = match requests {
            0 => "No tokens were used.".into(),
            _ => format!("Requests: {requests}, with {input_tokens} tokens in and {output_tokens} out, for {cost}."),
        };
        self.checks.iter().map(line).chain([total]).collect()
    }
}

pub async fn run(model: &Model, settings: &Settings) -> Report {
    let mut trial = Trial { model: model.clone(), usage: Usage::default() };
    let text = trial.text().await;
    let rest = match text {
        Ok(()) => [trial.tools().await, trial.image().await, trial.cache().await, trial.reasoning(settings).await],
        Err(_) => [(); 4].map(|()| Err(Finding::NotTried("it needs text to work".into()))),
    };
    let results = ["text", "tools", "image", "cache", "reasoning"].into_iter().zip([text].into_iter().chain(rest));
    let checks = results.map(|(name, result)| Check { name, finding: result.err().unwrap_or(Finding::Works) });
    Report { checks: checks.collect(), usage: trial.usage }
}

struct Trial {
    model: Model,
    usage: Usage,
}

impl Trial {
    async fn text(&mut self) -> Checked {
        let reply = self.ask(&[Message::user("Reply with the one word: ready")], Request::default()).await?;
        if text_of(&reply.parts).trim().is_empty() { Err(Finding::Fails("the reply was empty".into())) } else { Ok(()) }
    }

    async fn tools(&mut self) -> Checked {
        if !self.model.takes_tools() {
            return Err(Finding::Absent("the model takes no tools, so Signoff builds with the direct strategy".into()));
        }
        let tools = [ToolSpec {
            name: "read_note".into(),
            description: "Returns the text of a note.".into(),
            parameters: json!({"type": "object", "properties": {"name": {"type": "string"}}, "required": ["name"]}),
        }];
        let request = Request { tools: &tools, ..Request::default() };
        let question = Message::user("Read the note `alpha` with your tool, then tell me the code word in it.");
        let first = self.ask(std::slice::from_ref(&question), request).await?;
        let mut history = vec![question, self.said(&first)];
        for call in calls_of(&first.parts) {
            let arguments: serde_json::Value = serde_json::from_str(&call.arguments).unwrap_or_default();
            if call.name != tools[0].name || !arguments["name"].is_string() {
                let call = first_line(&format!("{}({})", call.name, call.arguments), MAX_QUOTE);
                return Err(Finding::Fails(format!("its call does not fit the tool: {call}")));
            }
            let (call_id, tool, output) =
                (call.id.clone(), call.name.clone(), format!("The code word is {CODE_WORD}."));
            history.push(Message::Tool { call_id, tool, output, is_error: false, images: Vec::new() });
        }
        if calls_of(&first.parts).next().is_none() {
            return Err(wrong("it made no call", &first));
        }
        mentions(&self.ask(&history, request).await?, &[CODE_WORD], "it called the tool, but did not use the result")
    }

    async fn image(&mut self) -> Checked {
        if !self.model.takes_images() {
            return Err(Finding::Absent("the model takes no images".into()));
        }
        let text = "Which two colours does this image have? Answer in two plain words.".into();
        let images = vec![Image { media_type: "image/png".into(), base64: PICTURE.into() }];
        let reply = self.ask(&[Message::User { text, images }], Request::default()).await?;
        mentions(&reply, &["green", "yellow"], "it did not see that the image is green and yellow")
    }

    async fn cache(&mut self) -> Checked {
        let line = |number| format!("Shelf {number} holds nothing that you need to know about.\n");
        // A small window has no room for it, and a model with one runs where a cache saves no money.
        let lines = CACHED_LINES.min(u32::try_from(self.model.context_window() / 32).unwrap_or(u32::MAX));
        let system: String = (1..=lines).map(line).collect();
        let request = Request { system: &system, cache_key: "signoff-doctor", ..Request::default() };
        let question = [Message::user("Reply with the one word: ready")];
        self.ask(&question, request).await?;
        match self.ask(&question, request).await?.usage.cached_tokens {
            0 => Err(Finding::Absent(
                "the service reported no cached tokens for a long prompt that was sent twice".into(),
            )),
            _ => Ok(()),
        }
    }

    /// Many models think only when asked to, so this one asks, and comes last.
    async fn reasoning(&mut self, settings: &Settings) -> Checked {
        let is_users_effort = settings.effort.as_deref().is_some_and(|effort| effort != "none");
        if !is_users_effort {
            let thinking = Settings { effort: Some("medium".into()), ..settings.clone() };
            let found = Model::find(&thinking, Some(self.model.name())).await;
            self.model = found.map_err(|error| Finding::Fails(error.to_string()))?;
        }
        let question =
            Message::user("How many primes lie between 90 and 130? Think it through, then give only the number.");
        let first = match self.ask(std::slice::from_ref(&question), Request::default()).await {
            Err(Finding::Fails(why)) if !is_users_effort => {
                return Err(Finding::Absent(format!("with `effort` set, {why}")));
            }
            answer => answer?,
        };
        if !first.parts.iter().any(|part| matches!(part, Part::Reasoning { .. })) {
            return Err(Finding::Absent("the reply showed no reasoning".into()));
        }
        // The service must also take its own reasoning back.
        let history = [question, self.said(&first), Message::user("Reply with the one word: ready")];
        self.ask(&history, Request::default()).await.map(drop)
    }

    async fn ask(&mut self, messages: &[Message], request: Request<'_>) -> Result<Reply, Finding> {
        let request = Request { messages, max_output_tokens: Some(MAX_REPLY_TOKENS), ..request };
        let answer = self.model.complete(request, &mut |_: Progress<'_>| {}).await;
        self.usage += answer.as_ref().map_or_else(|failure| failure.usage, |reply| reply.usage);
        answer.map_err(|failure| Finding::Fails(failure.message))
    }

    fn said(&self, reply: &Reply) -> Message {
        Message::Assistant { model: self.model.name().to_owned(), parts: reply.parts.clone() }
    }
}

fn mentions(reply: &Reply, words: &[&str], otherwise: &str) -> Checked {
    let text = text_of(&reply.parts).to_lowercase();
    if words.iter().all(|word| text.contains(word)) { Ok(()) } else { Err(wrong(otherwise, reply)) }
}

fn wrong(problem: &str, reply: &Reply) -> Finding {
    Finding::Fails(format!("{problem}, and said {:?}", first_line(text_of(&reply.parts).trim(), MAX_QUOTE)))
}
