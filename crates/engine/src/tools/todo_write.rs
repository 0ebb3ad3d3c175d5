//! `todo_write`: the model's list of steps, which the user sees and compaction keeps.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use signoff_protocol::{Event, Todo, TodoStatus};
use signoff_tools::Output;

use super::{Action, Run};
use crate::halt::Flow;
use crate::session::Session;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct TodoWrite {
    todos: Vec<Todo>,
}

#[async_trait]
impl Action for TodoWrite {
    fn summary(&self, _: &Session) -> String {
        "Update the todo list".into()
    }

    async fn run(&self, run: Run<'_>) -> Flow<Output> {
        run.session().record(Event::TodosChanged { todos: self.todos.clone() })?;
        let done = self.todos.iter().filter(|todo| todo.status == TodoStatus::Completed).count();
        Ok(Output::text(format!("{done} of {} done.", self.todos.len())))
    }
}
