//! Adding a challenge's tests to the user's files.

use signoff_protocol::ChallengeTest;
use signoff_workspace::{Tracker, Workspace};

use crate::background::blocking;
use crate::halt::Flow;
use crate::journal::Journal;
use crate::worksite::{Origin, Worksite};

/// Whether writing `test` would lose no line of a file that has its name.
pub(crate) fn can_keep(workspace: &Workspace, test: &ChallengeTest) -> bool {
    let Ok((present, _)) = workspace.read_text(&workspace.resolve(&test.path)) else {
        return !workspace.exists(&test.path);
    };
    let mut lines = test.content.lines();
    present.lines().all(|line| lines.any(|own| own == line))
}

/// The user has asked for them, so they need no further consent.
pub(crate) async fn keep_tests(journal: &Journal, worksite: &Worksite) -> Flow<Vec<String>> {
    let mut kept = Vec::new();
    for test in journal.read(|state| state.challenge.clone()).into_iter().flat_map(|challenge| challenge.tests) {
        let (workspace, path) = (worksite.workspace().clone(), test.path.clone());
        let place = workspace.resolve(&path);
        if !can_keep(&workspace, &test)
            || !place.real.starts_with(workspace.root())
            || !worksite.gate.read().may_write(&place)
        {
            journal.warn(format!("{path} was not added, since another file has that name or a rule forbids it."))?;
            continue;
        }
        let origin = Origin::FileTool(vec![place.real.clone()]);
        let write = move || workspace.prepare_write(&place, &test.content, None)?.commit();
        worksite.change(origin, async |_| Ok(blocking(write).await?)).await?;
        kept.push(path);
    }
    let own = worksite.open_changes().into_iter().filter(|file| kept.contains(&file.path));
    worksite.settle(own.collect(), Tracker::accept).await.map(|()| kept)
}
