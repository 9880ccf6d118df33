"""The English that takes a cue back: questions, suppositions, figures of speech and one-off requests."""

import re

from agent_node.learn.cues import any_of

FOR_NOW = any_of(
    r"\b(?:just|only) (?:for )?(?:this|today|tonight|now|once|here)\b|\bthis (?:time|once)\b(?! of)"
    r"|\bright now\b",
    r"\bfor (?:now|today|tonight|the moment|this (?:one|time|draft|slide|e-?mail|message|reply|answer"
    r"|question))\b",
    r"\b(?:this|that) (?:\w+ )?only\b|\bone-off\b|\b(?:in|on) this one\b|\bin the mood\b"
    r"|\bfeel like \w+ing\b",
    r"\b(?:in|for|on|from) this (?:draft|e-?mail|message|reply|answer|version|paragraph|slide|post|letter"
    r"|case|instance)\b",
    r"\b(?:prefer|like|with|pick|take|use) the (?:first|second|third|last|other|\w+er) (?:one|option|version"
    r"|draft)\W*$",
)
TODAY = any_of(r"\b(?:today|tonight|tomorrow|this (?:morning|afternoon|evening|weekend)|yet|at the moment)\b")
SUPPOSED = any_of(
    r"^(?:suppose|supposing|imagine|what if|say|let us (?:say|pretend|imagine|assume)|pretend|in theory"
    r"|assuming)\b",
    r"\bhypothetical|(?<!grateful )\bif (?:i|we) (?:were|was|had|ever|won|could|decided|went|chose)\b"
    r"|\b(?:maybe|perhaps)\b",
    r"\b(?:i|we) (?:might|may|wonder|wish i|used to(?!.*\bnow\b)|could (?:go|use|try|switch))\b|\bnot sure\b",
    r"\b(?:thinking (?:about|of)|considering|leaning|torn between|toying with|debating|tempted|undecided"
    r"|wondering)\b",
    r"\bnot (?:yet |really )?(?:decided|made up|settled|chosen|picked|tried)\b|\b(?:to|not|me|us) decide\b",
    r"\b(?:just )?(?:kidding|joking|jk)\b|\bwould (?:probably|have)\b|\bwhether\b",
)
REPORTED = any_of(
    r"^(?:please )?(?:explain|tell me|describe|show me) (?:why|how|what)\b|^(?:write|create|make"
    r"|build) (?:me )?an? .*\b(?:that|which) must\b",
    r"^(?!\w+ (?:readers|customers|clients?|board|audience|users|team)\b)(?:my|a|an|our|his|her|the|some"
    r"|most|many) (?:\w+ ){0,2}(?:says?|said|thinks?|believes?|claims?|swears?|reckons?|prefers?|likes?"
    r"|loves?|hates?|told|argues?|used to|keeps? (?:saying|telling))\b(?!.*\bso (?:please )?\w+)",
    r"^(?!.*, not )(?:he|she|they|people|everyone|someone|some people|apparently|according to|i (?:read"
    r"|heard|saw))\b(?!.*\bso )",
    r"^(?:please )?(?:write|draft|compose|create|generate|make|tell|give)\b.*\b(?:saying|that says|story"
    r"|poem|character|dialogue|joke|slogan|caption|sentence (?:with|using)|telling|explaining that"
    r"|announcing)\b",
)
# Blanked out before any cue is looked for, so that the rest of the sentence still counts.
FIGURES = any_of(
    r"\b(?:there|you|i) must (?:be(?! (?:home|back|at|in|\w+ed)\b)|get|think|know|look|sound)\b"
    r"|\bnever said\b|\bcan not take it\b",
    r"\b(?:love|like|hate|enjoy) (?:being|when it|fridays|weekends|the \w+ (?:option|version|draft))\b"
    r"|\bnothing on my\b",
    r"\bnever (?:mind|better|knew|thought|heard|realized|realised|seen|been|gets? old|fails?|too late"
    r"|say never|know)\b",
    r"\b(?:do not|no need to) (?:worry|bother|panic|sweat|judge|laugh|get me (?:wrong|started)|mind me"
    r"|be silly)\b",
    r"\b(?:can not|do not) (?:wait|believe|remember(?! to)|recall|decide|tell|figure|find|seem|think|know"
    r"|understand|get it|thank|imagine|complain|help|sleep|stop|see)\b|\bmust (?:run|go|dash|say|admit"
    r"|have (?:been|\w+ed|\w+en))\b",
    r"\b(?:have|need|got) to (?:run|go|dash|say|admit|head|leave|love)\b(?! (?:through|on|in|via|under|with"
    r"|out))",
    r"\b(?:that|it|you|this) must be\b(?! (?:under|below|at|in|done|kept|\w+ed)\b)|\bas always\b"
    r"|\balways a pleasure\b",
    r"\balways (?:forget|wanted|wondered|thought|happy|glad|good|nice|great|fun|love hearing|get(?! my)|mix|feel"
    r"|end up|lose)\b",
    r"\b(?:love|like|hate|enjoy|adore) (?:it|this|that|these|those|you|how|what"
    r"|your(?! (?:answers|replies|responses) (?:in|to)\b)"
    r"|the (?:idea|sound|look"
    r"|way|\w+ one))\b(?! (?:when|if|better when))|\bhate to\b|\bhate (?:mondays?|mornings|my life)\b"
    r"|\bi am (?:loving|liking)\b",
    r"\bno (?:worries|problem|rush|thanks|idea|way|kidding|biggie|pressure|chance|clue|wonder|doubt)\b"
    r"|\bcall it a\b",
    r"\bkeep (?:it up|up the|going|me posted|the change|trying)\b|\bnever (?:ends|stops|ceases)\b"
    r"|\bstop (?:it|there|by)\b",
    r"\brather not (?:talk|say|think|get into)\b|\b(?:went|going|go) with (?:my|his|her|a friend|friends"
    r"|the kids)\b|\b(?:switch|move on to|change) (?:topics?|gears|subjects?|the next)\b",
    r"\btried (?:not to|to (?:call|reach|sleep|explain|tell))\b|^what a\b.*|\bno complaints\b|\b(?:talk"
    r"|see you|until|till) next time\b|\blove a good\b",
    r"\bonly have (?:one|a|two) (?:\w+ )?questions?\b|\b(?:chose|picked) (?:the wrong|a (?:great|good"
    r"|bad))\b|^i use it\b|\balways learn\b",
    r"^(?:it|that|this) (?:has|needs) to be(?! (?:at least|at most|under|less|no|done|ready|finished"
    r"|\w+ (?:by|than|because)))\b",
    # A guess, not a duty.
    r"\bmust(?:-\w+| (?:feel|have felt|make (?:you|it|for)|mean|bring|add so|take (?:a lot|so)|give you|love"
    r"|look|taste|have been)\b| be (?:so|such|really|very|quite|pretty|super|\w+ing|\w+ful|great|awesome"
    r"|incredible|cool|nice|fun|tough|hard|proud|excited|thrilled|exhausted|tired)\b)",
    r"^must (?:be|have)\b(?! (?:under|in|at|able|\w+ed)\b)|\b(?:that|they|you) must (?:be"
    r"|have)\b(?! (?:under|in|at|able|\w+ed)\b)",
    # Encouragement and courtesy.
    r"\b(?:never|do not|not)(?: ever)? (?:give up|quit|lose (?:hope|heart|sight|faith)|forget (?:that|how"
    r"|to (?:take|enjoy|have))|hesitate|be (?:afraid|shy|too hard|discouraged|a stranger)"
    r"|let (?:\w+ ){1,6}(?:down|stop you|get to you)|stop (?:believing|dreaming|chasing)|underestimate|miss"
    r"|stress)\b",
    r"\b(?:let us|we will|we|i will|just|and|so)\b ?keep (?:on |up )?(?:\w+ing|at it|in touch"
    r"|it up)\b(?<!everything)|\b(?:stay|be) (?:strong|positive|motivated|safe|proud|yourself)\b",
    r"\balways (?:here|there|look(?:ing)? forward|up for|have (?:your|my|a (?:great|good|blast))"
    r"|remember(?! to)"
    r"|cherish|believe|enjoy|love|makes|brings|puts|so|such|will|welcome|be (?:there|here))\b",
    r"\b(?:if|when|whenever|any ?time) (?:you|i) (?:ever )?(?:need|want|like|can|get (?:a"
    r"|the) chance)\b(?: any\w+| help)?|\bany ?time\W*$|\bi am off to\b|\bover the moon\b|\bgot stuck\b"
    r"|\bthe (?:journey|little things)\b",
    r"\b(?:go|going) for (?:it|my dreams?)\b|\b(?:just|only) made me\b|\b(?:tech|force|power) for good\b"
    r"|\byou (?:never|always) \w+.*\band always\b|\bhow \w+ it is\b",
    r"\b(?:fan of|into) (?:it|them|this|that)\b|\bwhat i like to (?:hear|see)\b|\bdo not get \w+ed\b"
    r"|\bmust be an? (?:\w+ful|great|amazing|awesome|lovely|nice|huge|real)\b|^\w+ can be (?:tough|hard)\b",
    r"\blet me know\b|\bcan (?:only imagine|always)\b|\bgot to be (?:tough|hard|so|great|fun|kidding)\b"
    r"|\bmust really\b|\bstuck with me\b|\bnever (?:saw|really tried)\b|\bjust not right\b|\bdo not (?:feel"
    r"|be scared)\b|\bi wish you (?:all|the|a|luck|well|good)\b",
)
QUESTION = any_of(
    r"\?\W*$",
    r"^(?:what|why|how|who|where|which) (?:is|are|was|were|do|does|did|can|could|would|should|will|about|if"
    r"|many|much)\b",
    r"^(?:is|are|was|were|does|did|should|shall|can|could|would|will|have|has|do) (?:i|we|you|it|they|there"
    r"|that|this)\b",
)
ASKS = re.compile(r"^(?:can|could|would|will) (?:you|we) (?:please |maybe |just )*(?:mind )?")
TAIL_QUESTION = re.compile(
    r"(?:[,;:—]| -|\b(?:so|and|but)) ?(?:so |and |but )?(?:what|why|how|where|which|any|can|could|would"
    r"|should|is there|do you|is that|ok|okay|right|got it|remember)\b[^,;]*\?\W*$"
)
# Words that point at the task at hand.
POINTS = any_of(
    r"\b(?:it|this|that|these|those|here|above|the (?:other|first|second|third|last|next|previous|same"
    r"|\w+ one))\b",
    r"\b(?:line|row|page|slide|paragraph|step|column|cell|section|question|item|option) \d",
)
