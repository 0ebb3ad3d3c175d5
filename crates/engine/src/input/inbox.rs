//! Taking a message into the conversation, at once or from the queue.

use std::sync::Arc;

use signoff_hooks::Occasion;
use signoff_mcp::Mcp;
use signoff_protocol::{Decision, ErrorCode, Event};

use super::attachments::{add_images, attach};
use super::message::{Additions, Input, MAX_IMAGES, TOO_LONG_FIX};
use super::skills::Skills;
use crate::budget::result_budget;
use crate::halt::{Flow, Halt};
use crate::hooks::Hooks;
use crate::journal::Journal;
use crate::models::Models;
use crate::state::tokens_in;
use crate::worksite::Worksite;

pub(crate) struct Inbox {
    pub journal: Arc<Journal>,
    pub worksite: Arc<Worksite>,
    pub models: Arc<Models>,
    pub hooks: Arc<Hooks>,
    pub mcp: Arc<Mcp>,
    pub skills: Arc<Skills>,
}

impl Inbox {
    pub async fn receive(&self, input: Input) -> Flow {
        self.take(input, false).await
    }

    /// Takes the oldest queued message. It leaves the queue by the event that adds it, so an interrupt cannot lose it.
    pub async fn receive_queued(&self) -> Flow {
        let Some((text, images)) = self.journal.read(|state| state.queued.front().cloned()) else { return Ok(()) };
        let taken = self.take(Input { text, images }, true).await;
        if taken.is_err() {
            self.journal.record(Event::QueuedMessageDropped)?;
        }
        taken
    }

    /// Takes all that the user has said meanwhile. A message that is refused does not end the turn.
    pub async fn receive_steering(&self) -> Flow {
        while self.journal.read(|state| !state.queued.is_empty()) {
            match self.receive_queued().await {
                Err(halt) if halt.is_refused_input() => self.journal.warn(halt.message())?,
                taken => taken?,
            }
        }
        Ok(())
    }

    async fn take(&self, Input { text, images }: Input, was_queued: bool) -> Flow {
        let (tokens, window) = (tokens_in(text.len()), self.models.current().context_window());
        if tokens > window {
            let problem = format!("the message has about {tokens} tokens, and the model's window holds {window}");
            return Err(Halt::failed(ErrorCode::ContextOverflow, format!("{problem}; {TOO_LONG_FIX}")));
        }
        let outcome = self.hooks.run(Occasion::UserPromptSubmit { prompt: &text }).await?;
        if outcome.decision == Some(Decision::Deny) {
            return Err(Halt::failed(
                ErrorCode::InputRefused,
                format!("a hook blocked the message: {}", outcome.reason),
            ));
        }
        let mut added = Additions { texts: Vec::new(), images };
        self.skills.expand(&text, &mut added).await?;
        add_images(&self.journal, "An image", std::mem::take(&mut added.images), &mut added).await?;
        let asked =
            [text.as_str()].into_iter().chain(added.texts.iter().map(String::as_str)).collect::<Vec<_>>().join("\n");
        attach(&self.journal, &self.worksite, &self.mcp, result_budget(&self.models.current()), &asked, &mut added)
            .await?;
        added.texts.push(self.fetch_references(&text).await?);
        added.texts.extend((!outcome.context.is_empty()).then(|| crate::prompt::reminder(&outcome.context)));

        let Additions { mut texts, mut images } = added;
        if !images.is_empty() && !self.models.current().takes_images() {
            self.journal.warn(format!("{} cannot see images, so they were left out.", self.models.current().name()))?;
            texts.push("[An image was left out, since this model cannot see images.]".into());
            images.clear();
        }
        if images.len() > MAX_IMAGES {
            self.journal.warn(format!("A message holds {MAX_IMAGES} images, so the later ones were left out."))?;
            images.truncate(MAX_IMAGES);
        }
        texts.retain(|text| !text.is_empty());
        self.journal.record(Event::UserMessage {
            text,
            images,
            context: texts.join("\n\n"),
            seen: self.worksite.tools.seen.take_unlogged(),
            was_queued,
        })
    }

    async fn fetch_references(&self, text: &str) -> Flow<String> {
        let references = signoff_github::references(text);
        if references.is_empty() {
            return Ok(String::new());
        }
        self.journal.show_activity("Reading GitHub");
        let fetched = self.worksite.tools.github().prefetch(&references, result_budget(&self.models.current())).await;
        self.worksite.tools.note_named(fetched.repositories);
        fetched.warnings.iter().try_for_each(|warning| self.journal.warn(warning))?;
        Ok(fetched.block)
    }
}
