// A middleware for Vercel's AI SDK: context before each call of a model, and learning after its answer.
import type { LanguageModelMiddleware } from "ai";

import { AgentNodeError } from "./connection.js";
import type { AgentNode } from "./generated/client.js";
import { userScope } from "./users.js";

type Params = Parameters<NonNullable<LanguageModelMiddleware["transformParams"]>>[0]["params"];
type Message = Params["prompt"][number];

export type MemoryOptions = ({ user: string; scope?: never } | { scope: string; user?: never }) & {
  /** The conversation's id. Without one, each message and its answer are a session of their own. */
  session?: string;
  /** Further scopes to read, such as `/kb`. */
  shared?: string[];
  /** The most tokens to add. The default is that of `context`. */
  budget?: number;
  /** How many milliseconds the model waits for memory. The default is 500. */
  timeout?: number;
  /** Is given the learning that goes on after an answer, for a host that would otherwise stop it. */
  waitUntil?: (learning: Promise<void>) => void;
  /** Memory never fails a call. By default its errors go to `console.warn`. */
  onError?: (error: unknown) => void;
};

/** A message of the user and all the calls that it takes to answer it. */
interface Exchange {
  key: string;
  block: string;
  session: string;
  timestamp: string;
}

const OPEN_LOOPS = 100;
const [STEERING_MESSAGES, SAID_MESSAGES, SAID_CHARACTERS] = [2, 1_000, 100_000];

export function memoryMiddleware(node: AgentNode, options: MemoryOptions): LanguageModelMiddleware {
  const { user, shared = [], budget, timeout = 500 } = options;
  if (!user === !options.scope) throw new AgentNodeError("Give the middleware one of `user` and `scope`.", "invalid_input");
  const onError = options.onError ?? ((error) => console.warn(`The model goes on without memory. ${error}`));
  const scope = async () => options.scope ?? userScope(user!);
  const loops = new Map<string, Exchange>();
  const calls = new WeakMap<Params, { exchange: Exchange; asked: Message[]; steps: Message[] }>();
  let learning = Promise.resolve();

  async function recall(before: Message[]): Promise<string> {
    await within(timeout / 2, learning);
    const own = await scope();
    const texts = before.slice(0, -1).filter(({ role }) => role !== "system").map(textOf).filter(Boolean);
    // The last few steer a follow-up. The others are only kept out of the block, as far back as there is room.
    let room = SAID_CHARACTERS;
    const said = texts
      .slice(-SAID_MESSAGES)
      .reverse()
      .filter((text, age) => age < STEERING_MESSAGES || (room -= text.length) >= 0)
      .reverse()
      .map(lastCharacters);
    const query = textOf(before.at(-1)!);
    const system = systemOf(before).map(textOf)[0];
    return (await node.context({ query, said, system, budget, standing: true, scope: [own, ...shared] })).text;
  }

  async function begin(key: string, before: Message[]): Promise<Exchange> {
    const block = await within(timeout, recall(before).catch((error) => (onError(error), "")));
    if (block === undefined) onError(new AgentNodeError(`Memory took over ${timeout} ms.`, "timed_out"));
    const session = options.session ?? `chat-${crypto.randomUUID()}`;
    return { key, block: block ?? "", session, timestamp: new Date().toISOString() };
  }

  /** A tool loop's steps wait for its end. The user's message then comes again, and is stored once. */
  function learn(params: Params, answer: string, goesOn: boolean) {
    const call = calls.get(params);
    if (!call) return;
    const { exchange, asked, steps } = call;
    loops.delete(exchange.key);
    if (goesOn) loops.set(exchange.key, exchange);
    if (loops.size > OPEN_LOOPS) loops.delete(loops.keys().next().value!);
    if (goesOn && steps.length) return;
    const rest = goesOn ? [] : [...steps.flatMap(transcribe), { role: "assistant", content: answer }];
    const messages = [...asked.flatMap(transcribe), ...rest].map((each) => ({ ...each, timestamp: exchange.timestamp }));
    learning = learning
      .then(async () => void (await node.learn(messages, { scope: await scope(), session: exchange.session })))
      .catch(onError);
    options.waitUntil?.(learning);
  }

  return {
    specificationVersion: "v3",

    async transformParams({ params }) {
      const end = params.prompt.findLastIndex(({ role }) => role === "user") + 1;
      const [before, steps] = [params.prompt.slice(0, end), params.prompt.slice(end)];
      const newest = before.at(-1);
      if (newest?.role !== "user") return params;
      const key = JSON.stringify(before.filter(({ role }) => role === "user").map(textOf));
      const exchange = (steps.length > 0 && loops.get(key)) || (await begin(key, before));
      const block = exchange.block ? [{ type: "text" as const, text: exchange.block }] : [];
      const history = before.slice(0, -1).map(withoutBoundThinking);
      const changed = { ...params, prompt: [...history, { ...newest, content: [...newest.content, ...block] }, ...steps] };
      const asked = [...systemOf(before), ...before.slice(before.findLastIndex(({ role }) => role !== "user") + 1)];
      calls.set(changed, { exchange, asked, steps });
      return changed;
    },

    async wrapGenerate({ doGenerate, params }) {
      const result = await doGenerate();
      const answer = result.content.map((part) => (part.type === "text" ? part.text : "")).join("");
      learn(params, answer, result.content.some(callsOurTool));
      return result;
    },

    async wrapStream({ doStream, params }) {
      const result = await doStream();
      let [answer, goesOn] = ["", false];
      const stream: typeof result.stream = result.stream.pipeThrough(
        new TransformStream({
          transform(part, controller) {
            if (part.type === "text-delta") answer += part.delta;
            goesOn ||= callsOurTool(part);
            if (part.type === "finish") learn(params, answer, goesOn);
            controller.enqueue(part);
          },
        }),
      );
      return { ...result, stream };
    },
  };
}

