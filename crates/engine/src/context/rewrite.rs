//! Ways to change a history that a service refuses. None takes away a word that the user wrote.

use std::ops::Range;

use signoff_protocol::{Image, Message, Part, Rejected, calls_of, counted, first_line, printable, text_of};

use crate::images::{MAX_IMAGE_SIDE, fit_image, left_out_note, scaled_note};
use crate::prompt;

/// Smaller than this, a screenshot cannot be read.
const MIN_IMAGE_SIDE: u32 = 400;
/// Of a call's arguments in a transcript: enough to know it again.
const MAX_CALL_CHARS: usize = 200;

const REFUSED: &str = "the service refused it";
const RESULT_WITHHELD: &str = "[The call was carried out, but the service refused a request with its result. \
    If you need the result, ask for less of it, or in another way.]";
const AS_TRANSCRIPT: &str = "The service refused this conversation as it was, so here it is as text, without the \
    results of your calls. Read again what you need, and go on. Make calls as tool calls, never as text.";

/// Signed reasoning is bound to its maker and to all that came before it.
pub(crate) fn drop_reasoning(messages: &mut [Message]) {
    for message in messages {
        if let Message::Assistant { parts, .. } = message {
            parts.retain(|part| !matches!(part, Part::Reasoning { .. }));
        }
    }
}

/// The history without what the service named, and what was done, for the user. `None` if it holds no such thing.
pub(crate) fn without_rejected(history: &[Message], rejected: Rejected) -> Option<(Vec<Message>, String)> {
    let mut messages = history.to_vec();
    let count = images_in(history).count();
    let news = match rejected {
        Rejected::Unknown => return None,
        Rejected::Reasoning => {
            drop_reasoning(&mut messages);
            "The model's earlier reasoning was taken out of the conversation".to_owned()
        }
        Rejected::AnyImage => leave_out(&mut messages, 0..count, "this model cannot see images"),
        Rejected::ImageCount(most) => {
            let kept = most.filter(|&most| most < count).unwrap_or(count / 2);
            leave_out(&mut messages, 0..count - kept, "the service takes only so many, and the latest are kept")
        }
        Rejected::Bytes if !is_mostly_images(history) => return None,
        Rejected::ImageSize | Rejected::Bytes | Rejected::ImageData => {
            let mut longest = fit_all(&mut messages, MAX_IMAGE_SIDE);
            if messages == history && rejected != Rejected::ImageData && longest / 2 >= MIN_IMAGE_SIDE {
                longest = fit_all(&mut messages, longest / 2);
            }
            match messages == history {
                true => leave_out(&mut messages, suspect_images(history), REFUSED),
                false => format!("The conversation's images were made fit to send, at {longest} pixels a side at most"),
            }
        }
    };
    Some((consistent(messages, history)?, news))
}

/// What to try where a service does not say what it refuses, from the least loss to the most.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Guess {
    NewImages,
    Images,
    Reasoning,
    LatestResults,
    /// One message of plain text, which has no order, id or signature to get wrong.
    Transcript,
}

impl Guess {
    pub const ALL: [Self; 5] = [Self::NewImages, Self::Images, Self::Reasoning, Self::LatestResults, Self::Transcript];

    pub fn describe(self) -> &'static str {
        match self {
            Self::NewImages => "without the latest images",
            Self::Images => "without any image",
            Self::Reasoning => "without the model's earlier reasoning",
            Self::LatestResults => "without the latest tool results",
            Self::Transcript => "as plain text, with all of your messages but no tool result or image",
        }
    }

    /// `None` if it would change nothing. `carried_over` is what the model must know, whatever else is lost.
    pub fn apply(self, history: &[Message], carried_over: impl FnOnce() -> String) -> Option<Vec<Message>> {
        let mut messages = history.to_vec();
        let (suspects, count) = (suspect_images(history), images_in(history).count());
        match self {
            Self::NewImages if suspects.start == 0 => return None,
            Self::NewImages => drop(leave_out(&mut messages, suspects, REFUSED)),
            Self::Images => drop(leave_out(&mut messages, 0..count, REFUSED)),
            Self::Reasoning => drop_reasoning(&mut messages),
            Self::LatestResults => {
                for message in &mut messages[first_unanswered(history)..] {
                    if let Message::Tool { output, images, .. } = message {
                        RESULT_WITHHELD.clone_into(output);
                        images.clear();
                    }
                }
            }
            Self::Transcript => {
                let lines = history.iter().filter_map(transcribed).chain([carried_over()]);
                let text = [prompt::reminder(AS_TRANSCRIPT)].into_iter().chain(lines).collect::<Vec<_>>().join("\n\n");
                messages = vec![Message::user(text.trim_end())];
            }
        }
        consistent(messages, history)
    }
}

