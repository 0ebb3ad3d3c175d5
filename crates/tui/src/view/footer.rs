//! The last row: what the agent may do now, and what it has used.

use signoff_protocol::{Event, MAIN_AGENT, Mode, Tier, Usage, percent_full};

use crate::text::style::{self, BAD, CAUTION, DIM, PLAIN};
use crate::text::{Line, ansi};

/// More rows than this would crowd out the conversation.
const MAX_STATUS_ROWS: usize = 5;
/// From here on the figure stands out, since compaction is near.
const CROWDED_PERCENT: u64 = 75;

#[derive(Default)]
pub struct Footer {
    pub mode: Mode,
    pub model: String,
    pub usage: Usage,
    /// The output of the user's status line command.
    pub status_line: Option<String>,
    /// Unknown until the session is open.
    tier: Option<Tier>,
    window: u64,
    window_used: u64,
}

impl Footer {
    /// Returns whether the event is one that a status line could care about.
    pub fn apply(&mut self, event: &Event) -> bool {
        match event {
            Event::SessionStarted { mode, model, sandbox, context_window, .. } => {
                (self.mode, self.tier, self.window) = (*mode, Some(*sandbox), *context_window);
                self.model.clone_from(model);
            }
            Event::ModeChanged { mode } => self.mode = *mode,
            Event::ModelChanged { model, context_window } => {
                (self.model, self.window) = (model.clone(), *context_window)
            }
            Event::ModelUsed { agent, usage, .. } => {
                self.usage += *usage;
                if agent == MAIN_AGENT {
                    self.window_used = usage.input_tokens.saturating_add(usage.output_tokens);
                }
            }
            Event::ContextReset { .. } => self.window_used = 0,
            Event::TurnFinished { .. } | Event::Undone { .. } => {}
            _ => return false,
        }
        true
    }

    pub fn lines(&self, width: usize) -> Vec<Line> {
        let Some(tier) = self.tier else { return vec![Line::default()] };
        let mode = Line::new("  ", PLAIN).clipped().and(self.mode.to_string(), style::of_mode(self.mode).bold());
        if let Some(text) = &self.status_line {
            let margins = std::iter::once(mode.and(" · ", DIM)).chain(std::iter::repeat(Line::new("  ", PLAIN)));
            let rows = margins.zip(text.lines()).take(MAX_STATUS_ROWS);
            return rows.map(|(margin, row)| margin.then(ansi::parse(row)).clipped()).collect();
        }
        let percent = percent_full(self.window_used, self.window);
        let rest = |long: bool| {
            let sandbox = match tier {
                Tier::None => Line::new("no sandbox", BAD),
                _ => Line::new(if long { format!("sandbox {tier}") } else { tier.to_string() }, DIM),
            };
            let context = format!("{percent}% {}", if long { "context" } else { "ctx" });
            let line = Line::new(" · ", DIM).then(sandbox).and(" · ", DIM);
            let line = line.and(context, if percent < CROWDED_PERCENT { DIM } else { CAUTION });
            let has_cost = self.usage.cost_usd.is_some();
            if has_cost { line.and(format!(" · {}", self.usage.cost_text()), DIM) } else { line }
        };
        let mode = mode.and(" · ", DIM);
        let whole = mode.clone().and(&self.model, DIM).then(rest(true));
        if whole.width() <= width {
            return vec![whole];
        }
        // The model's name gives way, so that nothing after it is lost.
        let room = width.saturating_sub(mode.width() + rest(false).width());
        let name = Line::new(self.model.rsplit('/').next().unwrap_or_default(), DIM).clipped();
        vec![mode.then(name.rows(room).remove(0)).then(rest(false))]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::shown;

    #[test]
    fn a_narrow_footer_shortens_the_model_first() {
        let footer = Footer {
            mode: Mode::AcceptEdits,
            model: "openrouter/qwen/qwen3-coder-480b".into(),
            usage: Usage { requests: 1, cost_usd: Some(1.5), ..Usage::default() },
            status_line: None,
            tier: Some(Tier::Isolated),
            window: 200,
            window_used: 50,
        };
        let at = |width| shown(&footer.lines(width), width);
        assert_eq!(
            at(99),
            "  accept-edits · openrouter/qwen/qwen3-coder-480b · sandbox isolated · 25% context · $1.50\n"
        );
        assert_eq!(at(59), "  accept-edits · qwen3-coder-… · isolated · 25% ctx · $1.50\n");
    }
}
