"""Knowledge: store what a verified repair taught, and rate the lessons that were tried."""

from ..judging.doubts import doubts_about
from ..repair.lesson_extraction import lessons_from, outcomes_of_lessons
from ..services import Services
from ..state.run import RunState, Update


def knowledge(state: RunState, services: Services) -> Update:
    if not state.options.policy.learns:
        return {}
    verified = state.delivered if state.delivery and state.delivery.verified else None
    if verified and state.delivery:
        in_doubt = doubts_about(verified, state.delivery, services.files(verified.project), state.spec, state.history)
        verified = None if in_doubt else verified
    for lesson_id, worked in outcomes_of_lessons(state.history, verified).items():
        services.lessons.rate(lesson_id, services.run_id, worked)
    lessons = lessons_from(verified, state.history, services.blobs, services.executor.environments) if verified else []
    # A lesson goes into the prompts of other projects, where nothing would know a secret of this one.
    lessons = [lesson for lesson in lessons if services.mask_for(state).hide(lesson) == lesson]
    for lesson in lessons:
        services.lessons.learn(lesson, services.run_id)
    return {"learnt": [lesson.change for lesson in lessons]}
