//! Internal to Signoff: GitHub references and the text behind them.
