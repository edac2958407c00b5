"""Every relative link, image and anchor in the manual leads somewhere. Links to other sites are not followed."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt
from support import REPOSITORY

MARKDOWN = MarkdownIt("commonmark").enable("table")
PAGES = [REPOSITORY / name for name in ("README.md", "CONTRIBUTING.md", "CHANGELOG.md")]
PAGES += sorted(REPOSITORY.glob("docs/*.md"))


def links(page: Path) -> Iterator[str]:
    for block in MARKDOWN.parse(page.read_text(encoding="utf-8")):
        for token in block.children or []:
            if target := token.attrGet("href") or token.attrGet("src"):
                yield str(target)


def anchors(page: Path) -> Iterator[str]:
    """The ids that GitHub gives a page's headings. A repeated one gains a number."""
    blocks = MARKDOWN.parse(page.read_text(encoding="utf-8"))
    seen = Counter()
    for index, block in enumerate(blocks):
        if block.type == "heading_open":
            title = "".join(token.content for token in blocks[index + 1].children)
            anchor = re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")
            yield f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor
            seen[anchor] += 1


def is_broken(link: str, page: Path) -> bool:
    address = urlsplit(link)
    if address.scheme or address.netloc:
        return False
    target = page.parent / unquote(address.path) if address.path else page
    if not target.exists():
        return True
    names_a_heading = bool(address.fragment) and target.suffix == ".md"
    return names_a_heading and unquote(address.fragment) not in anchors(target)


def broken_links(page: Path) -> list[str]:
    return [link for link in links(page) if is_broken(link, page)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(REPOSITORY)))
def test_every_link_resolves(page):
    assert broken_links(page) == []


def test_a_missing_page_image_or_heading_is_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# A project's `.env`\n# Twice\n# Twice\n"
        "[a](#a-projects-env) [b](page.md#twice-1) [c](https://example.invalid/x) `[d](code.md)`\n"
        "[e](gone.md) ![f](gone.png) [g](#gone) [h](page.md#comment)\n"
        "```sh\n# comment\n```\n"
    )
    assert broken_links(page) == ["gone.md", "gone.png", "#gone", "page.md#comment"]
