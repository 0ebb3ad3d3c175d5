//! Internal to Signoff: the Model Context Protocol client.
