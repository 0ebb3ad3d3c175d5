//! Trusted host programs.

use std::time::Duration;

use signoff_process::{Piped, Program};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};

const LONG: Duration = Duration::from_secs(120);

#[tokio::test]
async fn input_variables_folder_and_both_streams() {
    let program = Program::shell("cat; echo $GIVEN $PWD ${CARGO_MANIFEST_DIR-gone} >&2; exit 3");
    let program = program.cwd("/usr").envs([("GIVEN", "yes")]).without(["CARGO_MANIFEST_DIR", "GIVEN"]);
    let ran = program.run(b"in", LONG).await.unwrap();
    assert_eq!((ran.exit_code, ran.timed_out, &*ran.stdout, &*ran.stderr), (3, false, "in", "yes /usr gone\n"));
}

#[tokio::test]
async fn unread_input_a_flood_and_a_background_child_do_no_harm() {
    let program = Program::shell("sleep 600 & head -c 3000000 /dev/zero");
    let ran = program.run(&vec![b'x'; 1 << 20], LONG).await.unwrap();
    assert_eq!((ran.exit_code, ran.timed_out, ran.stdout.len()), (0, false, 1 << 20));
}

#[tokio::test]
async fn a_timeout_ends_a_program_that_ignores_sigterm() {
    let ran = Program::shell("trap '' TERM; sleep 600").run(b"", Duration::from_millis(50)).await.unwrap();
    assert!(ran.timed_out && ran.exit_code > 128, "{ran:?}");
}

#[tokio::test]
async fn a_missing_program_is_an_error() {
    let error = Program::new("no-such-program", [""; 0]).spawn().unwrap_err();
    assert_eq!(error.kind(), std::io::ErrorKind::NotFound);
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn dropping_a_process_ends_even_a_detached_grandchild() {
    let program = Program::shell("read line; (setsid sh -c \"echo $line; exec sleep 600\" &); sleep 600");
    let Piped { mut stdin, stdout, process, .. } = program.spawn().unwrap();
    stdin.write_all(b"ready\n").await.unwrap();
    let (mut stdout, mut text) = (BufReader::new(stdout), String::new());
    stdout.read_line(&mut text).await.unwrap();
    drop(process);
    // The pipe closes only when the last process that holds it is gone.
    tokio::time::timeout(LONG, stdout.read_to_string(&mut text)).await.unwrap().unwrap();
    assert_eq!(text, "ready\n");
}
