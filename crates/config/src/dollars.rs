//! An amount of money in a setting.

use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

#[derive(Deserialize)]
pub(crate) struct Dollars(#[serde(deserialize_with = "amount")] pub f64);

pub(crate) fn amount<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
    match f64::deserialize(deserializer)? {
        amount if amount.is_finite() && amount >= 0.0 => Ok(amount),
        _ => Err(D::Error::custom("must be a number that is not negative")),
    }
}
