"""What ties a text to one occasion (people, customers, ids, dates), and the text without it."""

import re

from memory.screening.sentences import sentence_spans, sentences
from memory.screening.words import GIVEN_NAMES

_MONTH = (
    r"(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:t|tember)?"
    r"|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)"
)
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_ZONE = r"(?: ?(?:Z|UTC|GMT|[ECMP][SD]?T|CES?T|BST|IST|JST)\b|[+-]\d\d:?\d\d)?"
_CLOCK = rf"(?<![\w:.])(?:[01]?\d|2[0-3]):[0-5]\d(?::\d\d(?:\.\d+)?)?(?![\d:])(?: ?[AaPp][Mm]\b)?{_ZONE}"
_DATE = (
    r"(?:(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day,? )?"
    rf"(?:(?<![\w/.=-])(?:19|20)\d\d[-/]\d\d[-/]\d\d(?:T\d\d:\d\d(?::\d\d(?:\.\d+)?)?{_ZONE})?(?![\w/-])"
    r"|(?<![\w/.])\d{1,2}[/.]\d{1,2}[/.]20\d\d\b"
    rf"|\b{_MONTH}\.? {_DAY}\b(?:,? 20\d\d\b)?|\b{_DAY} (?:of )?{_MONTH}\b(?:\.?,? 20\d\d\b)?)"
)
_MOMENT = rf"(?:{_DATE}(?:,? (?:at )?{_CLOCK})?|{_CLOCK}(?:,? (?:on )?{_DATE})?)"
_LEAD_IN = r"(?i:\b(?:(?:starting |first seen |seen )?(?:at|on)|around|about|by|from|between|since|until) )"
_SPAN = rf"{_MOMENT}(?:(?: to | and | until | ?[-–] ?){_MOMENT})?"
_ANY_MOMENT = re.compile(_MOMENT)
_HAS_DATE = re.compile(_DATE)
_TIME_PHRASE = re.compile(rf" ?\({_LEAD_IN}?{_SPAN}\)|(?:, | )?{_LEAD_IN}{{1,2}}{_SPAN},?")
# "At 02:00" is a schedule, not an occasion, unless the sentence tells of the past.
_RECURS = re.compile(
    r"(?i)\b(?:(?:every|each) (?:\w+ )?(?:\w*day|night|morning|evening|hour|week|month|minute|time|run)s?"
    r"|daily|nightly|hourly|weekly|monthly|cron\w*|schedul\w+|usually|always|\w+days)\b"
)
_PAST = re.compile(
    r"(?i)\b(?:was|were|had|did|went|began|rose|fell|ran|took|saw|became|came|got|broke|lost|made|gave|sent"
    r"|found|grew|threw|(?<!is )(?<!are )\w{3,}ed)\b"
)
# A quoted sentence is marked, so it can also lose the times that would leave a gap if they were cut out.
_MARKED_TIME = re.compile(
    rf"(?:(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day,? )?\b\d{{1,2}}\. {_MONTH}\b(?: 20\d\d\b)?|{_SPAN}"
    rf"|\b{_MONTH} 20\d\d\b|\b\d{{1,2}} ?[ap]m\b{_ZONE}|\b[Ll]ast \w+day\b|\b[Yy]esterday\b"
    r"|\b(?:[0-2]\d[0-5]\d(?: and | to | ?[-–] ?))?[0-2]\d[0-5]\d ?(?:UTC|GMT)\b"
)
_MARKS = {
    "a user": "[person]",
    "someone": "[person]",
    "a customer": "[customer]",
    "a request": "[id]",
    "an earlier incident": "[incident]",
    "": " [incident]",
}
MARK = re.compile(r"\[(?:time|person|customer|id|incident)\]")

