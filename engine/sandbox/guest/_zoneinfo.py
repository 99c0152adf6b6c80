"""The `ZoneInfo` that is written in Python, which goes with our `datetime`."""

from zoneinfo._zoneinfo import ZoneInfo

__all__ = ["ZoneInfo"]
