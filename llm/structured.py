"""JSON replies: the schema that goes out, and strict reading of what comes back."""

import json
import re
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from ..state.text import storable

Parsed = TypeVar("Parsed", bound=BaseModel)

_THOUGHTS = re.compile(r"\A\s*<(think|thinking|reasoning)>.*?(</\1>|\Z)", re.DOTALL)
# Some chat templates put the opening tag in the prompt.
_UNOPENED_THOUGHTS = re.compile(r"\A(?:(?!<think>).)*?^</think>$", re.DOTALL | re.MULTILINE)


def without_thoughts(reply: str) -> str:
    return _UNOPENED_THOUGHTS.sub("", _THOUGHTS.sub("", reply))


def wire_schema(model: type[BaseModel]) -> dict[str, Any]:
    """Closed, all-required, inlined and free of defaults: the subset that every provider accepts."""
    schema = model.model_json_schema()

    def strict(node: dict[str, Any]) -> dict[str, Any]:
        if "$ref" in node:
            return strict(schema["$defs"][node["$ref"].rpartition("/")[2]])
        if node["type"] == "object":
            fields = {name: strict(field) for name, field in node["properties"].items()}
            return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}
        if node["type"] == "array":
            bound = {"maxItems": node["maxItems"]} if "maxItems" in node else {}
            return {"type": "array", "items": strict(node["items"]), **bound}
        return {key: node[key] for key in ("type", "enum") if key in node}

    return strict(schema)


def parse_object(reply: str, model: type[Parsed]) -> Parsed:
    """The reply's object, whatever prose or fences surround it. Broken JSON is never mended. Raises ValueError."""
    text = without_thoughts(reply)
    problem = "it holds no JSON object"
    found: Parsed | None = None
    end = 0
    for start in re.finditer(r'\{\s*"', text):
        if start.start() < end:
            continue
        try:
            value, end = json.JSONDecoder(strict=False).raw_decode(text, start.start())
            found = model.model_validate_json(storable(json.dumps(value, ensure_ascii=False)))
        except ValidationError as error:
            problem = describe_invalid(error)
        except json.JSONDecodeError as error:
            problem, end = f"its JSON is invalid: {error}", error.pos
        except RecursionError:
            break
    if found is None:
        raise ValueError(problem)
    return found


def describe_invalid(error: ValidationError) -> str:
    problems = []
    for item in error.errors()[:3]:
        place, message = ".".join(map(str, item["loc"])), item["msg"].removeprefix("Value error, ")
        problems.append(f"{place}: {message}" if place else message)
    return "; ".join(problems)
