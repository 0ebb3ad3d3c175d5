//! A program that prints a key.

use std::time::{Duration, SystemTime};

use signoff_config::{ApiKey, KeyCommand, Settings};
use signoff_process::Program;

use super::{Grant, Proof, cannot_sign_in};
use crate::fault::Fault;
use crate::retry;

pub(super) struct Command {
    program: Program,
    lifetime: Duration,
    timeout: Duration,
}

impl Command {
    pub fn new(command: &KeyCommand, settings: &Settings) -> Self {
        let program = Program::shell(&command.line).cwd(&command.folder).without(&settings.secret_variables);
        Self { program, lifetime: command.lifetime, timeout: command.timeout }
    }

    pub async fn fetch(&self) -> Result<Grant, Fault> {
        let key = printed_key(&self.program, self.timeout).await;
        let key = key.map_err(|problem| cannot_sign_in(format_args!("its api_key_command {problem}")))?;
        Ok(Grant { proof: Proof::Token(ApiKey::new(key)), good_until: SystemTime::now().checked_add(self.lifetime) })
    }
}

/// The error follows the program's name in a sentence. It never repeats the output, which may hold a key.
pub(super) async fn printed_key(program: &Program, timeout: Duration) -> Result<String, String> {
    let ran = program.run(&[], timeout).await.map_err(|error| format!("did not start: {error}"))?;
    let (key, complaint) = (ran.stdout.trim(), ran.stderr.trim());
    match ran.exit_code {
        _ if ran.timed_out => Err(format!("did not end within {}", retry::spoken(timeout))),
        0 if key.is_empty() => Err("printed nothing".into()),
        0 if !key.bytes().all(|byte| byte.is_ascii_graphic()) => Err("printed more than a key".into()),
        0 => Ok(key.to_owned()),
        code if complaint.is_empty() => Err(format!("exited with {code}")),
        code => Err(format!("exited with {code}: {complaint}")),
    }
}
