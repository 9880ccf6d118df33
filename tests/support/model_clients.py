"""One conversation through each of the real SDKs, with a tool loop that answers every call."""

import anthropic
import openai

KEY = "sk-test-4f9c2b7e1d"
# What a user has said before they ask how much they lost on the car.
HONDA = [
    "I bought a Honda Jazz for £9,400.",
    "My salary went up to £41,000.",
    "The doctor doubled my dose to 20 mg.",
    "A dealer will give me £6,100 for the Honda.",
    "My rent is £950 a month.",
]


class Conversation:
    def __init__(self, url, user=None, *, stream=False, headers=None, history=(), **options):
        self.client = self.sdk(base_url=url, api_key=KEY, max_retries=0, default_headers=headers)
        self.stream, self.history, self.tool_results = stream, list(history), []
        self.options = {"model": "scripted", **(self.naming(user) if user else {}), **options}

    def naming(self, user):
        return {"user": user}

    @property
    def tool_result(self):
        return self.tool_results.pop(0) if self.tool_results else "42"

    def say(self, text):
        self.history.append({"role": "user", "content": text})
        while (answer := self.step()) is None:
            pass
        return answer


class Chat(Conversation):
    sdk = openai.OpenAI

    def step(self):
        if self.stream:
            with self.client.chat.completions.stream(messages=self.history, **self.options) as stream:
                reply = stream.get_final_completion()
        else:
            reply = self.client.chat.completions.create(messages=self.history, **self.options)
        message = reply.choices[0].message
        self.history.append(message.model_dump(exclude_none=True) | {"role": "assistant"})
        for call in message.tool_calls or ():
            self.history.append({"role": "tool", "tool_call_id": call.id, "content": self.tool_result})
        return None if message.tool_calls else message.content


class Responses(Conversation):
    sdk = openai.OpenAI

    def step(self):
        reply = self.client.responses.create(input=self.history, stream=self.stream, **self.options)
        reply = list(reply)[-1].response if self.stream else reply
        self.keep(reply)
        calls = [each.call_id for each in reply.output if each.type == "function_call"]
        self.history += [
            {"type": "function_call_output", "call_id": id, "output": self.tool_result} for id in calls
        ]
        return None if calls else reply.output_text

    def keep(self, reply):
        self.history += [each.model_dump(exclude_none=True) for each in reply.output]


class LinkedResponses(Responses):
    """The provider holds the history, and only the first request names the user."""

    def keep(self, reply):
        self.history, self.options = [], {"model": "scripted", "previous_response_id": reply.id}


class Messages(Conversation):
    sdk = anthropic.Anthropic

    def naming(self, user):
        return {"metadata": {"user_id": user}}

    @property
    def api(self):
        return self.client.messages

    def keep(self, reply):
        self.history.append({"role": "assistant", "content": [each.to_dict() for each in reply.content]})

    def step(self):
        if self.stream:
            with self.api.stream(messages=self.history, max_tokens=99, **self.options) as stream:
                reply = stream.get_final_message()
        else:
            reply = self.api.create(messages=self.history, max_tokens=99, **self.options)
        self.keep(reply)
        if (last := reply.content[-1]).type != "tool_use":
            return last.text
        result = {"type": "tool_result", "tool_use_id": last.id, "content": self.tool_result}
        self.history.append({"role": "user", "content": [result]})
        return None


class ThreadedMessages(Messages):
    """The provider holds the history, and only the first request names the user."""

    def naming(self, user):
        return super().naming(user) | {"thread": {"type": "create"}}

    @property
    def api(self):
        return self.client.beta.messages

    def keep(self, reply):
        thread = {"type": "continue", "previous_message_id": reply.id}
        self.history, self.options = [], {"model": "scripted", "thread": thread}
