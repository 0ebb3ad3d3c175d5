//! Other agents' files are read as their owners read them.
