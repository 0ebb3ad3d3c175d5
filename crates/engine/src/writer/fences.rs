//! Finding a file in a reply that wraps it in a code block, when the file may have code blocks of its own.

const FENCE: &str = "```";
/// Files in which a code block among sentences is nothing unusual.
const PROSE_FILES: [&str; 5] = [".md", ".mdx", ".markdown", ".rst", ".txt"];
const PROSE_LABELS: [&str; 6] = ["md", "mdx", "markdown", "rst", "txt", "text"];
/// A reply that starts so is the file itself, whatever its comments quote.
const CODE_STARTS: [&str; 7] = ["\"\"\"", "'''", "/*", "//", "#!", "<", "{"];

struct Block<'a> {
    /// What stands between the last block and this one.
    lead: &'a str,
    label: &'a str,
    text: &'a str,
}

/// The code block that is the file: the first after a line that names it, or else the first. `None` if the reply is
/// the file as it stands.
pub(crate) fn wrapped_file<'a>(reply: &'a str, path: &str) -> Option<&'a str> {
    if is_prose_file(path) {
        let Block { lead, label, text } = blocks(reply, true).into_iter().next()?;
        let is_introduced = lead.lines().count() == 1 && lead.ends_with(':');
        let is_wrapper = match PROSE_LABELS.contains(&label) {
            true => lead.is_empty() || is_introduced,
            false => label.is_empty() && (lead.is_empty() || lead == format!("{path}:")),
        };
        return is_wrapper.then_some(text);
    }
    if CODE_STARTS.iter().any(|start| reply.trim_start().starts_with(start)) {
        return None;
    }
    let blocks = blocks(reply, false);
    let named = blocks.iter().find(|block| block.lead.lines().next_back().is_some_and(|line| line.contains(path)));
    named.or(blocks.first()).map(|block| block.text)
}

/// Models that are told to go on often open the wrapper again.
pub(super) fn without_reopening<'a>(so_far: &str, piece: &'a str, path: &str) -> &'a str {
    let is_wrapper = !is_prose_file(path) || fence_in(piece).is_some_and(|(_, label)| PROSE_LABELS.contains(&label));
    after_opening(piece).filter(|_| is_wrapper && wrapped_file(so_far, path).is_some()).unwrap_or(piece)
}

/// What follows the first line, if that opens a block. A bare fence with no code after it closes one.
pub(super) fn after_opening(text: &str) -> Option<&str> {
    let ((_, label), (_, rest)) = (fence_in(text)?, text.split_once('\n')?);
    let next = rest.lines().next().unwrap_or_default().trim_end();
    let is_remark = next.starts_with(char::is_uppercase) && next.ends_with([':', '.', '!']);
    (!label.is_empty() || !(next.is_empty() || next.starts_with(FENCE) || is_remark)).then_some(rest)
}

fn is_prose_file(path: &str) -> bool {
    PROSE_FILES.iter().any(|extension| path.ends_with(extension))
}

/// The length and label of the fence on the first line.
fn fence_in(text: &str) -> Option<(usize, &str)> {
    let line = text.lines().next().filter(|line| line.starts_with(FENCE))?;
    let label = line.trim_start_matches('`');
    Some((line.len() - label.len(), label.trim()))
}

/// With `is_one`, only the last fence can close the first block. A block that is never closed runs to the end.
fn blocks(reply: &str, is_one: bool) -> Vec<Block<'_>> {
    let starts = reply.match_indices(FENCE).map(|(at, _)| at).filter(|at| *at == 0 || reply[..*at].ends_with('\n'));
    let mut fences = starts.filter_map(|at| Some((at, fence_in(&reply[at..])?))).peekable();
    let next_line = |at: usize| reply[at..].find('\n').map_or(reply.len(), |end| at + end + 1);
    let (mut blocks, mut lead_start) = (Vec::new(), 0);
    while let Some((start, (length, label))) = fences.next() {
        let (mut end, mut is_in_inner) = (reply.len(), false);
        while let Some((at, (other_length, _))) = fences.next() {
            let is_last = fences.peek().is_none();
            if other_length < length || std::mem::take(&mut is_in_inner) {
                continue;
            }
            is_in_inner = !is_last && (is_one || after_opening(&reply[at..]).is_some());
            if !is_in_inner {
                end = at;
                break;
            }
        }
        blocks.push(Block { lead: reply[lead_start..start].trim(), label, text: &reply[next_line(start)..end] });
        lead_start = next_line(end);
    }
    blocks
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_file_is_found_among_prose_and_other_files() {
        for reply in [
            "```python\nx = 1\n```",
            "```python\nx = 1\n",
            "Sure:\n```python\nx = 1\n```\nRun:\n```\npython a\n```",
            "```\nx = 1\n```\n\nthat is all",
            "b.py:\n```\ny = 2\n```\n\na.py:\n```\nx = 1\n```",
        ] {
            assert_eq!(wrapped_file(reply, "a.py"), Some("x = 1\n"), "{reply}");
        }
    }

    #[test]
    fn a_file_keeps_its_own_fences() {
        let files = [
            ("a.md", "markdown", "# Use\n```sh\nmake\n```\nThen\n```\nDone.\n```\nThe end\n"),
            ("a.md", "md", "```sh\nmake\n```\nThen:\n```sh\nmake test\n```\n"),
            ("a.py", "python", "\"\"\"Use:\n```python\nf()\n```\n\"\"\"\nx = 1\n"),
            ("a.py", "", "\"\"\"Use:\n```\nf()\n```\n\"\"\"\nx = 1\n"),
        ];
        for (path, label, text) in files {
            assert_eq!(wrapped_file(text, path), None, "{text}");
            for fence in ["```", "````"] {
                let wrapped = format!("{fence}{label}\n{text}{fence}");
                assert_eq!(wrapped_file(&wrapped, path), Some(text), "{wrapped}");
                assert_eq!(wrapped_file(&format!("Here it is:\n{wrapped}\nEnjoy."), path), Some(text), "{wrapped}");
            }
        }
    }

    #[test]
    fn only_a_wrapper_is_taken_as_opened_again() {
        assert_eq!(without_reopening("```py\na\n", "```py\nb\n```", "a.py"), "b\n```");
        assert_eq!(without_reopening("```md\na\n", "```md\nb\n```", "a.md"), "b\n```");
        for (so_far, piece, path) in
            [("```py\na\n", "```\n", "a.py"), ("```md\na\n", "```sh\nb\n", "a.md"), ("'''a\n", "```py\nb\n", "a.py")]
        {
            assert_eq!(without_reopening(so_far, piece, path), piece);
        }
    }
}
