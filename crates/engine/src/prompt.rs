//! All that the program says to models. The longer texts are in `prompts/`.

use signoff_protocol::Mode;

macro_rules! prompts {
    ($($name:ident = $file:literal;)*) => {
        $(pub(crate) const $name: &str = include_str!(concat!("prompts/", $file, ".md"));)*
    };
}

prompts! {
    SYSTEM = "system";
    SYSTEM_FULL = "system_full";
    EXPLORER = "explorer";
    ARCHITECT = "architect";
    DIRECT_PLANNER = "direct_planner";
    DIRECT_WRITER = "direct_writer";
    CHALLENGER = "challenger";
    CLASSIFIER = "classifier";
    COMPACT = "compact";
    INIT = "init";
}

pub(crate) const APPROVED: &str = "The user approved the plan. Begin now: carry out the plan and nothing else. When \
    you stop, its checks are run for you.\n";
pub(crate) const DROPPED: &str = "The user dropped the plan, and gave no reason. Ask what they would like instead.";
pub(crate) const PLAN_IS_GONE: &str = "The plan was dropped, so do not carry it out.";
pub(crate) const PLAN_FINISHED: &str = "The plan is built. A change to its files counts as a follow-up, under its title \
    and checks. Another task is none, even in the same files: where the mode takes plans, propose one for it.";
pub(crate) const PLAN_ENDED: &str = "The plan has ended, and its files and checks no longer apply.";
pub(crate) const WORK_IS_GONE: &str = "The plan's work is no longer in the files: it was undone, stashed or left on \
    another branch. Do not make it again unless the user asks for that.";
pub(crate) const NEWS: &str = "Since you last spoke:";
pub(crate) const UNAPPROVED: &str = "This plan was proposed and is NOT approved, so do not carry it out:";
pub(crate) const COMPACTED: &str = "The conversation was too long, and this account replaces it. Go on from here.\n";
pub(crate) const REPAIR: &str =
    "Checks fail, so the work is not done. Find the cause and fix it. Never weaken a test or a check to make it pass.";
pub(crate) const CHECKS_FAILED: &str = "Checks still fail, so the work has failed. A new plan can start from this:";
pub(crate) const FINDINGS: &str = "The checks pass. Signoff then examined your change in a copy, to see whether they \
    cover it, and found what follows. Cure what is a real gap, within the plan: add a test that fails without those \
    lines, or finish the work. Never weaken a test, and never remove code that is wanted, to end a finding. If one \
    should stay, change nothing for it and say why in a sentence. You are asked once, and the user reads your answer.";
pub(crate) const DRAFT_APPLIED: &str = "The user applied the draft, so its changes are in the workspace now.";
pub(crate) const DRAFT_DROPPED: &str = "The user dropped the draft. None of its changes are in the files.";
pub(crate) const DRAFT_SET_ASIDE: &str =
    "The draft is kept aside. You now work in the workspace itself, which has none of the draft's changes.";
pub(crate) const DRAFT_GONE: &str = "The earlier draft has been applied or dropped since, so read files again.";
pub(crate) const CONFLICTS: &str = "The user changed these files while you worked, in the same places as you. Each now \
    holds their version. Read it, and make your change again without undoing theirs. Your change was:";
pub(crate) const RESOLVE: &str = "Resolve the conflicts with my own edits.";
pub(crate) const EARLIER_ATTEMPTS: &str = "None of the earlier attempts is in the files. Do not repeat them:";
pub(crate) const CHALLENGE_FAILED: &str = "These tests were written from the request by somebody who has not seen your \
    change. They are not in your files. If one that fails is right, fix the code. If it is wrong, say why.";
pub(crate) const INTERRUPTED: &str = "The user interrupted you here.";
pub(crate) const UNANSWERED: &str = "The turn ended here, without an answer from the user.";
pub(crate) const GO_ON: &str = "Go on from where you stopped.";
pub(crate) const CLOSING: &str =
    "No more tool calls are possible. Give your final answer now, from what you have read.";
