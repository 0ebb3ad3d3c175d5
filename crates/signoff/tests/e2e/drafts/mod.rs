//! Draft mode, attempts and the challenge.
