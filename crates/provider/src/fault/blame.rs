//! What has to give way for a refused request to pass. Services have no codes for this, so their words are read.

use signoff_protocol::Rejected;

use crate::quirk::Quirk;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Blame {
    History(Rejected),
    Quirk(Quirk),
    OutputLimit(Allowance),
    Schema,
    Window,
}

impl Blame {
    pub fn rejected(self) -> Option<Rejected> {
        match self {
            Self::History(rejected) => Some(rejected),
            // The request had no schema, or is refused without it too.
            Self::Schema => Some(Rejected::Unknown),
            Self::Quirk(_) | Self::OutputLimit(_) | Self::Window => None,
        }
    }
}

/// The output tokens that may be asked for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Allowance {
    /// What the account can still pay for.
    Credit(u64),
    /// What the model can write in any reply.
    Model(u64),
    /// What the prompt leaves of the window.
    Window(u64),
}

/// The tokens that one request may hold, by a service's own word.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Window {
    pub tokens: u64,
    /// By how many the request passed it, where its output limit may have been counted.
    pub excess: Option<u64>,
}

const BEFORE_WINDOW: &[&str] = &[
    "maximum context length is ",
    "maximum prompt length is ",
    "exceeded model token limit: ",
    "maximum number of tokens allowed (",
    "maximum number of tokens allowed ",
    "maximum model length of ",
    "range of input length should be [1, ",
    "available context size (",
    "context length of only ",
    "context length (",
    "exceeds the limit of ",
    "configured limit of ",
    "\"n_ctx\":",
    " > ",
];
const BEFORE_CEILING: &[&str] = &[
    "range of max_tokens is [1, ",
    "range of max_tokens should be [1, ",
    "tokens` must be less than or equal to `",
    "maximum tokens you requested exceeds the model limit of ",
];
const ANY_IMAGE: &[&str] = &[
    "support image input",
    "support images",
    "support vision",
    "image input is not supported",
    "image inputs are not supported",
    "images are not supported",
    "image_url is only supported",
    "image_url is not supported",
    "unknown variant `image",
    "not a multimodal model",
    "required for image input",
    "support the image content block",
    "image input modality is not enabled",
    "image input is not enabled",
    "at most 0 image",
];
const IMAGE_COUNT: &[&str] =
    &["image(s) may be provided", "too many images", "too much media", "number of images", "images per request"];
const IMAGE_SIZE: &[&str] =
    &["image exceeds", "image dimensions exceed", "image too large", "image is too large", "image_too_large"];
const IMAGE_DATA: &[&str] = &[
    "could not process image",
    "unable to process input image",
    "image does not match",
    "image appears to be",
    "invalid_image",
    "image_parse_error",
    "unsupported image",
    "not represent a valid image",
    "image is not valid",
    "cannot identify image",
    "failed to load image",
    "image: unknown format",
    "image.source.base64",
];
const TOO_MANY_BYTES: &[&str] = &["request_too_large", "payload size exceeds"];
const REASONING: &[&str] =
    &["invalid_encrypted_content", "signature", "different conversation", "type 'reasoning'", "`redacted_thinking`"];
const SCHEMA: &[&str] = &["schema", "response_format", "output_config.format", "text.format", "grammar"];
const QUIRKS: [(&str, Quirk); 8] = [
    ("generate reasoning summaries", Quirk::NoSummaries),
    ("reasoning.summary\"", Quirk::NoSummaries),
    ("with a length of 9", Quirk::ShortCallIds),
    ("with length 9", Quirk::ShortCallIds),
    ("role 'user' after role 'tool'", Quirk::ReplyAfterResults),
    ("either content or tool_calls, but not both", Quirk::CallsWithoutText),
    ("roles must alternate", Quirk::AlternatingRoles),
    ("successive user or assistant messages", Quirk::AlternatingRoles),
];
/// With less of the window than this left for the reply, it is the history that must shrink.
pub(crate) const MIN_ROOM_DIVISOR: u64 = 10;

