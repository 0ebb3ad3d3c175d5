//! Reaching hosted models: gateways, clouds and their credentials.