/** Undefined if the work takes longer. */
function within<T>(milliseconds: number, work: Promise<T>): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => resolve(undefined), milliseconds);
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

/** A cut through a character would leave a lone surrogate, which the node refuses. */
function lastCharacters(text: string): string {
  return text.slice(-SAID_CHARACTERS).replace(/^\p{Surrogate}/u, "");
}

/** The system prompt is never kept, but it can show that a program asks, as for a title. */
function systemOf(messages: Message[]): Message[] {
  return messages.slice(0, 1).filter(({ role }) => role === "system");
}

function callsOurTool(part: { type: string; providerExecuted?: boolean }): boolean {
  return part.type === "tool-call" && !part.providerExecuted;
}

function textOf({ content }: Message): string {
  if (typeof content === "string") return content;
  return content.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n");
}

/** Anthropic refuses a thinking block if anything before it has changed, as an earlier turn's block has. */
function withoutBoundThinking(message: Message): Message {
  if (message.role !== "assistant") return message;
  const content = message.content.filter((part) => !(part.type === "reasoning" && part.providerOptions?.anthropic));
  return content.length ? { ...message, content } : message;
}

/** In the shape of OpenAI's chat messages, which `learn` reads. */
function transcribe(message: Message): object[] {
  if (message.role === "tool") {
    return message.content.flatMap((part) => {
      if (part.type !== "tool-result" || !("value" in part.output)) return [];
      const { type, value } = part.output;
      return { role: "tool", tool_call_id: part.toolCallId, content: value, is_error: type.startsWith("error") };
    });
  }
  const tool_calls = (message.role === "assistant" ? message.content : []).flatMap((part) =>
    part.type === "tool-call"
      ? { id: part.toolCallId, function: { name: part.toolName, arguments: JSON.stringify(part.input) } }
      : [],
  );
  return [{ role: message.role, content: textOf(message), tool_calls }];
}
