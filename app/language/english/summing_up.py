"""The English wordings by which a model sums a scene up, or skips ahead of it."""

import re

_SPAN = "(?:day|night|evening|morning|afternoon|hour|week|month|year|journey)s?"
SKIPS_TIME = re.compile(
    rf"""\b(?:the\ rest\ of\ the\ {_SPAN}\ (?:pass|w[ea]|go|is)
        | {_SPAN}\ (?:pass(?:ed|es)?|turn(?:ed|s)?\ (?:in)?to|(?:went|go(?:es)?)\ by|later)\b
        | {_SPAN}\ (?:that\ follow|to\ come|ahead)
        | (?:over|in)\ the\ (?:next|coming|following)\ (?:few\ )?{_SPAN}
        | the\ (?:next|following)\ {_SPAN}
        | from\ that\ (?:{_SPAN}|moment)\ (?:on|forward)
        | later\ that\ {_SPAN})""",
    re.VERBOSE | re.IGNORECASE,
)
# A beat with one of these may well ask for time to pass.
SPEAKS_OF_TIME = re.compile(rf"\b(?:{_SPAN}|later|next|until|dawn|time)\b", re.IGNORECASE)
DRAWS_A_MORAL = re.compile(
    r"""\b(?:little\ d(?:id|oes|o)\ \w+\ know
        | never\ be\ the\ same | chang\w+\ (?:\w+\ ){0,3}forever | change\ everything
        | (?:only|just)\ (?:just\ )?(?:the\ )?beg(?:inning|un) | far\ from\ over
        | whatever\ (?:lay|lies|came|comes|may|might|happen\w*|it\ t\w+|challenges)\b
        | one\ thing\ (?:was|is)\ (?:for\ )?(?:certain|clear|sure)
        | (?:a\ )?new\ (?:chapter|beginning) | no\ (?:turning|going)\ back
        | in\ (?:that|this)\ moment | and\ so,)""",
    re.VERBOSE | re.IGNORECASE,
)
