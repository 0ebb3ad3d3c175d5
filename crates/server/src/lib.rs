//! Internal to Signoff: the WebSocket API and the web front end.
