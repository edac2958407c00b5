"""Reading and rewriting Python source through its syntax tree."""
