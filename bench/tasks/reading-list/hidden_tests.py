import re

TITLES = ["Middlemarch", "Solaris", "L'Étranger", "Kindred"]


def done(project, *arguments):
    ran = project.run(*arguments)
    assert ran.returncode == 0, ran.stderr
    return ran.stdout


def listed(project, *options):
    lines = done(project, "list", *options).splitlines()
    return [(int(re.search(r"\d+", line)[0]), title) for line in lines for title in TITLES if title in line]


def test_books_move_from_one_list_to_the_other(project):
    assert listed(project) == []
    done(project, "add", "Middlemarch", "--author", "George Eliot")
    for title in TITLES[1:]:
        done(project, "add", title)
    assert listed(project) == list(enumerate(TITLES, 1))
    assert re.search("Middlemarch.*George Eliot", done(project, "list"))
    for number, stars in [(4, 3), (3, 5), (1, 3)]:
        done(project, "finish", number, "--stars", stars)
    assert listed(project) == [(2, "Solaris")]
    assert listed(project, "--finished") == [(3, "L'Étranger"), (1, "Middlemarch"), (4, "Kindred")]
    assert re.search("L'Étranger.*5/5", done(project, "list", "--finished"))


def test_a_number_is_never_used_again(project):
    done(project, "add", "Middlemarch")
    done(project, "add", "Solaris")
    done(project, "remove", 2)
    done(project, "add", "Kindred")
    assert listed(project) == [(1, "Middlemarch"), (3, "Kindred")]


def test_a_mistake_changes_nothing(project):
    done(project, "add", "L'Étranger")
    mistakes = [
        ["add", "l'étranger"],
        ["finish", 1, "--stars", 6],
        ["finish", 1, "--stars", 0],
        ["finish", 2, "--stars", 3],
        ["remove", 2],
    ]
    for mistake in mistakes:
        ran = project.run(*mistake)
        assert ran.returncode != 0, mistake
        assert (ran.stdout + ran.stderr).strip() and "Traceback" not in ran.stderr, mistake
    assert (listed(project), listed(project, "--finished")) == ([(1, "L'Étranger")], [])
