"""The shapes of a clause that states a fact or changes one."""

import re
from collections.abc import Callable
from dataclasses import replace

from memory.personal.rules import repositories
from memory.personal.rules.statements.grammar import (
    CHANGED,
    HAS,
    IS,
    MOVE,
    NOUNS,
    PLACE,
    TOOL,
    WE,
    Statement,
    split_purpose,
    split_value,
)
from memory.personal.rules.statements.values import THING, Kind, kind_of, pattern

_OURS = r"(?:(?P<owner>our|my|the) )?"
_PERSONAL = pattern(r"\b(name|role|title|job|team|manager|lead|time ?zone|shift|pronouns|handle|hours)$")
_HAS_A_FIGURE = pattern(r"\b(port|version|sl[oa]|limit|timeout|id|window|ttl|retention|quota|threshold)$")
# Whom "his" or "that" means is not stored with the sentence, and a problem lasts as long as its incident.
_NO_SUBJECT = pattern(
    r"\b(it|its|this|that|t?here|he|his|him|she|her|they|their|you|your|whose|some\w*|is|are|to|not|and|"
    r"let's|please|just|failing|broken|affected)\b|"
    r"\b(problem|issue|error|question|guess|plan|idea|cause|culprit|suspect|status|state)$"
)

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


def _fact(match: re.Match[str], facet: str) -> Statement | None:
    """The statement in a match's subject and value, if they name things."""
    said = {name: text or "" for name, text in match.groupdict().items()}
    value, old, changed = split_value(said["value"])
    (value, purpose), (old, old_purpose) = split_purpose(value), split_purpose(said.get("old") or old)
    subject = " ".join(filter(None, [said.get("subject"), said.get("purpose"), purpose, old_purpose]))
    if not (kind := kind_of(value)) or _NO_SUBJECT.search(subject):
        return None
    subject = re.sub(r"(?i)\b(our|my|the|new|current|name of) |^we\b ?|(?<=.)(?:'s)? name$", "", subject)
    if kind is Kind.WORD and re.search(r"(?i)\b(name|(re)?named|call|called|known as)\b", match[0]):
        kind = Kind.NAME
    mine = said.get("owner", "").lower() == "my" and _PERSONAL.search(subject)
    favourite = re.match(r"(?i)(preferred|favou?rite) ", subject)
    type_ = "preference" if favourite else "user" if mine or subject.lower() == "i" else "infrastructure"
    subject = re.sub(r"(?i)time zone", "timezone", subject)
    return Statement(type_, subject, facet, value, kind, old, changed or bool(said.get("now")))


@_reads(
    r"(?:the |our )?(?:default|main) branch(?: (?:of|for|in|on) (?P<repo>\S+(?: repo)?))? "
    rf"(?:is|{HAS}{CHANGED}(?: from \S+)? to) (?P<value>\S+(?: now)?|now \S+)",
    r"(?:in |for |on )?(?:the )?(?:repo )?(?P<repo>\S+/[^\s',]+)(?:'s|,| repo)? (?:the )?default "
    r"branch is (?P<value>\S+(?: now)?|now \S+)",
    r"(?P<repo>\S+/\S+) uses (?P<value>\S+) as (?:its|the) default branch",
)
def _default_branch(match: re.Match[str]) -> Statement:
    value, repository = split_value(match["value"])[0], repositories.subject_of(match["repo"] or "", "")
    return Statement("repository", value=value, repository=repository, text=f"Default branch: {value}")


@_reads(
    r"(?:the )?(?:repo(?:sitory)? )?(?P<repo>\S+/\S+|this(?= repo))(?: repo(?:sitory)?)? "
    r"(?:(?:is(?= (?:our|the|my|where|for) )|holds|contains|hosts) (?P<purpose>.+)|"
    r"(?:uses|requires|runs|deploys|builds|follows) .+)",
    r"(?:ci|tests|prs|(?:pull|merge) requests|releases|commits) (?:in|for|on|to) (?P<repo>\S+/\S+) .+",
    r"(?:in|for) (?P<repo>\S+/[^\s,]+),? (?:we|ci|tests|always|never) .+",
)
def _repository_fact(match: re.Match[str]) -> Statement | None:
    repository, purpose = repositories.subject_of(match["repo"], ""), match.groupdict().get("purpose") or ""
    if not repository and match["repo"].lower() != "this":
        return None
    return Statement(
        "repository", value=purpose, repository=repository, text=purpose and f"Purpose: {purpose}"
    )


