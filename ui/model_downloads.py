"""The local models that a job would have to download, so that the app can ask first."""

from ..config import Config
from ..llm.local.catalogue import FALLBACK, HubModel
from ..llm.local.choosing import to_download
from ..llm.sharing import endpoints_of
from ..runs.background import Launch, Resume, Start
from ..runs.resuming import new_options, new_settings
from ..state.jobs import job_named
from ..state.options import Settings
from .markup import Html, notice
from .navigation import open_store


def downloads_for(job: Launch) -> list[str]:
    """Each model's name and size."""
    config = Config.load()
    if (settings := _model_settings(job, config)) is None:
        return []
    names = dict.fromkeys(endpoint.model for endpoint in endpoints_of(settings) if endpoint.base_url is None)
    return [_described(model, name is None) for name in names if (model := to_download(name, config.cache))]


def _described(model: HubModel, is_default: bool) -> str:
    fallback = f"; if the hub refuses it, {FALLBACK.title}, {FALLBACK.gigabytes:.1f} GB" if is_default else ""
    return f"{model.title} ({model.gigabytes:.1f} GB{fallback})"


def _model_settings(job: Launch, config: Config) -> Settings | None:
    """None for a job that can call no model."""
    if isinstance(job, Start):
        request = job.request
        return request.settings if job_named(request.task).options(request.options).use_model else None
    if isinstance(job, Resume) and job.decision and job.decision.action == "reject":
        return None
    run, choices = open_store().find(job.run_id), job.choices
    uses_model = new_options(choices, run.state().options).use_model
    return new_settings(choices, run.settings(), config) if uses_model else None


def warning_of(models: list[str]) -> Html:
    names = " and ".join(models)
    return notice(
        f"Nothing has started yet. This needs a model on this machine, so SAGE would download {names}, once. "
        "To use a provider instead, put its key or endpoint in .env and start a new run.",
        "setback",
    )
