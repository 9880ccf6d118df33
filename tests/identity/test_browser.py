"""`--browser` in Chromium, with providers that answer as MetaMask and Phantom do."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager

import httpx
import pytest
from eth_account import Account
from eth_account.messages import encode_defunct
from playwright.sync_api import expect, sync_playwright
from solders.keypair import Keypair

from agent_node import Node
from agent_node_identity import IdentityError
from agent_node_identity.browser import sign_in_browser
from support.needs import chromium, npm_packages

METAMASK = """
const provider = { isMetaMask: true, async request({ method, params }) {
  if (method === "eth_requestAccounts") return [await account()];
  const signature = method === "personal_sign" && (await personalSign(...params));
  if (!signature) throw { code: 4001, message: "User rejected the request." };
  return signature;
} };
window.ethereum = provider;
"""
ANNOUNCE = """
addEventListener("eip6963:requestProvider", () => dispatchEvent(
  new CustomEvent("eip6963:announceProvider", { detail: { info: { name: "MetaMask" }, provider } })));
"""
PHANTOM = """
window.phantom = { solana: { isPhantom: true,
  async connect() { const key = await publicKey(); return { publicKey: { toString: () => key } }; },
  async signMessage(bytes) { return { signature: new Uint8Array(await signBytes([...bytes])) }; },
} };
"""
METAMASK_FOR_SOLANA = """
registerWallet({ name: "MetaMask", version: "1.0.0", chains: ["solana:mainnet"], accounts: [], features: {
  "standard:connect": { connect: async () =>
    ({ accounts: [{ address: await publicKey(), chains: ["solana:mainnet"] }] }) },
  "solana:signMessage": { signMessage: async ({ account, message }) =>
    account.address && [{ signedMessage: message, signature: new Uint8Array(await signBytes([...message])) }] },
} });
"""

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
        yield playwright.chromium.launch(executable_path=chromium(), args=flags)


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        yield context.new_page()


@contextmanager
def waiting(home, *arguments):
    """Gives the link that the command printed, and a function that waits for its result."""
    command = [sys.executable, "-m", "agent_node", *arguments, "--browser", "--json"]
    environment = {**os.environ, "AGENT_NODE_HOME": str(home)}
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            yield process.stderr.readline().split()[-1], lambda: json.loads(process.communicate()[0])
        finally:
            process.kill()


def test_metamask_signs_after_a_refusal_and_a_wrong_account(page, home):
    mine, other = Account.create(), Account.create()
    accounts, signers = [other, mine, mine, mine], [None, other, mine]

    def personal_sign(data, address):
        signer = signers.pop(0)
        return signer and signer.sign_message(encode_defunct(hexstr=data)).signature.to_0x_hex()

    page.expose_function("account", lambda: accounts.pop(0).address.lower())
    page.expose_function("personalSign", personal_sign)
    page.add_init_script(METAMASK + ANNOUNCE + PHANTOM)
    with waiting(home, "register", "--address", mine.address) as (link, result):
        page.goto(link)
        expect(page.get_by_role("button")).to_have_text(["Sign with MetaMask (Ethereum)"])
        for said in ("Switch it to", "You declined", "not by", f"Signed by {mine.address}"):
            assert not list(home.glob("*/agent.json"))
            page.get_by_role("button").click()
            expect(page.get_by_role("status")).to_contain_text(said)
        made = result()
    assert made["node_key"] in page.locator("#line").text_content()
    with Node.open(home=home) as node:
        assert node.remember("hello").author == mine.address


def test_phantom_signs_a_binding_and_its_revocation(page, home):
    pair = Keypair()
    page.expose_function("publicKey", lambda: str(pair.pubkey()))
    page.expose_function("signBytes", lambda data: list(bytes(pair.sign_message(bytes(data)))))
    page.add_init_script(METAMASK + PHANTOM)

    def sign(*arguments):
        with waiting(home, *arguments) as (link, result):
            page.goto(link)
            page.get_by_role("button", name="Phantom (Solana)").click()
            expect(page.get_by_role("status")).to_contain_text("Signed by")
            return result()

    made = sign("register")
    assert made["address"] == str(pair.pubkey())
    assert sign("revoke", made["node_key"])["revoked"]


@pytest.mark.parametrize("is_late", [False, True])
def test_a_solana_wallet_is_found_by_the_wallet_standard(page, home, is_late):
    library = npm_packages("@wallet-standard/wallet@1.1.0") / "node_modules/@wallet-standard/wallet"
    wallet = "var exports = {};" + (library / "lib/cjs/register.js").read_text() + METAMASK_FOR_SOLANA
    pair = Keypair()
    page.expose_function("publicKey", lambda: str(pair.pubkey()))
    page.expose_function("signBytes", lambda data: list(bytes(pair.sign_message(bytes(data)))))
    page.add_init_script(METAMASK + ANNOUNCE + ("" if is_late else wallet))
    with waiting(home, "register", "--chain", "sol") as (link, result):
        page.goto(link)
        if is_late:
            expect(page.get_by_role("status")).to_contain_text("No Solana wallet")
            page.evaluate(wallet)
        expect(page.get_by_role("button")).to_have_text(["Sign with MetaMask (Solana)"])
        page.get_by_role("button").click()
        expect(page.get_by_role("status")).to_contain_text("Signed by")
        assert result()["address"] == str(pair.pubkey())


def test_the_page_answers_only_its_own_link_and_then_closes(page):
    links = []

    def visit(link):
        links.append(link)
        root = link.rsplit("/", 2)[0]
        with httpx.Client(trust_env=False) as client:
            assert client.get(root + "/").status_code == 404
            assert client.post(root + "/sign", json={"address": "x"}).status_code == 404
            assert client.get(link, headers={"Host": "example.com"}).status_code == 404
            assert client.post(link + "sign", content=b"{").status_code == 400
        page.goto(link)
        expect(page.get_by_role("status")).to_contain_text("No wallet was found")

    with pytest.raises(IdentityError, match="No wallet signed"):
        sign_in_browser(str, visit, wait=0)
    with pytest.raises(httpx.ConnectError):
        httpx.get(links[0], trust_env=False)
