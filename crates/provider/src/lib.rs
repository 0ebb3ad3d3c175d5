//! Internal to Signoff: four model wire dialects behind one stream of typed parts.
