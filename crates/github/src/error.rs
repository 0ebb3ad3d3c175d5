//! Why something could not be fetched, and what to do about it.

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("`{0}` is not a GitHub reference; use #12, owner/repo#12, or the URL of an issue or pull request")]
    BadReference(String),
    #[error("this folder has no GitHub remote; name the repository, as in owner/repo#12")]
    NoRepository,
    #[error("{0} is not known as a GitHub host; set GH_HOST if it is one")]
    UnknownHost(String),
    #[error("`{0}` is not a valid address for GitHub's API; check GITHUB_API_URL and GH_HOST")]
    BadAddress(String),
    #[error("the request to GitHub failed: {0}")]
    Transport(String),
    #[error("GitHub refused the token (401); renew GH_TOKEN or run `gh auth login`")]
    BadToken,
    #[error(
        "GitHub answered {0} and there is no token; if the repository is private, set GH_TOKEN or run `gh auth login`"
    )]
    NoToken(u16),
    #[error("not found (404): it does not exist, or the token has no access to its repository")]
    NotFound,
    #[error("GitHub's rate limit is reached; try again in {minutes} min{}", if *has_token { "" } else { ", or set GH_TOKEN for a higher limit" })]
    RateLimit { minutes: u64, has_token: bool },
    #[error("GitHub's answer is too large to read")]
    TooLarge,
    #[error("GitHub answered {status}: {message}")]
    Status { status: u16, message: String },
    #[error("the answer is not what GitHub's API sends ({0}); check GITHUB_API_URL")]
    Malformed(#[from] serde_json::Error),
}

impl From<reqwest::Error> for Error {
    fn from(error: reqwest::Error) -> Self {
        Self::Transport(signoff_http::cause(&error))
    }
}
