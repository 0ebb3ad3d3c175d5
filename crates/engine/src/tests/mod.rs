//! Tests of the engine's shape: its parts work without a session, and its files form layers.

mod alone;
