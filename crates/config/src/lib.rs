//! Internal to Signoff: settings layers, folder trust, instructions and skills.
