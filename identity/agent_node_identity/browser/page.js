// Finds the browser's wallets, and has the chosen one sign the line that the command asks for.
const element = (id) => document.getElementById(id);
const hex = (bytes) => Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
const wanted = await (await fetch("wanted")).json();
const offered = new Set();
let finished = false;

function say(text, kind = "") {
  Object.assign(element("status"), { textContent: text, className: kind });
}

async function post(step) {
  const reply = await fetch("sign", { method: "POST", body: JSON.stringify(step) }).catch(() => {
    throw new Error("The command is no longer waiting. Run it again.");
  });
  const answer = await reply.json();
  if (!reply.ok) throw new Error(answer.error);
  return answer;
}

const ethereum = (provider) => ({
  async connect() {
    const accounts = await provider.request({ method: "eth_requestAccounts" });
    return accounts.find((account) => account.toLowerCase() === wanted.address?.toLowerCase()) ?? accounts[0];
  },
  sign: (bytes, address) => provider.request({ method: "personal_sign", params: ["0x" + hex(bytes), address] }),
});

const solana = (provider) => ({
  connect: async () => ((await provider.connect())?.publicKey ?? provider.publicKey).toString(),
  async sign(bytes) {
    const signed = await provider.signMessage(bytes, "utf8");
    return hex(signed.signature ?? signed);
  },
});

async function signWith(wallet) {
  const buttons = document.querySelectorAll("button");
  buttons.forEach((button) => (button.disabled = true));
  try {
    say("Connect in your wallet.");
    const { address, message } = await post({ address: await wallet.connect() });
    Object.assign(element("line"), { textContent: message, hidden: false });
    say("Check that your wallet shows this line, and sign it.");
    await post({ address, signature: await wallet.sign(new TextEncoder().encode(message), address) });
    finished = true;
    element("wallets").replaceChildren();
    say(`Signed by ${address}. You can close this tab and go back to the terminal.`, "done");
  } catch (error) {
    say(error.code === 4001 ? "You declined in the wallet. Nothing was signed." : error.message, "failed");
    buttons.forEach((button) => (button.disabled = false));
  }
}

function offer(chain, name, provider) {
  if (finished || !provider || offered.has(provider) || (wanted.chain ?? chain) !== chain) return;
  if (offered.size === 0) say("Choose a wallet.");
  offered.add(provider);
  const button = document.createElement("button");
  button.textContent = `Sign with ${name} (${chain === "eth" ? "Ethereum" : "Solana"})`;
  button.onclick = () => signWith(chain === "eth" ? ethereum(provider) : solana(provider));
  element("wallets").append(button);
}

function findWallets() {
  // EIP-6963 tells wallets apart, where several would each claim window.ethereum.
  let announced = false;
  addEventListener("eip6963:announceProvider", ({ detail }) => {
    announced = true;
    offer("eth", detail.info.name, detail.provider);
  });
  dispatchEvent(new Event("eip6963:requestProvider"));
  if (!announced) offer("eth", window.ethereum?.isMetaMask ? "MetaMask" : "your wallet", window.ethereum);
  const provider = window.phantom?.solana ?? window.solana;
  offer("sol", provider?.isPhantom ? "Phantom" : "your wallet", provider);
}

if (wanted.address) {
  Object.assign(element("wanted"), { textContent: `Use the account ${wanted.address}.`, hidden: false });
}
findWallets();
// Some wallets inject themselves late.
setTimeout(() => offered.size || findWallets(), 1000);
