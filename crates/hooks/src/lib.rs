//! Internal to Signoff: the user's hooks.
