//! An edit changes the bytes that were asked for and nothing else about the file.

use std::fs::{self, File};
use std::io::Write;

use super::Scratch;
use crate::{Content, Error, Fingerprint, Result, Window};

const WINDOW: Window = Window { start_line: None, max_lines: None, max_bytes: 50_000 };

impl Scratch {
    fn edit(&self, path: &str, old: &str, new: &str) -> Result<Fingerprint> {
        self.workspace.prepare_edit(&self.workspace.resolve(path), old, new, false)?.commit()
    }

    fn write(&self, path: &str, content: &str, seen: Option<Fingerprint>) -> Result<Fingerprint> {
        self.workspace.prepare_write(&self.workspace.resolve(path), content, seen)?.commit()
    }

    fn window(&self, path: &str, window: Window) -> String {
        match self.workspace.read(&self.workspace.resolve(path), window).map(|reading| reading.content) {
            Ok(Content::Text(text)) => text,
            Ok(Content::Image { media_type, .. }) => media_type.to_owned(),
            Err(error) => error.to_string(),
        }
    }
}

#[track_caller]
fn check(before: &[u8], old: &str, new: &str, after: &[u8]) {
    let scratch = Scratch::new("");
    fs::write(scratch.path("f"), before).unwrap();
    scratch.edit("f", old, new).unwrap();
    assert_eq!(fs::read(scratch.path("f")).unwrap().escape_ascii().to_string(), after.escape_ascii().to_string());
}

#[test]
fn a_crlf_file_matches_lf_and_new_lines_get_crlf() {
    check(b"a\r\nb\r\nc\r\n", "a\nb\n", "a\nx\ny\n", b"a\r\nx\r\ny\r\nc\r\n");
}

#[test]
fn bytes_that_are_not_utf8_survive() {
    check(b"# caf\xe9\nx = 1\n", "x = 1", "x = 2", b"# caf\xe9\nx = 2\n");
}

#[test]
fn a_byte_order_mark_and_a_missing_final_newline_stay() {
    check(b"\xef\xbb\xbfa\nb", "a\nb", "c\nd", b"\xef\xbb\xbfc\nd");
    check(b"\xff\xfea\0\r\0\n\0", "a", "b\nc", b"\xff\xfeb\0\r\0\n\0c\0\r\0\n\0");
}

#[test]
fn spaces_match_tabs_and_a_miss_shows_the_nearest_text() {
    check(b"if x:\n\treturn 1\n", "    return 1", "    log()\n    return 2", b"if x:\n\tlog()\n\treturn 2\n");
    let scratch = Scratch::new(r"printf 'if x:\n\treturn total\n' > f");
    let error = scratch.edit("f", "    return totals", "").unwrap_err().to_string();
    assert!(error.ends_with("from line 2, is:\n\treturn total"), "{error}");
}

#[test]
fn text_that_occurs_twice_is_refused_with_both_lines() {
    let scratch = Scratch::new(r"printf 'x\ny\nx\n' > f");
    assert!(scratch.edit("f", "x", "z").unwrap_err().to_string().contains("at lines 1, 3"));
    assert_eq!(scratch.text("f"), "x\ny\nx\n");
}

#[test]
fn modes_links_and_other_names_stay() {
    let scratch = Scratch::new("echo one > run; chmod 755 run; ln -s run link; echo one > a; ln a b");
    let mut expected = scratch.tree();
    expected.values_mut().for_each(|entry| *entry = entry.replace("one", "two"));
    assert_eq!(scratch.workspace.resolve("link").real, scratch.path("run"));
    scratch.edit("link", "one", "two").unwrap();
    scratch.write("a", "two\n", None).unwrap();
    assert_eq!(scratch.tree(), expected);
}

#[test]
fn a_whole_file_keeps_its_mark_and_line_ends() {
    let scratch = Scratch::new(r"printf '\357\273\277a\r\n' > f");
    scratch.write("f", "b\nc\n", None).unwrap();
    assert_eq!(scratch.text("f"), "\u{feff}b\r\nc\r\n");
}

#[test]
fn a_write_is_refused_if_the_content_changed_since_it_was_read() {
    let scratch = Scratch::new("echo one > f");
    let seen = scratch.workspace.read(&scratch.workspace.resolve("f"), WINDOW).unwrap().fingerprint;
    scratch.sh("cp -p f ../old; echo two > f; touch -r ../old f");
    assert!(matches!(scratch.write("f", "mine", Some(seen)), Err(Error::Stale(_))));
    scratch.sh("echo one > f");
    scratch.write("f", "mine", Some(seen)).unwrap();
}

#[test]
fn a_save_between_the_question_and_the_write_is_not_overwritten() {
    let scratch = Scratch::new("echo one > f");
    let write = scratch.workspace.prepare_edit(&scratch.workspace.resolve("f"), "one", "two", false).unwrap();
    scratch.sh("echo more >> f");
    assert!(matches!(write.commit(), Err(Error::Stale(_))));
    assert_eq!(scratch.text("f"), "one\nmore\n");
}

#[test]
fn a_window_says_how_to_continue() {
    let scratch = Scratch::new("seq 2500 > f");
    assert!(
        scratch
            .window("f", WINDOW)
            .ends_with("2000\t2000\n[Lines 1-2000 of a file of 11 KB. Continue with start_line=2001.]\n")
    );
    assert_eq!(scratch.window("f", Window { start_line: Some(2500), ..WINDOW }), "2500\t2500\n");
    assert_eq!(
        scratch.window("f", Window { start_line: Some(2501), ..WINDOW }),
        "[There is no line 2501: the file has 2500 lines.]"
    );
}

