//! `signoff undo`.

use serde_json::json;
use signoff_protocol::{Event, counted};
use signoff_workspace::{Undone, Workspace};

use crate::exit::{Exit, Failure};
use crate::launch::Launch;
use crate::output;

pub fn run(launch: &Launch, yes: bool) -> Result<Exit, Failure> {
    let (workspace, state) = (Workspace::open(&launch.settings.workspace).map_err(Failure::usage)?, launch.state());
    let (files, conflicts) = signoff_workspace::undo_preview(&workspace, &state).map_err(Failure::failed)?;
    if launch.json {
        output::print_json(&json!({"type": "undo_preview", "files": files, "conflicts": conflicts}))?;
    } else {
        files.iter().try_for_each(|file| output::print(&output::diff(file)))?;
        conflicts.iter().try_for_each(|conflict| output::print(&conflict_line(conflict)))?;
    }
    if files.is_empty() {
        output::note(if conflicts.is_empty() { "There is nothing to undo." } else { "Nothing was undone." });
        return Ok(if conflicts.is_empty() { Exit::Done } else { Exit::Failed });
    }
    match if yes { Some(true) } else { output::confirm("Make these changes?") } {
        Some(true) => {}
        Some(false) => return Ok(Exit::Done),
        None => {
            output::note("Nothing was undone. To make these changes, run `signoff undo --yes`.");
            return Ok(Exit::NeedsPerson);
        }
    }

    let Undone { restored, conflicts: met } = signoff_workspace::undo(&workspace, &state).map_err(Failure::failed)?;
    let exit = if met.is_empty() { Exit::Done } else { Exit::Failed };
    if launch.json {
        output::print_json(&Event::Undone { restored, conflicts: met })?;
    } else {
        met.iter().filter(|new| !conflicts.contains(new)).try_for_each(|new| output::print(&conflict_line(new)))?;
        output::print(&format!("Restored {}. Another undo brings the changes back.", counted(restored.len(), "file")))?;
    }
    Ok(exit)
}

fn conflict_line(conflict: &str) -> String {
    format!("{} {}", output::paint(output::YELLOW, "conflict, left as it is:"), output::one_line(conflict))
}
