//! Calls as models really write them.
