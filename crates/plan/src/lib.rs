//! Internal to Signoff: plan files, vetting and the receipt.
