//! A scratch workspace, home folder and scripted model, and the real binary run among them.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use crate::process::json_lines;
use crate::{Dialect, MODEL, Model, Run, Running, Step};

/// The key of the provider `test`.
pub const API_KEY: &str = "dummy-key-0123456789abcdef";

/// Every hosted provider, and GitHub, is pointed at the scripted server, so no test can reach a real one.
const BASE_URLS: [(&str, &str); 6] = [
    ("ANTHROPIC_BASE_URL", ""),
    ("OPENAI_BASE_URL", "/v1"),
    ("OPENROUTER_BASE_URL", "/v1"),
    ("DEEPSEEK_BASE_URL", "/v1"),
    ("GEMINI_BASE_URL", "/v1"),
    ("GITHUB_API_URL", "/github"),
];

const GIT_CONFIG: &str = "[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n";

/// Whether the binary under test is release 0.1, which refuses the settings and commands that came later.
pub fn is_first_release() -> bool {
    std::env::var_os("SIGNOFF_TEST_BIN_IS_0_1").is_some()
}

pub struct Project {
    pub model: Model,
    binary: PathBuf,
    root: PathBuf,
    home: PathBuf,
    dialect: Dialect,
    configs: Vec<String>,
    provider_config: String,
    env: BTreeMap<String, OsString>,
    user: Option<u32>,
    /// Besides the user's own.
    group: Option<u32>,
    scratch: TempDir,
}

impl Project {
    /// An empty folder without git. The user's settings choose `test/scripted`, in the Chat dialect.
    pub fn new(binary: impl Into<PathBuf>) -> Self {
        let scratch = crate::scratch::folder("signoff-test-");
        let base = scratch.path().canonicalize().unwrap();
        let mut project = Self {
            model: Model::start([]),
            binary: binary.into(),
            root: base.join("project"),
            home: base.join("home"),
            dialect: Dialect::Chat,
            configs: Vec::new(),
            provider_config: String::new(),
            env: BTreeMap::new(),
            user: None,
            group: None,
            scratch,
        };
        for folder in [&project.root, &project.state(), &project.outside()] {
            fs::create_dir_all(folder).unwrap();
        }
        project.write(project.home.join(".gitconfig"), GIT_CONFIG);
        let url = project.model.url();
        project.env.extend(BASE_URLS.map(|(name, path)| (name.to_owned(), format!("{url}{path}").into())));
        let (home, state) = (project.home.clone(), project.state());
        project
            .env("PATH", std::env::var_os("PATH").unwrap_or_default())
            .env("HOME", home)
            .env("SIGNOFF_HOME", state)
            .env("SIGNOFF_NO_DISCOVERY", "1")
            .env("TEST_API_KEY", API_KEY)
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .with_settings_saved()
    }

    pub fn file(self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> Self {
        self.write(path, content);
        self
    }

    /// Makes it a repository, if it is not one, and commits everything so far.
    pub fn git(self) -> Self {
        self.sh("git init -q --template= && git add -A && git commit -q --allow-empty -m Start");
        self
    }

    pub fn script(self, steps: impl IntoIterator<Item = Step>) -> Self {
        self.model.push(steps);
        self
    }

    pub fn dialect(self, dialect: Dialect) -> Self {
        Self { dialect, ..self }.with_settings_saved()
    }

    /// Adds to the user's `config.toml`. Keys ahead of the first table are top-level.
    pub fn config(mut self, toml: &str) -> Self {
        self.configs.push(format!("\n{toml}\n"));
        self.with_settings_saved()
    }

    /// Adds keys to `[provider.test]`.
    pub fn provider_config(mut self, toml: &str) -> Self {
        self.provider_config += &format!("{toml}\n");
        self.with_settings_saved()
    }

    pub fn unconfigured(self) -> Self {
        fs::remove_file(self.state().join("config.toml")).unwrap();
        self
    }

    pub fn env(mut self, name: &str, value: impl Into<OsString>) -> Self {
        self.env.insert(name.to_owned(), value.into());
        self
    }

    /// Hands everything so far to a user without privileges, who runs all that follows. Only root can do this.
    pub fn unprivileged(mut self) -> Self {
        const NOBODY: u32 = 65534;
        self.sh(&format!("chown -R {NOBODY}:{NOBODY} '{}'", self.scratch.path().display()));
        // Root's own folders, where the binary and its toolchains may be, are closed to that user.
        let binary = self.scratch.path().join("signoff");
        fs::hard_link(&self.binary, &binary).or_else(|_| fs::copy(&self.binary, &binary).map(drop)).unwrap();
        (self.binary, self.user) = (binary, Some(NOBODY));
        self.env("PATH", "/usr/bin:/bin")
    }

    /// The same, but the workspace belongs to a group of that user's which is not their first, as on a shared server.
    pub fn unprivileged_in_a_group(self) -> Self {
        const TEAM: u32 = 65533;
        let project = Self { group: Some(TEAM), ..self.unprivileged() };
        project.sh(&format!("chgrp -R {TEAM} . && chmod -R g+w . && find . -type d -exec chmod g+s {{}} +"));
        project
    }

    fn with_settings_saved(self) -> Self {
        let (mut keys, tables): (String, String) =
            self.configs.iter().map(|toml| toml.split_at(toml.find("\n[").unwrap_or(toml.len()))).unzip();
        if !keys.contains("\nmodel =") {
            keys += &format!("model = \"test/{MODEL}\"\n");
        }
        // Proof runs each check several times more, so only its own tests turn it on.
        if !keys.contains("\nproof_seconds =") && !is_first_release() {
            keys += "proof_seconds = 0\n";
        }
        let (dialect, url, more) = (self.dialect.name(), self.model.base_url(self.dialect), &self.provider_config);
        let provider = format!("dialect = \"{dialect}\"\nbase_url = \"{url}\"\napi_key_env = \"TEST_API_KEY\"\n{more}");
        self.write(self.state().join("config.toml"), format!("{keys}[provider.test]\n{provider}{tables}"));
        self
    }

    pub fn binary(&self) -> &Path {
        &self.binary
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn home(&self) -> &Path {
        &self.home
    }

    /// `SIGNOFF_HOME`.
    pub fn state(&self) -> PathBuf {
        self.home.join("signoff")
    }

    /// An empty folder next to the workspace.
    pub fn outside(&self) -> PathBuf {
        self.root.with_file_name("outside")
    }

    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.root.join(path)
    }

    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    #[track_caller]
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        let path = self.path(path);
        fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
    }

