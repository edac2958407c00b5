"""The tools, as a model is told of them. Every word is paid for in every turn."""

from typing import Any

from pydantic import BaseModel, ConfigDict


class Tool(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)


class Read(Tool):
    """A file or folder of the project or of an installed library. lines is a range, such as 40-90."""

    path: str
    lines: str = ""


class Search(Tool):
    """Find exact text, with the lines around it. path narrows it, or names an installed package."""

    text: str
    path: str = ""


class Run(Tool):
    """A shell command in a fresh copy with your edits, offline. Its writes are lost. old: under the old releases."""

    command: str
    old: bool = False


class Edit(Tool):
    """Replace text that occurs once, or with all, everywhere in the file."""

    path: str
    find: str
    replace: str
    all: bool = False


class Write(Tool):
    """Create or replace a whole file."""

    path: str
    content: str


class GiveUp(Tool):
    """Say why the test, the goal or the environment is at fault."""

    reason: str


TOOLS: dict[str, type[Tool]] = {
    "read": Read,
    "search": Search,
    "run": Run,
    "edit": Edit,
    "write": Write,
    "give_up": GiveUp,
}


def offered(may_run: bool, may_edit: bool) -> tuple[str, ...]:
    return ("read", "search", *(["run"] if may_run else []), *(["edit", "write", "give_up"] if may_edit else []))


def described(name: str) -> dict[str, Any]:
    """As a function of Chat Completions, which LangChain converts for the other APIs."""
    schema = TOOLS[name].model_json_schema()
    fields = {field: {"type": about["type"]} for field, about in schema["properties"].items()}
    parameters = {"type": "object", "properties": fields, "required": schema["required"]}
    return {
        "type": "function",
        "function": {"name": name, "description": schema["description"], "parameters": parameters},
    }
