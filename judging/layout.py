"""Where generated tests go in a project, and which of them are delivered."""

from dataclasses import replace

from ..dependencies.manifests import add_for_tests
from ..kinds.fixtures import conftest_for, has_fixtures, renewed, self_contained
from ..source.testcases import case_name, cases_in, with_case_from, with_shared_from, without_cases
from ..state.attempt import Attempt
from ..state.check import Check
from ..state.paths import file_of, is_test_module
from ..state.requirements import unpinned
from ..state.spec import Spec
from ..state.suite import Suite
from ..workspace.files import ProjectFiles
from ..workspace.suites import coders_tests


def generated_tests(files: ProjectFiles, spec: Spec) -> dict[str, str]:
    return spec.suite.files | coders_tests(files, spec.options)


def with_updates(files: ProjectFiles, suite: Suite) -> ProjectFiles:
    """With the tester's version of each old test that the judge found contradicted."""
    for test in sorted(suite.updated, key=lambda test: bool(case_name(test))):
        files = with_update(files, test, suite.proposals[test])
    return files


def with_update(files: ProjectFiles, test: str, proposal: str) -> ProjectFiles:
    path, name = file_of(test), case_name(test)
    old = files.text(path)
    return files.with_text({path: with_case_from(old, proposal, name) if name else with_shared_from(old, proposal)})


def with_suite(files: ProjectFiles, spec: Spec) -> ProjectFiles:
    """With the tester's files and their fixtures. Only a new project gets a conftest.py for those."""
    if not spec.job.from_scratch:
        tests = spec.suite.files.items()
        ours = [path for path in files.python if path.endswith("conftest.py") and has_fixtures(files.text(path))]
        files = files.with_text({path: renewed(files.text(path), files, spec) for path in ours if tests})
        return files.with_text({path: self_contained(path, text, files, spec) for path, text in tests})
    if not generated_tests(files, spec):
        return files
    files = files.with_text(spec.suite.files)
    path = f"{spec.suite.folder}/conftest.py"
    present = files.text(path) if path in files else ""
    if has_fixtures(present) or path in files.stored:
        return files
    fixtures = conftest_for(files, spec, spec.suite.folder)
    return files.with_text({path: f"{present}\n\n{fixtures}".lstrip()})


def own_tests(files: ProjectFiles) -> list[str]:
    return sorted(filter(is_test_module, files.stored))


def folder_for_tests(files: ProjectFiles) -> str:
    """In a new project. Beside a conftest.py that is an input, a folder of its own keeps each one's fixtures apart."""
    theirs = [path for path in ("conftest.py", "tests/conftest.py") if path in files.stored]
    return "tests/acceptance" if any(not has_fixtures(files.text(path)) for path in theirs) else "tests"


def as_its_command_runs(files: ProjectFiles, spec: Spec) -> ProjectFiles:
    """Generated tests stay out of a user's test run, where one that does not load would stop the others."""
    if not spec.judged_by_tests:
        return files
    if spec.job.from_scratch and not any(map(is_test_module, spec.protected)):
        withheld = generated_tests(files, spec) if spec.facts.network else {}  # the command has the network
        return with_suite(files, spec).with_text(dict.fromkeys(withheld, ""))
    files = files.without(coders_tests(files, spec.options))
    return files if updates_run_apart(spec) else with_updates(files, spec.suite)


def updates_run_apart(spec: Spec) -> list[str]:
    """The user's tests may have the network, and the tester's version of one may not."""
    return list(spec.suite.updated) if spec.facts.network else []


def kept_tests(attempt: Attempt, files: ProjectFiles, spec: Spec) -> dict[str, str]:
    """The generated tests without those that are withdrawn or empty."""
    withdrawn = [ruling.check for ruling in spec.suite.standing_rulings if ruling.outcome == "withdrawn"]
    unwanted = withdrawn + [check.name for check in attempt.checks if _is_unwanted(check)]
    kept = {}
    for path, text in generated_tests(files, spec).items():
        names = [case_name(test) for test in unwanted if file_of(test) == path]
        gone = [name for name in cases_in(text) if name in names or name.partition("::")[0] in names]
        if path not in unwanted and (not gone or len(gone) < len(cases_in(text))):
            kept[path] = without_cases(text, gone)
    return kept


def _is_unwanted(check: Check) -> bool:
    if check.criterion.kind != "test" or check.criterion.source == "user":
        return False
    return check.strength == "empty" or check.needs_network  # which it would have, where it is delivered


def pruned(attempt: Attempt, files: ProjectFiles, spec: Spec) -> tuple[ProjectFiles, Spec]:
    """The project and its suite, with only the tests that are delivered."""
    kept, coders = kept_tests(attempt, files, spec), coders_tests(files, spec.options)
    files = files.without(coders.keys() - kept.keys()).with_text({path: kept[path] for path in kept if path in coders})
    testers = {path: text for path, text in kept.items() if path not in coders}
    return files, replace(spec, suite=spec.suite.model_copy(update={"files": testers}))


def tests_to_deliver(attempt: Attempt, original: ProjectFiles, spec: Spec) -> dict[str, str | None]:
    """How the delivery's files differ from the attempt's `original` ones."""
    files, spec = pruned(attempt, original, spec)
    has_tests = bool(generated_tests(files, spec))
    files = with_suite(with_updates(files, spec.suite), spec)
    if has_tests and not spec.job.from_scratch:
        files = files.with_text(add_for_tests(files, [unpinned(pin) for pin in attempt.test_packages]))
    return {path: files.text(path) if path in files else None for path in files.changed_from(original)}
