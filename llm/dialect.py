"""No one request shape works everywhere, so SAGE learns each endpoint's from its refusals."""

import re
from typing import Any, Literal
from urllib.parse import urlsplit

from pydantic import BaseModel

from .reply_caps import lower_cap
from .request import LARGEST_REPLY_CAP
from .structured import wire_schema


class Dialect(BaseModel):
    structure: Literal["json_schema", "json_object", "prompt"] = "json_schema"
    cap_field: Literal["max_tokens", "max_completion_tokens"] = "max_tokens"
    output_limit: int = LARGEST_REPLY_CAP
    """Never to be named `reply_cap`: files that are still about hold limits of a busy minute under that name."""
    takes_temperature: bool = True
    streams: bool = True
    takes_timings: bool = True
    takes_choices: bool = True
    takes_tools: bool = True
    takes_format_with_tools: bool = False
    """llama.cpp and vLLM enforce the format from the first token, so the model could never call a tool."""

    @classmethod
    def first_guess(cls, base_url: str, is_makers_api: bool) -> "Dialect":
        # Several other servers accept the newer name and silently ignore it.
        newer = (urlsplit(base_url).hostname or "").endswith(".azure.com") and not is_makers_api
        return cls(cap_field="max_completion_tokens" if newer else "max_tokens", takes_format_with_tools=is_makers_api)

    def body(self, schema: type[BaseModel] | None, cap: int, temperature: float | None) -> dict[str, Any]:
        body: dict[str, Any] = {self.cap_field: min(cap, self.output_limit)}
        if temperature is not None and self.takes_temperature:
            body["temperature"] = temperature
        if schema and self.structure == "json_schema":
            described = {"name": schema.__name__, "strict": True, "schema": wire_schema(schema)}
            body["response_format"] = {"type": "json_schema", "json_schema": described}
        elif schema and self.structure == "json_object":
            body["response_format"] = {"type": "json_object"}
        return body

    def loosen_structure(self) -> None:
        self.structure = "json_object" if self.structure == "json_schema" else "prompt"

    def adapt(self, complaint: str, body: dict[str, Any], streamed: bool) -> bool:
        """Change what the server complained of. False when the complaint names nothing that was sent."""
        text = complaint.lower()
        too_large = re.search(r"too large|at most|less than|exceed|maximum|range|must be <|greater than", text)
        if "temperature" in text and "temperature" in body:
            self.takes_temperature = False
        elif "timings_per_token" in text and "timings_per_token" in body:
            self.takes_timings = False
        elif too_large and (lower := lower_cap(text, body[self.cap_field])):
            self.output_limit = lower
        elif self.cap_field in text and not too_large:
            self.cap_field = "max_tokens" if self.cap_field != "max_tokens" else "max_completion_tokens"
        elif "response_format" in body and re.search(r"response.format|json.(schema|object|mode)|structured", text):
            self.loosen_structure()
        elif streamed and "stream" in text.replace("upstream", ""):
            self.streams = False
        else:
            return False
        return True
