//! Without `/proc` there is no watchdog. macOS limits each user's processes by itself.

use super::Limits;

pub struct Watchdog;

#[derive(Clone, Copy)]
pub(crate) struct Ceiling;

impl Ceiling {
    pub fn above(_: Limits) -> Self {
        Self
    }

    pub fn apply(self) {}
}

pub(crate) fn be_first_to_go() {}

impl Watchdog {
    pub(crate) fn new(_: Option<u32>, limits: Limits) -> Self {
        _ = limits.processes();
        Self
    }

    pub fn look(&mut self) -> Option<String> {
        None
    }

    pub fn has_cgroup(&self) -> bool {
        false
    }

    pub fn finish(&mut self) -> Option<String> {
        None
    }
}
