//! The time zone in which people type and read times.

use std::sync::OnceLock;

use jiff::civil::DateTime;
use jiff::tz::{AmbiguousOffset, Offset, TimeZone};
use serde::Deserialize;

use super::Timestamp;
use crate::text::excerpt;

static OF_SITE: OnceLock<Zone> = OnceLock::new();

#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct Zone(TimeZone);

#[derive(Debug, thiserror::Error)]
pub enum BadTime {
    #[error(
        "`{0}` is not a time: write it like `2027-01-18 09:00`, or with an offset like `2027-01-18T09:00:00+01:00`"
    )]
    Malformed(String),
    #[error("`{0}` has no time of day: add one, as in `{0} 23:59`")]
    OnlyDate(String),
    #[error("`{typed}` does not exist in {zone}, because the clocks skip it: choose another time")]
    Skipped { typed: String, zone: String },
    #[error("`{typed}` comes twice in {zone}, because the clocks go back: write `{first}` or `{second}`")]
    Repeated {
        typed: String,
        zone: String,
        first: String,
        second: String,
    },
}

impl TryFrom<String> for Zone {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let unknown = |_| {
            format!(
                "`{}` is no time zone: name one like `Europe/Berlin` or `UTC`",
                excerpt(name.as_bytes())
            )
        };
        TimeZone::get(name.trim()).map(Self).map_err(unknown)
    }
}

fn with_offset(moment: jiff::Timestamp, offset: Offset) -> String {
    moment.display_with_offset(offset).to_string()
}

impl Zone {
    /// It is the machine's, unless the settings have named another.
    pub fn of_site() -> &'static Self {
        OF_SITE.get_or_init(|| Self(TimeZone::system()))
    }

    /// A process has one zone, so this counts only before any time has been read or shown.
    pub fn set_for_site(&self) {
        OF_SITE.get_or_init(|| self.clone());
    }

    pub fn name(&self) -> &str {
        self.0.iana_name().unwrap_or("this machine's zone")
    }

    /// Reads RFC 3339, or a date and time in this zone.
    pub fn parse(&self, typed: &str) -> Result<Timestamp, BadTime> {
        let text = typed.trim();
        let typed = excerpt(text.as_bytes());
        if let Ok(moment) = text.parse::<jiff::Timestamp>() {
            return Ok(Timestamp(moment.as_microsecond()));
        }
        // The parser would pass over a zone in brackets.
        let local = text.parse::<DateTime>().ok().filter(|_| !text.contains('['));
        let Some(local) = local else {
            return Err(BadTime::Malformed(typed));
        };
        if !text.contains([' ', 'T', 't']) {
            return Err(BadTime::OnlyDate(typed));
        }
        let moment_at = |offset: Offset| {
            offset
                .to_timestamp(local)
                .map_err(|_| BadTime::Malformed(typed.clone()))
        };
        let zone = self.name().into();
        match self.0.to_ambiguous_timestamp(local).offset() {
            AmbiguousOffset::Unambiguous { offset } => Ok(Timestamp(moment_at(offset)?.as_microsecond())),
            AmbiguousOffset::Gap { .. } => Err(BadTime::Skipped { typed, zone }),
            AmbiguousOffset::Fold { before, after } => Err(BadTime::Repeated {
                first: with_offset(moment_at(before)?, before),
                second: with_offset(moment_at(after)?, after),
                typed,
                zone,
            }),
        }
    }

    pub fn show(&self, time: Timestamp) -> String {
        let zoned = time.moment().to_zoned_datetime(self.0.clone());
        zoned.strftime("%Y-%m-%d %H:%M:%S %Z").to_string()
    }

    /// The shortest text that [`Self::parse`] reads as this time.
    pub fn editable(&self, time: Timestamp) -> String {
        let zoned = time.moment().to_zoned_datetime(self.0.clone());
        let local = ["%Y-%m-%d %H:%M", "%Y-%m-%d %H:%M:%S"].map(|format| zoned.strftime(format).to_string());
        let exact = local
            .into_iter()
            .find(|text| self.parse(text).is_ok_and(|read| read == time));
        exact.unwrap_or_else(|| with_offset(time.moment(), zoned.offset()))
    }
}

#[cfg(test)]
mod tests {
    use super::Zone;

    #[test]
    fn a_time_comes_back_from_its_editable_text_through_both_changes_of_clocks() {
        let zone = Zone::try_from("Europe/Berlin".to_owned()).unwrap();
        for (typed, editable, shown) in [
            ("2027-03-28T00:59:59Z", "2027-03-28 01:59:59", "2027-03-28 01:59:59 CET"),
            ("2027-03-28T01:00:00Z", "2027-03-28 03:00", "2027-03-28 03:00:00 CEST"),
            (
                "2027-10-31T00:30:00Z",
                "2027-10-31T02:30:00+02:00",
                "2027-10-31 02:30:00 CEST",
            ),
            (
                "2027-10-31T01:30:00Z",
                "2027-10-31T02:30:00+01:00",
                "2027-10-31 02:30:00 CET",
            ),
        ] {
            let time = zone.parse(typed).unwrap();
            assert_eq!([zone.editable(time), zone.show(time)], [editable, shown]);
            assert_eq!(zone.parse(editable).unwrap(), time);
        }
    }
}
