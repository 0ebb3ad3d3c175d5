//! Internal to Signoff: experiments that show whether the checks cover a change.
//!
//! `syntax` reads code, `change` divides the work into tests and changed parts, `known` finds what needs no
//! experiment, and `trial` runs the checks on variants in a draft. Nothing here knows of a model or a session.

mod change;
mod discover;
mod finding;
mod known;
mod prove;
mod summary;
mod syntax;
mod text;
mod trial;
mod work;

pub use change::may_be_source;
pub use discover::{Discovered, usual_check};
pub use finding::is_curable;
pub use known::ran_no_tests;
pub use prove::{Place, prove};
pub use summary::{NOT_COMPARED, untried, with_untried};
pub use trial::{Memory, fails_no_worse};
pub use work::{ChangedFile, Check, IgnoredChange, Progress, Work};
