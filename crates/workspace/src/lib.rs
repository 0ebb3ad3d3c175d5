//! Internal to Signoff: files, search, git and snapshots.
