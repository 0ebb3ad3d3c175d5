//! Pasting from the system's clipboard.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};

use super::*;

/// One red pixel.
const PNG: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\0\0\0\x01\x08\x02\0\0\0\x90wS\xde\0\0\0\x0cIDATx\x9cc\xf8\xcf\xc0\0\0\x03\x01\x01\0\xc9\xfe\x92\xef\0\0\0\0IEND\xaeB`\x82";

/// An X server of the test's own. What holds its clipboard ends with it.
struct Desktop {
    server: Child,
    display: String,
}

impl Desktop {
    fn start() -> Option<Self> {
        Command::new("xclip").arg("-version").output().ok()?;
        let mut command = Command::new("Xvfb");
        command.args(["-displayfd", "1", "-noreset", "-nolisten", "tcp"]).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut server = command.spawn().ok()?;
        let number = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Some(Self { server, display: format!(":{number}") })
    }

    fn copy(&self, kind: &str, content: &[u8]) {
        let xclip = || {
            let mut command = Command::new("xclip");
            command.args(["-display", &self.display, "-selection", "clipboard", "-t", kind]).stderr(Stdio::null());
            command
        };
        let mut copying = xclip().stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
        copying.stdin.take().unwrap().write_all(content).unwrap();
        assert!(copying.wait().unwrap().success());
        wait_until("the clipboard holds it", || xclip().arg("-o").output().unwrap().stdout == content);
    }
}

impl Drop for Desktop {
    fn drop(&mut self) {
        // Only on this signal does it remove its socket.
        _ = rustix::process::kill_process(rustix::process::Pid::from_child(&self.server), Signal::TERM);
        _ = self.server.wait();
    }
}

#[test]
fn ctrl_v_attaches_a_screenshot_which_a_stop_hands_back() {
    let Some(desktop) = Desktop::start() else { return announce("skipped: the clipboard's test needs Xvfb and xclip") };
    let project = project().env("DISPLAY", &desktop.display).script([say("Let me think\n").stall(), say("Red.")]);
    let mut terminal = Terminal::open(&project, &["Go"]);
    terminal.wait_for("Let me think");
    desktop.copy("UTF8_STRING", b"What is");
    terminal.press(&ctrl('v'));
    terminal.wait_for("› What is");
    desktop.copy("image/png", PNG);
    terminal.press(&ctrl('v'));
    terminal.wait_for("› What is [image 1]");
    terminal.enter("");
    terminal.wait_for("queued › What is [image 1]");
    terminal.press(ESC);
    terminal.wait_until_idle("Interrupted.");

    terminal.converse("", "Red.");
    assert_contains!(terminal.text(), "1 image attached");
    assert_contains!(project.model.request(1).body(), "data:image/png;base64,iVBOR");
}

#[test]
fn without_a_clipboard_ctrl_v_says_what_to_do() {
    let project = project();
    let mut terminal = Terminal::open(&project, &[]);
    terminal.press(&format!("half{}", ctrl('v')));
    terminal.wait_for("There is no clipboard to read here");
    assert_contains!(terminal.cursor().0, "› half");
}
