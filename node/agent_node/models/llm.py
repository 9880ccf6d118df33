"""A client for the OpenAI-compatible chat model that the settings may name."""

import json
import re
from typing import Any

from agent_node.errors import InvalidInput, Unreachable
from agent_node.settings import Settings
from agent_node.values import parse_json, refuse_deep

_SECONDS = 60
_CONNECT_SECONDS = 5


class Llm:
    def __init__(self, model: str, url: str, key: str | None = None) -> None:
        self._model = model
        self._url = url.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
        self._headers = {"Authorization": f"Bearer {key}"} if key else {}

    def ask(self, instructions: str, material: object) -> dict[str, Any]:
        """The JSON object in the model's answer. `material` goes as JSON, so it can't pose as the prompt."""
        import httpx

        messages = [
            {"role": "system", "content": instructions},
            {"role": "user", "content": json.dumps(material, ensure_ascii=False)},
        ]
        try:
            reply = httpx.post(
                self._url,
                json={"model": self._model, "messages": messages},
                headers=self._headers,
                timeout=httpx.Timeout(_SECONDS, connect=_CONNECT_SECONDS),
            )
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            # The error's own text may quote the URL or a header, and either can hold a key.
            raise Unreachable(f"The LLM did not answer ({type(error).__name__}). Check llm_url.") from None
        if not reply.is_success:
            raise Unreachable(
                f"The LLM answered with status {reply.status_code}. Check llm, llm_url and llm_key."
            )
        try:
            return _object_in(parse_json(reply.content, "reply")["choices"][0]["message"]["content"])
        except (ValueError, LookupError, TypeError):
            raise Unreachable(
                "The LLM did not answer with the JSON that was asked for. Try another llm."
            ) from None


def _object_in(answer: str) -> dict[str, Any]:
    """Models wrap their JSON in a code fence, a sentence or their reasoning."""
    answer = re.split("</think>", answer)[-1]
    answer = answer[answer.index("{") :]
    refuse_deep(answer, "reply")
    found: dict[str, Any] = json.JSONDecoder().raw_decode(answer)[0]
    return found


def configured_llm(settings: Settings) -> Llm | None:
    if not settings.llm and not settings.llm_url:
        return None
    if not settings.llm or not settings.llm_url:
        raise InvalidInput(
            "An LLM needs both settings: llm, the model's name, and llm_url, such as "
            "http://localhost:11434/v1.",
            code="invalid_settings",
        )
    return Llm(settings.llm, settings.llm_url, settings.llm_key)