@_reads(
    r"(?:my name's|(?:you can |please |just )?call me|i go by|i'm called) (?P<name>[^\W\d]\S*(?: \S+)?)",
    r"(?:i'm|i am) (?P<name>(?-i:[A-Z][a-z]+(?: [A-Z][\w'-]+)?))(?:, .*)?",
    r"(?:i'm|i am|i work as) (?:now )?(?P<role>(?:an?|the) (?:[\w-]+ ){0,3}(?:sre|engineer|developer|dev|"
    r"manager|lead|architect|admin|administrator|dba|analyst|operator|director|cto|founder|intern)\b.*)",
    r"(?:i'm|i am|i work|i(?:'ve)? (?:just )?(?:moved|switched|joined))(?: now)?"
    r"(?: (?:on|in|with|to|part of))? the (?P<team>.+) team(?: now)?",
    r"i(?: now)? work (?:at|for) (?P<employer>.+)",
    r"(?:i'm based|i am based|i live|i(?:'ve)? relocated) (?:in|to) (?P<location>(?-i:[A-Z]).+)",
    r"(?:i'm|i am) in (?:the )?(?P<timezone>\S+) time ?zone",
)
def _profile(match: re.Match[str]) -> Statement | None:
    ((subject, said),) = match.groupdict().items()
    value, _, changed = split_value(said)
    if subject == "name" and not kind_of(value):
        return None
    return Statement("user", subject, IS, value, Kind.NAME, changed=changed)


@_reads(
    rf"{_OURS}(?P<subject>{NOUNS})(?:'re| are| is)? (?:no longer|(?:does|do|are|is)(?:n't| not)|not|quit|"
    r"(?:has |have )?stopped) (?:uses?|using|depends? on|calls?|runs?(?: on)?|running|talks? to|have|on) "
    r"(?P<old>.+)",
    rf"{_OURS}(?P<subject>{NOUNS}) (?:is no longer|(?:isn't|is not)(?=.* any ?more)) (?P<old>.+)",
    rf"{WE}(?:decommissioned|retired|dropped|ditched|rid of|stopped using|(?:moved|migrated) (?:off(?: of)?|"
    r"away from)) (?P<old>(?!.* (?:to|for) (?-i:[A-Z])).+)",
    rf"(?P<old>\S+) {HAS}(?:decommissioned|retired|no longer (?:used|in use)|(?:isn't|not) used any ?more)",
)
def _withdrawal(match: re.Match[str]) -> Statement | None:
    said = re.sub(r"(?i),? (any ?more|any longer|at all|completely|entirely)\b", "", match["old"])
    old, purpose = split_purpose(split_value(said)[0])
    subject = re.sub(r"(?i)^(we|i)\b('[vr]e)?", "", match.groupdict().get("subject", ""))
    if (named := re.fullmatch(r"(?i)(?:the|our) (\S+) (\w+)", old)) and THING.fullmatch(named[2]):
        old, purpose = named.groups()
    if not kind_of(old) or _NO_SUBJECT.search(subject):
        return None
    type_ = "user" if re.match(r"(?i)i(?:'m| am)? (?:do|no)", match[0]) else "infrastructure"
    return Statement(type_, f"{subject} {purpose}".strip(), old=old, stands_alone=False)


@_reads(
    rf"{WE}{CHANGED} (?:away )?from (?P<old>.+?) to (?P<value>.+)",
    rf"{WE}{CHANGED} to (?P<value>.+?) from (?P<old>.+)",
    rf"{WE}{CHANGED} {_OURS}(?P<subject>{NOUNS})(?: over)? to (?P<value>.+?) from (?P<old>.+)",
    rf"{WE}{CHANGED} {_OURS}(?P<subject>{NOUNS})(?: over)?(?: (?:from|out of|off) (?P<old>.+?))? (?:in)?to "
    r"(?P<value>.+)",
    rf"{WE}{CHANGED} to (?P<value>.+ (?:for|as) .+)",
    rf"{WE}(?:replaced (?P<old>.+?) (?:with|by)) (?P<value>.+)",
    rf"{WE}(?:swapped|dropped|ditched) (?P<old>\S+) (?:out )?for (?P<value>.+)",
    rf"(?P<old>\S+) {HAS}(?:replaced (?:by|with)|superseded by|renamed to) (?P<value>.+)",
    rf"(?P<value>\S+) {HAS}replace[ds] (?P<old>.+)",
    r"(?P<old>\S*\d\S*) is now (?:called |named )?(?P<value>\S*\d\S*)",
    r"it(?:'s| is) (?P<value>\S+(?: now)?),? not (?P<old>\S+)",
    rf"{_OURS}(?P<subject>{NOUNS}) {HAS}{CHANGED}(?: from (?P<old>.+?))?(?: to|:) (?P<value>.+)",
    rf"{_OURS}(?P<subject>{NOUNS}) (?:is no longer|isn't|is not|used to be|was) (?P<old>\S+?)(?: any ?more)?"
    r"[,:]? (?:to|but|but now|but is now|now it's|now it is) (?P<value>.+)",
)
def _change(match: re.Match[str]) -> Statement | None:
    fact = _fact(match, MOVE if match.groupdict().get("moved") else IS)
    if not fact or not (fact.subject or fact.old):
        return None
    return replace(fact, changed=True, stands_alone=bool(THING.search(fact.subject)) or fact.type == "user")


