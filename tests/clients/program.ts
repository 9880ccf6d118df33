// A user's program, which the tests compile against the packed client and run.
import assert from "node:assert/strict";

import { createOpenAI } from "@ai-sdk/openai";
import { AgentNode, AgentNodeError, userScope, type Memory } from "agent-node-client";
import { memoryMiddleware } from "agent-node-client/ai";
import { generateText, jsonSchema, stepCountIs, streamText, tool, wrapLanguageModel, type ModelMessage } from "ai";

const [command, ...words] = process.argv.slice(2);
const { SIDECAR_URL: url = "", SIDECAR_TOKEN: token = "", UPSTREAM_URL: baseURL } = process.env;
assert(baseURL);
const node = new AgentNode({ url, token });

async function operations() {
  const written: Memory = await node.remember({ text: "Acme renews in March", key: "acme", scope: "/sales" });
  assert.equal((await node.get({ key: "acme", scope: "/sales" })).id, written.id);
  await assert.rejects(node.get({ key: "nothing" }), { code: "not_found" });
  assert.equal((await node.recall({ query: "When does Acme renew?" })).memories[0].text, written.text);

  const { file, result } = await node.export({ scope: "/sales", format: "jsonl" });
  assert((await file.text()).includes("Acme") && Object.keys(result).length);
  await node.import('{"text": "Zoë & 東京"}\n', { scope: "/a b&c" });
  assert.equal((await node.list({ scope: "/a b&c" })).memories[0].text, "Zoë & 東京");
  assert.equal((await node.forget({ scope: "/sales" })).forgotten, 1);

  // @ts-expect-error: the types know each operation's arguments.
  await assert.rejects(node.recall({ qeury: "Acme" }), { status: 400, message: /qeury/ });
  await assert.rejects(new AgentNode({ url, token: "wrong" }).status(), { status: 401 });
  assert.throws(() => new AgentNode({ url, token: "line\nbreak" }), AgentNodeError);
  console.log(JSON.stringify(await Promise.all(words.map(userScope))));
}

/** Each text opens a conversation of its own. */
async function chat() {
  const middleware = memoryMiddleware(node, { user: "ann/1", timeout: 30_000 });
  const model = wrapLanguageModel({ model: createOpenAI({ baseURL, apiKey: "none" }).chat("scripted"), middleware });
  const execute = async ({ region }: { region?: string }) => {
    if (!region) throw new Error("Say which region.");
    return { deployed: true };
  };
  const tools = { deploy: tool({ inputSchema: jsonSchema<{ region?: string }>({ type: "object" }), execute }) };
  for (const prompt of words) {
    const call = { model, system: process.env.SYSTEM_PROMPT, prompt, tools, stopWhen: stepCountIs(5) };
    console.log(command === "stream" ? await streamText(call).text : (await generateText(call)).text);
  }
}

/** One conversation in the Responses API, to which this SDK sends earlier answers as references. */
async function converse() {
  const openai = createOpenAI({ baseURL, apiKey: "none", headers: { "Agent-Node-User": "ann/1" } });
  const middleware = command === "proxied" ? [] : memoryMiddleware(node, { user: "ann/1", timeout: 30_000 });
  const model = wrapLanguageModel({ model: openai.responses("scripted"), middleware });
  const messages: ModelMessage[] = [];
  for (const content of words) {
    messages.push({ role: "user", content });
    messages.push(...(await generateText({ model, messages })).response.messages);
  }
}

await ({ operations, proxied: converse, converse }[command] ?? chat)();
