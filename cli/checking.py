"""`sage check`, which needs neither LangGraph nor the store."""

from ..config import Config
from ..runs import checking
from .exits import finish
from .progress import Progress
from .report import report_check
from .requests import Order


def check(order: Order, as_json: bool) -> None:
    config = Config.load()
    with Progress() as progress:
        result, state = checking.check(order.request(config), config, progress)
    report_check(result, state, as_json)
    finish(result, as_json)
