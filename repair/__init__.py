"""Plan: rules and lessons that propose repairs, and applying or refusing one."""
