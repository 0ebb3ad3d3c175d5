//! Internal to Signoff: the editor front end, over the Agent Client Protocol.
