//! Reads dates, as people and programs write them.

use chrono::format::{Parsed, StrftimeItems, parse};
use chrono::{DateTime, Datelike, NaiveTime};

use crate::error::{Error, Result};
use crate::jsonl::Value;

const MONTHS: [&str; 2] = ["%Y-%m", "%B %Y"];
const DAYS: [&str; 7] = ["%Y-%m-%d", "%Y/%m/%d", "%d-%b-%Y", "%d %B %Y", "%B %d, %Y", "%B %d %Y", "%Y%m%d"];
const TIMES: [&str; 5] = ["T%H:%M:%S%.f", " %H:%M:%S%.f", "T%H:%M", " %H:%M", "T%H%M%S"];
const ZONES: [&str; 3] = ["", " %#z", " UTC"];
const MILLIS: i64 = 1000;

/// Milliseconds from the start of 1970. A date without a zone is in UTC, and one without a day or a time is at its start.
pub(crate) type Moment = i64;

/// None if `value` is no date. `format` is a user's, in strftime's terms, and is tried first.
pub(crate) fn read_date(value: Value, format: Option<&str>) -> Result<Option<Moment>> {
    let text = value.to_text();
    let text = text.trim();
    if let Some(moment) = format.and_then(|format| by_format(text, format)) {
        return Ok(Some(moment));
    }
    if let Ok(number) = text.parse::<f64>() {
        let as_written = match text.len() {
            4 => by_format(text, "%Y"),
            8 => by_format(text, "%Y%m%d"),
            _ => None,
        };
        // Beyond the year 9999, a number is not seconds.
        return Ok(as_written.or((number.abs() < 2.5e11).then_some((number * MILLIS as f64) as Moment)));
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
    let mail = || DateTime::parse_from_rfc2822(text).ok().map(|date| date.timestamp_millis());
    Ok(month.or_else(|| DAYS.iter().find_map(|day| by_day(text, day))).or_else(mail))
}

/// Fails if `format` is not one that strftime knows.
pub(crate) fn check_date_format(format: &str) -> Result<String, String> {
    StrftimeItems::new(format)
        .parse()
        .map(|_| format.to_owned())
        .map_err(|_| "expected a format such as %d/%m/%Y".into())
}

fn by_day(text: &str, day: &str) -> Option<Moment> {
    chrono::format::parse_and_remainder(&mut Parsed::new(), text, StrftimeItems::new(day)).ok()?;
    let mut with_time = TIMES.iter().flat_map(|time| ZONES.map(|zone| format!("{day}{time}{zone}")));
    by_format(text, day).or_else(|| with_time.find_map(|format| by_format(text, &format)))
}

fn by_format(text: &str, format: &str) -> Option<Moment> {
    let mut parsed = Parsed::new();
    parse(&mut parsed, text, StrftimeItems::new(format)).ok()?;
    if let Some(seconds) = parsed.timestamp() {
        return seconds.checked_mul(MILLIS);
    }
    let day = parsed.to_naive_date().or_else(|_| {
        // These fail, and change nothing, where the text gave a value.
        let _ = (parsed.set_month(1), parsed.set_day(1));
        parsed.to_naive_date()
    });
    // `%Y` takes two digits for a year of the first century.
    let day = day.ok().filter(|day| day.year() >= 100)?;
    let time = parsed.to_naive_time().unwrap_or(NaiveTime::MIN);
    Some(day.and_time(time).and_utc().timestamp_millis() - i64::from(parsed.offset().unwrap_or(0)) * MILLIS)
}

#[cfg(test)]
mod tests {
    use super::*;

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
            (1_709_251_200_000, &["2024-03", "March 2024"]),
            (-3_786_825_600_000, &["1850", "1850-01-01"]),
        ];
        for (moment, text) in cases.into_iter().flat_map(|(moment, texts)| texts.iter().map(move |text| (moment, text)))
        {
            assert_eq!(read_date(Value::Text(text), None).unwrap(), Some(moment), "{text}");
        }
        for text in ["", "soon", "2024-02-30", "NaN", "1709424000000", "null"] {
            assert_eq!(read_date(Value::Text(text), None).unwrap(), None, "{text}");
        }
    }

    #[test]
    fn a_day_and_month_in_doubtful_order_need_a_format() {
        for text in ["03/04/2024", "3.4.24", "13-04-2024 10:00"] {
            assert!(read_date(Value::Text(text), None).unwrap_err().to_string().contains("--date-format"), "{text}");
        }
        assert_eq!(read_date(Value::Text("03/04/2024"), Some("%m/%d/%Y")).unwrap(), Some(1_709_510_400_000));
    }
}
