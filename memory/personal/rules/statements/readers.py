"""The shapes of a clause that states something."""

import re
from collections.abc import Callable
from dataclasses import replace

from memory.personal.rules import repositories
from memory.personal.rules.statements.grammar import (
    ENVIRONMENT,
    FACETS,
    HAS,
    MOVED,
    NOUNS,
    NOW,
    OWNER,
    PERSONAL,
    STATE,
    THING,
    WE,
    Statement,
    looks_like_a_name,
    names_something,
    pattern,
    sentence_case,
    split_value,
)
from memory.personal.rules.wording import is_identifier, words

# Two preferences on one axis cannot both hold.
_AXES = {
    "answer length": pattern(
        r"^(?=.*\b(short|brief|concise|terse|succinct|long|detailed|verbose|thorough)(er|ly)?\b)"
        r"(?=.*\b(answers?|repl(y|ies)|responses?|explanations?|be|it)\b)"
    ),
    "time zone shown": pattern(r"\b(utc|gmt|local time|[ecmp][sd]t|ces?t)\b"),
    "clock format": pattern(r"\b(12|24)[- ]?h(our)?\b"),
    "colour theme": pattern(r"\b(dark|light) (mode|theme)\b"),
    "indentation": pattern(r"\b(tabs|spaces)\b"),
    "answer language": pattern(r"\b(answers?|repl(y|ies)|respond|responses) (to me )?in (?-i:[A-Z][a-z]+)$"),
}

Reader = Callable[[re.Match[str]], Statement | None]
_READERS: list[tuple[re.Pattern[str], Reader]] = []


def _reads(*shapes: str) -> Callable[[Reader], Reader]:
    """Register a reader. They are tried in the order written, and the first to give a statement wins."""

    def register(reader: Reader) -> Reader:
        _READERS.extend((pattern(shape), reader) for shape in shapes)
        return reader

    return register


def read(clause: str) -> Statement | None:
    for shape, reader in _READERS:
        if (match := shape.fullmatch(clause)) and (statement := reader(match)):
            return statement
    return None


@_reads(
    r"(?:the |our )?(?:default|main) branch(?: (?:of|for|in|on) (?P<repo>\S+(?: repo)?))? is "
    r"(?P<value>\S+(?: now)?|now \S+)",
    r"(?:in |for |on )?(?:the )?(?:repo )?(?P<repo>\S+/[^\s',]+)(?:'s|,| repo)? (?:the )?default "
    r"branch is (?P<value>\S+(?: now)?|now \S+)",
    r"(?P<repo>\S+/\S+) uses (?P<value>\S+) as (?:its|the) default branch",
    rf"(?:the |our )?default branch(?: (?:of|for|in) (?P<repo>\S+))? {HAS}{MOVED}(?: from \S+)? to "
    rf"(?P<value>\S+)",
)
def _default_branch(match: re.Match[str]) -> Statement:
    value = split_value(match["value"])[0]
    repository = repositories.subject_of(match["repo"] or "", "")
    return Statement("repository", f"Default branch: {value}", "default branch", value, repository=repository)


@_reads(
    r"(?:the )?(?:repo(?:sitory)? )?(?P<repo>\S+/\S+)(?: repo(?:sitory)?)? "
    r"(?P<verb>is|holds|contains|hosts|uses|requires|runs|deploys|builds|follows) (?P<rest>.+)",
    r"(?:ci|tests|prs|pull requests|merge requests|releases|commits) (?:in|for|on|to) "
    r"(?P<repo>\S+/\S+) (?P<verb>\w+) (?P<rest>.+)",
    r"(?:in|for) (?P<repo>\S+/[^\s,]+),? (?P<verb>we|ci|tests|always|never) (?P<rest>.+)",
    r"(?P<repo>this) repo(?:sitory)? (?P<verb>is|holds|contains|uses|requires|runs|deploys) (?P<rest>.+)",
)
def _repository_fact(match: re.Match[str]) -> Statement | None:
    repository = repositories.subject_of(match["repo"], "")
    if (not repository and match["repo"].lower() != "this") or (
        match["verb"] == "is" and STATE.match(match["rest"])
    ):
        return None
    if match["verb"] in ("is", "holds", "contains", "hosts") and not re.match(
        r"(?i)(ci|tests|\w+s) ", match[0]
    ):
        return Statement(
            "repository", f"Purpose: {match['rest']}", "purpose", match["rest"], repository=repository
        )
    return Statement("repository", sentence_case(match[0]), repository=repository)


