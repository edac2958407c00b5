"""Documents that are read for what they say, such as a specification or a paper."""

import io

from ...state.text import counted, decode, visible
from .excerpts import LIMIT, clip

_LONGEST_SHOWN_WHOLE = 12_000


def is_pdf(data: bytes) -> bool:
    return data.startswith(b"%PDF-")


def describe_document(data: bytes) -> str:
    kind, text = "PDF document" if is_pdf(data) else "Text", visible(text_of(data)).strip()
    if len(text) <= _LONGEST_SHOWN_WHOLE:
        return f"{kind}, in full:\n{text}"
    return clip(f"{kind}, {counted(len(text), 'character')}, which begins:\n{text}", LIMIT)


def text_of(data: bytes) -> str:
    if not is_pdf(data):
        return decode(data)
    from pypdf import PdfReader  # few projects have one

    try:
        pages = [page.extract_text() for page in PdfReader(io.BytesIO(data)).pages]
    except Exception as error:  # pypdf passes on whatever a damaged file makes its parsers raise.
        return f"This PDF cannot be read: {error}"
    text = "\n".join(f"[Page {number}]\n{page}" for number, page in enumerate(pages, 1))
    return text if any(map(str.strip, pages)) else "This PDF holds only pictures, and no text."
