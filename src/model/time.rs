//! Moments and durations as they are stored: in whole microseconds.

use std::fmt;
use std::time::Duration;

use serde::{Serialize, Serializer};

use super::Zone;
use crate::text::{counted, excerpt};

/// Rounded up, so that work that was done never reads as zero.
pub fn micros(duration: Duration) -> u64 {
    duration.as_secs() * 1_000_000 + u64::from(duration.subsec_nanos().div_ceil(1000))
}

/// Microseconds since 1970, shown as RFC 3339 in UTC.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Timestamp(pub i64);

impl Timestamp {
    pub fn now() -> Self {
        Self(jiff::Timestamp::now().as_microsecond())
    }

    /// Zero if `earlier` is in fact later, as it can be by another machine's clock.
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_micros(self.0.saturating_sub(earlier.0).max(0) as u64)
    }

    pub fn plus(self, duration: Duration) -> Self {
        Self(self.0 + duration.as_micros() as i64)
    }

    pub fn minus(self, duration: Duration) -> Self {
        Self(self.0 - duration.as_micros() as i64)
    }

    /// The date and time in the site's zone, with the zone.
    pub fn local(self) -> String {
        Zone::of_site().show(self)
    }

    pub(super) fn moment(self) -> jiff::Timestamp {
        jiff::Timestamp::from_microsecond(self.0).unwrap_or_default()
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.3}", self.moment())
    }
}

impl Serialize for Timestamp {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[derive(Debug, thiserror::Error)]
#[error("`{0}` is not a duration of up to {LONGEST_DAYS} days: write it like 90m, 36h or 3d")]
pub struct BadDuration(String);

const LONGEST_DAYS: u64 = 3660;
/// Each unit's letter, name and seconds.
const UNITS: [(char, &str, u64); 4] = [
    ('d', "day", 86_400),
    ('h', "hour", 3600),
    ('m', "minute", 60),
    ('s', "second", 1),
];

/// Reads `90m`, `36h`, `3d` or `1d 12h`. A day is 24 hours, whatever the clocks do.
pub fn parse_duration(typed: &str) -> Result<Duration, BadDuration> {
    let text = typed.to_lowercase();
    let seconds_of = |part: &str| {
        let (letter, _, unit) = UNITS.into_iter().find(|&(letter, ..)| part.ends_with(letter))?;
        let count: u32 = part.strip_suffix(letter)?.trim().parse().ok()?;
        Some(u64::from(count) * unit)
    };
    let parts = text.trim().split_inclusive(char::is_alphabetic).map(seconds_of);
    let seconds = parts.reduce(|sum, more| sum?.checked_add(more?)).flatten();
    let seconds = seconds.filter(|&seconds| seconds <= LONGEST_DAYS * 86_400);
    seconds
        .map(Duration::from_secs)
        .ok_or_else(|| BadDuration(excerpt(typed.as_bytes())))
}

/// `2 days 3 hours`: the two largest units that it has.
pub fn spell_duration(duration: Duration) -> String {
    let mut rest = duration.as_secs();
    let mut words = Vec::new();
    for (_, name, unit) in UNITS {
        words.extend((rest >= unit).then(|| counted((rest / unit) as usize, name)));
        rest %= unit;
    }
    words.truncate(2);
    match words[..] {
        [] => "less than a second".into(),
        _ => words.join(" "),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_are_read_and_spelled() {
        let spelled = |typed| spell_duration(parse_duration(typed).unwrap());
        assert_eq!(
            ["90m", "36H", " 3 d ", "1d 1s"].map(spelled),
            ["1 hour 30 minutes", "1 day 12 hours", "3 days", "1 day 1 second"]
        );
        for typed in ["", "3", "d", "-1h", "1.5h", "3 weeks", "3661d", "99999999999d"] {
            assert!(parse_duration(typed).is_err(), "{typed}");
        }
    }
}
