"""An OpenAI client that gains memory from its base URL alone.

agent-node serve --create --proxy https://api.openai.com/v1
OPENAI_BASE_URL=<the proxy_url that it prints> python examples/proxy.py
"""

from openai import OpenAI

client = OpenAI()

for text in ("Always give me distances in kilometres, not miles.", "How far is Boston from New York?"):
    # Each is a new conversation: the second learns of the first only through memory.
    reply = client.chat.completions.create(
        model="gpt-4o-mini", user="ann", messages=[{"role": "user", "content": text}]
    )
    print(reply.choices[0].message.content)
