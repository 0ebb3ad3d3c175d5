//! What must follow a command, once nothing is left of it.

use std::sync::atomic::Ordering;

use signoff_protocol::Confinement;

use crate::denial::Evidence;
use crate::scratch::Scratch;
use crate::session::Session;
use crate::setup::Setup;
use crate::{Finished, Job, Kind};

pub(crate) fn tidy(
    session: &Session,
    scratch: &Scratch,
    job: &Job,
    kind: &Kind,
    setup: Setup,
    mut finished: Finished,
) -> Finished {
    if job.confinement != Confinement::ReadOnly {
        session.discard_kept_output();
    }
    let command = job.command.trim_end();
    if matches!(kind, Kind::Foreground) && (command.ends_with('&') || command.starts_with("nohup ")) {
        finished.notes.push("What a command leaves running ends with it. Use run_in_background instead.".into());
    }
    if setup.loan.is_some() && !finished.succeeded() && finished.output.contains("cross-device link") {
        finished.notes.push("In a draft, move a folder with `mv`; `git mv` and rename() cannot.".into());
    }
    if setup.layer.is_some()
        && ["Value too large for defined data type", "EOVERFLOW"].iter().any(|sign| finished.output.contains(sign))
    {
        session.lacks_overlay.store(true, Ordering::Relaxed);
        finished.notes.push("A throwaway view cannot take a file of another user or group, so from now on build output goes to $TMPDIR. Run it again.".into());
    }
    let Some((backend, view)) = session.backend().zip(setup.view.map(crate::hiding::with_refusals)) else {
        // It was allowed to change anything.
        session.accept_protected();
        return finished;
    };

    if let Some((mut layer, generation)) = setup.layer {
        let review = layer.review(&view.workspace);
        finished.dropped = review.dropped;
        // A build that was cut short may have left half a file that looks fresh.
        if !review.is_tainted && finished.exit_code.is_some() {
            session.take_back(layer, generation);
        }
    }
    for (path, restored) in setup.baseline.iter().flat_map(|baseline| baseline.lock().restore(&scratch.output())) {
        let outcome = match restored {
            Ok(Some(kept)) => format!("was put back; the changed version is {}", kept.display()),
            Ok(None) => "was put back".into(),
            Err(error) => format!("could not be put back ({error}); check it before it is used"),
        };
        finished.put_back.push(format!(
            "{} is protected and changed while a command ran. It {outcome}. Changing it takes access: \"host\".",
            view.name(&path)
        ));
    }
    let listening = &|| backend.closed_ports();
    Evidence { command, tier: backend.tier(), view: &view, listening }.explain(&mut finished);
    finished
}
