"""Finds secrets that their own format gives away: vendors' tokens, this node's, key files and card numbers.

Vendors' formats come from detect-secrets, whose patterns are used without its network checks.
"""

import re
from collections.abc import Iterator
from functools import cache
from importlib import import_module

from agent_node.memory.write.scanning import matches
from agent_node.memory.write.secrets.found import Secret

# Some of the patterns take quadratic time, so they see a long text through overlapping windows.
_WINDOW, _OVERLAP = 1_024, 256
_LONGEST_TOKEN = 4_096
_OPENAI_MARK = "T3BlbkFJ"

# Left out: the entropy detectors, which flag every hash, those whose pattern matches ordinary ids, the one for
# URLs, which takes the host too, and the one for key files, which takes only their first line.
_DETECTORS = {
    "aws": "AWSKeyDetector",
    "azure_storage_key": "AzureStorageKeyDetector",
    "cloudant": "CloudantDetector",
    "discord": "DiscordBotTokenDetector",
    "github_token": "GitHubTokenDetector",
    "gitlab_token": "GitLabTokenDetector",
    "ibm_cloud_iam": "IbmCloudIamDetector",
    "jwt": "JwtTokenDetector",
    "mailchimp": "MailchimpDetector",
    "npm": "NpmDetector",
    "openai": "OpenAIDetector",
    "pypi_token": "PypiTokenDetector",
    "sendgrid": "SendGridDetector",
    "slack": "SlackDetector",
    "square_oauth": "SquareOAuthDetector",
    "stripe": "StripeDetector",
    "telegram_token": "TelegramBotTokenDetector",
}
_NEWER_TOKENS = re.compile(
    r"(?<![\w-])(?:sk-(?=[\w-]*[\dA-Z])[\w-]{20,}|[sr]k_(?:live|test)_\w{16,}|github_pat_\w{30,}"
    r"|gh[pousr]_\w{30,}|AIza[\w-]{30,}|GOCSPX-[\w-]{20,}|ya29\.[\w.-]{30,}|SK[\da-f]{32}\b"
    r"|(?:hf|gsk|npm|whsec|r8|ntn|shp(?:at|ss|ca)|sbp|do[opr]_v1|lin_api|glsa)_[A-Za-z\d]{30,}\w*"
    r"|(?:xai|pplx|tvly|nvapi|xapp|m0)-(?=[\w-]*\d)[\w-]{30,}|(?:lsv2_[ps][tk]|pcsk|dckr_pat|sb_secret)_[\w-]{24,}"
    r"|hv[sb]\.[\w-]{24,}|dapi[\da-f]{32}|ATATT3[\w=-]{40,}"
    r"|[xyzt]prv[1-9A-HJ-NP-Za-km-z]{100,}|AGE-SECRET-KEY-1\w{50,})"
    r"|(?<=discord\.com/api/webhooks/)\d+/[\w-]{40,}"
)
# A token, an invitation, the code of a login link, and the node key in a credential.
_OWN = re.compile(
    r"(?<![\w-])an_(?![a-z_]{43})[\w-]{43}(?![\w-])|(?<!\w)[aA]n1[1-9A-HJ-NP-Za-km-z]{50,}"
    r"|(?<=#login=)[\w-]{43}|(?<=\"seed\":\")[\w+/]{43}=|(?<=\"seed\": \")[\w+/]{43}=",
    re.ASCII,
)
_UNBROKEN = re.compile(r"(?:(?<![\w+/=-])[\w+/=-]{20}|xox[a-z]-)\S*")
# A key that is cut short has no last line, and a first line alone is no key.
_PEM = re.compile(
    r"-{0,5}BEGIN [A-Z\d ]{0,30}PRIVATE KEY(?=.{0,120}?[A-Za-z\d+/]{14})(?: BLOCK)?-*"
    r"(?:(?:(?!BEGIN ).)*?END [A-Z\d ]{0,30}PRIVATE KEY(?: BLOCK)?-*"
    r"|(?:(?:\s|\\n){0,40}(?:[A-Za-z\d+/=]{14,}+|[\w-]{4,10}: [\w,-]+))+)"
    r"|Private-Lines: \d+(?:\s+[A-Za-z\d+/=]{14,})+",
    re.S,
)
_DIGITS = re.compile(
    r"(?<![\w.+/-])(?:\d{13,19}|\d{4}([ .\xa0-])(?:\d{4}\1\d{4}\1\d{4}|\d{6}\1\d{4,5}))(?![\w/]|[.-]\w)",
    re.ASCII,
)
_FOUR_DIGITS = re.compile(r"\d{4}")
# Visa, Mastercard, American Express, Diners Club, Discover, JCB and UnionPay.
_ISSUED = re.compile(
    r"(?:4\d{3}|5[1-5]\d\d|2[2-7]\d\d|6011|6[245]\d\d|35\d\d)\d{12}|3[47]\d{13}|3[068]\d{12}"
)


def formatted_secrets(text: str) -> Iterator[Secret]:
    for kind, pattern in (("private key", _PEM), ("API key", _NEWER_TOKENS), ("agent-node secret", _OWN)):
        yield from (Secret(kind, *match.span()) for match in pattern.finditer(text))
    yield from _vendor_tokens(text)
    yield from _card_numbers(text)


def _card_numbers(text: str) -> Iterator[Secret]:
    for match in matches(_DIGITS, text) if _FOUR_DIGITS.search(text) else ():
        digits = re.sub(r"\D", "", match[0])
        if _ISSUED.fullmatch(digits) and _passes_luhn(digits):
            yield Secret("card number", *match.span())


def _passes_luhn(digits: str) -> bool:
    weighted = (int(digit) * (1 + place % 2) for place, digit in enumerate(reversed(digits)))
    return sum(each // 10 + each % 10 for each in weighted) % 10 == 0


@cache
def _vendor_patterns() -> list[tuple[str, re.Pattern[str]]]:
    detectors = [
        getattr(import_module(f"detect_secrets.plugins.{module}"), name)
        for module, name in _DETECTORS.items()
    ]
    return [(detector.secret_type, pattern) for detector in detectors for pattern in detector.denylist]


def _windows(text: str) -> Iterator[tuple[int, str]]:
    """Each vendor's format has a long unbroken part, so prose needs neither the import nor the scan."""
    for part in matches(_UNBROKEN, text):
        start, end = max(part.start() - _OVERLAP // 2, 0), part.end() + _OVERLAP // 4
        for offset in range(start, max(end - _OVERLAP, start + 1), _WINDOW - _OVERLAP):
            yield offset, text[offset : min(offset + _WINDOW, end)]


def _vendor_tokens(text: str) -> Iterator[Secret]:
    rest_of_token = re.compile(r"[\w.+/=-]*")
    for offset, window in _windows(text):
        for kind, pattern in _vendor_patterns():
            if _OPENAI_MARK in pattern.pattern and _OPENAI_MARK not in window:
                continue  # The slowest pattern by far, on a text without its mark.
            for match in pattern.finditer(window):
                rest = rest_of_token.match(text, offset + match.end(), offset + _LONGEST_TOKEN)
                yield Secret(kind, offset + match.start(), rest.end() if rest else offset + match.end())
