"""Phrases that belong to one day or to its telling, each with what replaces it. They apply in order."""

# ruff: noqa: E501
import re

MONTH = (
    r"(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|(?-i:May)|June?|July?|Aug(?:ust)?|Sep(?:t|tember)?"
    r"|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)\b\.?"
)
DAY = r"(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day"
PART_OF_DAY = r"(?:morning|afternoon|evening|night)"
NTH = r"\d\d?(?:st|nd|rd|th)?"
DATE = (
    rf"(?:(?:{DAY},? )?(?:{MONTH} {NTH}\b(?:[-–]{NTH})?|{NTH} (?:of )?{MONTH})(?:,? \d{{4}})?|{MONTH},? \d{{4}}"
    rf"|\d{{4}}[-/]\d\d[-/]\d\d|{DAY}(?: {PART_OF_DAY})?|the \d\d?(?:st|nd|rd|th)(?=,))(?!\w)"
)
TIME = r"~?(?:\d\d?:\d\d(?::\d\d)?(?: ?[ap]m)?|\d\d? ?[ap]m)\b(?: (?-i:[A-Z]{1,3}T|UTC)\b)?"
MOMENT = rf"(?:(?:the {PART_OF_DAY} of )?{DATE}(?:,? (?:at )?{TIME})?|{TIME}(?: on {DATE})?)"
ROUGHLY = r"(?:about|around|roughly|approximately|approx\.|nearly|almost|an estimated|just over|some|~)"
NUMBER = r"(?:\d[\d,.]*(?:-\d+)?(?:[km+]| million| thousand)?|two|three|four|five|six|seven|eight|nine|ten)"
UNIT = r"(?:seconds?|minutes?|mins?|hours?|days?|weeks?|months?|years?)"
DURATION = (
    rf"(?:(?:{NUMBER}|an?|a few|a couple of|several) {UNIT}(?:,? (?:and )?\d+ {UNIT})?|\d+h(?:\d+m)?)\b"
)
PEOPLE = r"(?:we|i|(?:the (?:\w+ )?)?team|(?:the )?(?:on-call )?engineers?(?: (?-i:[A-Z])\b)?|someone|@\w+)"
LEARNED = (
    r"(?:found(?: out)?|finds?|discover(?:ed|s)?|determine[ds]?|reali[sz]e[ds]?|notice[ds]?|note[ds]?|observe[ds]?"
    r"|learn(?:ed|t)?|conclude[ds]?|confirm(?:ed|s)?|identified|saw|sees?|established|figured out)"
)
# A generated name, such as web-7d5d4bdb65-c2475.
INSTANCE = r"`?(?<![\w.-])(?=[\w.-]{0,60}?-(?:[a-z]*\d){3})[a-z][\w.]*(?:-[\w.]*\w){2,}`?"
THE_FAILURE = (
    r"(?:the|this) (?:\w+ )?(?:incident|outage|issue|problem|failure|disruption|degradation|downtime)s?"
)


def _rules(*pairs: tuple[str, str]) -> list[tuple[re.Pattern[str], str]]:
    return [(re.compile(pattern, re.IGNORECASE), replacement) for pattern, replacement in pairs]


def _dropped(*patterns: str) -> list[tuple[re.Pattern[str], str]]:
    return _rules(*((pattern, "") for pattern in patterns))


SPELLING = _rules(
    (r"\bcan['’]t\b|\bcan not\b", "cannot"),
    (r"^in case (?!of)", "If "),
    (r"\bwon['’]t\b", "will not"),
    (r"(?<=\w)n['’]t\b", " not"),
    (r"\b(it|that|there)['’]s\b", r"\1 is"),
    (r"\b(we|they)['’]re\b", r"\1 are"),
    (r"(?<=\w)['’]ve\b", " have"),
    (r"(?<=\w)['’]d\b", " had"),
    (r"(?<=[a-z]) [&+] (?=[a-z])", " and "),
    (r"(?<=\w)[—–](?=[a-z])", " — "),
    (r"(?<=[.:]) https?://\S+$|^\[[ x]\] |(?<!\S):[a-z_]+:|[\u2600-\u27bf\U0001f300-\U0001faff]\ufe0f?", ""),
)

