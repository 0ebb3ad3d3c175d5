//! No refusal of a service jams a session.
