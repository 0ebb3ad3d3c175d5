//! A panic must not leave the terminal raw. The binary has no way to cause one, so this program stands in for it.

use std::sync::Arc;

use async_trait::async_trait;
use signoff_protocol::{Host, Open, Query, Refusal, Reply, Session};

use super::*;

const STAND_IN: &str = "PANICKING_STAND_IN";

struct Panicking;

#[async_trait]
impl Host for Panicking {
    async fn open(&self, _: Open) -> Result<Arc<dyn Session>, Refusal> {
        panic!("on purpose")
    }

    async fn query(&self, _: Query) -> Result<Reply, Refusal> {
        unreachable!()
    }

    async fn sessions_in(
        &self,
        _: Option<std::path::PathBuf>,
    ) -> Result<Vec<signoff_protocol::SessionSummary>, Refusal> {
        Ok(Vec::new())
    }

    fn awaiting_trust(&self) -> Vec<String> {
        Vec::new()
    }

    fn trust(&self) -> Result<(), Refusal> {
        unreachable!()
    }

    fn add_provider(&self, _: &str, _: &str) -> Result<(), Refusal> {
        unreachable!()
    }

    async fn set_up(&self, _: &str, _: Option<&str>) -> Result<(), Refusal> {
        unreachable!()
    }
}

#[tokio::test]
async fn the_terminal_is_restored_after_a_panic() {
    if std::env::var_os(STAND_IN).is_some() {
        return signoff_tui::run(Arc::new(Panicking), Default::default()).await.unwrap();
    }
    let project = Project::new(std::env::current_exe().unwrap()).env(STAND_IN, "1");
    let mut terminal = Terminal::start(&project, &["restored_after_a_panic", "--nocapture"], 80, 24);
    terminal.wait_for("\non purpose\n");
    assert_contains!(terminal.received(), "\x1b[?2004h");
    assert_eq!(terminal.finish(), 101);
}
