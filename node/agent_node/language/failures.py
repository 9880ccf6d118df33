"""The phrases in which programs report that they failed."""

import re

ERROR = re.compile(
    r"^\W{0,3}(?:[\w./-]{1,40}: ){0,2}(?:\w+ )?(?:error|fatal|failed|failure|exception|panic|err!|denied"
    r"|invalid|unable to|cannot|can't|could not|couldn't|unauthori[sz]ed|forbidden|not found|timeout"
    r"|timed out|rejected|refused|missing|unknown|unsupported|no such)(?![\w-])(?! (?:handling|rates?|codes?"
    r"|messages?|logs?|budget|count)\b|s?: ?(?:0|none|null)\b)|^\W{0,3}[\w.]*[a-z](?:Error|Exception)\b"
    r"|^\W{0,3}(?:HTTP\S* |status:? )?[45]\d\d:? (?:bad|un|forb|not|too|int|serv|gate|conf|req|pay|meth|rate"
    r"|-)|^\W{0,3}(?:HTTP\S*|status(?: code)?:?) [45]\d\d\b|^E {2,}\w|: (?:error|fatal)\b|\berror (?:TS|E"
    r"|CS)\d+|\b(?:command not found|permission denied|no such file|connection refused|access denied"
    r"|segmentation fault|exit(?:ed with)? (?:code|status):? [1-9]|[1-9]\d* failed|(?-i:E(?:NOENT|ACCES"
    r"|CONN[A-Z]+|ADDRINUSE|RESOLVE|TIMEDOUT)))",
    re.I | re.M,
)
SHORT_ERROR = re.compile(
    r"\b(?:(?<!no )(?<!0 )(?<!without )(?:error|failed)|exceed(?:ed|s)|timed out|not (?:found|allowed"
    r"|permitted|supported)|denied|does not exist|is required|must be|too (?:large|long|many)|out of memory"
    r"|already in use|invalid|expired)\b",
    re.I,
)
FAILED_TEST = re.compile(
    r"assert|\b[1-9]\d* (?:tests? )?fail(?:ed|ing)|^(?-i:FAIL(?:ED)?)\b|--- FAIL", re.I | re.M
)
# Errors that are part of everyday work, and say nothing of the next time.
ROUTINE = re.compile(
    r"\buser (?:\w+ ){0,2}(?:doesn't want|declined|rejected|denied|cancell?ed|aborted|interrupted)"
    r"|(?:declined|rejected|denied|cancell?ed|aborted|interrupted) by (?:the )?user|tool_use_error|requires approval"
    r"|SyntaxError|NameError"
    r"|(?:file|path|directory) (?:does not exist|not found)|to replace|not been read|already (?:in use|exists)"
    r"|EADDRINUSE",
    re.I | re.M,
)
# A program doesn't know a word that it was given, or the shell doesn't know the program.
REJECTS = re.compile(
    r"\b(?:not found|no such|no module named|not recogni[sz]ed|(?:unknown|unrecogni[sz]ed|unexpected|invalid|illegal"
    r"|unsupported|missing) (?:\w+ )?(?:(?:sub)?command|option|flag|argument|script|choice|switch|field)"
    r"|no rule to make)",
    re.I,
)
# The result of a command that goes on, and may yet fail.
STILL_RUNS = re.compile(r"^(?:Command|Process) (?:is )?running (?:in (?:the )?background|with session)", re.M)
# What errors say of anything, so that a step which shares one of these is not thereby its fix.
COMMON_WORD = re.compile(
    r"error|fatal|fail\w*|found|module|named|command|cannot|could|find|file|such|line|bash|with|from|package|python\d?"
    r"|node|test|install\w*|import\w*|users|home"
)
# An error that names its kind, as a traceback's last line and pytest's lines after an E do.
NAMED_ERROR = re.compile(
    r"^(?:E +)?([\w.]*(?:Error|Exception|Refused|NotFound|Configured)(?: \[\w+\])?: .+)", re.M
)
# Lines that only announce an error.
BANNER = re.compile(
    r"\W*(?:[=_*#-]{3}|(?:errors?|failures?|failed)\W*$"
    r"|(?:npm )?(?:ERR!|error)(?: (?:code|syscall|path|errno|workspace|location|command|Lifecycle|A complete)\b|$))",
    re.I,
)
EXIT = re.compile(r"^\W{0,3}(?:\w+ )?exit(?:ed with)? (?:code|status):? (\d{1,9})\W{0,3}$", re.I | re.M)