/// A service's error, in lower case.
#[derive(Clone, Copy)]
pub(crate) struct Words<'a>(pub &'a str);

impl Words<'_> {
    pub fn says(self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.0.contains(phrase))
    }

    /// What is named so plainly that the status does not matter. Local servers answer some of these with 500.
    pub fn plain_blame(self) -> Option<Blame> {
        let quirk = || QUIRKS.into_iter().find(|(phrase, _)| self.0.contains(phrase)).map(|(_, quirk)| quirk);
        let allowance = self.allowance().map(Blame::OutputLimit);
        allowance.or_else(|| quirk().map(Blame::Quirk)).or_else(|| self.images().map(Blame::History))
    }

    /// For a request that was called invalid.
    pub fn likely_blame(self) -> Blame {
        match () {
            // Taking more reasoning away cannot help here.
            () if self.says(&["missing a thought_signature"]) => Blame::History(Rejected::Unknown),
            () if self.says(REASONING) => Blame::History(Rejected::Reasoning),
            () if self.says(SCHEMA) => Blame::Schema,
            () => Blame::History(Rejected::Unknown),
        }
    }

    /// For a request that was called too long.
    pub fn window(self) -> Option<Window> {
        let tokens = self.number_after(BEFORE_WINDOW).or_else(|| self.number_before(&[" maximum context length"]))?;
        Some(Window { tokens, excess: None })
    }

    /// A rate limit that this request passes all by itself, so that no wait can help.
    pub fn exceeded_quota(self) -> Option<Window> {
        let tokens = self.number_after(&["(tpm): limit ", "(itpm): limit ", "(tpd): limit "])?;
        let requested = self.number_after(&[", requested "]).filter(|&requested| requested > tokens)?;
        Some(Window { tokens, excess: Some(requested - tokens) })
    }

    /// As in "model not found", or "the model `x` does not exist".
    pub fn call_the_model_absent(self) -> bool {
        let verdicts = ["not found", "is not found", "was not found", "not exist", "does not exist"];
        let is_verdict = |text: &str| verdicts.iter().any(|verdict| text.starts_with(verdict));
        let mut sequels = self.0.match_indices("model").map(|(at, word)| &self.0[at + word.len()..]);
        self.says(&["model_not_found", "not a valid model"])
            || sequels.any(|sequel| {
                let sequel = sequel.trim_start_matches([':', ' ']);
                is_verdict(sequel) || sequel.split_once(' ').is_some_and(|(_name, rest)| is_verdict(rest))
            })
    }

    fn images(self) -> Option<Rejected> {
        let most = || self.number_after(&["at most ", "up to ", "maximum of ", "> "]).and_then(|n| n.try_into().ok());
        Some(match () {
            () if self.says(ANY_IMAGE) => Rejected::AnyImage,
            () if self.says(IMAGE_COUNT) => Rejected::ImageCount(most()),
            () if self.says(IMAGE_SIZE) => Rejected::ImageSize,
            () if self.says(IMAGE_DATA) => Rejected::ImageData,
            () if self.says(TOO_MANY_BYTES) => Rejected::Bytes,
            () => return None,
        })
    }

    fn allowance(self) -> Option<Allowance> {
        let credit = self.number_after(&["can only afford "]).map(Allowance::Credit);
        credit.or_else(|| self.room().map(Allowance::Window)).or_else(|| self.ceiling().map(Allowance::Model))
    }

    /// Where the prompt fits the window, but not together with the output limit.
    fn room(self) -> Option<u64> {
        let window = self.number_after(&["maximum context length is ", " > "])?;
        let room = if let Some(prompt) = self.number_after(&["your request has ", "exceed context limit: "]) {
            window.checked_sub(prompt)?
        } else if let Some(output) = self.number_before(&[" in the output", " in the completion"]) {
            let requested = self.number_after(&["you requested about ", "you requested "])?;
            window.saturating_add(output).checked_sub(requested)?
        } else {
            // vLLM may stop counting at the first token too many, so its count of the prompt says nothing.
            self.number_before(&[" output tokens and your prompt"])? / 2
        };
        (room >= window / MIN_ROOM_DIVISOR).then_some(room)
    }

    fn ceiling(self) -> Option<u64> {
        let limit =
            self.number_before(&[", which is the maximum allowed number of output", " completion tokens, whereas"]);
        // Vertex names the first number that is too high.
        let range_end = self.number_after(&["(inclusive) to "]).filter(|_| self.says(&["maxoutputtokens"]));
        limit.or_else(|| self.number_after(BEFORE_CEILING)).or_else(|| range_end?.checked_sub(1))
    }

    fn number_after(self, phrases: &[&str]) -> Option<u64> {
        phrases.iter().find_map(|phrase| number(self.0.split_once(phrase)?.1.split(is_outside_a_number).next()?))
    }

    fn number_before(self, phrases: &[&str]) -> Option<u64> {
        phrases.iter().find_map(|phrase| number(self.0.split_once(phrase)?.0.rsplit(is_outside_a_number).next()?))
    }
}

