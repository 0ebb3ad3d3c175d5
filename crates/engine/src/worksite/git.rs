//! What the worksite knows of git: what its commands did there, and which ones the sandbox would stop halfway.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use signoff_config::Settings;
use signoff_gate::Scope;
use signoff_gate::shell::{GitCall, git_calls};
use signoff_protocol::{Confinement, Plan, Tier, some_of};
use signoff_workspace::git::{Repository, Story, Writes, is_shared_setting};
use signoff_workspace::{Report, Whereabouts};

use super::site::Worksite;
use crate::background::blocking;
use crate::halt::Flow;

impl Worksite {
    pub async fn git_story(&self, turns: RangeInclusive<u64>) -> Flow<Story> {
        self.ask_tracker(move |tracker| tracker.git_story(turns)).await
    }

    /// Whether a switch to another branch has taken the work that is to be checked out of the tree.
    pub async fn has_left_the_work(&self, turns: RangeInclusive<u64>) -> Flow<bool> {
        Ok(self.git_story(turns.clone()).await?.has_switched()
            && (self.has_hidden_work(turns.clone(), self.plan_in_force().as_ref()).await?
                || self.ask_tracker(move |tracker| tracker.has_git_taken_work(turns)).await?))
    }

    /// Whether one command both did work and left it in a commit or a stash. What strays from `plan` is not its work.
    pub async fn has_hidden_work(&self, turns: RangeInclusive<u64>, plan: Option<&Plan>) -> Flow<bool> {
        let scope = plan.map(|plan| Scope::new(plan, &|_| false));
        let is_work = move |path: &str| scope.as_ref().is_none_or(|scope| scope.is_planned(path));
        self.ask_tracker(move |tracker| tracker.has_hidden_work(turns, is_work)).await
    }

    pub async fn whereabouts(&self, turns: RangeInclusive<u64>) -> Flow<Whereabouts> {
        self.with_tracker(move |tracker| tracker.whereabouts(turns)).await
    }

    /// Why git would get only halfway through `command`, for the model. Such a command is not started.
    pub async fn obstacle_to_git(
        &self,
        settings: &Settings,
        command: &str,
        confinement: Confinement,
    ) -> Option<String> {
        let may_write = matches!(confinement, Confinement::Workspace | Confinement::Network) && self.tier != Tier::None;
        let calls = Some(git_calls(command)).filter(|calls| may_write && !calls.is_empty())?;
        let root = self.workspace().root().to_owned();
        let (call, obstacle) = blocking(move || writes_of(&root, calls))
            .await
            .into_iter()
            .find_map(|(call, top, writes)| Some((call, self.obstacle(settings, &top, writes)?)))?;
        let name = call.words.first().map_or("", String::as_str);
        Some(format!("Nothing was run, since `git {name}` would stop halfway in the sandbox: {obstacle}"))
    }

    fn obstacle(&self, settings: &Settings, top: &Path, writes: Writes) -> Option<String> {
        let (workspace, gate) = (self.workspace(), self.gate.read());
        let listed = |wanted: &dyn Fn(&Path) -> bool| {
            let names: Vec<_> =
                writes.files.iter().filter(|file| wanted(file)).map(|file| workspace.display(file)).collect();
            (!names.is_empty()).then(|| some_of(&names))
        };
        let is_closed = |protected: &PathBuf| !is_shared_setting(protected, workspace.root(), &settings.dirs.home);
        let closed: Vec<_> =
            settings.protected_paths.iter().filter(|it| is_closed(it) && !workspace.root().starts_with(it)).collect();
        let is_own = workspace.git().is_some_and(|git| git.top == top);
        let is_denied =
            |file: &Path| self.tier == Tier::Isolated && file.exists() && !gate.may_write(&workspace.resolve(file));
        let is_outside = |file: &Path| !gate.reaches(file) && !file.starts_with("/tmp");
        if let Some(files) = listed(&is_denied) {
            Some(format!("it changes {files}, which a rule keeps from commands. Leave this command to the user."))
        } else if let Some(files) = listed(&|file| closed.iter().any(|protected| file.starts_with(protected))) {
            Some(format!("it changes {files}, which is protected. Run it with access: \"host\"."))
        } else if writes.settings && is_own {
            let remedy = "Run it with access: \"host\"; a new branch needs none with `--no-track`.";
            Some(format!("it changes .git/config, which is protected. {remedy}"))
        } else {
            let remedy =
                "Run it with access: \"host\", or ask for that folder with request_directory (writable: true).";
            listed(&is_outside).map(|files| format!("it writes outside the workspace, to {files}. {remedy}"))
        }
    }
}

/// A target that only git changed, as one whose conflict was resolved, is not work that was left undone.
pub(crate) fn without_gits_part(mut plan: Plan, report: &Report) -> Plan {
    let is_gits =
        |path: &String| report.touched_by_git.contains(path) && report.files.iter().all(|it| it.path != *path);
    plan.target_files.retain(|target| !is_gits(&target.path));
    plan
}

/// Each call in a repository, with the top of that and what the call writes there.
fn writes_of(root: &Path, calls: Vec<GitCall>) -> Vec<(GitCall, PathBuf, Writes)> {
    let (mut found, mut has_fetched) = (Vec::new(), false);
    for call in calls {
        let Some(git) = root.join(&call.folder).canonicalize().ok().and_then(|it| Repository::discover(&it)) else {
            continue;
        };
        let writes = git.writes_of(&call.words, has_fetched);
        has_fetched |= call.words.first().is_some_and(|name| name == "fetch");
        found.push((call, git.top, writes));
    }
    found
}