OCCASION = _dropped(
    rf",? ?\b(?:(?:starting|beginning) )?(?:on|at|from|between|by|around|since|until|in) (?:{ROUGHLY} ?)?"
    rf"{MOMENT}(?:(?: to | and | until | ?[-–] ?){MOMENT})?,?",
    rf",? ?\b(?:(?:in {MONTH} )?last (?:{DAY}|night|week|month|year)|yesterday|(?:earlier )?today"
    rf"|(?:this|that) (?:{PART_OF_DAY}|day)|at (?:the|that|this) (?:time|point)(?! of)|in this case"
    r"|during (?:this|that|the) (?:period|time|window|incident|outage)(?! of))\b,?",
    rf",? ?\b(?:{ROUGHLY} )?{DURATION} (?:earlier|ago|later|before(?=[,.]| the (?:outage|incident)))\b"
    r"(?: the (?:outage|incident))?,?",
    rf" (?:for|lasting) (?:{ROUGHLY} ?|a total of |at least ){DURATION}| lasting {DURATION}"
    rf"| for {DURATION} or so|^(?:for|over) (?:{ROUGHLY} )?(?:{DURATION}|an? \d+-\w+ period),",
    r"^(?:as of|in the run-?up to|at some (?:time|point))\b[^,]{0,60}, ",
    r"\b(?:currently|unfortunately|basically|actually|essentially|of course|really|simply|literally"
    r"|for some reason),? | though(?=[,.])",
) + _rules(
    (rf"\b(down|un\w+able|degraded|working|failed|failing|errors|broken|offline) for {DURATION}", r"\1"),
    (
        rf"(?<!\w)(?:{ROUGHLY} ?)?[\d.]+% of (?:all )?(?=(?:\w+ ){{0,3}}(?:requests|users|customers|calls))",
        "many ",
    ),
    (rf"(?<!\w){ROUGHLY} ?{NUMBER} (?!{UNIT}|times|[kmgt]i?b)(?=(?:\w+ )?[a-z]+s\b)", "many "),
    (rf"^{NUMBER} (?=(?:teams|customers|users|accounts|tenants|students|organi[sz]ations)\b)", "Many "),
    (rf"\b(on|across|affecting|affected) {NUMBER} (?:of (?:the|our) )?(?!{UNIT})(?=[a-z]+s\b)", r"\1 some "),
    (rf"\b(?:the |an? )?(node|pod|host|instance|replica|broker|volume),? {INSTANCE},?", r"one \1"),
    (rf"(?=`?[\w.-]*?(?:pool|node|ip-\d)){INSTANCE}", "one node"),
    (r"\b(?:PR|pull request|MR|commit) #?\d+\b", "a code change"),
    (r"\b(?:the|a|this) (?:culprit )?(?:PR|pull request)\b", "a code change"),
    (r"\b(caus\w+|led to|triggered) (?:the|this) (?:outage|incident)\b", r"\1 an outage"),
    (r"\bour\b(?! own)", "the"),
)

TELLING = _dropped(
    r"^(?:however|but|and|so|also|additionally|furthermore|moreover|meanwhile|then|finally|ultimately|eventually"
    r"|initially|crucially|critically|importantly|sadly|specifically|separately|as it turn(?:s|ed) out),? ",
    r"^(?:in addition|next|first|second|third|in short|in summary|worse|now|later|ok|okay|update|fyi|note|tl;?dr"
    r"|found it|root cause|confirmed|to make (?:matters|things) worse)(?:[,:]| [-–—]) ",
    r"^(?:(?:after|upon|on|following|during|while|by) [^,]{0,50})?"
    r"(?:investigat(?:ing|ion)|digging|debugging|inspect(?:ing|ion)|analysis|checking|looking)[^,]{0,60}, ",
    rf"^{PEOPLE}(?: and {PEOPLE})? (?:\w+ly |then |later |soon |have |had |now )?"
    rf"(?:(?:{LEARNED}|report(?:s|ed)) that |{LEARNED} (?=(?:the|an?|it|some|all|there) ))",
    rf"^(?:it (?:was|is|became|becomes) (?:\w+ )?(?:{LEARNED}|reported|decided|clear|apparent)|(?:it )?turn(?:s|ed) out"
    rf"|{LEARNED}(?= that)|(?:\w+ ){{0,3}}(?:investigation|analysis|tests?) (?:\w+ )?(?:show(?:ed|s)?|reveal(?:ed|s)|found"
    r"|confirmed))(?: that:?|,|:)?(?: |$)",
    r"^the (?:\w+ ){0,2}(?:cause|problem|issue|reason) (?:(?:of|for) [^,]{1,40}? |here )?(?:was|is) that ",
    rf"^(?:{PEOPLE}|on-call) (?:was|were|got) (?:paged|alerted|notified) (?:because|that|when) ",
    r"^we (?:got|received?) [^,]{1,40}? (?:saying|indicating|showing)(?: that)? ",
    r"^because (?!of)(?=[^,]+$)",
    r", (?:and )?(?:causing|leading to|resulting in|which caused) (?:(?:the|this|an|some) )?"
    r"(?:issues?|problems?|outage|incident)\.?$",
) + _rules(
    (
        r"^(?:the (?:suspicion|theory|hypothesis) (?:is|was)|we (?:believe|suspect|think)"
        r"|it (?:seems|appears|looks like))(?: that| like)? (?!to )",
        "Probably ",
    ),
    (r"^(?:this|that|it) (?:was|happened|happens|occurred) because ", "This is because "),
    (r"^(?:this|that|it) (?:was|is) (?:attributed|traced) to ", "This is caused by "),
    (
        rf"^(?:{THE_FAILURE} (?:(?:was|is|were) (?:\w+ly )?(?:caused by|due to|triggered by|the result of|traced to)"
        r"|resulted from|stemmed from)|the (?:\w+ ){0,2}(?:cause|culprit) (?:of [^,]{1,40}? )?"
        r"(?:was|is|turned out to be)(?: (?:identified as|traced to|found to be))?"
        rf"|{PEOPLE} traced (?:\w+ ){{1,3}}to) ",
        "The cause is ",
    ),
    (
        rf"^{THE_FAILURE} (?:manifested|occurred|happened|began|started|arose) (?=when|because|after)",
        "This happens ",
    ),
)
