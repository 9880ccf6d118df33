"""What an owner can configure: `config.toml` in the home, overridden by `AGENT_NODE_<NAME>` variables."""

import difflib
import os
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import msgspec
import platformdirs
from msgspec import Meta, field

from agent_node import limits
from agent_node.errors import InvalidInput
from agent_node.times import parse_duration
from agent_node_identity import IdentityError, parse_address

CONFIG_FILE = "config.toml"
Port = Annotated[int, Meta(ge=0, le=65_535)]
Count = Annotated[int, Meta(ge=0)]
Positive = Annotated[float, Meta(gt=0)]
Duration = str | float


class _Section(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


class Token(_Section, frozen=True, kw_only=True):
    address: str
    decimals: Annotated[int, Meta(ge=0, le=77)]


class Chain(_Section, frozen=True, kw_only=True):
    rpc_url: str | None = None
    network: str | int | None = None
    confirmations: Count | None = None
    registry: str | None = None
    registry_from_block: Count = 0
    tokens: dict[str, Token] = field(default_factory=dict)


class Policy(_Section, frozen=True, kw_only=True):
    """The write policy of a scope and all below it. What is left out is inherited."""

    persist: list[str] | None = None
    approve: list[str] | None = None
    trust: list[str] | None = None
    untrusted: list[str] | None = None
    decay: str | None = None
    ttl: Duration | None = None
    turns: bool | None = None
    erase_for: list[str] | None = None


class Settings(_Section, frozen=True, kw_only=True):
    agent: str | None = None
    credential: str | None = None
    password_file: str | None = None

    api_host: str = "127.0.0.1"
    allow_host: list[str] | str = field(default_factory=list)
    port: Port = 7701
    peer_host: str = "127.0.0.1"
    peer_port: Port = 7702
    public_url: str | None = None
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    log_format: Literal["text", "json"] = "text"
    compact_every: Duration = "30s"
    erasure_deadline: Duration = "7d"

    peer_timeout: Duration = "20s"
    quota_bytes: Count = 1024 * limits.MIB
    stranger_pool_bytes: Count = 16 * limits.MIB
    stranger_requests_per_second: Positive = 10

    hub: bool = False
    hub_wallets: tuple[str, ...] = ()
    hub_bytes: Count = 1024 * limits.MIB
    mailbox_bytes: Count = 64 * limits.MIB
    mailbox_ttl: Duration = "30d"

    embedder: str | None = None
    embedder_url: str | None = None
    embedder_key: str | None = None
    embedder_pooling: Literal["mean", "cls", "last"] | None = None
    embedder_query_prefix: str | None = None
    embedder_document_prefix: str | None = None
    recency_half_life: Duration | None = None

    llm: str | None = None
    llm_url: str | None = None
    llm_key: str | None = None

    proxy_user: str | None = None
    proxy_budget: Count | None = None
    proxy_timeout: Duration = "0.5s"
    proxy_shared: list[str] | str = field(default_factory=list)

    chains: dict[Literal["eth", "sol", "btc"], Chain] = field(default_factory=dict)
    policy: dict[str, Policy] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name in (
            "compact_every",
            "erasure_deadline",
            "peer_timeout",
            "mailbox_ttl",
            "recency_half_life",
            "proxy_timeout",
        ):
            if (value := getattr(self, name)) is not None:
                parse_duration(value, name)
        for wallet in self.hub_wallets:
            try:
                parse_address(wallet)
            except IdentityError as error:
                raise ValueError(f"hub_wallets: {error}".rstrip(".")) from None

    def __repr__(self) -> str:
        return "Settings(...)"  # Keys and RPC URLs are secrets.


def home_path(home: str | os.PathLike[str] | None = None) -> Path:
    chosen = home or os.environ.get("AGENT_NODE_HOME") or platformdirs.user_data_dir("agent-node")
    return Path(chosen).expanduser().absolute()


def load_settings(home: Path) -> Settings:
    named = os.environ.get("AGENT_NODE_CONFIG")
    path = Path(named).expanduser() if named else home / CONFIG_FILE
    values = _read(path) if named or path.exists() else {}
    for name in Settings.__struct_fields__:
        if text := os.environ.get(f"AGENT_NODE_{name.upper()}"):
            values[name] = text
    for name in ("log_level", "log_format"):
        if name in values:
            values[name] = _choice(name, values[name], path)
    for chain in ("eth", "sol", "btc"):
        url = os.environ.get(f"AGENT_NODE_{chain.upper()}_RPC_URL")
        chains = values.setdefault("chains", {})
        if url and isinstance(chains, dict) and isinstance(chains.setdefault(chain, {}), dict):
            chains[chain]["rpc_url"] = url
    try:
        return msgspec.convert(values, Settings, strict=False)
    except msgspec.ValidationError as error:
        raise _wrong(str(error), path) from None


def _choice(name: str, given: object, path: Path) -> str:
    word, choices = str(given).strip().lower(), get_args(Settings.__annotations__[name])
    if word not in choices:
        raise _wrong(f"{name} is {given!r:.60}, not one of {', '.join(choices)}", path)
    return word


def _wrong(cause: str, path: Path) -> InvalidInput:
    return InvalidInput(
        f"A setting is wrong: {cause}. Correct it in {path} or in its AGENT_NODE_ variable.",
        code="invalid_settings",
    )


def _read(path: Path) -> dict[str, Any]:
    try:
        written = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InvalidInput(
            f"Can't read the settings in {path} as UTF-8 TOML: {error}.", code="invalid_settings"
        ) from None
    values: dict[str, Any] = {}
    for spelling, value in written.items():
        if (name := spelling.lower().replace("-", "_")) in values:
            raise InvalidInput(f"{path} sets {name!r:.60} twice. Keep one.", code="invalid_settings")
        values[name] = value
    values.pop("proxy_require_user", None)  # A release had it. It is always so now.
    _refuse_misplaced(values, path)
    for name in values.keys() - set(Settings.__struct_fields__):
        near = difflib.get_close_matches(name, Settings.__struct_fields__, n=1)
        advice = f"Did you mean {near[0]}?" if near else "Remove it."
        raise InvalidInput(f"{path} has an unknown setting {name!r:.60}. {advice}", code="invalid_settings")
    return values


def _refuse_misplaced(values: dict[str, Any], path: Path) -> None:
    """A line that is added at the end of the file falls into its last table."""
    tables = [value for value in values.values() if isinstance(value, dict)]
    tables += [inner for table in tables for inner in table.values() if isinstance(inner, dict)]
    for name in (name for table in tables for name in table if name in Settings.__struct_fields__):
        raise InvalidInput(
            f"{path} has the setting {name} inside a [table]. Move it above the first one.",
            code="invalid_settings",
        )
