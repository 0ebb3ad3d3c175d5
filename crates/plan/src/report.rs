//! The receipt as a Markdown file, fit for a pull request's description.

use signoff_protocol::{Plan, Receipt, ReceiptView, markdown, printable};

/// GitHub refuses a description of more than 65,536 characters.
const MAX_ROWS: usize = 200;

pub fn report(receipt: &Receipt, plan: Option<&Plan>) -> String {
    let view = ReceiptView::new(&Receipt { news: None, ..receipt.clone() }, MAX_ROWS);
    let title = markdown::text(view.title.as_deref().unwrap_or("Changes"));
    let body = markdown::receipt(&view, None, |heading| format!("## {heading}"));
    let mut blocks = vec![format!("# {title}"), view.heading, body];
    // Last, so that an open code fence or comment in it cannot hide the evidence.
    if let Some(plan) = plan {
        blocks.push("## Plan".to_owned());
        blocks.extend(plan.claim().map(str::to_owned));
        blocks.push(printable(&plan.instructions).into_owned());
    }
    blocks.join("\n\n") + "\n"
}
