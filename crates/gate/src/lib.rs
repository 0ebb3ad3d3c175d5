//! Internal to Signoff: modes, rules, shell analysis and scope, from an effect to a verdict.
