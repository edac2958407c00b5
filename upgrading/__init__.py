"""Moving a project that works to newer releases, or to another Python."""
