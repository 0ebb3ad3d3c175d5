//! `todo_write`: the model's list of steps, which the user sees and compaction keeps.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use signoff_protocol::{Event, Todo, TodoStatus};
use signoff_tools::{Context, Output};

use super::action::{Action, Run, Yield};
use crate::halt::Flow;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct TodoWrite {
    todos: Vec<Item>,
}

// Unlike a stored `Todo`, it refuses what it has no place for.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Item {
    content: String,
    status: TodoStatus,
}

#[async_trait]
impl Action for TodoWrite {
    fn summary(&self, _: &Context) -> String {
        "Update the todo list".into()
    }

    async fn run(&self, run: Run<'_>) -> Flow<Yield> {
        let todos = self.todos.iter().map(|item| Todo { content: item.content.clone(), status: item.status });
        run.toolbox.journal.record(Event::TodosChanged { todos: todos.collect() })?;
        let done = self.todos.iter().filter(|todo| todo.status == TodoStatus::Completed).count();
        Ok(Output::text(format!("{done} of {} done.", self.todos.len())).into())
    }
}
