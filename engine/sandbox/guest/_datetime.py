"""The `datetime` that is written in Python, since the one in C cannot see the machine's time zone."""

from _pydatetime import MAXYEAR, MINYEAR, UTC, date, datetime, time, timedelta, timezone, tzinfo

__all__ = ["MAXYEAR", "MINYEAR", "UTC", "date", "datetime", "time", "timedelta", "timezone", "tzinfo"]

for _class in (date, datetime, time, timedelta, timezone, tzinfo):
    _class.__module__ = "datetime"
