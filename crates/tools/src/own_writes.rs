//! The files that the model wrote, across a hook that may rewrite them, as a formatter does.

use signoff_protocol::Place;
use signoff_workspace::{Fingerprint, diff};

use crate::Context;

/// For the diffs of one note.
const MAX_SHOWN_BYTES: usize = 4_000;
/// Each is read before and after every hook, so larger ones count only while they are the latest.
const MAX_FILE_BYTES: u64 = 1_000_000;

/// Those that still hold what the model knows them to hold, latest first.
pub struct OwnWrites(Vec<Written>);

struct Written {
    place: Place,
    text: String,
    fingerprint: Fingerprint,
    is_latest: bool,
}

impl OwnWrites {
    pub fn before_hook(context: &Context) -> Self {
        let unchanged = |(index, place): (usize, Place)| {
            let is_latest = index == 0;
            place.real.metadata().ok().filter(|file| is_latest || file.len() <= MAX_FILE_BYTES)?;
            let (text, fingerprint) = context.workspace.read_text(&place).ok()?;
            (context.seen.last(&place) == Some(fingerprint)).then_some(Written { place, text, fingerprint, is_latest })
        };
        Self(context.seen.written().into_iter().enumerate().filter_map(unchanged).collect())
    }

    /// Tells the model what has changed, after which it may write those files again.
    ///
    /// A save of the user's in that moment looks the same. So a file whose change is too long to show stays stale,
    /// unless it is the one that was written last.
    pub fn after_hook(self, context: &Context) -> Option<String> {
        let (mut notes, mut room) = (Vec::new(), MAX_SHOWN_BYTES);
        for Written { place, text: before, fingerprint, is_latest } in self.0 {
            let Ok((after, now)) = context.workspace.read_text(&place) else { continue };
            if now == fingerprint {
                continue;
            }
            let name = context.workspace.display(&place.named);
            let hunks = diff(&name, Some(before.as_bytes()), Some(after.as_bytes())).hunks;
            let is_shown = hunks.len() <= room && (context.may_read)(&place);
            if is_shown || is_latest {
                context.seen.note(&place, now);
            }
            if is_shown {
                room -= hunks.len();
                notes.push(format!("A hook has changed {name}:\n{}", hunks.trim_end()));
            } else {
                notes.push(format!("A hook has changed {name}. Read it again before you edit it."));
            }
        }
        (!notes.is_empty()).then(|| notes.join("\n"))
    }
}
