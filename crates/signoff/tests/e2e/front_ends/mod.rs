//! What every front end relies on the session for.
