"""What went wrong with a request, as a sentence and a decision."""

import json
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any, Literal

import openai

from ..state.text import shorten
from .reply_size import ReplyTooLong

_OVERFLOW = re.compile(
    r"context.(length|size|window|limit)|maximum context|too many (input )?tokens"
    r"|(prompt|input|request) (is )?too (long|large)"
    r"|reduce the length|input token count|n_ctx|(input|prompt)\w*\W+(tokens|length) (\+|and|plus)",
    re.IGNORECASE,
)
_NO_CREDIT = re.compile(r"insufficient.(quota|credits|balance)|credit balance|can only afford", re.IGNORECASE)
_AFFORDABLE = re.compile(r"can only afford (\d+)")
_RATE_LIMIT = re.compile(r"\brate.?limit|per min", re.IGNORECASE)
_OUTPUT_A_MINUTE = re.compile(r"(\d[\d,]*) output tokens per minute")
_STATED_WAIT = re.compile(r"(?:retry in|try again in|retryDelay\W+) ?(\d+(?:\.\d+)?) ?s", re.IGNORECASE)
# Gemini names a wait of under a minute even for a daily quota, and for a model that the plan lacks.
_LASTING_QUOTA = re.compile(r"PerDay|limit: 0\b")
_UNKNOWN_MODEL = re.compile(
    r"model.{0,120}(not.found|not exist)|(unknown|invalid|no such|not a valid) model|deployment.?not.?found",
    re.IGNORECASE,
)
_HTML = re.compile(r"<!doctype|<html|<body|<head", re.IGNORECASE)


@dataclass(frozen=True)
class ApiFailure:
    kind: Literal["fatal", "transient", "rate limit", "empty reply", "bad request", "overflow"]
    sentence: str
    complaint: str = ""
    """The server's own words."""
    retry_after: float | None = None
    affordable_cap: int = 0
    """The longest reply that the credit left, or a minute's allowance, would pay for, where the server says."""


def empty_reply(url: str) -> ApiFailure:
    return ApiFailure("empty reply", f"{url} sent an empty reply.")


def classify(error: Exception, url: str, model: str, deadline: float, key_variable: str = "the key") -> ApiFailure:
    causes: list[Any] = _causes(error)
    if isinstance(root := causes[-1], ReplyTooLong):
        return ApiFailure("fatal", f"{url} sent a reply of over {root}, so SAGE stopped reading; check the server.")
    if isinstance(error, TimeoutError | openai.APITimeoutError):
        return ApiFailure("fatal", f"{url} timed out: no whole reply within {deadline:g} s (--request-timeout).")
    for cause in causes:
        if getattr(getattr(cause, "response", None), "status_code", 0) >= 300:
            return _from_status(cause, url, model, key_variable)
    if any(type(cause).__module__.startswith(("httpx", "httpcore")) for cause in causes):
        cause = str(root) or type(error).__name__
        what = "refused the connection" if "refused" in cause.lower() else f"could not be reached ({cause})"
        return ApiFailure("transient", f"{url} {what}.")
    return _from_words(error, url)


def _from_words(error: Exception, url: str) -> ApiFailure:
    said = _one_line(str(error))
    if isinstance(error, json.JSONDecodeError) and not error.doc.strip():
        return empty_reply(url)
    if _HTML.search(str(error)) or "'str' object" in said or "Expecting value" in said:
        return ApiFailure("fatal", f"{url} answered with an HTML page or other text, not JSON; check the base URL.")
    if isinstance(error, IndexError | StopIteration) or re.search("choices|No generation", said):
        return empty_reply(url)
    if _is_spent(said, None):
        return _spent(url, said)
    sentence = f"{url} answered with an error: {said}"
    if _RATE_LIMIT.search(said):
        return _rate_limit(sentence, said, None)
    return ApiFailure("overflow" if _OVERFLOW.search(said) else "transient", sentence, said)


