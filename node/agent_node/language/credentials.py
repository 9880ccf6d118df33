"""How people name a password or a key in a sentence, and what they say of one without giving it away.

These are parts of regular expressions, to be compiled without regard to case.
"""

PASSWORD = (
    r"pass(?:[ _-]?(?:word|phrase|code)|wd)|(?<![a-z])(?:pwd?|psw|psk)(?![a-z])"
    r"|(?:access|secret|unlock) phrase|(?<=[a-z\d][_-])pass(?![a-z])"
    r"|passwort|kennwort|contrase[ñn]a|mot de passe|senha|palavra-passe|wachtwoord|hasło|lösenord|şifre(?:m|si)?"
    r"|пароль|密[码碼]|パスワード|비밀번호|पासवर्ड|كلمة (?:المرور|السر)"
)
SHORT_CODE = (
    r"(?<![a-z])(?:pin(?:[ -]?(?:code|number))?|cv[vc]2?|otp|combination|geheimzahl)(?![a-z])"
    r"|(?:security|door|gate|garage|entry|keypad|alarm|safe|lock|access|backup|recovery|verification|2fa) code"
)
KEY = (
    r"(?:api|access|secret|private|auth|signing|encryption|decryption|master|licen[cs]e|product|account|app|client"
    r"|service|session|admin|deploy|hmac|jwt|aes|fernet|subscription|wi-?fi|wpa2?)[ _.-]?key(?:_base)?"
    r"|secret|token|credentials?|api-schlüssel|clave (?:de )?api|clé (?:d')?api|密钥|токен"
)
# One of these is in every name above, in lower case. A search for them is many times quicker.
STEMS = [
    "pass",
    "pw",
    "psw",
    "psk",
    "phrase",
    "kennwort",
    "contrase",
    "senha",
    "wachtwoord",
    "hasło",
    "lösenord",
    "şifre",
    "пароль",
    "密",
    "パスワード",
    "비밀번호",
    "पासवर्ड",
    "كلمة",
    "pin",
    "cvv",
    "cvc",
    "otp",
    "combination",
    "geheimzahl",
    "code",
    "key",
    "secret",
    "token",
    "cred",
    "api",
    "токен",
]
# In the name of a setting whose value looks random, and is there for anyone to see.
PUBLIC_SETTING = (
    r"(?:^|_)(?:\w*ids?|sha\d*|md5|\w*hash|\w*sum|digest|commit|rev(?:ision)?|ref|version|tag|etag|build|pub\w*|addr\w*"
    r"|wallet|contract|mint|program|account|owner|tx|fingerprint|thumbprint|name|host|bucket|path|dir|file|chars"
    r"|alphabet|digits)(?:_|$)"
)
# Before a user's name, a slash and the password.
LOGIN = r"(?:log-?in|cred(?:ential)?s|zugang\w*)(?: (?:is|are|with|as|ist|sind)|:)"
# From the name to the value, as in "the password for the staging database is now".
WHOSE = (
    r" (?:for|to|of|on|at|für|von|vom|zum|de|del|du|pour|para|do|da|di|per|voor|для|от)"
    r"(?: [\w.'@-]{1,30}(?<!\.)){1,4}?"
)
IS = (
    r"(?:['\u2019]s| (?:is|was|will be|should be|ist|lautet|es|est|c'est|é|è|jest|är|это|है|هي))"
    r"(?: (?:now|still|just|always|set to|jetzt))?:? | ?(?:是|为|は|는)[:\uff1a]? ?"
)
BECOMES = r" (?:to|as|[-\u2013\u2014]) "
# What follows these is a product or an account, as in "my password on Windows11".
BEFORE_A_NAME = (
    r" (?:for|of|on|at|in|into|from|with|by|via|using|like|since|and|or|the|an?|my|our|your|user|name(?: is)?"
    r"|e\.g\.,?|such as|für|von|auf|de|pour|sur|para|en) [\"'`]?"
)
# After the value, as in "use hunter2 as the password".
AS_THE = r" (?:as|is) (?:the|my|our|your|his|her|a)(?: \w{1,20}){0,2}? "
PERSONAL = (
    r"(?<![a-z])(?:my|our|his|her|their|wi-?fi|admin|root|new|mein|unser|mi|mon|minha|mia|mijn|мой)(?![a-z])"
)

# What is said of a password, as opposed to what it is.
DESCRIPTION = (
    r"\w+(?:ed|ing|ble|ly)|wrong|(?:in)?correct|(?:in)?valid|(?:in)?secure|(?:un)?safe|weak|strong|long|short|empty"
    r"|blank|null|none|nil|true|false|set|reset|lost|gone|old|new|fine|ok|okay|good|bad|right|same|different|unique"
    r"|hidden|shown|known|unknown|forgotten|stolen|broken|kept|sent|given|optional|mandatory|necessary|important"
    r"|present|absent|private|public|simple|complex|easy|hard|random|sensitive|confidential|ready|due|here|there"
    r"|plain|plaintext|text|string|too|not|no|yes|never|falsch|abgelaufen|incorrecta|faux|errada"
)
# What stands in an example where the secret would.
STAND_IN = r"your|example|placeholder|redacted|change_?me|dummy|sample|insert|replace|_here|-here|xxx|\*\*\*|\.\.\.|…"

# Names that may come with something worth hiding, though no rule can say which words those are.
DOUBTFUL = (
    r"(?<![a-z])(?:log ?ins?|logs? in|sign ?in|creds|ssn|social security|passport number|card number"
    r"|account number|routing number|iban|security (?:question|answer)|maiden name|seed phrase|mnemonic)(?![a-z])"
)
ASKS_FOR = r"\?|\uff1f|(?<![a-z])(?:enter|provide|send|paste|give|tell|share|type|confirm)(?![a-z])"
