"""Relative dates, which are wrong by the time that a memory is read again."""

import calendar
import re
from collections.abc import Callable
from datetime import date, timedelta

from dateutil.relativedelta import relativedelta

from memory.personal.rules.statements.values import pattern

_DAYS = {"day before yesterday": -2, "yesterday": -1, "today": 0, "tomorrow": 1, "day after tomorrow": 2}
_DAYS |= dict.fromkeys(("tmrw", "tmr", "tmrow", "tomorow", "tommorow", "tommorrow"), 1)
_STEPS = {"last": -1, "this": 0, "next": 1}
_COUNTS = ["a", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
_WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_SPAN = rf"(?P<count>\d{{1,3}}|an|{'|'.join(_COUNTS)}) (?P<unit>day|week|month|year)s?"
_WEEKDAY = rf"(?P<weekday>{'|'.join(_WEEKDAYS)})"
_LEADS = r"(?P<lead>\b(?:until|till|by|from|since|before|after|for|of|to|through) )?"


def _day(match: re.Match[str], today: date) -> tuple[str, str]:
    return "on", str(today + timedelta(_DAYS[match["day"].lower()]))


def _part_of_day(match: re.Match[str], today: date) -> tuple[str, str]:
    days = -1 if match["last"] else 0
    return "on", f"the {(match['part'] or 'night').lower()} of {today + timedelta(days)}"


def _span(match: re.Match[str], today: date, sign: int = 1) -> tuple[str, str]:
    said = match["count"].lower()
    count = int(said) if said.isdigit() else max(1, _COUNTS.index(said) if said in _COUNTS else 1)
    return "on", str(today + relativedelta(**{f"{match['unit'].lower()}s": sign * count}))  # type: ignore[arg-type]


def _period(match: re.Match[str], today: date) -> tuple[str, str]:
    step, monday = _STEPS[match["step"].lower()], today - timedelta(today.weekday())
    month = today + relativedelta(months=step)
    return {
        "week": ("in", f"the week of {monday + timedelta(weeks=step)}"),
        "weekend": ("on", f"the weekend of {monday + timedelta(5, weeks=step)}"),
        "month": ("in", f"{calendar.month_name[month.month]} {month.year}"),
        "year": ("in", str(today.year + step)),
    }[match["unit"].lower()]


def _weekday(match: re.Match[str], today: date) -> tuple[str, str]:
    ahead = (_WEEKDAYS.index(match["weekday"].lower()) - today.weekday()) % 7
    step = (match.groupdict().get("step") or "").lower()
    past = step == "last" or re.search(
        r"(?i)\b(was|were|since|\w+ed) (on )?\w+$", match.string[: match.end()]
    )
    days = ahead - 7 if past and step not in ("next", "this") else ahead or 7 * (step == "next")
    return "on", f"{match['weekday']} {today + timedelta(days)}"


_Resolver = Callable[[re.Match[str], date], tuple[str, str]]
_SHAPES: dict[str, _Resolver] = {
    rf"(?:the (?=day))?(?P<day>{'|'.join(_DAYS)})": _day,
    r"tonight|(?P<last>last night)|this (?P<part>morning|afternoon|evening)": _part_of_day,
    rf"in {_SPAN}(?: from now|'? time)?": _span,
    rf"{_SPAN} from now": _span,
    rf"{_SPAN} ago": lambda match, today: _span(match, today, -1),
    r"(?<!the )(?P<step>last|this|next) (?P<unit>weekend|week|month|year)": _period,
    rf"(?<!the )(?:on )?(?P<step>last|this|next) (?:coming )?{_WEEKDAY}": _weekday,
    # "We deploy on Friday" may be a habit. "The drill is on Friday" and "until Friday" are dates.
    rf"(?:(?:(?<=\bis )|(?<=was )|(?<=ends )|(?<=starts ))on |(?<=until )|(?<=\bby )|(?<=since )){_WEEKDAY}"
    r"(?!,? \w* ?\d{4})": _weekday,
}
_RESOLVERS = [(pattern(rf"{_LEADS}(?<![\w/.-])(?:{s})(?![\w/-])"), how) for s, how in _SHAPES.items()]


# A rule holds on any day: "the job always reads yesterday's data", "tokens expire in 30 days".
_A_RULE = pattern(
    r"\b(?:always|every|each|daily|nightly|usually|never|(?:with|than|versus|vs|against) (?:last|today))\b"
    rf"|^(?:an? |\w+s (?!is|are|will))(?:(?! is | will ).)* in {_SPAN}(?! from now|'? time)\b"
)
_SAID_ON = " (said on "
_IN_A_NAME = re.compile(r" [A-Z]\w* (?:Today|Tonight|Tomorrow)$")


def resolved(text: str, today: date) -> str:
    """The text with "tomorrow" and its like as dates. What may be a rule keeps its words, and is dated."""
    dated = _with_dates(text, today)
    if dated == text or not _A_RULE.search(text):
        return dated
    return text if _SAID_ON in text else f"{text.rstrip('.')}{_SAID_ON}{today})."


def _with_dates(text: str, today: date) -> str:
    for shape, resolve in _RESOLVERS:

        def dated(match: re.Match[str], resolve: _Resolver = resolve) -> str:
            if _IN_A_NAME.search(match.string, 0, match.end()):
                return match[0]
            preposition, when = resolve(match, today)
            owns = match.string.startswith("'s", match.end())
            return f"{match['lead'] or ('' if owns else f'{preposition} ')}{when}"

        text = shape.sub(dated, text)
    return text
