//! Internal to Signoff: starting, confining, watching and ending processes.
