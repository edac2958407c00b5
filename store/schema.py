"""The stored format, in SQL that both databases take."""

FORMAT_VERSION = 1

_COLUMNS = {
    "runs": """id TEXT PRIMARY KEY, created DOUBLE PRECISION NOT NULL, updated DOUBLE PRECISION NOT NULL,
        task TEXT NOT NULL, title TEXT NOT NULL, parent TEXT NOT NULL, result TEXT NOT NULL, activity TEXT NOT NULL,
        settings TEXT NOT NULL, start TEXT NOT NULL""",
    "calls": """run_id TEXT NOT NULL, step INTEGER NOT NULL, position INTEGER NOT NULL, request TEXT NOT NULL,
        call TEXT NOT NULL, PRIMARY KEY (run_id, step, position, request)""",
    "checkpoints": """run_id TEXT NOT NULL, id TEXT NOT NULL, position INTEGER NOT NULL, parent TEXT,
        checkpoint TEXT NOT NULL, metadata TEXT NOT NULL, PRIMARY KEY (run_id, id)""",
    "writes": """run_id TEXT NOT NULL, checkpoint_id TEXT NOT NULL, task_id TEXT NOT NULL, position INTEGER NOT NULL,
        channel TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (run_id, checkpoint_id, task_id, position)""",
    "blobs": "digest TEXT PRIMARY KEY, deflated INTEGER NOT NULL, body {binary} NOT NULL",
    "run_blobs": "run_id TEXT NOT NULL, digest TEXT NOT NULL, PRIMARY KEY (run_id, digest)",
    "lessons": "id TEXT PRIMARY KEY, lesson TEXT NOT NULL",
    "lesson_outcomes": """lesson_id TEXT NOT NULL, run_id TEXT NOT NULL, worked INTEGER NOT NULL,
        PRIMARY KEY (lesson_id, run_id)""",
    "benchmarks": "name TEXT PRIMARY KEY, updated DOUBLE PRECISION NOT NULL, setup TEXT NOT NULL",
    "trials": """benchmark TEXT NOT NULL, task TEXT NOT NULL, sample INTEGER NOT NULL, arm TEXT NOT NULL,
        trial TEXT NOT NULL, PRIMARY KEY (benchmark, task, sample, arm)""",
}


def table_definitions(binary: str) -> dict[str, str]:
    """By table name. `binary` is the database's type for bytes."""
    return {name: f"CREATE TABLE {name} ({columns.format(binary=binary)})" for name, columns in _COLUMNS.items()}
