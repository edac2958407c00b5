"""Ten times the files, attempts, output and stored runs."""

from support import write
from support.scripted import code, edit, plan, repair

from .measuring import NO_TESTER, SAGE, Lab, Measured, show
from .startup import home_with_runs

MOST_MEGABYTES = 300


def _files(lab: Lab, count: int) -> Measured:
    body = "".join(f"def step_{n}(value):\n    return value * {n} + OFFSET\n\n\n" for n in range(40))
    modules = {f"parts/part_{n}.py": f"OFFSET = {n}\n\n\n{body}" for n in range(count)}
    main = "".join(f"import parts.part_{n}\n" for n in range(count)) + "print({'tea': 3}['coffee'])\n"
    lab.endpoint.script(feedback=repair(edit("['coffee']", "['tea']")))
    return lab.measure(SAGE, "fix", write(lab.new_folder(), modules | {"main.py": main}), "--apply")


def _attempts(lab: Lab, count: int) -> Measured:
    draft = "stock = {'tea': 3}\n" + "".join(f"print({n}, stock['item {n}'])\n" for n in range(count - 1))
    repairs = [repair(edit(f"'item {n}'", "'tea'")) for n in range(count - 1)]
    lab.endpoint.script(planner=plan(), coder=code(draft), feedback=repairs)
    return lab.measure(SAGE, "run", "Print the stock", "--max-iterations", count, *NO_TESTER)


def _output(lab: Lab, megabytes: int) -> Measured:
    writes = f"for n in range({megabytes}):\n    print(line * 1000, end='')\n    log.write(line * 1000)"
    lab.endpoint.script(planner=plan(), coder=code(f"line = 'x' * 999 + '\\n'\nlog = open('log.txt', 'w')\n{writes}"))
    return lab.measure(SAGE, "run", "Print many lines, and save them to log.txt", *NO_TESTER)


def _runs(lab: Lab, count: int) -> Measured:
    return lab.measure(SAGE, "runs", SAGE_HOME=home_with_runs(lab, count))


def measure(lab: Lab) -> None:
    works = (("files", _files, 200), ("attempts", _attempts, 5), ("MB of output", _output, 5), ("runs", _runs, 1000))
    _attempts(lab, 2)  # builds the environment
    for label, work, usual in works:
        small, large = work(lab, usual), work(lab, 10 * usual)
        figures = [f"{measured.seconds:.2f} s, {max(measured.megabytes):.0f} MB" for measured in (large, small)]
        met = large.seconds <= 10 * small.seconds and max(large.megabytes) < MOST_MEGABYTES
        show(f"{10 * usual:,} {label}", figures[0], f"{usual:,}: {figures[1]}", f"10 times, {MOST_MEGABYTES} MB", met)