#[test]
fn huge_and_binary_files_give_a_bounded_window_and_a_note() {
    let scratch = Scratch::new(r"printf '\177ELF\0\0' > binary; printf '\211PNG\0' > image");
    fs::write(scratch.path("bundle.js"), "x".repeat(2_000_000)).unwrap();
    let mut log = File::create(scratch.path("log")).unwrap();
    log.write_all("a line\n".repeat(3_000).as_bytes()).unwrap();
    log.set_len(5_000_000_000).unwrap();

    let bundle = scratch.window("bundle.js", WINDOW);
    assert!(bundle.len() < 2_200 && bundle.contains("were cut at 2000 characters"), "{bundle}");
    assert!(scratch.window("log", WINDOW).ends_with("of a file of 5.0 GB. Continue with start_line=2001.]\n"));
    assert_eq!(scratch.window("binary", WINDOW), "[A binary file of 6 bytes; it has no lines to show.]");
    assert_eq!(scratch.window("image", WINDOW), "image/png");
    assert!(matches!(scratch.edit("log", "a", "b"), Err(Error::TooLarge { .. })));
    assert!(matches!(scratch.edit("binary", "ELF", "b"), Err(Error::Binary(_))));
}

#[test]
fn what_is_not_a_file_is_named_for_what_it_is() {
    let scratch = Scratch::new("mkfifo pipe; mkdir src; touch src/config.py");
    assert_eq!(scratch.window("pipe", WINDOW), "pipe is a pipe, socket or device, not a regular file");
    assert_eq!(scratch.window("src", WINDOW), "src is a folder, not a file");
    assert_eq!(scratch.window("src/confg.py", WINDOW), "src/confg.py does not exist; did you mean src/config.py?");
}

#[test]
fn no_write_corrupts_a_file_that_is_not_utf8() {
    let encoded = |encoding: &'static encoding_rs::Encoding, text: &str| encoding.encode(text).0.into_owned();
    let scratch = Scratch::new("");
    for (encoding, word) in [
        (encoding_rs::GBK, "计算"),
        (encoding_rs::SHIFT_JIS, "計算"),
        (encoding_rs::EUC_KR, "계산"),
        (encoding_rs::WINDOWS_1252, "café"),
    ] {
        let before = encoded(encoding, &format!("# {word}\r\nx = 1\r\n"));
        fs::write(scratch.path("f"), &before).unwrap();
        let shown = scratch.window("f", WINDOW);
        assert!(shown.contains("[The file is not UTF-8"), "{shown}");
        for refused in [
            scratch.edit("f", "x = 1", &format!("x = '{word}'")),
            scratch.edit("f", word, "word"),
            scratch.write("f", &String::from_utf8_lossy(&before), None),
            scratch.write("f", "x = 2\n", None),
        ] {
            assert!(refused.unwrap_err().to_string().contains("corrupt it"));
            assert_eq!(fs::read(scratch.path("f")).unwrap(), before);
        }
        check(&before, "x = 1", "x = 2\ny = 3", &encoded(encoding, &format!("# {word}\r\nx = 2\r\ny = 3\r\n")));
    }

    // The second byte of this character is that of a backslash.
    fs::write(scratch.path("f"), encoded(encoding_rs::SHIFT_JIS, "表 a\\b")).unwrap();
    assert!(scratch.workspace.prepare_edit(&scratch.workspace.resolve("f"), "\\", "/", true).is_err());

    // UTF-16 without a mark, UTF-16 with half a pair, UTF-32 and a PDF.
    for before in [&b"a\0\n\0"[..], b"\xff\xfea\0\0\xd8", b"\xff\xfe\0\0a\0\0\0", b"%PDF-1.4\na"] {
        fs::write(scratch.path("f"), before).unwrap();
        assert!(scratch.edit("f", "a", "b").is_err() && scratch.write("f", "b", None).is_err());
        assert_eq!(fs::read(scratch.path("f")).unwrap(), before);
    }
}

#[test]
fn utf16_is_read_as_text_and_written_as_it_was() {
    let scratch = Scratch::new("");
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        let utf16 = |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(order).collect::<Vec<u8>>();
        check(&utf16("计算\r\n"), "算", "划😀", &utf16("计划😀\r\n"));
        for content in ["新\n", "\u{feff}新\n"] {
            fs::write(scratch.path("f"), utf16("计算\r\n")).unwrap();
            assert_eq!(scratch.window("f", WINDOW), "1\t计算\n");
            scratch.write("f", content, None).unwrap();
            assert_eq!(fs::read(scratch.path("f")).unwrap(), utf16("新\r\n"));
        }
    }
    for (bytes, shown) in [("\u{feff}a\n", "1\ta\n"), ("\u{fffd}", "1\t\u{fffd}\n"), ("a", "1\ta\n")] {
        fs::write(scratch.path("f"), bytes).unwrap();
        assert_eq!(scratch.window("f", WINDOW), shown);
    }
}

#[test]
fn a_pdf_is_named_whatever_its_name_and_bytes() {
    let scratch = Scratch::new(r"printf '%%PDF-1.4\n1 0 obj\n' > plain; printf '%%PDF-1.7\n\0\377' > a.pdf");
    for name in ["plain", "a.pdf"] {
        assert!(scratch.window(name, WINDOW).starts_with("[A PDF of "));
        assert!(matches!(scratch.workspace.read_text(&scratch.workspace.resolve(name)), Err(Error::Pdf(_))));
    }
}
