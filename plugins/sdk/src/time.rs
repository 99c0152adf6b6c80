//! Calendar arithmetic, which is all that modules need of a date library.

const DAY: i64 = 86_400;
/// The days in 400 years, after which the calendar repeats.
const ERA: i64 = 146_097;
/// The days from 1 March of the year 0 to the Unix epoch. Counting from March puts leap days last.
const EPOCH: i64 = 719_468;

/// A date and a time of day, in no particular zone.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Civil {
    pub year: i64,
    pub month: i64,
    pub day: i64,
    pub hour: i64,
    pub minute: i64,
    pub second: i64,
}

impl Civil {
    /// The moment `seconds` after the Unix epoch. Add a zone's offset to get its local time.
    pub fn at(seconds: i64) -> Self {
        let (days, time) = (seconds.div_euclid(DAY) + EPOCH, seconds.rem_euclid(DAY));
        let (era, day) = (days.div_euclid(ERA), days.rem_euclid(ERA));
        let year = (day - day / 1460 + day / 36_524 - day / (ERA - 1)) / 365;
        let day = day - (365 * year + year / 4 - year / 100);
        let month = (5 * day + 2) / 153;
        Self {
            year: era * 400 + year + i64::from(month >= 10),
            month: (month + 2) % 12 + 1,
            day: day - (153 * month + 2) / 5 + 1,
            hour: time / 3600,
            minute: time / 60 % 60,
            second: time % 60,
        }
    }

    /// The whole days from the Unix epoch.
    pub fn days(self) -> i64 {
        let year = self.year - i64::from(self.month <= 2);
        let (era, year) = (year.div_euclid(400), year.rem_euclid(400));
        let day = (153 * ((self.month + 9) % 12) + 2) / 5 + self.day - 1;
        era * ERA + 365 * year + year / 4 - year / 100 + day - EPOCH
    }

    /// The day of the week, where Sunday is 0.
    pub fn weekday(self) -> i64 {
        (self.days() + 4).rem_euclid(7)
    }

    /// As in `2024-02-29`.
    pub fn date(self) -> String {
        format!("{:04}-{:02}-{:02}", self.year, self.month, self.day)
    }

    /// As in `23:59:00`.
    pub fn time(self) -> String {
        format!("{:02}:{:02}:{:02}", self.hour, self.minute, self.second)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn known_moments() {
        let leap_day = Civil::at(1_709_251_199);
        assert_eq!((leap_day.date(), leap_day.time(), leap_day.weekday()), ("2024-02-29".into(), "23:59:59".into(), 4));
        assert_eq!(Civil::at(-1).date(), "1969-12-31");
    }

    #[test]
    fn days_come_back_from_dates() {
        assert!((-200_000..200_000).all(|days| Civil::at(days * DAY).days() == days));
    }
}
