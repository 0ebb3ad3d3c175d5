//! Settings as they load from real files.

mod edits;
mod instructions;
mod layers;
mod library;
mod trust;

use std::fs;
use std::path::PathBuf;

use signoff_config::{Dirs, Env, Error, Overrides, Settings};

const USER: &str = "own/config.toml";
const PROJECT: &str = "repo/.signoff/config.toml";
const LOCAL: &str = "repo/.signoff/config.local.toml";

/// A scratch folder that holds `home`, Signoff's `own` folder and the workspace `repo`.
struct World {
    root: PathBuf,
    workspace: &'static str,
    overrides: Overrides,
    env: Vec<(&'static str, &'static str)>,
    _folder: tempfile::TempDir,
}

fn world(files: &[(&str, &str)]) -> World {
    let folder = tempfile::tempdir().expect("a scratch folder");
    let root = folder.path().canonicalize().expect("a scratch folder");
    let world = World { root, workspace: "repo", overrides: Overrides::default(), env: Vec::new(), _folder: folder };
    world.write("repo/.git/HEAD", "");
    files.iter().for_each(|(path, text)| world.write(path, text));
    world
}

impl World {
    fn path(&self, path: &str) -> PathBuf {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().expect("a parent")).expect("a folder");
        path
    }

    fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(path), content).expect("a written file");
    }

    fn link(&self, path: &str, target: &str) {
        std::os::unix::fs::symlink(self.path(target), self.path(path)).expect("a link");
    }

    fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).expect("a readable file")
    }

    fn dirs(&self) -> Dirs {
        Dirs::new(self.root.join("home"), &self.root.join("own"))
    }

    fn try_load(&self) -> Result<Settings, Error> {
        let env = Env::from_iter(self.env.iter().copied());
        Settings::load_with(&self.dirs(), &self.root.join(self.workspace), &self.overrides, env)
    }

    fn load(&self) -> Settings {
        self.try_load().expect("valid settings")
    }

    fn trusted(&self) -> Settings {
        self.load().trust().expect("a stored record");
        self.load()
    }

    /// `text` without the scratch folder's name.
    fn relative(&self, text: impl ToString) -> String {
        text.to_string().replace(&format!("{}/", self.root.display()), "")
    }
}

fn rules(settings: &Settings) -> Vec<String> {
    settings.rules.iter().map(|rule| format!("{} {}", rule.decision, rule.text)).collect()
}
