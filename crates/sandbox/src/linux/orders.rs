//! One command of the `isolated` tier, as Signoff sends it to a keeper: plain data, and the descriptors that go with it.

use std::ffi::{CString, OsStr};
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::process::Command;

use serde::{Deserialize, Serialize};

use super::channel;
use super::mounts::Mounts;
use super::seccomp::Filter;
use crate::limits::Ceiling;

#[derive(Serialize, Deserialize)]
pub(super) struct Orders {
    pub mounts: Mounts,
    pub workspace: CString,
    pub ceiling: Ceiling,
    /// What the program leaves running may go on.
    pub may_linger: bool,
    /// Its code is told before its namespaces have been taken down.
    pub ends_early: bool,
    /// Its listener is sent to the supervisor. With `true`, the program must not run without it.
    pub supervision: Option<(Filter, bool)>,
    pub goal: Goal,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Goal {
    /// The first argument is the program's path.
    Run { arguments: Vec<CString>, variables: Vec<CString> },
    /// Exits with 1 if a file can be made in the workspace.
    TryToWrite,
}

pub(super) struct Handles<Fd> {
    pub lifeline: Fd,
    /// Takes the number of the error that kept the program from starting, and is closed when it has started.
    pub complaints: Fd,
    pub output: Option<Fd>,
    /// The namespace to enter, if it is not to have the host's network.
    pub network: Option<Fd>,
    /// A Landlock ruleset.
    pub scope: Option<Fd>,
    pub supervisor: Option<Fd>,
}

impl Goal {
    /// The program gets only the variables that `command` was given.
    pub fn run(command: &Command) -> io::Result<Self> {
        let arguments = [command.get_program()].into_iter().chain(command.get_args());
        let assignment = |(name, value): (&OsStr, Option<&OsStr>)| {
            Some(CString::new([name.as_encoded_bytes(), b"=", value?.as_encoded_bytes()].concat()))
        };
        Ok(Self::Run {
            arguments: arguments.map(|it| CString::new(it.as_encoded_bytes())).collect::<Result<_, _>>()?,
            variables: command.get_envs().filter_map(assignment).collect::<Result<_, _>>()?,
        })
    }
}

impl Orders {
    pub fn send(&self, handles: &Handles<BorrowedFd<'_>>, mut keeper: &UnixStream) -> io::Result<()> {
        let Handles { lifeline, complaints, output, network, scope, supervisor } = *handles;
        let optional = [output, network, scope, supervisor];
        let body =
            postcard::to_extend(&(optional.map(|it| it.is_some()), self), Vec::new()).map_err(io::Error::other)?;
        channel::send(
            keeper,
            &[lifeline, complaints].into_iter().chain(optional.into_iter().flatten()).collect::<Vec<_>>(),
        )?;
        keeper.write_all(&[&body.len().to_ne_bytes()[..], &body].concat())
    }

    /// `None` if Signoff has no more to send.
    pub fn receive(mut signoff: &UnixStream) -> Option<(Self, Handles<OwnedFd>)> {
        let (mut descriptors, mut length) = (channel::receive(signoff).into_iter(), [0; size_of::<usize>()]);
        let (lifeline, complaints) = (descriptors.next()?, descriptors.next()?);
        signoff.read_exact(&mut length).ok()?;
        let mut body = vec![0; usize::from_ne_bytes(length)];
        signoff.read_exact(&mut body).ok()?;
        let (are_there, orders): ([bool; 4], Self) = postcard::from_bytes(&body).ok()?;
        // Running without one of them could mean running with less confinement.
        (descriptors.len() == are_there.iter().filter(|is_there| **is_there).count()).then_some(())?;
        let [output, network, scope, supervisor] = are_there.map(|is_there| is_there.then(|| descriptors.next())?);
        Some((orders, Handles { lifeline, complaints, output, network, scope, supervisor }))
    }
}

impl Handles<OwnedFd> {
    pub fn borrowed(&self) -> Handles<BorrowedFd<'_>> {
        let [output, network, scope, supervisor] =
            [&self.output, &self.network, &self.scope, &self.supervisor].map(|it| it.as_ref().map(AsFd::as_fd));
        Handles {
            lifeline: self.lifeline.as_fd(),
            complaints: self.complaints.as_fd(),
            output,
            network,
            scope,
            supervisor,
        }
    }
}