@_reads(
    r"(?:my name is|my name's|(?:you can |please |just )?call me|i go by|i'm called) "
    r"(?P<name>[^\W\d][\w'.-]*(?: [\w'.-]+){0,2})",
    r"(?:i'm|i am) (?P<name>(?-i:[A-Z][a-z]+(?: [A-Z][\w'-]+)?))(?:, .*)?",
    r"(?:i'm|i am|i work as) (?:now )?(?P<role>(?:an?|the) "
    r"(?:[\w-]+ ){0,3}(?:sre|engineer|developer|dev|manager|lead|"
    r"architect|admin|administrator|dba|analyst|operator|director|cto|founder|intern|consultant)\b.*)",
    r"(?:i'm|i am|i work|i(?:'ve)? (?:just )?(?:moved|switched|joined))(?: now)?(?: "
    r"(?:on|in|with|to|part of))? the (?P<team>.+) team(?: now)?",
    r"i(?: now)? work (?:at|for) (?P<employer>.+)",
    r"(?:i'm based|i am based|i live|i(?:'ve)? (?:moved|relocated)) (?:in|to) "
    r"(?P<location>(?-i:[A-Z])[^\W\d]+(?:,? [^\W\d]+){0,3})",
    r"(?:i'm|i am) in (?:the )?(?P<timezone>\S+) time ?zone",
)
def _profile(match: re.Match[str]) -> Statement | None:
    ((subject, said),) = match.groupdict().items()
    value, _, changed = split_value(said)
    no_name = STATE.match(value.lower()) or re.match(r"(?i)(when|later|at|on|after|sorry)\b", value)
    if subject == "name" and no_name and not match[0].lower().startswith("my name"):
        return None
    return Statement("user", f"My {subject} is {value}.", subject, value, changed=changed)


@_reads(
    r"i(?: now| really| always| usually| generally| much|'d| would)* (?:prefer|rather) (?P<what>.+)",
    r"i(?: really| always| usually)* (?:like|love|hate|dislike|(?:don't|do not) (?:like|want)) "
    r"(?!it\b|that\b|this\b|you\b)(?P<what>.+)",
    r"i(?: always| usually)+ (?:want|use|need) (?P<what>.+)",
    r"(?:i want|i'd like|give me) (?P<what>(?:\w+ ){0,3}(?:answers|replies|responses|times|timestamps)\b.*)",
    r"my preference is(?: for)? (?P<what>.+)",
    r"(?:please )?(?P<what>(?:always|never) (?!mind)\w+ .+)",
    r"(?:please )?(?P<what>(?:keep|make) (?:your |the |all )?(?:answers|replies|responses|it) "
    r".+?)(?:,? please)?",
    r"(?:please )?(?P<what>be (?:more )?(?:brief|concise|terse|detailed|verbose|thorough))(?:,? please)?",
    r"(?:please )?(?P<what>(?:answer|reply|respond) (?:to me )?(?:in|with) .+|use .+ for "
    r"(?:all )?(?:times|timestamps|dates))",
    r"(?:please )?(?P<what>(?:don't|do not|stop) (?:use|using|suggest|suggesting|include|including) .+)",
)
def _preference(match: re.Match[str]) -> Statement | None:
    value, old, changed = split_value(match["what"])
    if rival := re.fullmatch(r"(?i)(.+?) (?:over|than) (.+)", value):
        value, old = rival.groups()
    if not words(value):
        return None
    axis = next((axis for axis, shape in _AXES.items() if shape.search(value)), "")
    text = NOW.sub("", re.sub(r"(?i)^(i) now ", r"\1 ", match[0]))
    if axis and old:
        text = text[: text.index(value) + len(value)]
    return Statement("preference", sentence_case(text), axis, value, old, changed)


@_reads(r"i (?:no longer|don't|do not) (?:prefer|use) (?P<old>.+?)(?: any ?more)?")
def _preference_withdrawn(match: re.Match[str]) -> Statement:
    return Statement("preference", old=match["old"], changed=True)