fn is_outside_a_number(c: char) -> bool {
    !c.is_ascii_digit() && c != ','
}

fn number(digits: &str) -> Option<u64> {
    digits.replace(',', "").parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_window_is_read_from_each_services_words() {
        for words in [
            "this model's maximum prompt length is 32768 but the request contains 45000 tokens.",
            "prompt is too long: 45000 tokens > 32768 maximum",
            "the input token count (45000) exceeds the maximum number of tokens allowed (32768).",
            "your request exceeded model token limit: 32768 (requested: 45000)",
            "range of input length should be [1, 32768]",
            "request (45000 tokens) exceeds the available context size (32768 tokens), try increasing it",
            "prompt contains 45000 tokens, too large for model with 32768 maximum context length",
        ] {
            assert_eq!(Words(words).window().map(|window| window.tokens), Some(32_768), "{words}");
        }
        assert_eq!(Words("input is too long for requested model.").window(), None);
    }

    #[test]
    fn the_output_limit_that_would_pass_is_read_from_each_services_words() {
        use Allowance::*;
        let window = "this model's maximum context length is 40960 tokens";
        #[rustfmt::skip]
        let cases = [
            ("you requested up to 2,048 tokens, but can only afford 1,670.".to_owned(), Some(Credit(1670))),
            (format!("{window} and your request has 12000 input tokens (32768 > 40960 - 12000)."), Some(Window(28_960))),
            (format!("{window} and your request has 40000 input tokens (32768 > 40960 - 40000)."), None),
            (format!("{window}. however, you requested 41000 tokens (31000 in the messages, 10000 in the completion)"), Some(Window(9960))),
            (format!("{window}. however, you requested about 41000 tokens (30000 of text input, 1000 of tool input, 10000 in the output)"), Some(Window(9960))),
            (format!("{window}. however, you requested about 90000 tokens (80000 of text input, 10000 in the output)"), None),
            (format!("{window}. however, you requested 10000 output tokens and your prompt contains at least 30961 input tokens"), Some(Window(5000))),
            ("input length and `max_tokens` exceed context limit: 160000 + 50000 > 200000".into(), Some(Window(40_000))),
            ("prompt is too long: 210000 tokens > 200000 maximum".into(), None),
            ("max_tokens: 128000 > 64000, which is the maximum allowed number of output tokens".into(), Some(Model(64_000))),
            ("this model supports at most 4096 completion tokens, whereas you provided 16384.".into(), Some(Model(4096))),
            ("invalid max_tokens value, the valid range of max_tokens is [1, 8192]".into(), Some(Model(8192))),
        ];
        for (words, allowance) in cases {
            assert_eq!(Words(&words).allowance(), allowance, "{words}");
        }
    }
}
