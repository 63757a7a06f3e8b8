"""The manual's examples, so that a test can run them as they are printed."""

import re
from pathlib import Path

DOCS = Path(__file__).resolve().parents[2] / "docs"


def section(page, heading):
    """Returns the text from a heading to the next one."""
    found = re.search(
        rf"^#+ {re.escape(heading)}\n(.*?)(?=^##|\Z)",
        (DOCS / page).read_text(),
        flags=re.MULTILINE | re.DOTALL,
    )
    assert found, f"{page} has no section named {heading}"
    return found[1]


def examples(page, heading, language):
    return re.findall(rf"```{language}\n(.*?)```", section(page, heading), flags=re.DOTALL)
