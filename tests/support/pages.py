"""The app's pages, without a browser."""

from streamlit.testing.v1 import AppTest


def opened(view, /, **query):
    app = AppTest.from_string(
        "from sagecode.ui import launching, markup\n"
        f"from sagecode.ui.views.{view} import show\n"
        "launching.arrive_at('')\n"
        "with markup.errors_as_sentences():\n"
        "    show()\n",
        default_timeout=120,
    )
    app.query_params.update({name: str(value) for name, value in query.items()})
    return app.run()


def html_of(app):
    assert not app.exception
    html = "\n".join(element.proto.body for element in app.get("html"))
    assert "SAGE itself failed" not in html
    return html
