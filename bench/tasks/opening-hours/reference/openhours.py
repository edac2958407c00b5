"""Time is counted in microseconds since 1970, and open spans are worked out for one block of it at a time."""

import operator
import re
from bisect import bisect_left, bisect_right
from datetime import UTC, datetime, timedelta
from itertools import accumulate, pairwise
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

_DAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
_EPOCH, _TICK = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)
_MINUTE = 60 * 10**6
_DAY = 24 * 60 * _MINUTE
_BLOCK, _TEN_YEARS = 1024 * _DAY, 3653 * _DAY


def _shift(text):
    """From the midnight before its start."""
    found = re.fullmatch(r"(\d\d):([0-5]\d)-(\d\d):([0-5]\d)", text)
    start, end = ((int(found[group]) * 60 + int(found[group + 1])) * _MINUTE if found else 0 for group in (1, 3))
    if start == end or start >= _DAY or end > _DAY:
        raise ValueError(f"{text!r} is not a shift")
    return start, end if end > start else end + _DAY


def _ticks(moment):
    if moment.utcoffset() is None:
        raise ValueError(f"{moment} has no time zone")
    return (moment - _EPOCH) // _TICK


class _Block:
    """Its edges are an opening, a closing, an opening and so on."""

    def __init__(self, edges):
        self.edges, self.starts, self.ends = edges, edges[::2], edges[1::2]
        self.sums = [0, *accumulate(map(operator.sub, self.ends, self.starts))]
        self.total = self.sums[-1]

    def is_open(self, time):
        return bisect_right(self.edges, time) % 2 == 1

    def before(self, time):
        begun = bisect_right(self.starts, time)
        return begun and self.sums[begun] - max(0, self.ends[begun - 1] - time)

    def reaching(self, amount, search):
        span = search(self.sums, amount) - 1
        return self.starts[span] + amount - self.sums[span]


class _Hours:
    def __init__(self, zone, desks):
        self._zone, self._desks, self._cache = zone, desks, (None, {})

    def _blocks(self):
        """Closed dates are only ever added, so their number says whether the cache still holds."""
        stamp, cache = sum(len(desk._closed) for desk in self._desks), self._cache
        if cache[0] != stamp:
            cache = self._cache = stamp, {}
        known = cache[1]
        return lambda number: known.get(number) or known.setdefault(number, _Block(self._edges(number)))

    def _moment(self, time):
        return (_EPOCH + time * _TICK).astimezone(self._zone)

    def is_open(self, moment):
        time = _ticks(moment)
        return self._blocks()(time // _BLOCK).is_open(time)

    def next_open(self, moment):
        return self._moment(self._after(_ticks(moment), 1) - 1)

    def between(self, start, end):
        start, end, block = _ticks(start), _ticks(end), self._blocks()
        first, last = start // _BLOCK, end // _BLOCK
        whole = sum(block(number).total for number in range(min(first, last), max(first, last)))
        return ((whole if first < last else -whole) + block(last).before(end) - block(first).before(start)) * _TICK

    def add(self, moment, amount):
        time, amount = _ticks(moment), amount // _TICK
        return self._moment(self._after(time, amount) if amount else time)

    def _after(self, time, amount):
        blocks, forward, last_open = self._blocks(), amount > 0, time
        number = time // _BLOCK
        while True:
            block = blocks(number)
            passed = block.before(time)
            available = block.total - passed if forward else passed
            if available:
                is_open = block.is_open(time if forward else time - 1)
                reached = time if is_open else block.reaching(passed, bisect_right if forward else bisect_left)
            else:
                reached = (number + forward) * _BLOCK
            if abs(reached - last_open) >= _TEN_YEARS:
                raise ValueError("there is no open time for ten years")
            if available >= abs(amount):
                return block.reaching(passed + amount, bisect_left if forward else bisect_right)
            if available:
                last_open = block.edges[-1 if forward else 0]
            amount -= available if forward else -available
            time, number = (number + forward) * _BLOCK, number + (1 if forward else -1)

    def __or__(self, other):
        return _Team(self, other, operator.or_)

    def __and__(self, other):
        return _Team(self, other, operator.and_)

    def __sub__(self, other):
        return _Team(self, other, operator.gt)


class _Team(_Hours):
    def __init__(self, left, right, rule):
        super().__init__(left._zone, list({*left._desks, *right._desks}))
        self._sides, self._rule = (left, right), rule

    def _edges(self, number):
        left, right = (side._blocks()(number) for side in self._sides)
        edges = []
        for time in sorted({*left.edges, *right.edges}):
            if self._rule(left.is_open(time), right.is_open(time)) != len(edges) % 2:
                edges.append(time)
        return edges


class OpeningHours(_Hours):
    def __init__(self, zone, week, closed=()):
        try:
            super().__init__(ZoneInfo(zone), [self])
        except (ZoneInfoNotFoundError, OSError) as error:
            raise ValueError(f"{zone!r} is not a time zone") from error
        if not set(week) <= set(_DAYS) or not any(week.values()):
            raise ValueError("the week needs shifts, on days from mon to sun")
        self._shifts = [sorted(map(_shift, week.get(day, []))) for day in _DAYS]
        self._closed = set(closed)

    def close(self, day):
        self._closed.add(day)

    def _offset(self, time):
        return self._moment(time).utcoffset() // _TICK

    def _changes(self, start, end):
        """When the clocks change, which is at most once a day."""
        for day in range(start, end, _DAY):
            offset, seconds = self._offset(day), range(day, day + _DAY + 1, 10**6)
            if offset != self._offset(day + _DAY):
                yield seconds[bisect_left(seconds, True, key=lambda time, old=offset: self._offset(time) != old)]

    def _edges(self, number):
        edges, bounds = [], (number * _BLOCK, (number + 1) * _BLOCK)
        for start, end in pairwise(sorted({*bounds, *self._changes(*bounds)})):
            offset = self._offset(start)
            for day in range((start + offset) // _DAY - 1, (end + offset) // _DAY + 1):
                date, midnight = _EPOCH.date() + timedelta(day), day * _DAY - offset
                for opens, closes in [] if date in self._closed else self._shifts[date.weekday()]:
                    first, last = max(start, midnight + opens, *edges[-1:]), min(end, midnight + closes)
                    if first < last:
                        edges += [first, last]
        return edges
