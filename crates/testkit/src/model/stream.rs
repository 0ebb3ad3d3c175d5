//! Plays a step as a stream, in whichever dialect was asked for.

use std::io;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use super::dialect::Dialect;
use super::encoder::{Encoder, Stop, Usage};
use super::request::BYTES_PER_TOKEN;
use super::{ModelRequest, anthropic, chat, ollama, responses};
use crate::http::Connection;
use crate::step::{Ending, Part};
use crate::{Response, Step};

pub(super) fn play(mut step: Step, request: &ModelRequest, calls: &AtomicU64, out: &mut Connection) -> io::Result<()> {
    if let Some(limit) = step.limited.then(|| request.output_limit()).flatten() {
        step.cut_to(limit as usize * BYTES_PER_TOKEN);
    }
    let written: usize = step.parts.iter_mut().filter_map(Part::text_mut).map(|text| text.len()).sum();
    let (input, output) = step.usage.unwrap_or((request.tokens(), written.div_ceil(BYTES_PER_TOKEN) as u64));
    let usage = Usage { input, cached: step.cached, output };
    let (content_type, mut encoder): (_, Box<dyn Encoder + '_>) = match request.dialect {
        Dialect::Anthropic => ("text/event-stream", Box::new(anthropic::Messages::new(request))),
        Dialect::Responses => ("text/event-stream", Box::<responses::Responses>::default()),
        Dialect::Chat => ("text/event-stream", Box::<chat::Chat>::default()),
        Dialect::Ollama => ("application/x-ndjson", Box::new(ollama::Ollama)),
    };

    let mut head = Response::new(200, content_type, "");
    head.headers.extend(step.headers);
    out.begin(&head);
    encoder.begin(out, usage);
    let (keep_alives, interval) = step.keep_alives;
    for _ in 0..keep_alives {
        encoder.keep_alive(out);
        out.flush()?;
        std::thread::sleep(interval);
    }
    for part in &step.parts {
        match part {
            Part::Text(text) => encoder.text(out, text),
            Part::Reasoning(text) => encoder.reasoning(out, text),
            Part::Call { tool, arguments } => {
                encoder.call(out, &format!("call_{}", calls.fetch_add(1, SeqCst) + 1), tool, arguments);
            }
            Part::Pause(barrier) => {
                out.flush()?;
                barrier.pass();
            }
        }
    }
    let has_calls = step.parts.iter().any(|part| matches!(part, Part::Call { .. }));
    match &step.ending {
        Ending::Natural => encoder.end(out, if has_calls { Stop::Calls } else { Stop::Finished }, usage),
        Ending::Length => encoder.end(out, Stop::Length, usage),
        Ending::Reason(reason) => encoder.end(out, Stop::Other(reason), usage),
        Ending::Error { kind, message } => encoder.error(out, kind, message),
        Ending::Cut => return out.cut(),
        Ending::Stall => return out.stall(),
    }
    out.end()
}
