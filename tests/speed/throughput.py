"""Memory over a long batch, and what more jobs gain when the model is slow.

Usage: uv run --directory tests python -m speed.throughput
"""

import time
from statistics import median

from support import write
from support.scripted import code, plan

from .measuring import NO_TESTER, SAGE, Lab, Measured, open_lab, show, show_header

SECONDS_A_CALL = 2


def batch(lab: Lab, goals: int, jobs: int, delay: float) -> Measured:
    lab.endpoint.script(
        planner=lambda request: time.sleep(delay) or plan(),
        coder=lambda request: time.sleep(delay) or code(f"print({len(lab.endpoint.seen)} * 2)"),
    )
    folder = write(lab.new_folder(), {"goals.txt": "".join(f"Print twice {n}\n" for n in range(goals))})
    return lab.measure(SAGE, "batch", "goals.txt", "--jobs", jobs, *NO_TESTER, cwd=folder)


def main() -> None:
    show_header()
    with open_lab() as lab:
        memory = (long := batch(lab, 500, 16, delay=0)).megabytes
        tenth = len(memory) // 10
        early, late = median(memory[2 * tenth : 3 * tenth]), median(memory[-tenth:])
        work = f"500 goals in {long.seconds:.0f} s: memory in the last tenth"
        show(work, f"{late:.0f} MB", f"{early:.0f} MB in the third", "flat (within 10%)", late <= 1.1 * early)
        one, sixteen = (
            goals * 60 / batch(lab, goals, jobs, SECONDS_A_CALL).seconds for goals, jobs in ((10, 1), (160, 16))
        )
        ours = f"{sixteen:.0f} goals a minute, {sixteen / one:.1f} times"
        show(f"16 jobs, {SECONDS_A_CALL} s a call", ours, f"{one:.1f} with one job", "8 times", sixteen >= 8 * one)


if __name__ == "__main__":
    main()
