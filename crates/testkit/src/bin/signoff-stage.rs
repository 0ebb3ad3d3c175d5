//! A scratch project and its scripted model, for tests that are not written in Rust.
//!
//! The first line of stdin is a [`Scene`]; the first line of stdout says where and with what environment to run
//! Signoff. After that, the line `release` lets paused replies go on, and every line is answered with the text of each
//! request that the model has had. All is removed when stdin ends.

#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

use std::collections::BTreeMap;

use serde::Deserialize;
use signoff_testkit::{Barrier, Project, Step, Value, json};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Scene {
    files: BTreeMap<String, String>,
    config: String,
    replies: Vec<Vec<Piece>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Piece {
    Say(String),
    Think(String),
    Call(String, Value),
    Fail(u16, String),
    Pause,
}

fn main() {
    let mut lines = std::io::stdin().lines().map(Result::unwrap);
    let scene: Scene = serde_json::from_str(&lines.next().unwrap()).unwrap();
    let pause = Barrier::new();
    let add = |step: Step, piece| match piece {
        Piece::Say(text) => step.say(&text),
        Piece::Think(text) => step.think(&text),
        Piece::Call(tool, arguments) => step.call(&tool, arguments),
        Piece::Fail(status, message) => signoff_testkit::http_error(status, &message),
        Piece::Pause => step.pause_at(&pause),
    };
    let steps = scene.replies.into_iter().map(|pieces| pieces.into_iter().fold(Step::default(), add));
    let project = Project::new("signoff").config(&scene.config).script(steps);
    let project = scene.files.iter().fold(project, |project, (path, content)| project.file(path, content)).git();

    let env: BTreeMap<_, _> =
        project.environment().into_iter().map(|(name, value)| (name, value.into_string().unwrap())).collect();
    println!("{}", json!({"cwd": project.root(), "env": env}));
    for line in lines {
        if line == "release" {
            pause.release();
        }
        println!("{}", project.model.requests().iter().map(|request| request.text()).collect::<Value>());
    }
}
