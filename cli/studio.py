"""`sage studio`: LangGraph's development server, from any folder."""

import json
import os
import sys
from importlib.util import find_spec

from ..config import Config
from ..state.errors import InputError
from ..store.database import Database

STUDIO_ORIGIN = "https://smith.langchain.com"


def serve_studio(port: int, no_browser: bool, no_isolation: bool) -> None:
    if find_spec("langgraph_cli") is None or find_spec("langgraph_api") is None:
        raise InputError("Studio needs the optional extra 'studio': in SAGE's checkout, pip install '.[studio]'.")
    config = Config.load()
    Database(config.home).close()
    # The server keeps its checkpoints in its working folder.
    folder = config.home / "studio"
    folder.mkdir(mode=0o700, exist_ok=True)
    graphs = {"dependencies": ["."], "graphs": {"sage": "sagecode.graph.build:graph"}}
    guard = {"http": {"app": "sagecode.cli.studio_guard:app"}}
    (folder / "langgraph.json").write_text(json.dumps(graphs | guard))
    variables = {"LANGSMITH_TRACING": "false", **os.environ} | {
        "SAGE_HOME": str(config.home),
        "SAGE_CACHE": str(config.cache),
        "SAGE_DOTENV": str(config.dotenv_path),
        "CORS_ALLOW_ORIGINS": STUDIO_ORIGIN,
        "LANGGRAPH_CLI_NO_ANALYTICS": "1",
        "LANGGRAPH_NO_VERSION_CHECK": "true",
    }
    if no_isolation:
        variables["SAGE_ISOLATION"] = "none"
    arguments = ["dev", "--host", "127.0.0.1", "--port", str(port), "--no-reload"]
    if no_browser:
        arguments.append("--no-browser")
    os.chdir(folder)
    os.execve(sys.executable, [sys.executable, "-m", "langgraph_cli", *arguments], variables)
