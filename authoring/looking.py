"""Showing the judge what an attempt drew."""

from functools import partial

from ..judging.pictures import as_data_url
from ..llm.caller import NO_ANSWER
from ..llm.prompt import Priority, Prompt, Section
from ..llm.request import ModelRequest
from ..state.attempt import Attempt
from ..state.errors import UnavailableError
from ..state.replies import Sight
from ..state.spec import Spec
from ..state.suite import MOST_PICTURES_SHOWN, Ruling, pictures_name
from ..state.text import shorten
from .briefs import numbered_clauses, task_sections
from .judge import Judge


def looked_at(attempt: Attempt, judge: Judge, spec: Spec) -> Ruling:
    """A server that takes no images may answer with any error, so none stops the run."""
    ruling = partial(Ruling, check=pictures_name(attempt), about="pictures", step=judge.caller.step)
    unseen = partial(ruling, outcome="undecided", by="nobody")
    assert attempt.execution is not None
    said = attempt.use.transcript if attempt.use else attempt.execution.stdout
    if judge.absence:
        return unseen(reason=judge.absence)
    if judge.caller.models.settings.pass_env or judge.caller.mask().hide(said) != said:
        return unseen(reason="It may show a secret, which cannot be hidden in an image.")
    first = list(attempt.pictures.items())[:MOST_PICTURES_SHOWN]
    images = {name: url for name, file in first if (url := as_data_url(judge.bodies.get(file.digest)))}
    if len(images) < len(first):
        return unseen(reason="It could not be opened as an ordinary image.")
    sections = [*task_sections(spec), numbered_clauses(spec)]
    sections.append(Section(f"The same run printed:\n{shorten(said, 1500) or '(nothing)'}", Priority.USEFUL))
    sections.append(Section(f"The images, in order: {', '.join(images)}"))
    prompt = Prompt("looker", tuple(sections), images=tuple(images.values()))
    try:
        sight = judge.caller.ask_for(Sight, ModelRequest("judge", prompt, strong=judge.strong))
    except (*NO_ANSWER, UnavailableError) as error:
        return unseen(reason=f"The judge's model did not take images. {shorten(str(error), 200)}".strip())
    if not sight.sees_images:
        return unseen(reason="The judge's model does not see images.")
    reason = shorten(" ".join(sight.reason.split()), 600) or "The judge gave no reason."
    return ruling(outcome="upheld" if sight.wrong == "program" else "withdrawn", by="judge", reason=reason)
