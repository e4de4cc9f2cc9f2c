"""The report that `retold.report` returns."""

import os
from html import escape
from pathlib import Path

# The report's own links are fragments, and would otherwise be resolved against the address of the notebook.
BASE = '<base href="about:srcdoc">'
# Without allow-same-origin, the report cannot reach the notebook.
SANDBOX = "allow-scripts allow-downloads allow-modals allow-popups allow-popups-to-escape-sandbox"


class Report:
    """An HTML report. A notebook shows it as the value of a cell."""

    def __init__(self, html: str) -> None:
        self.html = html

    def __repr__(self) -> str:
        return f"<retold.Report of {len(self.html):,} characters>"

    def _repr_html_(self) -> str:
        page = escape(self.html.replace("<head>", f"<head>{BASE}", 1))
        style = "width: 100%; height: 40rem; border: 0"
        return f'<iframe title="retold report" sandbox="{SANDBOX}" style="{style}" srcdoc="{page}"></iframe>'

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the report as one file, which works offline."""
        Path(path).write_bytes(self.html.encode())