/// Whether there is more to the history than the user's text, which is never changed.
pub(crate) fn has_anything_to_rewrite(history: &[Message]) -> bool {
    history.iter().any(|message| !matches!(message, Message::User { images, .. } if images.is_empty()))
}

/// Drops the reasoning that came after the first change, since its signatures no longer hold. `None` without a change.
fn consistent(mut messages: Vec<Message>, history: &[Message]) -> Option<Vec<Message>> {
    let first_change = messages.iter().zip(history).position(|(now, before)| now != before)?;
    drop_reasoning(&mut messages[first_change..]);
    Some(messages)
}

/// The service has taken all that came before its last reply.
fn first_unanswered(history: &[Message]) -> usize {
    history.iter().rposition(|message| matches!(message, Message::Assistant { .. })).map_or(0, |reply| reply + 1)
}

/// Those that the service has not taken before, or else all.
fn suspect_images(history: &[Message]) -> Range<usize> {
    let (taken, count) = (images_in(&history[..first_unanswered(history)]).count(), images_in(history).count());
    if taken < count { taken..count } else { 0..count }
}

fn images_in(messages: &[Message]) -> impl Iterator<Item = &Image> {
    messages.iter().flat_map(|message| match message {
        Message::User { images, .. } | Message::Tool { images, .. } => images.as_slice(),
        Message::Assistant { .. } => &[],
    })
}

fn is_mostly_images(history: &[Message]) -> bool {
    let text_bytes = history.iter().map(|message| match message {
        Message::User { text, .. } | Message::Tool { output: text, .. } => text.len(),
        Message::Assistant { .. } => 0,
    });
    images_in(history).map(|image| image.base64.len()).sum::<usize>() > text_bytes.sum()
}

/// `change` gives what takes each image's place, if anything, and a note for its message.
fn change_images(messages: &mut [Message], mut change: impl FnMut(Image) -> (Option<Image>, Option<String>)) {
    for message in messages {
        let (Message::User { text, images } | Message::Tool { output: text, images, .. }) = message else { continue };
        for (image, note) in std::mem::take(images).into_iter().map(&mut change) {
            images.extend(image);
            text.extend(note.map(|note| format!("\n{note}")));
        }
    }
}

/// `range` counts through all images of the history. Returns what was done.
fn leave_out(messages: &mut [Message], range: Range<usize>, why: &str) -> String {
    let mut numbers = 0..;
    change_images(messages, |image| match numbers.next().is_some_and(|number| range.contains(&number)) {
        true => (None, Some(left_out_note(why))),
        false => (Some(image), None),
    });
    format!("The conversation goes on without {}: {why}", counted(range.len(), "image"))
}

/// Returns the longest side that is left.
fn fit_all(messages: &mut [Message], max_side: u32) -> u32 {
    let mut longest = 0;
    change_images(messages, |image| match fit_image(&image, max_side) {
        Ok(fitted) => {
            longest = longest.max(fitted.size.0).max(fitted.size.1);
            (Some(fitted.image), (fitted.size != fitted.original).then(|| scaled_note(fitted.original, fitted.size)))
        }
        Err(why) => (None, Some(left_out_note(&why.to_string()))),
    });
    longest
}

fn transcribed(message: &Message) -> Option<String> {
    match message {
        Message::User { text, images } if images.is_empty() => Some(format!("[user] {text}")),
        Message::User { text, .. } => Some(format!("[user] {text}\n{}", left_out_note(REFUSED))),
        Message::Assistant { parts, .. } => {
            let calls = calls_of(parts)
                .map(|call| format!("\n[call] {} {}", call.name, first_line(&call.arguments, MAX_CALL_CHARS)));
            Some(printable(&format!("[you] {}{}", text_of(parts), calls.collect::<String>())).into_owned())
        }
        Message::Tool { .. } => None,
    }
}
