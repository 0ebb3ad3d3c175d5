//! What the commands that only look print.

use signoff_protocol::{
    ContextShare, Decision, McpServerSummary, RuleEntry, Todo, TodoStatus, Usage, counted, percent_full,
};

use super::{note, tokens};
use crate::text::style::{ACCENT, BAD, BOLD, CAUTION, DIM, GOOD, PLAIN};
use crate::text::{Line, columns};

const BAR_WIDTH: u64 = 20;

/// Names in one column, and what they mean beside them.
pub fn glossary(rows: &[(impl AsRef<str>, impl AsRef<str>)]) -> Vec<Line> {
    let names = rows.iter().map(|(name, _)| columns(name.as_ref())).max().unwrap_or(0);
    let row =
        |name: &str, text: &str| Line::new("  ", PLAIN).and(name, ACCENT).padded(names + 4).margin().and(text, PLAIN);
    rows.iter().map(|(name, text)| row(name.as_ref(), text.as_ref())).collect()
}

pub fn context(window: u64, shares: &[ContextShare]) -> Vec<Line> {
    let used: u64 = shares.iter().map(|share| share.tokens).sum();
    let labels = shares.iter().map(|share| columns(&share.label)).max().unwrap_or(0);
    let row = |share: &ContextShare| {
        let bar = "█".repeat((share.tokens * BAR_WIDTH).div_ceil(used.max(1)) as usize);
        let label = Line::new(format!("  {}", share.label), PLAIN).clipped().padded(labels + 2);
        label.and(format!(" {:>6} ", tokens(share.tokens)), PLAIN).and(bar, ACCENT)
    };
    let total = format!("About {} of {} tokens ({}%)", tokens(used), tokens(window), percent_full(used, window));
    std::iter::once(Line::new(total, BOLD)).chain(shares.iter().map(row)).collect()
}

pub fn cost(usage: Usage) -> Vec<Line> {
    vec![Line::new(format!("{}: {usage}", counted(usage.requests as usize, "request")), PLAIN)]
}

pub fn permissions(rules: &[RuleEntry]) -> Vec<Line> {
    if rules.is_empty() {
        return note("No rules are set, so the mode decides. Add them under [permissions] in config.toml.");
    }
    let mut lines = Vec::new();
    for group in rules.chunk_by(|a, b| a.origin == b.origin) {
        lines.push(Line::new(&group[0].origin, DIM));
        lines.extend(group.iter().map(|entry| {
            let style = match entry.decision {
                Decision::Allow => GOOD,
                Decision::Ask => CAUTION,
                Decision::Deny | Decision::PlanBlocked => BAD,
            };
            Line::new(format!("  {:<6}", entry.decision.to_string()), style).and(&entry.rule, PLAIN).verbatim()
        }));
    }
    lines
}

pub fn mcp_servers(servers: &[McpServerSummary]) -> Vec<Line> {
    if servers.is_empty() {
        return note("No MCP servers are set up. Add them to .mcp.json.");
    }
    let server = |server: &McpServerSummary| {
        let style = if server.state == "ready" { GOOD } else { CAUTION };
        let tools =
            (!server.tools.is_empty()).then(|| Line::new("  ", PLAIN).margin().and(server.tools.join(", "), DIM));
        std::iter::once(Line::new(format!("{} ", server.name), BOLD).and(&server.state, style)).chain(tools)
    };
    servers.iter().flat_map(server).collect()
}

pub fn todo(todo: &Todo) -> Line {
    let (mark, style) = match todo.status {
        TodoStatus::Completed => ("✓", DIM),
        TodoStatus::InProgress => ("▸", BOLD),
        TodoStatus::Pending => ("☐", PLAIN),
    };
    Line::new(format!("  {mark} {}", todo.content), style).clipped()
}
