//! A coding agent that you approve once.

fn main() {}