_ID = r"(?=[\w-]{0,40}\d)[A-Za-z0-9][\w-]{3,}"
_LONG_ID = r"(?=[\w-]{0,40}\d)(?![\d.]+-?[a-z]+\b)[A-Za-z0-9][\w-]{5,}"
_PROPER = r"[A-Z][a-z]+(?:[A-Z][a-z]+)?"
_COMPANY = r"(?:Corp(?:oration)?|Inc|Ltd|LLC|GmbH|PLC)\b(?:\.(?=,| [a-z]))?"
_ARTICLE = r"(?:\b(?i:the|an?|our) )?"
_NOT_A_CUSTOMER = r"(?!Service|Support|Success|Portal|Data|Managed|Impact|Facing|Api|Id\b|Gateway|Experience)"
_IDENTIFIERS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (
            r"(?:\b(?i:user|customer) )?(?<![\w.+:/-])(?!git@)[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){0,4}"
            r"\.(?!(?:service|timer|socket|local|internal)\b)[A-Za-z]{2,12}\b",
            "a user",
        ),
        (r" ?\((?:see )?(?:INC|INCIDENT)[-_ #]?\d+\)", ""),
        (
            rf"{_ARTICLE}(?:\b(?i:incident) )?\b(?i:INC|INCIDENT)[-_#]?\d+(?:-\d+)*\b"
            rf"|{_ARTICLE}\b(?i:incident) (?:#\d+|\d{{3,}}|[A-Z]{{2,8}}-\d+)\b",
            "an earlier incident",
        ),
        (
            rf"{_ARTICLE}\b(?i:(?:x-)?(?:request|req|trace|correlation)[ _-]?id)[ :=#]{{1,3}}{_ID}"
            rf"|{_ARTICLE}(?:\b(?i:request) )?\breq[-_](?=[A-Za-z]{{0,20}}\d)[A-Za-z0-9-]{{4,}}\b"
            rf"|{_ARTICLE}\b(?i:request|trace) (?=[a-f-]{{0,20}}\d)[0-9a-f][0-9a-f-]{{11,}}\b",
            "a request",
        ),
        (
            rf"{_ARTICLE}\b(?i:(?:customer|tenant|account|user|org)[ _-]?id)[ :=#]{{1,3}}{_ID}"
            rf"|{_ARTICLE}\b(?i:customer|tenant) (?:#?\d{{3,}}\b|{_LONG_ID})"
            rf"|{_ARTICLE}(?:\b(?i:customer) )?\bcust?[-_](?=[A-Za-z]{{0,20}}\d)[A-Za-z0-9]{{3,}}\b"
            rf"|{_ARTICLE}\b(?:[Cc]ustomer|tenant) {_NOT_A_CUSTOMER}{_PROPER}(?: {_PROPER})?(?: {_COMPANY})?"
            rf"|\b{_PROPER},? {_COMPANY}",
            "a customer",
        ),
        (
            r"<@[UW][A-Z0-9]+>|(?<![\w`/@.:=\"'-])@[a-z][\w.-]{1,30}\w(?![\w/(`])(?<!@timestamp)"
            rf"|(?<![\w`/@.:=\"'-])@[A-Z][a-z]+ {_PROPER}\b"
            rf"|\b(?:Mr|Mrs|Ms|Dr)\.? {_PROPER}(?: {_PROPER})?"
            rf"|\b(?:{'|'.join(GIVEN_NAMES)})\b(?![_-])(?: {_PROPER})?"
            rf"|\b{_PROPER} {_PROPER}(?= (?:said|noticed|asked|thinks|reali[sz]ed|mentioned|forgot)\b)",
            "someone",
        ),
    )
]


def has_identifier(text: str) -> bool:
    return any(pattern.search(text) for pattern, _ in _IDENTIFIERS)


def has_timestamp(text: str) -> bool:
    return any(map(_names_an_occasion, sentences(text)))


def generalise(text: str) -> str:
    """Put "a customer" for a customer and so on, and drop phrases such as "on 3 May at 14:02"."""
    general = text
    for sentence in filter(_names_an_occasion, sentences(text)):
        shorter = _TIME_PHRASE.sub("", sentence).lstrip(" ,")
        if sentence[0].isupper() and re.match(r"(?:the|an?|we|it|all|every|when|this)\b", shorter):
            shorter = shorter[0].upper() + shorter[1:]
        general = general.replace(sentence, shorter)
    for pattern, replacement in _IDENTIFIERS:
        general = _substitute(pattern, replacement, general)
    return general.strip()


def marked(text: str) -> str:
    """Each of the text's sentences, marked."""
    for start, end in reversed(list(sentence_spans(text))):
        text = text[:start] + mark(text[start:end]) + text[end:]
    return text


def mark(sentence: str) -> str:
    """The sentence as written, with a mark such as [time] in the place of each particular."""
    is_a_schedule = _RECURS.search(sentence) or not _PAST.search(sentence)
    if _HAS_DATE.search(sentence) or not is_a_schedule:
        sentence = _MARKED_TIME.sub("[time]", sentence)
    for pattern, replacement in _IDENTIFIERS:
        sentence = pattern.sub(_MARKS[replacement], sentence)
    return sentence


def _substitute(pattern: re.Pattern[str], replacement: str, text: str) -> str:
    def worded(match: re.Match[str]) -> str:
        opens_sentence = match.start() == 0 or text.endswith((". ", "\n"), 0, match.start())
        return replacement.capitalize() if opens_sentence else replacement

    return pattern.sub(worded, text)


def _names_an_occasion(sentence: str) -> bool:
    if _HAS_DATE.search(sentence):
        return True
    return bool(_ANY_MOMENT.search(sentence) and _PAST.search(sentence) and not _RECURS.search(sentence))
