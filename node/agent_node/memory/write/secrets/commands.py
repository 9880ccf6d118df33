"""Finds passwords by their place: in a URL, on a command line, in SQL or in an HTTP header."""

import re
from collections.abc import Iterator

from agent_node.memory.write.scanning import matches
from agent_node.memory.write.secrets.found import Secret
from agent_node.memory.write.secrets.values import is_reference, looks_made_up

_ARGUMENTS = r"(?:[^\n|;&]|\\\n){0,300}?\s"
_VALUE = r"""(?:'(?P<single>[^'\n]{1,256})'|"(?P<double>[^"\n]{1,256})"|(?P<bare>[^\s'"`-][^\s'"`]{0,255}))"""


def _after(start: str) -> re.Pattern[str]:
    return re.compile(start + _VALUE)


_URL = re.compile(
    r"""://[^\s:/\[]{0,128}:(?!\d{1,5}[/?#])(?P<bare>[^\s@"`]{1,256}(?:@[^\s@/?"'`,]{1,64}){0,3})@(?=[\w\[$<{/])"""
)
_CURL = re.compile(
    rf"\bcurl\b{_ARGUMENTS}(?:-[a-zA-Z]{{0,4}}[uU] ?|--(?:proxy-)?user[ =])"
    r"""(?:"[^\s:"]*:(?P<double>[^"\n]{1,256})"|'[^\s:']*:(?P<single>[^'\n]{1,256})'"""
    r"""|[^\s:]{0,128}:['"]?(?P<bare>[^\s'"`]{1,256}))"""
)
# Each with a piece of text that is in every match, in lower case, so that most texts need no search.
_PLACES = (
    ("://", _URL),
    ("://", re.compile(r"://(?=[\w-]*\d)(?P<bare>[\w-]{24,256})@(?=\w)")),
    ("curl", _CURL),
    ("http", _after(rf"\bhttps? (?:{_ARGUMENTS})?(?:-a|--auth)[ =][^\s:]{{1,128}}:")),
    ("lftp", _after(rf"\blftp\b{_ARGUMENTS}-u [^\s,]{{1,128}},")),
    ("client", _after(rf"\b(?:smb|rpc)client\b{_ARGUMENTS}-U ?[^\s%]{{1,128}}%")),
    ("ldap", _after(rf"\bldap(?:search|add|modify|delete|passwd|whoami)\b{_ARGUMENTS}-w ")),
    ("mosquitto_", _after(rf"\bmosquitto_[ps]ub\b{_ARGUMENTS}-P ")),
    ("htpasswd", _after(r"\bhtpasswd -[a-zA-Z]{0,4}b[a-zA-Z]{0,4} (?:[^\s-]\S{0,255} ){2}")),
    ("chpasswd", re.compile(r"""\becho ["']?[\w.-]{1,64}:(?P<bare>[^\s"']{1,256})["']? ?\| ?(?:sudo )?chpasswd""")),
    ("sqlplus", re.compile(r"\bsqlplus (?:-\w+ )?\w{1,64}/(?P<bare>[^\s@]{1,256})")),
    ("net use", _after(rf"\bnet use\b{_ARGUMENTS}/user:\S{{1,128}} (?![/*])")),
    ("pass ", _after(r"\s-(?:src|dest)?(?:store|key)pass ")),
    ("sudo -s", re.compile(rf"\becho {_VALUE} ?\| ?sudo -S")),
    ("auth", _after(r"""(?:\bauth ?= ?|BasicAuth)\(['"][^'"\n]{0,128}['"], ?(?=['"])""")),
    ("mysql", _after(rf"\bmysql(?:dump|admin|import|sh)?\s(?:{_ARGUMENTS})?-p")),
    ("mariadb", _after(rf"\bmariadb(?:-\w+)?\s(?:{_ARGUMENTS})?-p")),
    ("sshpass", _after(r"\bsshpass -p ?")),
    (" login", _after(rf"\b(?:docker|podman|az|oc|cf|registry) login\b{_ARGUMENTS}-p ")),
    ("mongo", _after(rf"\bmongo(?:sh|dump|restore|export|import)? -{_ARGUMENTS}-p ")),
    ("-cli", _after(rf"\b(?:redis|valkey)-cli\b{_ARGUMENTS}(?:-a|--pass) ")),
    ("sqlcmd", _after(rf"\bsqlcmd\b{_ARGUMENTS}-P ?")),
    ("zip", _after(rf"\b(?:un)?zip\b{_ARGUMENTS}-P ")),
    ("pass:", _after(r"-pass(?:in|out)? pass:")),
    ("requirepass", _after(r"(?m)(?:^|--)requirepass ")),
    ("identified", _after(r"(?i)\bidentified (?:with \w+ )?by (?=['\"])")),
    ("password", _after(r"(?i)\b(?:user|role) \S{1,64} (?:\w+ ){0,4}password (?=')")),
    ("authorization", re.compile(r"""(?i)authorization["']?[:=,] ?["']?(?:basic|token|bot) (?P<bare>[\w.+/=-]{8,})""")),
    ("bearer", re.compile(r"(?i)\bbearer (?=\S*[\d])(?P<bare>[\w.~+/=-]{12,})")),
    ("cookie", re.compile(r"(?i)cookie: [^\n]{0,300}?(?:sess|sid|auth)\w*=(?P<bare>[\w.%+/=-]{12,})")),
    ("sig", re.compile(r"[?&](?:sig|X-Amz-Signature)=(?P<bare>[\w%+/=-]{20,})")),
)  # fmt: skip
# To MySQL the word after a lone -p is a database, but people do put the password there.
_MISPLACED = _after(rf"\bmysql(?:dump)?\s(?:{_ARGUMENTS})?-p ")


def placed_secrets(text: str, lowered: str) -> Iterator[Secret]:
    for match in (each for mark, place in _PLACES if mark in lowered for each in matches(place, text)):
        if not is_reference(match[group := match.lastgroup or 0]):
            yield Secret("password", *match.span(group))
    for match in matches(_MISPLACED, text) if "mysql" in lowered else ():
        if looks_made_up(value := match[group := match.lastgroup or 0]) and not is_reference(value):
            yield Secret("password", *match.span(group))
