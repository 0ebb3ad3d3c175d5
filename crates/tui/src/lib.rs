//! Internal to Signoff: the terminal front end.