    pub fn exists(&self, path: impl AsRef<Path>) -> bool {
        self.path(path).symlink_metadata().is_ok()
    }

    /// Every file of the workspace outside `.git`, with its content.
    pub fn tree(&self) -> BTreeMap<String, Vec<u8>> {
        let entry = |path: PathBuf| {
            (path.strip_prefix(&self.root).unwrap().display().to_string(), fs::read(&path).unwrap_or_default())
        };
        files_under(&self.root).into_iter().map(entry).collect()
    }

    /// Runs a script in the workspace, as the user would. It must succeed.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        let output = self.program(Path::new("sh"), &["-ec", script]).output().unwrap();
        assert!(output.status.success(), "`{script}` failed: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).into_owned()
    }

    /// The whole environment that the binary gets.
    pub fn environment(&self) -> Vec<(String, OsString)> {
        self.env.clone().into_iter().collect()
    }

    pub fn command(&self, args: &[&str]) -> Command {
        self.program(&self.binary, args)
    }

    fn program(&self, program: &Path, args: &[&str]) -> Command {
        let mut command = Command::new(self.group.map_or(program, |_| Path::new("setpriv")));
        match (self.user, self.group) {
            (Some(user), Some(group)) => {
                command.args([format!("--reuid={user}"), format!("--regid={user}"), format!("--groups={group}")]);
                command.arg(program);
            }
            (Some(user), None) => _ = command.uid(user).gid(user),
            (None, _) => {}
        }
        command.args(args).current_dir(&self.root).env_clear().envs(&self.env);
        command
    }

    #[track_caller]
    pub fn run(&self, args: &[&str]) -> Run {
        self.run_with_input(args, "")
    }

    #[track_caller]
    pub fn run_with_input(&self, args: &[&str], input: impl AsRef<[u8]>) -> Run {
        let rejected_earlier = self.model.rejections().len();
        let mut running = self.spawn_with_input(args);
        running.send_bytes(input.as_ref());
        let mut run = running.finish();
        run.rejections = self.model.rejections().split_off(rejected_earlier);
        run
    }

    /// Starts the binary with nothing on its input.
    pub fn spawn(&self, args: &[&str]) -> Running {
        let mut running = self.spawn_with_input(args);
        running.close_input();
        running
    }

    /// Starts the binary with its input open, for [`Running::send`].
    pub fn spawn_with_input(&self, args: &[&str]) -> Running {
        Running::start(self.command(args))
    }

    /// The session logs, oldest first.
    pub fn log_files(&self) -> Vec<PathBuf> {
        let mut logs = files_under(&self.state());
        logs.retain(|path| path.extension().is_some_and(|extension| extension == "ndjson"));
        logs.sort_by_key(|path| path.metadata().and_then(|metadata| metadata.modified()).ok());
        logs
    }

    /// The stored events of the session that was last written to.
    #[track_caller]
    pub fn log(&self) -> Vec<Value> {
        json_lines(&self.read(self.log_files().pop().expect("no session was stored")))
    }
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten().filter(|entry| entry.file_name() != ".git");
    let is_folder = |entry: &fs::DirEntry| entry.file_type().is_ok_and(|kind| kind.is_dir());
    entries.flat_map(|entry| if is_folder(&entry) { files_under(&entry.path()) } else { vec![entry.path()] }).collect()
}
