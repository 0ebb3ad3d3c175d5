//! Shell completions and the man page, both made from the command line's own definition.

use std::io::{self, Write};

use clap::CommandFactory;

use crate::cli::Cli;
use crate::exit::{Exit, Failure};

pub fn completions(shell: clap_complete::Shell) -> Result<Exit, Failure> {
    // The generator panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "signoff", &mut script);
    io::stdout().write_all(&script)?;
    Ok(Exit::Done)
}

pub fn man_page() -> Result<Exit, Failure> {
    clap_mangen::Man::new(Cli::command()).render(&mut io::stdout())?;
    Ok(Exit::Done)
}