pub(crate) const REPEATED_CALL: &str = "You have made the same calls three times in a row. Their results will not change: do something else, or stop and explain.";
pub(crate) const EMPTY_REPLY: &str = "Your reply was empty; if it held a tool call, the call was malformed and got lost. \
    Call a tool with valid JSON arguments, or answer in words.";
pub(crate) const CALL_AS_TEXT: &str = "Your tool call came as text or was malformed, so nothing ran. Make it again as a real tool call, with no words \
    around it. If it was only an example, answer again without it.";
pub(crate) const CUT_PROSE: &str =
    "Your reply was cut off by the output limit. Continue exactly where it stopped, without repeating anything.";
pub(crate) const CUT_PLAN: &str = "Your plan was cut off by the output limit, and was discarded. Send a shorter plan: \
    brief instructions without code, and patterns in place of long lists of files.";
pub(crate) const CUT_CALL: &str = "Your output was cut off by the output limit, so no call of that reply ran. Send less \
    at once: a shorter plan, smaller edits, or for a long file write_file with `content_brief` in place of `content`.";
pub(crate) const CUT_REASONING: &str =
    "The output limit cut you off while you were still thinking. Think less, and act.";
pub(crate) const BODY: &str = "Now write the whole text of the file. Reply with that text alone: no introduction, no \
    code fence, no tool call. If you are cut off, you will be asked to continue.";
pub(crate) const BODY_AGAIN: &str = "No tool can be called now. Your reply itself becomes the file, so send its text.";
pub(crate) const CUT_BODY: &str = "The output limit cut the file off. Continue from the very next character. Repeat \
    nothing, and add no remark.";
pub(crate) const INIT_REVISE: &str = "These commands from your draft failed. Correct or remove those that are wrong, \
    keep those that are right and only show a fault in the project, and send the whole file again.";

pub(crate) fn reply_to_plan(said: &str) -> String {
    format!(
        "The plan is not approved yet. The user says:\n{said}\n\nIf they want it changed, call propose_plan with the new \
         version. If they only ask, answer and stop: the same plan is then put to them again."
    )
}

/// A file under its name, in a fence that its text cannot close.
pub(crate) fn quoted(path: &str, text: &str) -> String {
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or_default();
    let fence = "`".repeat((longest_run + 1).max(3));
    format!("{path}:\n{fence}\n{}\n{fence}", text.trim_end())
}

/// Marks words as the program's own.
pub(crate) fn reminder(text: &str) -> String {
    format!("<system-reminder>\n{}\n</system-reminder>", text.trim())
}

pub(crate) fn mode_reminder(mode: Mode) -> String {
    let meaning = match mode {
        Mode::Discuss => "Read, run commands and talk. You cannot change files; describe any change in chat.",
        Mode::Plan => {
            "You can read and run commands, but nothing changes files yet. Answer questions directly. If a change is \
             wanted, investigate, then call propose_plan."
        }
        Mode::Build => {
            "You may change the approved plan's files, and one that the user names; any other needs their consent. \
             Make small follow-ups directly. For new work, call propose_plan."
        }
        Mode::Draft => {
            "Make changes directly, with relative paths. You work in a private draft of the workspace, where edits and \
             sandboxed commands run at once. When you stop, the checks run and the user decides whether to apply it. \
             Do not commit: only the files are applied."
        }
        Mode::Ask | Mode::Custom => {
            "Make changes directly. The user is asked about edits and commands as you make them."
        }
        Mode::DontAsk => "Only reading and what the user's rules allow will run. The rest is denied.",
        Mode::AcceptEdits | Mode::Auto => "Make changes directly. Edits and sandboxed commands run at once.",
        Mode::Full => "Make changes directly. Everything runs at once, so take care.",
    };
    reminder(&format!("Mode: {mode}. {meaning}"))
}

/// The built-in prompt `/name`.
pub(crate) fn command(name: &str) -> Option<&'static str> {
    match name {
        "review" => Some(include_str!("prompts/review.md")),
        "commit" => Some(include_str!("prompts/commit.md")),
        "pr" => Some(include_str!("prompts/pr.md")),
        _ => None,
    }
}
