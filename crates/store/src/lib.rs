//! Internal to Signoff: the session log and memory.
