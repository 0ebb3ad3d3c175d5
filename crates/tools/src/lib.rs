//! Internal to Signoff: the tool interface and the built-in tools.
