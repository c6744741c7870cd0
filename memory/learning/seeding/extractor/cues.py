"""The few things that only grammar shows. Each says what a sentence does, never what it is about."""

import re


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


# It joins a cause to an effect.
LINK = _pattern(
    r"\b(?:because|caus(?:ed|ing)|(?<!root )causes?|cause (?:was|is|of)|due to|owing to|le(?:ads?|d|ading) to"
    r"|result(?:s|ed|ing)? (?:in|from|of)|as a result|triggered|which (?:made|meant|left|broke)|so(?<=, so)"
    r"|turn(?:ed|s) out|traced|therefore|thus|culprit|happens? (?:when|if)|(?<=, )(?:preventing|breaking"
    r"|leaving|making)|accidentally|inadvertently|mistakenly|unintentionally|whenever|(?:each|every) time)\b"
)
# It cannot be understood without the sentence before it.
LEANS_BACK = _pattern(
    r"(?!(?:it (?:turn\w+ out|seem\w+|appear\w+|was \w+ that)|this (?:alert|alarm|incident"
    r"|outage))\b)(?:(?:\w+ )?\w+, |(?:when|if|once|during|after|to \w+|because of|all of|one of) )?(?:this"
    r"|these|that|those|it|its|they|their|such|both|he|she|the (?:same|latter|former|other))\b|(?:however|but"
    r"|and|so|then|also|instead|additionally|therefore|thus|consequently|as a result(?! of (?!th[ia]))"
    r"|in turn|because(?!.*,)|otherwise|meanwhile|later|soon after|afterwards|during this"
    r"|unfortunately|more specifically|worse|there (?:was|were|is) also|if (?:not|so)|if (?:there (?:are"
    r"|is) (?:no(?:ne|t|thing)?|any|some|one),|none|you (?:find|see) (?:none|any|nothing),))(?!\w)"
)
# Its first clause points at something in an earlier one: "Builds failed during this time".
POINTS_BACK = _pattern(
    r"(?:(?!(?:and|but|because|so|which)\b)[^\s,;:]+ ){1,7}(?:this|these|those|the above|the same)"
    r" (?!incident|outage|alert|alarm|morning|week)"
)
# At the head of a section, it speaks of the failure that the whole document is about.
OF_THE_FAILURE = _pattern(
    r"(?:this|it) (?:\w+ )?(?:(?:is|was|can be) (?:\w+ )?(?:caused|due|triggered)|happen\w+|occur\w+|means)\b"
    r"|(?:\w+ly|(?:most )?often|most of the time),? (?:this|it)\b|(?:this is|it is|it['’]s) (?:\w+ly|often)\b"
)
# It tells of the cure, or of what ought to be, and so not of the failure.
REMEDY = _pattern(
    r"\b(?:fixed(?! (?:size|limit|number|rate))|fix(?:es)? (?:was|were|is)|(?:re)?solved|mitigated|solution"
    r"|restored|recovered|rolled (?:\w+ )?back|reverted|(?:back|returned) (?:to|in) (?:a )?(?:normal"
    r"|working))\b"
)
IN_VAIN = _pattern(
    r"\b(?:(?:not|n['’]t) (?:seem to )?(?:help|work|fix|solve|resolve)|no (?:change|effect|difference)"
    r"|ineffective|tried|attempt|considered|decided (?:against|not)|to no avail|made (?:\w+ ){1,2}worse)"
)
ADVICE = _pattern(
    r"\b(?:we(?:['’]ll| (?:\w+ )?(?:should|will|must|need to|plan))|[cw]ould(?:n['’]t| not)? have)\b"
)
# It points at something that a note would not have.
POINTS_AWAY = _pattern(
    r"\b(?:(?:see|shown|described|listed|as) (?:above|below)|here is|(?:graph|chart|figure"
    r"|screenshot) (?:below|shows))\b"
)
# It withdraws a theory: its own, or the one before it.
DISMISSAL = _pattern(
    r"\b(?:red herrings?|rul(?:ed?|ing) (?:\w+ ){0,4}out|dead end|false (?:lead|trail)|unrelated to"
    r"|disprove\w+|(?:was|were|is|are|proved|be|out) (?:\w+ly )?(?:wrong|incorrect|mistaken|false|unrelated"
    r"|unfounded|innocent|a coincidence)(?=$|[.,;:)]| and\b| because\b)|(?:not|n['’]t"
    r"|never) (?:\w+ ){0,2}?(?:the (?:\w+ )?(?:cause|case|problem|issue|culprit|reason)|to blame|at fault"
    r"|responsible|related|involved|caused? (?:by|the|this|it)|hold up|pan out)|nothing to do with"
    r"|no evidence|(?:theory|hypothesis|idea|explanation) (?:\w+ ){1,2}?(?:rejected|dropped|discarded"
    r"|abandoned)|we were wrong|it (?:wasn['’]t|was not|did not|didn['’]t)(?=[.,;:]|$)"
    r"|never (?:been|is|was) (?:that|it)\b)|^(?:nope|no|wrong|not (?:so|it|true))(?=[.,;:!]|$)|^scratch that"
)
# A dismissal with no subject of its own, which is a verdict on what stands before it.
VERDICT = _pattern(r"(?:nope|no|not|wrong|ruled out|red herring|dead end|unrelated|scratch that)\b")
# A dismissal of all that the document has said so far.
RETRACTION = _pattern(
    r"\b(?:above|earlier|previous|original) (?:analysis|explanation|account|root cause)"
    r"|\b(?:analysis|explanation|account|root cause|everything) (?:\w+ )?above\b"
)
# A heading that denies what stands under it. An embedding takes "Not causes" for "Causes".
DISOWNS = _pattern(
    r"\b(?:not|non)[ -](?:\w+ ){0,2}causes?\b|\bno longer (?:appl|relevant|happens|true)"
    r"|[(\[](?:obsolete|outdated|retracted|superseded|wrong|ruled out)\b"
)
# What it finds innocent.
CLEARS = _pattern(
    r"(?:ruled out|suspected|blamed|nothing to do with|unrelated to|not caused by) ((?:[\w-]+ ?){1,4}?)(?=$"
    r"|[.,;:]| (?:as|but|and|after|because|was|had|at)\b)|(?:^|, |that |but )((?:[\w-]+ ){1,5}?)(?:was|were"
    r"|is|are|had|turned out)(?:n['’]t| not| never| to be)? (?:\w+ ){0,2}?(?:cause|culprit|problem|to blame"
    r"|at fault|red herring|ruled out|unrelated|involved|nothing to do|healthy|fine)\b"
)
# It is a theory, and not a finding.
THEORY = _pattern(
    r"\b(?:(?:we|i|they|team|engineers?|responders?|was|initially|first|originally) (?:\w+ly |had "
    r"|first )?(?:thought|suspected|assumed|believed|blamed|guessed|wondered|feared|hypothesi[sz]ed"
    r"|theori[sz]ed|presume|guess)"
    r"|(?:first|initial|early|original|working|leading|one|our) (?:guess|theory|hypothesis"
    r"|suspicion|suspect|assumption|thought|diagnosis)|(?:at first|initially),? .{0,80}(?:look|seem|appear"
    r"|point)\w+|maybe|suspicion|(?:wrongly|mistakenly|incorrectly|initially) (?:attributed|diagnosed"
    r"|identified))\b"
    r"|\b(?:people|folks|everyone) (?:\w+ )?(?:blames?|suspects?|assumes?|thinks?)\b"
    r"|^(?:suspect\w*|at first|unknown|unclear|not sure)\b"
)
# A template speaks to its author, or leaves a gap.
PROMPT = _pattern(
    r"^(?:please |briefly )?(?:describe|explain|summari[sz]e|write|provide|outline|detail|state|enter|insert"
    r"|fill|replace this|include|(?:list|note|report) (?:the|any|all|when|what))\b"
    r"|^(?:e\.g\.|example\b|for example:|todo\b|tbd\b|hint:|tip:|this section\b)"
    r"|^[\[<({].*[\]>)}]\.?$|\{\{|[\[<{](?:insert|describe|your)\b|[\[<{](?-i:[A-Z]+(?: [A-Z]+)+)[\]>}]"
)
# It tells what was found. The finding follows.
LEAD_IN = _pattern(
    r"(?:[\w ]{1,40}, )?(?:(?:we|it|investigations?) (?:\w+ ){0,2}?(?:found|discovered|determined|showed|out"
    r"|reali[sz]ed|seems|appears|concluded|learned|noticed) that |the fact that |it turn\w+ out,? "
    r"|because (?!.*,)|(?:the|an?|another|one) (?:\w+ ){0,2}(?:cause|reason|problem"
    r"|trigger)(?: of \w+ \w+)? (?:is|was):? (?:that )?|this (?:\w+ly )?(?:happens when|means that) )"
    r"|(?:(?:on|at|between|from|around)\b[^,]{0,40}\[time\][^,]{0,20}|however|unfortunately|as a result[^,]*"
    r"|otherwise|more specifically|if [^,]{1,40}(?:none|not|so|nothing)), |(?:on|at|between|from) \[time\] "
)
# It offers one possibility among several, as a runbook does.
PERHAPS = _pattern(
    r"^(?:if|otherwise|another|alternatively|one \w+ is)\b"
    r"|\b(?:usually|often|sometimes|typically|probably|likely|commonly|rarely|may be|might be|when)\b"
)
PROHIBITION = _pattern(
    r"\b(?:whatever you do,? )?(?:do not|don['’]?t|never|must not|avoid)\b"
    r"(?! (?:know|think|seen|saw|been|had|mind|\w+[^e]ed)\b)"
)
