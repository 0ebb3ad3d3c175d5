//! Internal to Signoff: GitHub references and the text behind them.

mod api;
mod error;
mod hosts;
mod issue;
mod numbering;
mod prefetch;
mod reference;

pub use error::Error;
pub use prefetch::Prefetched;
pub use reference::{Reference, Repository, references};

use crate::api::Api;
use crate::hosts::Hosts;

pub struct Github {
    hosts: Hosts,
    own: Option<Repository>,
}

impl Github {
    /// `variable` reads the environment.
    pub fn new(remote_url: Option<&str>, variable: impl Fn(&str) -> Option<String>) -> Self {
        let remote = remote_url.and_then(Repository::from_remote);
        let hosts = Hosts::new(remote.as_ref().map(|remote| remote.host.as_str()), variable);
        Self { own: remote.filter(|remote| hosts.is_github(&remote.host)), hosts }
    }

    pub fn own_repository(&self) -> Option<&Repository> {
        self.own.as_ref()
    }

    pub fn repository_of(&self, reference: &Reference) -> Result<Repository, Error> {
        let Some((owner, name)) = &reference.repository else { return self.own.clone().ok_or(Error::NoRepository) };
        match reference.host.as_deref().unwrap_or(self.hosts.home()) {
            host if self.hosts.is_github(host) => Ok(Repository::new(host, owner, name)),
            host => Err(Error::UnknownHost(host.to_owned())),
        }
    }

    /// An issue or a pull request with its comments, or with `diff` a pull request's changes.
    pub async fn read(&self, reference: &Reference, diff: bool) -> Result<String, Error> {
        let repository = self.repository_of(reference)?;
        let api = Api::connect(&self.hosts, &repository).await?;
        if diff {
            return issue::diff(&api, reference.number).await;
        }
        let thread = issue::thread(&api, &repository, reference.number).await?;
        Ok(thread.opening + &thread.comments)
    }
}
