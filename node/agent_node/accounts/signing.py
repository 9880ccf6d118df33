"""Getting a wallet's signature: from a key file, from a browser, or pasted in a second step."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from agent_node.accounts.saved_wallets import saved_wallet
from agent_node.calls import Call
from agent_node.errors import InvalidInput
from agent_node.store.encrypted.passwords import read_password
from agent_node.store.home import Home
from agent_node.values import Location
from agent_node_identity import (
    Binding,
    Chain,
    IdentityError,
    Revocation,
    Wallet,
    chain_of,
    load_wallet,
    parse_address,
    parse_signature,
)

Statement = TypeVar("Statement", Binding, Revocation)


class Signer(NamedTuple):
    """How the owner asked to sign."""

    chain: Chain | None = None
    key_file: Location | None = None
    password_file: Location | None = None
    address: str | None = None
    signature: str | None = None
    browser: bool = False

    @property
    def is_outside(self) -> bool:
        """The line goes out in one step, and its signature comes back in another."""
        return self.key_file is None and not self.browser and (self.address, self.signature) != (None, None)

    @property
    def is_missing(self) -> bool:
        return self.key_file is None and not self.browser and not self.is_outside

    def checked(self) -> "Signer":
        if (self.key_file is not None) + (self.signature is not None) + self.browser > 1:
            raise InvalidInput("Sign in one way: give only one of --key-file, --signature and --browser.")
        if self.password_file is not None and (self.browser or self.is_outside):
            raise InvalidInput("--password-file goes with --key-file, or with a new wallet. Leave it out.")
        if self.address is None:
            return self
        address = parse_address(self.address)
        if self.chain not in (None, chain_of(address)):
            raise InvalidInput(f"{address} is not an address of {self.chain}. Leave out --chain.")
        return self._replace(address=address)

    def only(self, home: Home, address: str) -> "Signer":
        """For a line that no other wallet can sign."""
        if self.is_missing:
            saved = saved_wallet(home, address)
            raise InvalidInput(
                f"The wallet {address} must sign this. Add --key-file {saved or 'FILE'}, or --browser, "
                f"or --address {address} to sign elsewhere.",
                code="wallet_needed",
            )
        if self.checked().address not in (None, address):
            raise InvalidInput(f"Only the wallet {address} can sign this.", code="wrong_wallet")
        return self._replace(address=address).checked()


def open_wallet(
    call: Call,
    key_file: Location,
    password_file: Location | None,
    *,
    address: str | None = None,
    chain: Chain | None = None,
) -> Wallet:
    given = read_password(password_file)
    if given is None and call.home.key.exists():
        with suppress(IdentityError):  # The wallets that an encrypted home makes have its password.
            return load_wallet(
                key_file, chain=chain, address=address, password=lambda: call.home.key.password() or ""
            )
    return load_wallet(
        key_file,
        chain=chain,
        address=address,
        password=lambda: call.console.password("The key file's password") if given is None else given,
        passphrase=given or "",
    )


def signed_by(wallet: Wallet, draft: Statement) -> Statement:
    return replace(draft, signature=wallet.sign(draft.message()))


def wallet_of(call: Call, signer: Signer, key_file: Location) -> Wallet:
    return open_wallet(call, key_file, signer.password_file, address=signer.address, chain=signer.chain)


def sign_now(call: Call, signer: Signer, draft_for: Callable[[str], Statement]) -> Statement:
    """With a key file or in a browser."""
    draft_for = cache(draft_for)
    if signer.key_file is not None:
        wallet = wallet_of(call, signer, signer.key_file)
        return signed_by(wallet, draft_for(wallet.address))
    from agent_node_identity.browser import sign_in_browser

    address, signature = sign_in_browser(
        lambda address: draft_for(address).message(),
        lambda url: call.console.notice(f"Open this link in the browser that has your wallet: {url}"),
        address=signer.address,
        chain=signer.chain,
    )
    return replace(draft_for(address), signature=signature)


def with_signature(draft: Statement, text: str) -> Statement:
    statement = replace(draft, signature=parse_signature(draft.address, text))
    statement.verify()
    return statement


def nothing_to_sign(address: str) -> InvalidInput:
    return InvalidInput(
        f"No line is waiting here for a signature by {address}. Run the command with --address {address} "
        "and no --signature first, and sign the line that it prints.",
        code="nothing_pending",
    )


def how_to_sign(address: str, message: str) -> str:
    return (
        f"Sign exactly this line with {address}:\n\n{message}\n\n"
        "Then run the same command again, with --signature SIGNATURE."
    )
