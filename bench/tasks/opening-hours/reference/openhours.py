"""Walks through real time a minute at a time and reads the wall clock, since nothing changes within a minute."""

import re
from datetime import UTC, timedelta
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

_DAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
_MINUTE, _TICK, _NOTHING = timedelta(minutes=1), timedelta(microseconds=1), timedelta()
_DAY = 24 * 60


def _shift(text):
    """In minutes from the midnight before its start."""
    found = re.fullmatch(r"(\d\d):([0-5]\d)-(\d\d):([0-5]\d)", text)
    start, end = (int(found[group]) * 60 + int(found[group + 1]) if found else 0 for group in (1, 3))
    if start == end or start >= _DAY or end > _DAY:
        raise ValueError(f"{text!r} is not a shift")
    return range(start, end if end > start else end + _DAY)


def _utc(moment):
    if moment.utcoffset() is None:
        raise ValueError(f"{moment} has no time zone")
    return moment.astimezone(UTC)


def _minute_of(moment):
    return moment.replace(second=0, microsecond=0)


class OpeningHours:
    def __init__(self, zone, week, closed=()):
        try:
            self._zone = ZoneInfo(zone)
        except (ZoneInfoNotFoundError, OSError) as error:
            raise ValueError(f"{zone!r} is not a time zone") from error
        if not set(week) <= set(_DAYS) or not any(week.values()):
            raise ValueError("the week needs shifts, on days from mon to sun")
        self._minutes = [{minute for text in week.get(day, []) for minute in _shift(text)} for day in _DAYS]
        self._closed = set(closed)

    def is_open(self, moment):
        wall = _utc(moment).astimezone(self._zone)
        minute, weekday = wall.hour * 60 + wall.minute, wall.weekday()
        if minute in self._minutes[weekday] and wall.date() not in self._closed:
            return True
        return minute + _DAY in self._minutes[weekday - 1] and wall.date() - timedelta(days=1) not in self._closed

    def next_open(self, moment):
        moment = _utc(moment)
        while not self.is_open(moment):
            moment = _minute_of(moment) + _MINUTE
        return moment.astimezone(self._zone)

    def between(self, start, end):
        start, end, total = _utc(start), _utc(end), _NOTHING
        if end < start:
            return -self.between(end, start)
        while start < end:
            stop = min(end, _minute_of(start) + _MINUTE)
            total += (stop - start) * self.is_open(start)
            start = stop
        return total

    def add(self, moment, amount):
        moment = _utc(moment)
        while amount:
            edge = _minute_of(moment) + _MINUTE if amount > _NOTHING else _minute_of(moment - _TICK)
            step = edge - moment
            if self.is_open(min(moment, edge)):
                step = min(step, amount, key=abs)
                amount -= step
            moment += step
        return moment.astimezone(self._zone)
