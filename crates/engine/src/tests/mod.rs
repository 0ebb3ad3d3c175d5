//! Tests of the parts without a session.