_NOW = r"(?P<now> now)?"
_IS = rf"(?:'s| is| are){_NOW}"


@_reads(
    rf"{_OURS}(?P<subject>{NOUNS})(?:(?P<since> now)? (?:runs?|lives?)|{_IS}"
    r"(?: hosted| deployed| running| located)?) (?P<facet>on|in|at) (?P<value>.+)",
    rf"{_OURS}(?P<subject>{NOUNS}){_IS} (?P<facet>owned) by (?P<value>.+)",
    rf"{_OURS}(?P<subject>{NOUNS}){_NOW} (?P<facet>listens) on (?:port )?(?P<value>.+)",
)
def _single_relation(match: re.Match[str]) -> Statement | None:
    facet = {"owned": "owner", "listens": "port"}.get(match["facet"].lower(), PLACE)
    if not (fact := _fact(match, facet)) or fact.type == "user":
        return None
    # Without a verb of its own, "is on" opens many a state: on fire, in trouble, at 90%.
    bare = re.search(rf"(?i)('s| is| are)( now)? {match['facet']} ", match[0])
    if facet == PLACE and (fact.kind is Kind.FIGURE or (bare and fact.kind is Kind.WORD)):
        return None
    if (
        bare
        and facet == PLACE
        and fact.kind is Kind.NAME
        and not (THING.search(fact.subject) or match["owner"])
    ):
        return None
    return replace(fact, facet=facet * bool(fact.subject), changed=fact.changed or " now " in match[0])


@_reads(
    rf"{_OURS}(?P<subject>{NOUNS})(?:{_IS}| =|:)(?: called| named| known as)? (?P<value>.+)",
    rf"(?P<value>\S+) is{_NOW} (?P<owner>our|my|the) (?P<subject>{NOUNS})",
    rf"we{_NOW} (?:use|run|have) (?P<value>.+?) as (?P<owner>our|my|the) (?P<subject>{NOUNS})",
    rf"we{_NOW} (?:have|run|use) an?(?P<owner>) (?P<subject>{NOUNS}) (?:called|named) (?P<value>.+)",
    rf"we{_NOW} call (?P<owner>our|my|the) (?P<subject>{NOUNS}) (?P<value>\S+)",
)
def _attribute(match: re.Match[str]) -> Statement | None:
    if not (fact := _fact(match, IS)) or not fact.subject or fact.subject.lower() == "i":
        return None
    if fact.kind is Kind.FIGURE:
        return fact if _HAS_A_FIGURE.search(fact.subject) else None
    owned = (match["owner"] or "").lower() in ("our", "my") and fact.kind is not Kind.WORD
    if not (owned or fact.type != "infrastructure" or THING.search(fact.subject)):
        return None
    # "A bucket named logs" is one of many.
    return replace(fact, facet="") if match["owner"] == "" else fact


@_reads(
    rf"{_OURS}(?P<subject>{NOUNS}){_NOW}(?P<also> also)? (?:uses?|depends on|talks to|calls|owns?|reads from|"
    r"writes to|sits behind|(?:is|are) (?:backed|managed|monitored) by|deploys? (?:with|via|through|to)|"
    r"runs?) (?P<value>.+)",
    rf"(?P<subject>we)(?:'re| are){_NOW}(?P<also> also)? (?:using|on) (?P<value>.+)",
    rf"(?P<subject>i){_NOW}(?P<also> also)? (?:maintain|look after|work on|manage|lead) (?P<value>.+)",
    rf"for (?P<purpose>{NOUNS}),? (?P<subject>we){_NOW}(?P<also> also)? use (?P<value>.+)",
)
def _relation(match: re.Match[str]) -> Statement | None:
    if not (fact := _fact(match, "")) or fact.kind is Kind.FIGURE or len(match["subject"].split()) > 4:
        return None
    return (
        replace(fact, facet=TOOL)
        if match["subject"].lower() == "we" and fact.subject and not match["also"]
        else fact
    )


@_reads(
    r".+ (?:(?:is|are) (?:usually|always|often|typically) (?:caused|fixed) by|(?:usually|always) means) .+"
)
def _learning(match: re.Match[str]) -> Statement:
    return Statement("investigation_learning")
