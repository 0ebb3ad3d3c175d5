//! Calls' ids that are new, and that every service will take back.

use std::collections::HashSet;

use serde_json::Value;
use signoff_protocol::{Message, Part, calls_of};

use crate::dialect::is_identifier;

/// OpenAI's limit. Mistral's stricter rule is met on the wire.
const MAX_CALL_ID: usize = 40;

/// Gives each call arguments and a fit id. `seen` holds the ids of earlier replies, which `history` may have lost.
pub(crate) fn finish_calls(parts: &mut [Part], history: &[Message], seen: &mut HashSet<String>) {
    let is_in_history = |id: &str| {
        history.iter().any(|message| match message {
            Message::Assistant { parts, .. } => calls_of(parts).any(|call| call.id == id),
            _ => false,
        })
    };
    let mut renamed = Vec::new();
    for part in parts.iter_mut() {
        let Part::Call(call) = part else { continue };
        if !is_identifier(&call.id, MAX_CALL_ID) || is_in_history(&call.id) || !seen.insert(call.id.clone()) {
            let new = format!("call_{:016x}", fastrand::u64(..));
            renamed.push((std::mem::replace(&mut call.id, new.clone()), new));
        }
        if call.arguments.trim().is_empty() {
            call.arguments = "{}".into();
        }
    }
    renamed.retain(|(old, _)| calls_of(parts).all(|call| call.id != *old));
    // OpenRouter finds the call for each of Gemini's thought signatures by its id.
    for part in parts {
        let Part::Reasoning { opaque: Some(Value::Array(details)), .. } = part else { continue };
        for detail in details {
            if let Some((_, new)) = renamed.iter().find(|(old, _)| detail["id"] == *old) {
                detail["id"] = new.as_str().into();
            }
        }
    }
}