def _from_status(error: Any, url: str, model: str, key_variable: str) -> ApiFailure:
    """For the error of any of the SDKs. Google's calls the body `details`."""
    body = getattr(error, "body", None) or getattr(error, "details", None)
    status, raw = error.response.status_code, str(body or error)
    is_page = bool(_HTML.search(raw))
    said = "an HTML page" if is_page else _one_line(_message_in(body) or raw)
    wait = _retry_after(error.response.headers, raw)
    if status == 402 or _is_spent(raw, wait):
        return _spent(url, said)
    if status == 429 or ((status == 400 or status >= 500) and _RATE_LIMIT.search(said)):  # a gateway may pass one on
        return _rate_limit(f"{url} is rate-limiting requests (HTTP {status}): {said}", said, wait)
    if status in (408, 409) or (status >= 500 and not _OVERFLOW.search(raw)):
        return ApiFailure("transient", f"{url} has a server error (HTTP {status}): {said}", said, wait)
    if is_page:
        return ApiFailure("fatal", f"{url} answered with an HTML page (HTTP {status}), not JSON; check the base URL.")
    if status == 401 or re.search(r"api.key", raw, re.IGNORECASE):
        return ApiFailure("fatal", f"{url} refused the API key (HTTP {status}); check {key_variable}. It said: {said}")
    if status == 403:
        return ApiFailure("fatal", f"{url} forbids this request to {model!r} (HTTP 403). It said: {said}")
    if status == 404 and "v1/responses" in raw:
        what = f"does not serve {model!r} through Chat Completions; choose another with --model"
        return ApiFailure("fatal", f"{url} {what}. It said: {said}")
    if _UNKNOWN_MODEL.search(raw):
        return ApiFailure("fatal", f"{url} does not know the model {model!r}; choose one with --model. It said: {said}")
    if status == 404 and "parameters" not in raw:
        advice = f"check the model {model!r} and the base URL (often .../v1)"
        return ApiFailure("fatal", f"{url} answered HTTP 404; {advice}. It said: {said}")
    sentence = f"{url} refused the request (HTTP {status}): {said}"
    return ApiFailure("overflow" if status == 413 or _OVERFLOW.search(raw) else "bad request", sentence, raw)


def _rate_limit(sentence: str, said: str, wait: float | None) -> ApiFailure:
    if "request too large" in said.lower():  # than a whole minute allows, so no wait would help
        return ApiFailure("overflow", sentence, said)
    allowance = _OUTPUT_A_MINUTE.search(said)
    return ApiFailure("rate limit", sentence, said, wait, int(allowance[1].replace(",", "")) if allowance else 0)


def _is_spent(text: str, wait: float | None) -> bool:
    """OpenAI says "exceeded your current quota" of an empty account, and Gemini of a busy minute too."""
    if _NO_CREDIT.search(text):
        return True
    return "exceeded your current quota" in text.lower() and (wait is None or bool(_LASTING_QUOTA.search(text)))


def _spent(url: str, said: str) -> ApiFailure:
    affordable = _AFFORDABLE.search(said)
    sentence = f"The quota or credit at {url} is spent: {said}"
    return ApiFailure("fatal", sentence, affordable_cap=int(affordable[1]) if affordable else 0)


def _causes(error: BaseException) -> list[BaseException]:
    return [error, *(_causes(error.__cause__) if error.__cause__ else [])]


def _message_in(body: object) -> str:
    match body:
        case {"message": str(message)} | {"error": str(message)}:
            return message
        case {"error": inner} | [inner, *_]:
            return _message_in(inner)
    return ""


def _one_line(text: str) -> str:
    return shorten(" ".join(text.split()), 400)


def _retry_after(headers: Mapping[str, str], body: str) -> float | None:
    """In seconds, from the headers or else from the message."""
    for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        if re.fullmatch(r"\d+(\.\d+)?", headers.get(name, "")):
            return float(headers[name]) / per_second
    try:
        return max(parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time(), 0)
    except ValueError:
        stated = _STATED_WAIT.search(body)
        return float(stated[1]) if stated else None
