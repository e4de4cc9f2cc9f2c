//! Reads dates, as people and programs write them.

use chrono::format::{Parsed, StrftimeItems, parse};
use chrono::{DateTime, Datelike, Days, Months, NaiveDate, NaiveTime};

use crate::error::{Error, Result};
use crate::jsonl::Value;

const MONTHS: [&str; 2] = ["%Y-%m", "%B %Y"];
const DAYS: [&str; 7] = ["%Y-%m-%d", "%Y/%m/%d", "%d-%b-%Y", "%d %B %Y", "%B %d, %Y", "%B %d %Y", "%Y%m%d"];
const TIMES: [&str; 5] = ["T%H:%M:%S%.f", " %H:%M:%S%.f", "T%H:%M", " %H:%M", "T%H%M%S"];
const ZONES: [&str; 3] = ["", " %#z", " UTC"];
/// The milliseconds in a second.
const MILLIS: i64 = 1000;
const DAY: Moment = 86_400 * MILLIS;

/// Milliseconds from the start of 1970.
pub(crate) type Moment = i64;

/// The time that a date stands for: a whole year, month or day, or one moment. A date without a zone is in UTC.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Period {
    pub start: Moment,
    /// The start of the next year, month or day. For a date with a time, it equals `start`.
    pub end: Moment,
}

impl Period {
    /// Programs write midnight for a date that has no time, so exactly midnight stands for its whole day.
    fn at(start: Moment, utc_offset: Moment) -> Self {
        Self { start, end: if (start + utc_offset) % DAY == 0 { start + DAY } else { start } }
    }

    /// Whether this period surely comes before `other`. Of a day and a time on that day, neither is before the other.
    pub fn is_before(self, other: Self) -> bool {
        self.start < other.start && self.end <= other.start
    }

    /// Whether some moment of this period comes before some moment of `other`.
    pub fn may_be_before(self, other: Self) -> bool {
        self.start < other.end
    }
}

/// None if `value` is no date. `format` is a user's, in strftime's terms, and is tried first.
pub(crate) fn read_date(value: Value, format: Option<&str>) -> Result<Option<Period>> {
    let text = value.to_text();
    let text = text.trim();
    if let Some(period) = format.and_then(|format| by_format(text, format)) {
        return Ok(Some(period));
    }
    if let Ok(number) = text.parse::<f64>() {
        return Ok(by_size(number));
    }
    let mut numbers = text.split([' ', ',']).next().unwrap_or_default().split(['/', '.', '-']);
    let mut is_number =
        |most: usize| numbers.next().is_some_and(|part| part.len() <= most && part.parse::<u16>().is_ok());
    if is_number(2) && is_number(2) && is_number(4) {
        return match format {
            Some(_) => Ok(None),
            None => Err(Error::usage(format!(
                "the date {text:?} may have its day or its month first; say which with --date-format, such as %d/%m/%Y, or write it as 2024-03-04"
            ))),
        };
    }
    let month = MONTHS.iter().find_map(|month| by_format(text, month));
    let mail = || {
        let date = DateTime::parse_from_rfc2822(text).ok()?;
        Some(Period::at(date.timestamp_millis(), Moment::from(date.offset().local_minus_utc()) * MILLIS))
    };
    Ok(month.or_else(|| DAYS.iter().find_map(|day| by_day(text, day))).or_else(mail))
}

/// Reads a number as a year, a compact date such as 202401 or 20240303120000, Unix seconds or Unix milliseconds.
///
/// Seconds and milliseconds are taken from 1973 to 2286, and as far back from 1966. A smaller count would fall near
/// 1970, and is more often no date at all.
fn by_size(number: f64) -> Option<Period> {
    let compact = (number.fract() == 0.0).then_some(number as i64).and_then(|whole| {
        let format = match whole {
            100..=9999 => "%Y",
            100_001..=299_912 => "%Y%m",
            10_000_101..=29_991_231 => "%Y%m%d",
            // As milliseconds these would lie between 1975 and 1976, where few timestamps do.
            160_001_010_000..=219_912_312_359 => "%Y%m%d%H%M",
            10_000_101_000_000..=29_991_231_235_959 => "%Y%m%d%H%M%S",
            _ => return None,
        };
        by_format(&whole.to_string(), format)
    });
    compact.or(match number.abs() {
        1e8..1e10 => Some(Period::at((number * MILLIS as f64).round() as Moment, 0)),
        1e11..1e13 => Some(Period::at(number as Moment, 0)),
        _ => None,
    })
}

/// Fails if `format` is not one that strftime knows.
pub(crate) fn check_date_format(format: &str) -> Result<String, String> {
    StrftimeItems::new(format)
        .parse()
        .map(|_| format.to_owned())
        .map_err(|_| "expected a format such as %d/%m/%Y".into())
}

