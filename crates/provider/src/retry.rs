//! When to ask again.

use std::time::{Duration, SystemTime};

use backon::{BackoffBuilder, ExponentialBuilder};
use reqwest::header::{HeaderMap, RETRY_AFTER};
use serde_json::Value;

/// With the pauses below, this rides out about a quarter of a minute of trouble.
pub(crate) const MAX_RETRIES: u32 = 6;
/// A server that asks for longer is not waited for. OpenAI's own client draws the line here too.
pub(crate) const MAX_WAIT: Duration = Duration::from_secs(120);

/// Jitter up to doubles each pause, so the longest is 8 s.
pub(crate) fn pauses() -> impl Iterator<Item = Duration> {
    let (shortest, longest) = (Duration::from_millis(250), Duration::from_secs(4));
    let pauses = ExponentialBuilder::new().with_min_delay(shortest).with_max_delay(longest);
    pauses.with_jitter().with_max_times(MAX_RETRIES as usize).build()
}

/// The server's own word on whether to retry.
pub(crate) fn verdict(headers: &HeaderMap) -> Option<bool> {
    headers.get("x-should-retry")?.to_str().ok()?.parse().ok()
}

pub(crate) fn wait_asked(headers: &HeaderMap) -> Option<Duration> {
    let header = |name: &str| headers.get(name)?.to_str().ok();
    header("retry-after-ms").and_then(|text| duration(text, 0.001)).or_else(|| {
        let text = header(RETRY_AFTER.as_str())?;
        let until = |date: SystemTime| date.duration_since(SystemTime::now()).unwrap_or_default();
        duration(text, 1.0).or_else(|| httpdate::parse_http_date(text).ok().map(until))
    })
}

/// Errors inside a stream have no headers, nor has Gemini any. They say "Please try again in 1m30s", or the like.
pub(crate) fn wait_mentioned(message: &str) -> Option<Duration> {
    let message = message.to_lowercase();
    let phrases = ["try again in ", "retry in ", "retry after "];
    phrases.into_iter().find_map(|phrase| written_duration(message.split_once(phrase)?.1))
}

/// Google's errors carry a `RetryInfo` among their details.
pub(crate) fn wait_detailed(error: &Value) -> Option<Duration> {
    error["details"].as_array()?.iter().find_map(|detail| written_duration(detail["retryDelay"].as_str()?))
}

/// The duration that `text` starts with: `34.5s`, `2 minutes`, `1h2m3s`.
fn written_duration(mut text: &str) -> Option<Duration> {
    let units = [("ms", 0.001), ("milli", 0.001), ("s", 1.0), ("m", 60.0), ("h", 3600.0)];
    let terms = std::iter::from_fn(|| {
        let (number, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.')?);
        let (_, seconds) = units.into_iter().find(|(name, _)| unit.trim_start().starts_with(name))?;
        text = unit.trim_start().trim_start_matches(char::is_alphabetic);
        duration(number, seconds)
    });
    terms.reduce(Duration::saturating_add)
}

fn duration(number: &str, seconds_each: f64) -> Option<Duration> {
    Duration::try_from_secs_f64(number.parse::<f64>().ok()? * seconds_each).ok()
}

/// Roughly, in the largest unit that fits twice.
pub(crate) fn spoken(wait: Duration) -> String {
    match wait.as_secs() {
        seconds @ ..120 => format!("{seconds} s"),
        seconds @ ..7200 => format!("{} minutes", seconds.div_ceil(60)),
        seconds => format!("{} hours", seconds.div_ceil(3600)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_of_asking_for_a_wait_is_read() {
        let asked = |pairs: &[(&str, &str)]| {
            let headers = pairs.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()));
            wait_asked(&headers.collect()).map(|wait| wait.as_millis())
        };
        assert_eq!(asked(&[("retry-after", "1.5")]), Some(1500));
        assert_eq!(asked(&[("retry-after", "9"), ("retry-after-ms", "250")]), Some(250));
        assert_eq!(asked(&[("retry-after", "Sun, 06 Nov 1994 08:49:37 GMT")]), Some(0));
        assert!(asked(&[("retry-after", "Fri, 01 Jan 2100 00:00:00 GMT")]).unwrap() > MAX_WAIT.as_millis());
        assert_eq!(["-1", "soon", "NaN"].map(|text| asked(&[("retry-after", text)])), [None; 3]);

        let mentioned = |wait| wait_mentioned(&format!("Please try again in {wait}.")).map(|wait| wait.as_millis());
        let waits = ["1.5s", "20ms", "2 minutes", "1m30s", "a while"].map(mentioned);
        assert_eq!(waits, [Some(1500), Some(20), Some(120_000), Some(90_000), None]);
        assert_eq!(wait_mentioned("Please retry in 34.5s."), Some(Duration::from_millis(34_500)));
        let details = serde_json::json!({"details": [{"violations": []}, {"retryDelay": "34s"}]});
        assert_eq!(wait_detailed(&details), Some(Duration::from_secs(34)));
    }
}