@_reads(
    rf"(?:{OWNER} )?(?P<subject>{NOUNS}) {HAS}{MOVED}(?: from (?P<old>.+?))?(?: to|:) (?P<value>.+)",
    rf"{WE}{MOVED} (?:{OWNER} )?(?P<subject>{NOUNS})(?: over)?(?: from (?P<old>.+?))? to (?P<value>.+)",
    rf"(?:{OWNER} )?(?P<subject>{NOUNS}) (?:is no longer|isn't|is not|used to be|was) "
    rf"(?P<old>\S+?)(?: any ?more)?"
    r"[,:]? (?:to|but|but now|but is now|now it's|now it is) (?P<value>.+)",
)
def _change(match: re.Match[str]) -> Statement | None:
    subject, (value, old, _) = match["subject"], split_value(match["value"])
    if re.match(r"(?i)(we|i|it|they|from|he|she|you)\b", subject) or not names_something(value):
        return None
    # "eks-1 was renamed to eks-2": the subject is itself the old value.
    bare_name = not match["owner"] and " " not in subject and is_identifier(subject) and not match["old"]
    if bare_name and re.search(r"(?i)\b(renamed|changed)\b", match[0]):
        return Statement("infrastructure", value=value, old=subject, changed=True)
    fact = replace(_fact(match["owner"] or "", subject, value), old=match["old"] or old, changed=True)
    # "The meeting moved to 3pm" is worth keeping only as a change to something already known.
    return fact if THING.search(subject) or PERSONAL.search(subject) else replace(fact, text="")


@_reads(
    rf"{WE}{MOVED} (?:away )?from (?P<old>.+?) to (?P<value>.+)",
    rf"{WE}{MOVED} to (?P<value>.+?) from (?P<old>.+)",
    rf"{WE}replaced (?P<old>.+?) with (?P<value>.+)",
    rf"(?P<old>\S+) {HAS}(?:replaced (?:by|with)|superseded by) (?P<value>.+)",
    rf"(?P<value>\S+) {HAS}replace[ds] (?P<old>\S+)",
    r"(?P<old>\S*[\d-]\S*) is now (?:called |named )?(?P<value>\S*[\d-]\S*)",
    r"it(?:'s| is) (?P<value>\S+(?: now)?),? not (?P<old>\S+)",
)
def _replacement(match: re.Match[str]) -> Statement | None:
    value = split_value(match["value"])[0]
    return (
        Statement("infrastructure", value=value, old=match["old"], changed=True)
        if names_something(value)
        else None
    )


@_reads(
    rf"(?P<about>{NOUNS}) (?:no longer|doesn't|does not|don't|do not|stopped) "
    r"(?:uses?|using|depends? on|calls?|runs? on|talks? to) (?P<old>.+?)(?: any ?more)?",
    rf"(?P<about>{NOUNS}) is no longer (?P<old>\S+)",
    rf"(?P<about>){WE}(?:decommissioned|retired|dropped) (?P<old>\S+)",
)
def _withdrawal(match: re.Match[str]) -> Statement:
    return Statement("infrastructure", old=match["old"], about=match["about"], changed=True)


@_reads(
    rf"(?:{OWNER} )?(?P<subject>{NOUNS})(?:'s| is| are| =|:)(?: (?P<now>now|actually))?(?: called| "
    rf"named| known as)? (?P<value>.+)",
    rf"(?P<value>\S+) is(?P<now> now)? {OWNER} (?P<subject>{NOUNS})",
    rf"we(?P<now> now)? (?:use|run|have) (?P<value>.+?) as {OWNER} (?P<subject>{NOUNS})",
    rf"we(?P<now> now)? (?:have|run|use) an?(?P<owner>) (?P<subject>{NOUNS}) (?:called|named) (?P<value>.+)",
    rf"we(?P<now> now)? call {OWNER} (?P<subject>{NOUNS}) (?P<value>\S+)",
)
def _attribute(match: re.Match[str]) -> Statement | None:
    owner, subject = (match["owner"] or "").lower(), match["subject"]
    value, old, changed = split_value(match["value"])
    if not names_something(value) or re.search(
        r"(?i)\b(it|this|that|there|here|he|she|they|we|i|you|is|are)\b", subject
    ):
        return None
    if re.search(
        r"(?i)\b(problem|issue|error|question|point|guess|goal|plan|idea|concern|worry|thing|status)$",
        subject,
    ):
        return None
    known_kind = THING.search(subject) or re.fullmatch(ENVIRONMENT, subject, re.I) or PERSONAL.search(subject)
    named = looks_like_a_name(value)
    plain_name = len(value.split()) == 1 and (
        owner in ("our", "my") or re.search(r"(?i) (called|named) ", match[0])
    )
    if not ((known_kind and (named or plain_name)) or (owner in ("our", "my") and named)):
        return None
    return replace(_fact(owner, subject, value), old=old, changed=changed or bool(match["now"]))


