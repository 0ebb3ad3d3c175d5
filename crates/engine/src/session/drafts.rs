//! A front end's commands about drafts and the challenge.

use std::path::Path;
use std::sync::Arc;

use signoff_protocol::{DraftCard, DraftChoice, DraftResponse, FileDiff, Refusal, Resolver, Task};

use super::control::Session;
use super::parts::Parts;
use crate::input::Input;
use crate::shelf::{Shelf, ShelfError};
use crate::state::Subject;

pub(super) fn take_response(parts: &Parts, request_id: String, response: DraftResponse) -> Result<(), Refusal> {
    let mut journal = parts.journal.lock();
    let Subject::Draft(card) = journal.open_subject(&request_id)? else {
        return Err(Refusal::invalid("that request is not a draft; answer it with approval_response or plan_response"));
    };
    let response = fitted_to(&card, response, &Shelf::of(&parts.settings))?;
    Ok(journal.resolve_draft(request_id, Resolver::Person, response)?)
}

pub(super) fn open(session: &Arc<Session>, id: Option<String>, response: Option<DraftResponse>) -> Result<(), Refusal> {
    let shelf = Shelf::of(&session.parts.settings);
    let found = shelf.find(id.as_deref())?;
    if found.in_use {
        return Err(ShelfError::InUse(found.draft_id).into());
    }
    let card = shelf.manifest(&found.draft_id)?.card;
    let response = response.map(|response| fitted_to(&card, response, &shelf)).transpose()?;
    session.start(Task::Draft { draft_id: found.draft_id, response }, None)
}

pub(super) fn keep_tests(session: &Arc<Session>) -> Result<(), Refusal> {
    match session.parts.journal.read(|state| state.challenge.as_ref().is_some_and(|it| !it.tests.is_empty())) {
        true => session.start(Task::KeepTests, None),
        false => Err(Refusal::invalid("no challenge has written tests in this session")),
    }
}

/// A file that was meant to stay out must never go in because its name was mistyped.
fn fitted_to(card: &DraftCard, mut response: DraftResponse, shelf: &Shelf) -> Result<DraftResponse, Refusal> {
    for path in &mut response.except {
        *path = path.trim_start_matches("./").trim_end_matches('/').to_owned();
        let mut names = card.files.iter().flat_map(names_of).chain(&card.dependencies);
        if path.is_empty() || !names.any(|name| Path::new(name).starts_with(&*path)) {
            return Err(Refusal::invalid(format!("the draft does not change `{path}`, so that cannot be left out")));
        }
    }
    // Half of a rename would lose the file, or leave it twice.
    let is_out = |path: &str| response.except.iter().any(|out| Path::new(path).starts_with(out));
    let renames =
        card.files.iter().filter(|file| file.renamed_from.is_some() && names_of(file).any(|name| is_out(name)));
    let other_names: Vec<_> = renames.flat_map(names_of).filter(|name| !is_out(name)).cloned().collect();
    response.except.extend(other_names);

    let can_show =
        |number| card.attempts.iter().any(|it| it.number == number && it.files > 0 && shelf.has(&it.draft_id));
    match response.choice {
        DraftChoice::Revise => Input::new(response.feedback.clone().unwrap_or_default(), Vec::new()).map(|_| response),
        DraftChoice::Switch if !response.attempt.is_some_and(can_show) => {
            Err(Refusal::invalid("there is no such attempt with changes to show"))
        }
        _ => Ok(response),
    }
}

fn names_of(file: &FileDiff) -> impl Iterator<Item = &String> {
    [&file.path].into_iter().chain(&file.renamed_from)
}
