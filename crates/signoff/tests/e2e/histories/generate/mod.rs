//! Makes up the next step of a history, from a seed and from what the model says the workspace holds.
//!
//! Every line that anyone writes is new, and says who wrote it. All have one length, so sizes give no change away.

pub mod draft;
mod operations;
mod turn;
pub mod workspace;

use fastrand::Rng;

use super::history::{Save, Step};
use super::model::{Expected, Model};
use super::tree::{Node, Tree, is_history, is_spacer, is_within};

pub struct Generator {
    random: Rng,
    has_git: bool,
    /// Whether to use `redo`, `undo --skip`, and an undo that goes back past another.
    goes_further_back: bool,
    names_given: u32,
    turns_left: u32,
    /// Saves, undos, redos and rewinds before the next turn, or the end.
    others_left: u32,
    /// Paths that the agent has changed. Coming back to them makes for merges and conflicts.
    favourites: Vec<String>,
    has_two_runs: bool,
}

impl Generator {
    pub fn new(mut random: Rng, has_git: bool, goes_further_back: bool) -> Self {
        // A turn costs five times as much as any other step.
        let turns_left = random.choice([1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 2, 3]).unwrap();
        let (names_given, others_left, favourites, has_two_runs) = Default::default();
        Self { random, has_git, goes_further_back, names_given, turns_left, others_left, favourites, has_two_runs }
    }

    /// The next step, which the model has then been told of, and what must come of it.
    pub fn next(&mut self, model: &mut Model) -> Option<(Step, Expected)> {
        while self.others_left > 0 {
            self.others_left -= 1;
            if let Some(step) = self.step_between_turns(model) {
                let expected = model.take(&step);
                return Some((step, expected));
            }
        }
        self.turns_left = self.turns_left.checked_sub(1)?;
        let (turn, expected) = self.turn(model);
        self.others_left = if self.turns_left == 0 { self.random.u32(2..=4) } else { self.random.u32(0..=2) };
        Some((Step::Turn(turn), Expected::Turns(expected)))
    }

    fn step_between_turns(&mut self, model: &Model) -> Option<Step> {
        let can_undo = match self.goes_further_back {
            true => model.past.has_work(&model.tree) || self.random.u32(..100) < 15,
            false => model.past.has_work_since_last_undo(&model.tree),
        };
        match self.random.u32(..100) {
            0..30 => self.save(&model.tree).map(Step::Save),
            30..60 if self.goes_further_back && model.past.can_redo(&model.tree) => Some(Step::Redo),
            30..75 if self.goes_further_back && model.past.is_blocked(&model.tree) => Some(Step::Skip),
            88.. if can_undo => {
                let session = self.random.usize(..model.sessions.len());
                Some(Step::Rewind { session, turn: self.random.usize(1..=model.sessions[session].turns.len()) })
            }
            _ => can_undo.then_some(Step::Undo),
        }
    }

    fn save(&mut self, tree: &Tree) -> Option<Save> {
        let (path, node) = match self.random.u32(..100) {
            0..75 => return self.line_of(tree).map(|(path, index)| self.save_line(tree, path, index)),
            75..92 => Some(self.new_document("user-")).map(|(path, node)| (path, Some(node)))?,
            _ => (self.file(tree, |node| node.lines().is_some()).filter(|path| operations::may_go(path))?, None),
        };
        Some(Save { path, node, by_renaming: self.random.bool() })
    }

    fn save_line(&mut self, tree: &Tree, path: String, index: usize) -> Save {
        let node = tree[&path].with_line(index, &self.fresh_line("user-"));
        Save { path, node: Some(node), by_renaming: self.random.bool() }
    }

    /// A file or link to work on.
    fn file(&mut self, tree: &Tree, fits: impl Fn(&Node) -> bool) -> Option<String> {
        let is_off_limits =
            |path: &str| path == ".gitignore" || is_history(path) || is_within(path, "out") || path.contains("/rows/");
        let files = tree.iter().filter(|(path, node)| !is_off_limits(path) && fits(node));
        let weight = |(path, node): (&String, &Node)| match self.favourites.contains(path) {
            true => 8,
            false if node.lines().is_none() => 3,
            false => 1,
        };
        let lots: Vec<_> = files.flat_map(|file| std::iter::repeat_n(file.0, weight(file))).collect();
        self.random.choice(lots).cloned()
    }

    /// A text file, and the index of a line in it that may change.
    fn line_of(&mut self, tree: &Tree) -> Option<(String, usize)> {
        let path = self.file(tree, |node| node.lines().is_some())?;
        let lines = tree[&path].lines()?;
        let indices: Vec<_> = (0..lines.len()).filter(|index| !is_spacer(lines[*index])).collect();
        Some((path, self.random.choice(indices)?))
    }

    /// `author` has five letters.
    fn fresh_line(&mut self, author: &str) -> String {
        self.names_given += 1;
        format!("{author}{:03}", self.names_given)
    }

    fn fresh_name(&mut self, folder: &str, ending: &str) -> String {
        self.names_given += 1;
        format!("{folder}n{:03}{ending}", self.names_given)
    }
}
