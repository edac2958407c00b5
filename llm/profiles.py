"""The profile of a model on an endpoint, from where it is served and what it is called."""

import ipaddress
import re
from urllib.parse import urlsplit

from ..state.profile import CAPABLE, SMALL, Profile

_MOST_BILLIONS_OF_A_SMALL_MODEL = 14
_SIZE_IN_NAME = re.compile(r"(?<![a-z\d.])e?(\d+(?:\.\d+)?b|\d{3}m)(?![a-z\d])")
# Those of Ollama, LM Studio, llama.cpp and Jan.
_PORTS_OF_LOCAL_SERVERS = (11434, 1234, 8080, 1337)


def profile_of(base_url: str, model: str) -> Profile:
    """A local model of unknown size counts as small, since most that fit on a desk are."""
    sizes = [float(size[:-1]) if size[-1] == "b" else 1 for size in _SIZE_IN_NAME.findall(model.lower())]
    if sizes:
        return SMALL if max(sizes) <= _MOST_BILLIONS_OF_A_SMALL_MODEL else CAPABLE
    return SMALL if _is_local(base_url, model) else CAPABLE


def _is_local(base_url: str, model: str) -> bool:
    """A near address alone does not say so, as a gateway to hosted models has one too."""
    address = urlsplit(base_url)
    has_a_local_name = ":" in model or model.lower().endswith(".gguf")
    return _is_near(address.hostname or "") and (has_a_local_name or address.port in _PORTS_OF_LOCAL_SERVERS)


def _is_near(host: str) -> bool:
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith((".local", ".lan", ".internal", ".localhost"))
