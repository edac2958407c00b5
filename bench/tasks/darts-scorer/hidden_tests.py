import re

STATUS = r"Ann (\d+) \((\d+)\) \| Zoë (\d+) \((\d+)\) \| next: (\w+), dart (\d)"


def status(text):
    found = re.findall(STATUS, text)
    assert found, f"no score in {text!r}"
    return "{} ({}) {} ({}) {} {}".format(*found[-1])


def typed(scorer, lines):
    return [scorer.say(line) for line in lines.split()][-1]


def match(project, start, legs):
    scorer = project.talk()
    assert status(typed(scorer, f"Ann Zoë {start} {legs}")) == f"{start} (0) {start} (0) Ann 1"
    return scorer


def stats(scorer):
    lines = re.findall(r"(\w+): average ([\d.]+), best visit (\d+), best finish (\d+)", scorer.say("stats"))
    return {name: tuple(map(float, figures)) for name, *figures in lines}


def out(scorer):
    return re.search(r"Out: (.*)", scorer.say("out"))[1].upper().split()


def test_only_real_darts_and_answers_count(project):
    scorer = project.talk()
    assert status(typed(scorer, "Ann Zoë many -5 1 301 0 two 2")) == "301 (0) 301 (0) Ann 1"
    typed(scorer, "undo 21 T25 D0 60 -1 T D21 2.5 ²")
    assert status(typed(scorer, "t20 d25")) == "191 (0) 301 (0) Ann 3"
    assert status(typed(scorer, "0 25 bull")) == "191 (0) 226 (0) Zoë 3"


def test_each_way_to_go_bust(project):
    scorer = match(project, 60, 1)
    assert status(typed(scorer, "T20")) == "60 (0) 60 (0) Zoë 1"
    assert status(typed(scorer, "D20 19")) == "60 (0) 60 (0) Ann 1"
    assert status(typed(scorer, "10 25 25")) == "60 (0) 60 (0) Zoë 1"
    assert status(typed(scorer, "20 10 D20")) == "60 (0) 60 (0) Ann 1"
    assert status(typed(scorer, "undo")) == "60 (0) 30 (0) Zoë 3"
    assert "Zoë wins the match" in typed(scorer, "D15")


def test_legs_alternate_and_undo_crosses_them_after_a_power_cut(project):
    scorer = match(project, 50, 2)
    assert status(typed(scorer, "0 0 0 BULL")) == "50 (0) 50 (1) Zoë 1"
    assert status(typed(scorer, "1 1 1 10 D20")) == "50 (1) 50 (1) Ann 1"
    typed(scorer, "18")
    scorer.kill()
    scorer = project.talk()
    assert status(scorer.greeting) == "32 (1) 50 (1) Ann 2"
    assert "Ann wins the match" in typed(scorer, "D16")
    typed(scorer, "20 20")
    scorer.kill()
    scorer = project.talk()
    assert "Ann wins the match" in scorer.greeting
    assert status(typed(scorer, "undo")) == "32 (1) 50 (1) Ann 2"
    assert status(typed(scorer, "undo undo")) == "40 (0) 47 (1) Ann 2"
    scorer.say("quit")
    assert scorer.has_ended
    scorer = project.talk()
    assert status(scorer.greeting) == "40 (0) 47 (1) Ann 2"
    assert status(typed(scorer, "new Ann Zoë 301 1")) == "301 (0) 301 (0) Ann 1"
    scorer.kill()
    assert status(project.talk().greeting) == "301 (0) 301 (0) Ann 1"


def test_statistics(project):
    scorer = match(project, 101, 2)
    assert stats(scorer) == {"Ann": (0, 0, 0), "Zoë": (0, 0, 0)}
    typed(scorer, "1 1 1 T20")
    assert stats(scorer) == {"Ann": (3, 3, 0), "Zoë": (180, 0, 0)}
    typed(scorer, "T20 T20 T20 0 0 0 0 0 0")
    assert stats(scorer) == {"Ann": (1.13, 3, 0), "Zoë": (0, 0, 0)}
    typed(scorer, "T17 BULL")
    assert stats(scorer) == {"Ann": (1.13, 3, 0), "Zoë": (43.29, 101, 101)}
    typed(scorer, "undo")
    assert stats(scorer) == {"Ann": (1.13, 3, 0), "Zoë": (25.5, 0, 0)}


def test_a_suggested_finish_is_shortest_and_works(project):
    scorer = project.talk()
    for start, darts in [(170, 3), (110, 2), (99, 3), (50, 1), (41, 2), (3, 2)]:
        typed(scorer, f"Ann Zoë {start} 1")
        suggestion = out(scorer)
        assert len(suggestion) == darts, f"from {start}: {suggestion}"
        assert "Ann wins the match" in typed(scorer, " ".join(suggestion))
        scorer.say("new")
    typed(scorer, "Ann Zoë 159 1")
    assert out(scorer) == ["NONE"]
    typed(scorer, "T20")
    assert out(scorer) == ["NONE"]
    typed(scorer, "T19")
    assert out(scorer) == ["NONE"]


def test_a_fix_may_move_no_dart(project):
    scorer = match(project, 101, 2)
    typed(scorer, "20 20 20 1 1 1 1 0 20 5")
    assert status(scorer.say("fix 8 t19")) == "4 (0) 93 (0) Zoë 2"  # Ann's second visit is now bust on its last dart
    assert stats(scorer) == {"Ann": (48.5, 97, 0), "Zoë": (6, 3, 0)}
    for refused in ["4 T20", "3 D2", "0 5", "11 5", "-1 5", "1 T25", "2", "two 5"]:
        scorer.say(f"fix {refused}")
    assert status(typed(scorer, "0")) == "4 (0) 93 (0) Zoë 3"
    assert status(typed(scorer, "undo undo")) == "20 (0) 93 (0) Zoë 2"
    scorer.say("fix 2 D20")  # Zoë's 5 would still be her first dart, but of the next leg
    assert status(typed(scorer, "undo")) == "20 (0) 98 (0) Zoë 1"
    assert status(scorer.say("fix 1 D20")) == "101 (1) 101 (0) Zoë 1"
    assert stats(scorer)["Ann"] == (50.5, 60, 41)


def test_fixes_and_new_matches_are_undone_after_a_power_cut(project):
    scorer = match(project, 60, 1)
    assert "Ann wins the match" in typed(scorer, "20 D20")
    assert status(scorer.say("fix 2 10")) == "10 (0) 60 (0) Ann 3"
    typed(scorer, "0 1")
    scorer.say("fix 3 BULL")
    typed(scorer, "new Cy Di")
    scorer.kill()
    scorer = project.talk()
    assert status(scorer.greeting) == "10 (0) 59 (0) Zoë 2"
    typed(scorer, "new Cy Di 301 1 20")
    scorer.say("fix 2 5")
    scorer.kill()
    scorer = project.talk()
    assert status(typed(scorer, "undo undo")) == "10 (0) 59 (0) Zoë 2"
    assert "Ann wins the match" in typed(scorer, "undo undo undo")
