//! A user's message, and what the program adds to it for the model.

mod attachments;
mod commands;

use signoff_hooks::Occasion;
use signoff_protocol::{Decision, ErrorCode, Event, Image, Refusal};

pub(crate) use self::commands::Borrowed;
use crate::dispatch::result_budget;
use crate::halt::{Flow, Halt};
use crate::session::Session;
use crate::state::tokens_in;

/// More than most windows hold. Anything larger belongs in a file, which the model can search.
pub const MAX_MESSAGE_BYTES: usize = 1 << 20;
/// What every provider takes in one request, with room for the history's.
const MAX_IMAGES: usize = 20;
const TOO_LONG_FIX: &str = "save it to a file, and name the file";

#[derive(Clone)]
pub(crate) struct Input {
    text: String,
    images: Vec<Image>,
}

/// What goes to the model with a message.
#[derive(Default)]
struct Additions {
    texts: Vec<String>,
    images: Vec<Image>,
}

impl Input {
    pub fn new(text: String, images: Vec<Image>) -> Result<Self, Refusal> {
        if text.len() > MAX_MESSAGE_BYTES {
            return Err(Refusal::invalid(format!("a message may hold 1 MiB; {TOO_LONG_FIX}")));
        }
        if images.len() > MAX_IMAGES {
            return Err(Refusal::invalid(format!("a message may hold {MAX_IMAGES} images")));
        }
        if text.trim().is_empty() && images.is_empty() {
            return Err(Refusal::invalid("the message is empty"));
        }
        Ok(Self { text, images })
    }

    pub fn is_init(&self) -> bool {
        commands::split(&self.text).is_some_and(|(name, _)| name == "init")
    }
}

impl Session {
    pub async fn receive(&self, Input { text, images }: Input) -> Flow {
        let (tokens, window) = (tokens_in(text.len()), self.model().context_window());
        if tokens > window {
            let problem = format!("the message has about {tokens} tokens, and the model's window holds {window}");
            return Err(Halt::failed(ErrorCode::ContextOverflow, format!("{problem}; {TOO_LONG_FIX}")));
        }
        let outcome = self.hook(Occasion::UserPromptSubmit { prompt: &text }).await?;
        if outcome.decision == Some(Decision::Deny) {
            return Err(Halt::failed(
                ErrorCode::InputRefused,
                format!("a hook blocked the message: {}", outcome.reason),
            ));
        }
        let mut added = Additions { texts: Vec::new(), images };
        self.expand_command(&text, &mut added).await?;
        let asked =
            [text.as_str()].into_iter().chain(added.texts.iter().map(String::as_str)).collect::<Vec<_>>().join("\n");
        self.attach(&asked, &mut added).await?;
        added.texts.push(self.fetch_references(&text).await?);
        added.texts.extend((!outcome.context.is_empty()).then(|| crate::prompt::reminder(&outcome.context)));

        let Additions { mut texts, mut images } = added;
        if !images.is_empty() && !self.model().takes_images() {
            self.warn(format!("{} cannot see images, so they were left out.", self.model().name()))?;
            texts.push("[An image was left out, since this model cannot see images.]".into());
            images.clear();
        }
        images.truncate(MAX_IMAGES);
        texts.retain(|text| !text.is_empty());
        self.record(Event::UserMessage {
            text,
            images,
            context: texts.join("\n\n"),
            seen: self.tools.seen.take_unlogged(),
        })
    }

    async fn fetch_references(&self, text: &str) -> Flow<String> {
        let references = signoff_github::references(text);
        if references.is_empty() {
            return Ok(String::new());
        }
        self.show_activity("Reading GitHub");
        let fetched = self.tools.github().prefetch(&references, result_budget(&self.model())).await;
        self.tools.note_named(fetched.repositories);
        fetched.warnings.iter().try_for_each(|warning| self.warn(warning))?;
        Ok(fetched.block)
    }
}
