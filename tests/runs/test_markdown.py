"""In a summary, whatever a forge would act on is inside code."""

import re

from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from sagecode.runs.markdown import prose

PIECES = ["`", "``", " ", "\n", "\\", "a", ".", "@team", "fixes #1", "Closes GH-2", "[skip ci]", "<b>"]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
@example("Closes GH-2")
@example("` ` ``@team")
def test_no_mention_or_keyword_is_left_outside_code(text):
    [line] = MarkdownIt().parseInline(prose(text))
    outside = " ".join(token.content for token in line.children if token.type != "code_inline")
    assert not re.search(r"[@#<\[]|GH-2", outside)
