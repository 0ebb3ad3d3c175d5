//! `signoff undo` and `signoff redo`.

use clap::Args;
use serde_json::json;
use signoff_protocol::{Event, UndoPreview, abridge, counted};
use signoff_workspace::{Error, Undo, Undone, Workspace};

use crate::exit::{Exit, Failure};
use crate::launch::Launch;
use crate::output::{self, YELLOW};

#[derive(Args, Default)]
pub struct Options {
    /// Revert without asking
    #[arg(short, long)]
    yes: bool,
    /// Leave this file or folder as it is
    #[arg(long, value_name = "PATH")]
    except: Vec<String>,
    /// Leave the last turn as it is, and go on to the one before
    #[arg(long)]
    skip: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
enum Direction {
    Undo,
    Redo,
}

pub fn undo(launch: &Launch, options: &Options) -> Result<Exit, Failure> {
    let undo = Undo::last_turn(&workspace(launch)?, &launch.state());
    if options.skip {
        undo.skip(None).map_err(Failure::failed)?;
    }
    offer(&undo, Direction::Undo, options, launch.json)
}

pub fn redo(launch: &Launch, yes: bool) -> Result<Exit, Failure> {
    let redo = Undo::last_undo(&workspace(launch)?, &launch.state());
    offer(&redo, Direction::Redo, &Options { yes, ..Options::default() }, launch.json)
}

fn workspace(launch: &Launch) -> Result<Workspace, Failure> {
    Workspace::open(&launch.settings.workspace).map_err(Failure::usage)
}

/// Shows and asks, until what was agreed to is what can be done.
fn offer(undo: &Undo, direction: Direction, options: &Options, json: bool) -> Result<Exit, Failure> {
    loop {
        let mut preview = undo.preview().map_err(Failure::failed)?;
        let is_empty = preview.files.is_empty();
        preview.files.retain(|file| !options.except.iter().any(|path| is_within(&file.path, path)));
        show(&preview, direction, json)?;
        if is_empty {
            return Ok(explain_empty(&preview, direction));
        }
        match if options.yes { Some(true) } else { output::confirm("Make these changes?") } {
            Some(true) => {}
            Some(false) => return Ok(Exit::Done),
            None => {
                output::note(&format!("Nothing was changed. To make these changes, run `signoff {direction} --yes`."));
                return Ok(Exit::NeedsPerson);
            }
        }
        let except = [options.except.clone(), if options.yes { Vec::new() } else { users_own(&preview) }].concat();
        match undo.carry_out(Some(&preview.token), &except) {
            Ok(undone) => return report(undone, &preview, direction, json),
            Err(Error::StalePreview) if !options.yes => output::note("That has changed meanwhile. Now it would be:"),
            Err(error @ Error::NotInPreview(_)) => return Err(Failure::usage(error)),
            Err(error) => return Err(Failure::failed(error)),
        }
    }
}

fn is_within(path: &str, folder: &str) -> bool {
    std::path::Path::new(path).starts_with(folder.trim_start_matches("./"))
}

fn show(preview: &UndoPreview, direction: Direction, json: bool) -> std::io::Result<()> {
    if json {
        let (mut line, mut preview) = (json!({"type": format!("{direction}_preview")}), preview.clone());
        if let Some(fingerprint) = abridge(&mut preview.files) {
            line["abridged"] = fingerprint.into();
        }
        line.as_object_mut()
            .into_iter()
            .zip(json!(preview).as_object())
            .for_each(|(line, all)| line.extend(all.clone()));
        return output::print_json(&line);
    }
    preview.files.iter().try_for_each(|file| output::print(&output::diff(file)))?;
    preview.unsure.iter().try_for_each(|path| output::print(&remark("may hold a change of yours:", path)))?;
    preview.conflicts.iter().try_for_each(|conflict| output::print(&conflict_line(conflict)))?;
    preview.notes.iter().try_for_each(|note| output::print(&remark("note:", note)))
}

fn explain_empty(preview: &UndoPreview, direction: Direction) -> Exit {
    if preview.blocked {
        output::note("This turn cannot be undone. `signoff undo --skip` leaves it, and goes on to the one before.");
    } else if preview.conflicts.is_empty() && preview.notes.is_empty() {
        output::note(&format!("There is nothing to {direction}."));
    } else {
        output::note("Nothing was changed.");
    }
    if preview.conflicts.is_empty() && !preview.blocked { Exit::Done } else { Exit::Failed }
}

/// Asks about each file whose change may not be the agent's.
fn users_own(preview: &UndoPreview) -> Vec<String> {
    let is_shown = |path: &&String| preview.files.iter().any(|file| file.path == **path);
    let unsure: Vec<&String> = preview.unsure.iter().filter(is_shown).collect();
    let question = "Nothing saw who wrote some of them. Did you save any yourself while a command ran?";
    if unsure.is_empty() || output::confirm(question) != Some(true) {
        return Vec::new();
    }
    let is_theirs = |path: &&String| output::confirm(&format!("Keep {}?", output::one_line(path))) == Some(true);
    unsure.into_iter().filter(is_theirs).cloned().collect()
}

fn report(undone: Undone, preview: &UndoPreview, direction: Direction, json: bool) -> Result<Exit, Failure> {
    let Undone { restored, conflicts } = undone;
    let exit = if conflicts.is_empty() { Exit::Done } else { Exit::Failed };
    if json {
        output::print_json(&Event::Undone { restored, conflicts, redo: direction == Direction::Redo })?;
        return Ok(exit);
    }
    let mut new = conflicts.iter().filter(|conflict| !preview.conflicts.contains(conflict));
    new.try_for_each(|conflict| output::print(&conflict_line(conflict)))?;
    let files = counted(restored.len(), "file");
    output::print(&match direction {
        Direction::Undo => format!("Restored {files}. `signoff redo` brings the changes back."),
        Direction::Redo => format!("Redone: the changes to {files} are back."),
    })?;
    Ok(exit)
}

fn conflict_line(conflict: &str) -> String {
    remark("conflict, left as it is:", conflict)
}

fn remark(label: &str, text: &str) -> String {
    format!("{} {}", output::paint(YELLOW, label), output::one_line(text))
}
