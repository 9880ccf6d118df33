"""Making an agent for a wallet."""

from typing import Annotated

from msgspec import Struct
from msgspec.structs import replace

from agent_node.operations.arguments import doc
from agent_node.operations.calls import Call
from agent_node.operations.declaration import operation
from agent_node.store.home import Credential, Home
from agent_node_identity import Binding, Chain, NodeKey, create_wallet, save_wallet, signing_time


class Registered(Struct, kw_only=True, omit_defaults=True):
    address: str
    node_key: str
    key_file: str | None = None


def _with_new_wallet(home: Home, name: str | None, chain: Chain) -> Registered:
    """The caller holds the home's lock."""
    home.check_free(None, name)
    wallet, key = create_wallet(chain), NodeKey.generate()
    unsigned = Binding(wallet.address, key.public, signing_time())
    binding = replace(unsigned, signature=wallet.sign(unsigned.message()))
    key_file = save_wallet(wallet, home.path / "wallets")
    home.add(Credential(binding, key.seed, name))
    return Registered(address=wallet.address, node_key=key.public.hex(), key_file=str(key_file))


def choose_agent(call: Call, wanted: str | None, *, create: bool) -> Credential:
    """The agent that a door was asked for. With `create`, one that is missing is made with a new wallet."""
    home, wanted = call.home, wanted or call.settings.agent
    if create:
        with home.locked():
            if not (home.lookup(wanted) if wanted else home.addresses()):
                made = _with_new_wallet(home, wanted, "eth")
                call.console.notice(f"Made the wallet {made.address}. Back up its key: {made.key_file}")
    return home.choose(wanted)


@operation("local", "--name researcher")
def register(
    call: Call,
    *,
    name: Annotated[str | None, doc("A short name for --agent.")] = None,
    chain: Annotated[Chain | None, doc("The wallet's chain. The default is eth.")] = None,
) -> Registered:
    """Make an agent for a wallet."""
    with call.home.locked():
        return _with_new_wallet(call.home, name, chain or "eth")


class IdentityVerbs:
    register = register
