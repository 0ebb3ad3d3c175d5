//! The ways in which a server can demand more than its dialect does.

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Quirk {
    NoImages,
    NoSummaries,
    /// Nine letters and digits.
    ShortCallIds,
    /// A user's message may not come straight after a tool's result.
    ReplyAfterResults,
    /// Nor after another of the user's.
    AlternatingRoles,
    /// A reply may hold text or calls, but not both.
    CallsWithoutText,
}
