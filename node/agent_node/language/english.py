"""Lists of English words."""


def _listed(text: str) -> frozenset[str]:
    return frozenset(text.split())


STOP_WORDS = _listed(
    """
    a an the this that these those some any each all both few more most other such no own same
    i me my myself we our ours ourselves you your yours yourself yourselves us he him his himself
    she her hers herself it its itself they them their theirs themselves
    what when where which who whom whose why how
    am is are was were be been being do does did doing have has had having
    can could will would should
    and but or nor if because as while until than then so
    about above after against at before below between by down during for from in into of off on out over
    through to under up with
    again further here there just not now once only too very
    """
)

# They show that a text is English, though they may be its topic.
COMMON_WORDS = _listed(
    """
    please thanks thank yes hello get got make give show tell say said write translate explain mean means need like
    love want know think use using add new good one two always never don didn doesn isn cant dont ive went
    live lives work works called named says goes going really every much many people year years day night today
    sorry something thing things still ever been take took made next first since without eat
    """
)

# These frame a question, and say nothing of what it is about.
FRAMING_WORDS = "kind type sort mention say likely happen"

# Irregular forms, which a stemmer can't trace. Those that are also common nouns are left out.
BASE_FORMS = {
    form: base
    for base, *forms in map(
        str.split,
        """
        become became, begin began begun, break broke broken, bring brought, build built, buy bought,
        catch caught, child children, choose chose chosen, come came, draw drew drawn, drink drank,
        drive drove driven, eat ate eaten, fall fell fallen, feel felt, fight fought, find found,
        fly flew flown, foot feet, forget forgot forgotten, get got gotten, give gave given,
        go went gone goes, grow grew grown, hear heard, hold held, keep kept, know knew known, lead led,
        learn learnt, lose lost, make made, man men, meet met, mouse mice, pay paid, person people,
        ride rode ridden, run ran,
        say said, see saw seen, sell sold, send sent, sing sang sung, sleep slept, speak spoke spoken,
        spend spent, steal stole stolen, swim swam, take took taken, teach taught, tell told, think thought,
        throw threw thrown, tooth teeth, wear wore worn, wife wives, win won, woman women, write wrote written
        """.split(","),  # noqa: SIM905
    )
    for form in forms
}

MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
