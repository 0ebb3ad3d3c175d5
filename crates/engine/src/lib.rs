//! Internal to Signoff: sessions, the turn loop, dispatch and the agents built on them.
