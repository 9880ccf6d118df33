// Signs with libraries that share no code with ours. `node signers.cjs` prints the wallets;
// given {"name": "message"} on stdin, it prints each one's signatures too.
const { createHash } = require("node:crypto");
const { readFileSync } = require("node:fs");
const { Wallet, Signature, SigningKey, encodeBase58, getBytes } = require("ethers");
const kit = require("@solana/kit");
const bitcoin = require("bitcoinjs-lib");
const bitcoinMessage = require("bitcoinjs-message");
const { Signer, Address } = require("bip322-js");

const sha256 = (data) => createHash("sha256").update(data).digest();
const secret = sha256("a public test key: never fund it");
const messages = JSON.parse(readFileSync(0, "utf8") || "{}");
const ORDER = 0xfffffffffffffffffffffffffffffffebaaedce6af48a03bbfd25e8cd0364141n;

async function ethereum(message = "") {
  const wallet = new Wallet(secret.toString("hex"));
  const signature = Signature.from(await wallet.signMessage(message));
  const highS = (ORDER - BigInt(signature.s)).toString(16).padStart(64, "0");
  return {
    address: wallet.address,
    key: wallet.privateKey,
    signatures: {
      plain: signature.serialized,
      compact: signature.compactSerialized,
      ledger: signature.serialized.slice(2, -2) + "0" + signature.yParity,
      highS: signature.r + highS + (55 - signature.v).toString(16),
    },
  };
}

async function solana(message = "-") {
  const signer = await kit.createKeyPairSignerFromPrivateKeyBytes(secret);
  const { address, keyPair } = signer;
  const envelope = (fields) =>
    kit.signOffchainMessageEnvelope(
      [keyPair],
      kit.compileOffchainMessageEnvelope({ requiredSignatories: [{ address }], ...fields }),
    );
  const v0 = (applicationDomain) =>
    envelope({
      version: 0,
      applicationDomain,
      content: kit.offchainMessageContentRestrictedAsciiOf1232BytesMax(message),
    });
  const base58 = (bytes) => kit.getBase58Decoder().decode(bytes);
  const whole = (signed) => Buffer.from(kit.getOffchainMessageEnvelopeEncoder().encode(signed));
  const bare = await kit.signBytes(keyPair.privateKey, Buffer.from(message));
  const domain = base58(sha256("an application"));
  const v1 = await envelope({ version: 1, content: message });
  return {
    address,
    key: base58(Buffer.concat([secret, kit.getAddressEncoder().encode(address)])),
    signatures: {
      base58: base58(bare),
      base64: Buffer.from(bare).toString("base64"),
      hex: Buffer.from(bare).toString("hex"),
      list: JSON.stringify([...bare]),
      v0: base58((await v0("1".repeat(32))).signatures[address]),
      v0Domain: `${base58((await v0(domain)).signatures[address])}:${domain}`,
      v0Envelope: whole(await v0(domain)).toString("base64"),
      v1: base58(v1.signatures[address]),
      v1Envelope: whole(v1).toString("hex"),
    },
  };
}

function bitcoinWallet(kind, message = "") {
  const payload = Buffer.concat([Buffer.from([0x80]), secret, Buffer.from([1])]);
  const key = encodeBase58(Buffer.concat([payload, bitcoin.crypto.hash256(payload).subarray(0, 4)]));
  const publicKey = Buffer.from(getBytes(new SigningKey(secret).compressedPublicKey));
  const address = Address.convertPubKeyIntoAddress(publicKey, kind).mainnet;
  const bip137 = (segwitType) => bitcoinMessage.sign(message, secret, true, { segwitType }).toString("base64");
  const signatures = { bip322: Signer.sign(key, address, message) };
  if (kind !== "p2pkh") signatures.prefixed = "smp" + signatures.bip322;
  if (kind !== "p2tr") signatures.electrum = bip137(undefined);
  if (kind === "p2wpkh") signatures.trezor = bip137("p2wpkh");
  if (kind === "p2sh-p2wpkh") signatures.trezor = bip137("p2sh(p2wpkh)");
  return { address, key, signatures };
}

(async () => {
  const wallets = { eth: await ethereum(messages.eth), sol: await solana(messages.sol) };
  for (const kind of ["p2pkh", "p2sh-p2wpkh", "p2wpkh", "p2tr"]) {
    wallets[kind] = bitcoinWallet(kind, messages[kind]);
  }
  console.log(JSON.stringify(wallets));
})();
