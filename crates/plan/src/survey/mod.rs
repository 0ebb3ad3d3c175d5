//! What the architect is shown of a repository: a map, and the files that bear most on the task.

mod rank;

use signoff_workspace::{Fingerprint, MayRead, Workspace};

/// The map gets this part of the budget, and the files the rest.
const MAP_SHARE: usize = 5;
/// A plan rarely turns on more, and each one costs tokens.
const MAX_SHOWN: usize = 20;
/// Related files that did not fit are named, so that a second phase knows where to look.
const MAX_RELATED: usize = 15;
/// A file that scores below this part of the best one is left out, unless the whole repository fits.
const MIN_RELATIVE_SCORE: f64 = 0.15;
/// For a file's name and fences.
const FRAME_BYTES: usize = 20;

#[derive(Debug, Default)]
pub struct Survey {
    /// A path a line; in a large tree, folders stand for their files.
    pub map: String,
    /// Whole files, the most relevant first.
    pub shown: Vec<Shown>,
    /// Relevant files that are not shown.
    pub related: Vec<String>,
}

#[derive(Debug)]
pub struct Shown {
    pub path: String,
    pub text: String,
    pub fingerprint: Fingerprint,
    pub is_test: bool,
}

impl Survey {
    /// Blocks while it reads the tree. The paths and texts take at most `max_bytes` together.
    pub fn take(workspace: &Workspace, task: &str, max_bytes: usize, may_read: MayRead) -> Self {
        let map = workspace.list(&workspace.resolve(""), None, max_bytes / MAP_SHARE, may_read).unwrap_or_default();
        let mut room = max_bytes.saturating_sub(map.len());
        let mut survey = Self { map, ..Self::default() };

        let ranked = rank::rank(workspace, task);
        let cost = |file: &rank::Ranked| file.bytes + file.path.len() + FRAME_BYTES;
        let all_fit = ranked.len() <= MAX_SHOWN && ranked.iter().map(cost).sum::<usize>() <= room;
        let readable = ranked.iter().map(|file| (file, workspace.resolve(&file.path)));
        let readable = readable.filter(|(_, place)| place.real.starts_with(workspace.root()) && may_read(place));
        let candidates: Vec<_> = readable.take(MAX_SHOWN + MAX_RELATED).collect();
        let least = candidates.iter().map(|(file, _)| file.score).fold(f64::EPSILON, f64::max) * MIN_RELATIVE_SCORE;
        let relevant = candidates.into_iter().filter(|(file, _)| all_fit || file.is_mentioned || file.score >= least);

        for (file, place) in relevant {
            let path = file.path.clone();
            let fits = survey.shown.len() < MAX_SHOWN && cost(file) <= room;
            match fits.then(|| workspace.read_text(&place)) {
                Some(Ok((text, fingerprint))) if text.len() + path.len() <= room => {
                    room = room.saturating_sub(text.len() + path.len() + FRAME_BYTES);
                    survey.shown.push(Shown { is_test: crate::flags::is_test_file(&path), path, text, fingerprint });
                }
                None if survey.related.len() < MAX_RELATED && path.len() < room => {
                    room -= path.len() + 1;
                    survey.related.push(path);
                }
                _ => {}
            }
        }
        survey
    }
}
