"""Stored lessons and their standing."""

from dataclasses import dataclass

from ..state.errors import InputError
from ..state.lesson import Lesson
from .database import Database


@dataclass(frozen=True)
class RatedLesson:
    id: str
    lesson: Lesson
    worked: int
    failed: int

    @property
    def standing(self) -> int:
        """A lesson is used while this is above zero. The run that taught it counts as its first success."""
        return self.worked - self.failed


@dataclass(frozen=True)
class Lessons:
    database: Database

    def all(self) -> list[RatedLesson]:
        """The best standing first."""
        rows = self.database.query(
            "SELECT id, lesson, COALESCE(SUM(worked), 0), COALESCE(SUM(1 - worked), 0) "
            "FROM lessons LEFT JOIN lesson_outcomes ON id = lesson_id GROUP BY id, lesson ORDER BY id"
        )
        rated = [RatedLesson(key, Lesson.model_validate_json(text), *counts) for key, text, *counts in rows]
        return sorted(rated, key=lambda item: -item.standing)

    def worked_in(self, lesson_id: str) -> list[str]:
        """The ids of the runs that are still stored, the oldest first."""
        sql = """SELECT id FROM runs JOIN lesson_outcomes ON id = run_id
            WHERE lesson_id = ? AND worked = 1 ORDER BY created"""
        return [run_id for (run_id,) in self.database.query(sql, lesson_id)]

    def learn(self, lesson: Lesson, run_id: str) -> None:
        sql = "INSERT INTO lessons VALUES (?, ?) ON CONFLICT DO NOTHING"
        self.database.execute(sql, lesson.id, lesson.model_dump_json())
        self.rate(lesson.id, run_id, worked=True)

    def rate(self, lesson_id: str, run_id: str, worked: bool) -> None:
        """One outcome for each run, so that a resumed run does not count twice."""
        sql = """INSERT INTO lesson_outcomes VALUES (?, ?, ?)
            ON CONFLICT (lesson_id, run_id) DO UPDATE SET worked = excluded.worked"""
        self.database.execute(sql, lesson_id, run_id, int(worked), holding=run_id)

    def forget(self, prefix: str) -> None:
        matches = [rated.id for rated in self.all() if prefix and rated.id.startswith(prefix)]
        if len(matches) != 1:
            raise InputError(f"{prefix!r} matches {len(matches)} lessons; `sage lessons` lists their ids.")
        with self.database.transaction():
            self.database.execute("DELETE FROM lessons WHERE id = ?", matches[0])
            self.database.execute("DELETE FROM lesson_outcomes WHERE lesson_id = ?", matches[0])