def _fact(owner: str, subject: str, value: str) -> Statement:
    subject = re.sub(r"(?i)^(new|current) |^name of (our|my|the) |(?<=.)(?:'s)? name$", "", subject)
    mine = owner.lower() == "my"
    kind = "user" if mine and PERSONAL.search(subject) else "infrastructure"
    if re.match(r"(?i)(preferred|favou?rite) ", subject):
        kind = "preference"
    plural = (
        subject.endswith("s")
        and not subject.endswith(("ss", "us", "is"))
        and ("," in value or " and " in value)
    )
    text = f"{'My' if mine else 'Our'} {subject} {'are' if plural else 'is'} {value}."
    return Statement(kind, text, re.sub(r"(?i)time zone", "timezone", subject), value)


@_reads(
    rf"(?P<about>{NOUNS})(?P<now> now)? (?P<verb>(?:runs?|lives?|(?:is|are)(?: now)? "
    rf"(?:hosted|deployed|running)) (?:on|in|at)|"
    r"(?:is|are)(?: now)? owned by|listens on) (?P<value>.+)",
    rf"(?P<about>{NOUNS})(?P<now> now)? (?P<verb>uses?|depends on|talks to|calls|owns?|reads from|writes to|"
    r"sits behind|(?:is|are) (?:backed|managed|monitored) by|deploys? (?:with|via|through|to)|runs?) "
    r"(?P<value>.+)",
    r"(?P<about>we)(?:'re| are)(?P<now> now)? (?P<verb>using|on) (?P<value>.+)",
    r"(?P<about>i)(?P<now> now)? (?P<verb>maintain|look after|work on|manage|lead) (?P<value>.+)",
)
def _relation(match: re.Match[str]) -> Statement | None:
    about, (value, old, changed) = match["about"], split_value(match["value"])
    pronoun = re.search(
        r"(?i)\b(it|this|that|he|she|they|you|let's|please|just|to|not|don't|never|and)\b", about
    )
    if (
        pronoun
        or len(about.split()) > 4
        or not names_something(value)
        or re.match(r"(?i)(it|a lot|more|all)\b", value)
    ):
        return None
    if not re.match(r"(?i)(we|our|i|my)\b", about) and not (
        looks_like_a_name(value) or len(value.split()) == 1
    ):
        return None
    verb = match["verb"].replace(" now", "")
    text = sentence_case(f"{about}{' are' if verb in ('using', 'on') else ''} {verb} {value}")
    # A thing has one home, one owner and one port, and a job has one tool; but a service uses many things.
    subject = ""
    if re.search(r"(?i)(runs?|lives?|hosted|deployed|running) (on|in|at)$", verb) and about.lower() != "we":
        subject = f"{about} {FACETS[verb[-2:].lower()]}"
    elif facet := FACETS.get(" ".join(verb.lower().split()[-2:])):
        subject = f"{about} {facet}"
    elif about.lower() == "we" and (purpose := re.fullmatch(r"(?i)(.+?) for (.+)", value)):
        value, subject = purpose[1], f"{purpose[2]} tool"
    kind = "user" if about.lower() == "i" else "infrastructure"
    subject = re.sub(r"(?i)^(our|my|the) ", "", subject)
    return Statement(kind, text, subject, value, old, changed or bool(match["now"]), about)


@_reads(
    r".+ (?:(?:is|are) (?:usually|always|often|typically) (?:caused|fixed) by|usually means|almost "
    r"always means) .+"
)
def _learning(match: re.Match[str]) -> Statement:
    return Statement("investigation_learning", sentence_case(match[0]))
