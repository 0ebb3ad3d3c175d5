//! Without `/proc` there is no watchdog. macOS limits each user's processes by itself.

use std::process::Command;

use super::Limits;

pub struct Watchdog;

impl Watchdog {
    pub(crate) fn prepare(_: &mut Command, _: Limits) {}

    pub(crate) fn new(_: Option<u32>, limits: Limits) -> Self {
        _ = limits.processes();
        Self
    }

    pub fn look(&mut self) -> Option<String> {
        None
    }

    pub fn finish(&mut self) -> Option<String> {
        None
    }
}