fn by_day(text: &str, day: &str) -> Option<Period> {
    chrono::format::parse_and_remainder(&mut Parsed::new(), text, StrftimeItems::new(day)).ok()?;
    let mut with_time = TIMES.iter().flat_map(|time| ZONES.map(|zone| format!("{day}{time}{zone}")));
    by_format(text, day).or_else(|| with_time.find_map(|format| by_format(text, &format)))
}

fn by_format(text: &str, format: &str) -> Option<Period> {
    let mut parsed = Parsed::new();
    parse(&mut parsed, text, StrftimeItems::new(format)).ok()?;
    if let Some(seconds) = parsed.timestamp() {
        return DateTime::from_timestamp(seconds, 0).map(|time| Period::at(time.timestamp_millis(), 0));
    }
    let (day, next) = match parsed.to_naive_date() {
        Ok(day) => (day, day.checked_add_days(Days::new(1))?),
        Err(_) if parsed.day().is_some() => return None,
        Err(_) => {
            let months = if parsed.month().is_some() { 1 } else { 12 };
            // Setting the month fails, and changes nothing, where the text gave a month.
            let _ = (parsed.set_month(1), parsed.set_day(1));
            let day = parsed.to_naive_date().ok()?;
            (day, day.checked_add_months(Months::new(months))?)
        }
    };
    let (time, utc_offset) = (parsed.to_naive_time().unwrap_or(NaiveTime::MIN), parsed.offset().unwrap_or(0));
    let moment = |day: NaiveDate| day.and_time(time).and_utc().timestamp_millis() - Moment::from(utc_offset) * MILLIS;
    // `%Y` takes two digits for a year of the first century.
    (day.year() >= 100)
        .then(|| Period { start: moment(day), end: moment(if time == NaiveTime::MIN { next } else { day }) })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn period(text: &str) -> Option<Period> {
        read_date(Value::Text(text), None).unwrap()
    }

    #[test]
    fn a_date_without_a_time_is_neither_before_nor_after_a_time_within_it() {
        for [whole, within, after] in [
            ["2024-03-03", "2024-03-03T23:59", "2024-03-04"],
            ["2024-03-03T00:00:00+02:00", "2024-03-03T21:59Z", "2024-03-03T22:00Z"],
            ["1709424000000", "20240303120000", "20240304"],
            ["202402", "2024-02-29", "March 2024"],
            ["1850.0", "1850-12-31", "1851"],
        ] {
            let [whole, within, after] = [whole, within, after].map(|text| period(text).expect(text));
            assert!(!whole.is_before(within) && !within.is_before(whole));
            assert!(whole.may_be_before(within) && within.may_be_before(whole));
            assert!(whole.is_before(after) && !after.may_be_before(whole));
        }
    }

    #[test]
    fn every_way_to_write_a_date_gives_its_moment() {
        // From `date -u +%s -d 2024-03-03`, and so on.
        let (day, afternoon) = (1_709_424_000_000, 1_709_478_060_000);
        let cases = [
            (
                day,
                &["2024-03-03", " 3 March 2024", "March 3, 2024", "3 mar 2024", "20240303", "2024/03/03", "1709424000"]
                    [..],
            ),
            (afternoon, &["2024-03-03T15:01:00Z", "2024-03-03 15:01", "2024-03-03T16:01:00+01:00", "20240303T150100Z"]),
            (afternoon, &["Sun, 03 Mar 2024 10:01:00 -0500", "3 Mar 2024 15:01:00 GMT", "2024-03-03 15:01:00 UTC"]),
            (afternoon + 790, &["3-MAR-2024 15:01:00.79", "1709478060.79"]),
            (afternoon, &["1709478060000", "202403031501", "20240303150100", "1.70947806e12"]),
            (1_709_251_200_000, &["2024-03", "March 2024", "202403", "202403.0"]),
            (-3_786_825_600_000, &["1850", "1850-01-01", "1850.0", "-3786825600", "-3786825600000"]),
        ];
        for (moment, text) in cases.into_iter().flat_map(|(moment, texts)| texts.iter().map(move |text| (moment, text)))
        {
            assert_eq!(period(text).map(|period| period.start), Some(moment), "{text}");
        }
        for text in ["", "soon", "2024-02-30", "NaN", "null", "0", "45354", "1850.5", "202413", "20240230", "1e15"] {
            assert_eq!(period(text), None, "{text}");
        }
    }

    #[test]
    fn a_day_and_month_in_doubtful_order_need_a_format() {
        for text in ["03/04/2024", "3.4.24", "13-04-2024 10:00"] {
            assert!(read_date(Value::Text(text), None).unwrap_err().to_string().contains("--date-format"), "{text}");
        }
        assert_eq!(read_date(Value::Text("03/04/2024"), Some("%m/%d/%Y")).unwrap(), period("2024-03-04"));
    }
}
