"""Functions of dates and times against Python's datetime and zoneinfo."""

import calendar
import random
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest


def months_later(day, months):
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    last = calendar.monthrange(year, month + 1)[1]
    is_last = day.day == calendar.monthrange(day.year, day.month)[1]
    return day.replace(year=year, month=month + 1, day=last if is_last else min(day.day, last))


def of_days(argument):
    """The models for an argument that is a DATE, a TIMESTAMP or the text of one."""
    return {
        f"year({argument})": lambda t: t.year,
        f"quarter({argument})": lambda t: (t.month + 2) // 3,
        f"month({argument})": lambda t: t.month,
        f"day({argument})": lambda t: t.day,
        f"dayofweek({argument})": lambda t: t.isoweekday() % 7 + 1,
        f"weekofyear({argument})": lambda t: t.isocalendar().week,
        f"last_day({argument})": lambda t: t.date().replace(day=calendar.monthrange(t.year, t.month)[1]),
        f"next_day({argument}, 'we')": lambda t: t.date() + timedelta((1 - t.weekday()) % 7 + 1),
        f"add_months({argument}, -13)": lambda t: months_later(t.date(), -13),
        f"date_format({argument}, 'EEEE d MMM yy, D')": lambda t: f"{t:%A} {t.day} {t:%b %y}, {t.timetuple().tm_yday}",
    }


@pytest.mark.parametrize("name", ["UTC", "America/New_York", "Australia/Lord_Howe"])
def test_random_times_and_the_hours_around_clock_changes(dipper, name):
    chance, zone = random.Random(name), ZoneInfo(name)
    times = [datetime(1900, 1, 1) + timedelta(seconds=chance.randrange(400 * 365 * 86400)) for _ in range(200)]
    for day in (3, 10), (4, 7), (10, 6), (11, 3):
        times += [datetime(2024, *day) + timedelta(minutes=minutes) for minutes in range(0, 480, 30)]

    def local(utc):
        return utc.replace(tzinfo=UTC).astimezone(zone).replace(tzinfo=None)

    def seconds(time):
        return int(time.replace(tzinfo=zone).timestamp())

    models = of_days("s") | of_days("ts") | of_days("d")
    models |= {
        "hour(s) * 3600 + minute(ts) * 60 + second(substr(s, 12))": lambda t: t.hour * 3600 + t.minute * 60 + t.second,
        "unix_timestamp(ts)": seconds,
        "unix_timestamp(s)": seconds,
        "unix_timestamp(log, 'EEE MMMM d yyyy hh:mm:ss a')": seconds,
        "from_unixtime(to_epoch_milli(ts) DIV 1000)": local,
        f"from_utc_timestamp(ts, '{name}')": local,
        f"to_utc_timestamp(s, '{name}')": lambda t: t.replace(tzinfo=zone).astimezone(UTC).replace(tzinfo=None),
    }
    values = ", ".join(f"('{t}', '{t:%a %B} {t.day} {t:%Y %I:%M:%S %p}')" for t in times)
    rows = dipper.rows(f"""SET hive.local.time.zone={name}; SELECT s, {", ".join(models)} FROM
        (SELECT *, CAST(s AS TIMESTAMP) ts, CAST(s AS DATE) d FROM (VALUES {values}) v (s, log)) times""")
    assert sorted(rows) == sorted([str(t), *(str(model(t)) for model in models.values())] for t in times)
