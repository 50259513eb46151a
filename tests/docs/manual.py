"""The README and the pages under docs/, and the examples in them: their fenced blocks."""
import re
from dataclasses import dataclass

import pytest

from support.home import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCED = re.compile(r"^( *)(```|~~~)([^\n]*)\n(.*?)^\1\2$", re.S | re.M)


@dataclass(frozen=True)
class Example:
    page: str
    line: int
    language: str
    text: str

    def __str__(self):
        return f"{self.page}:{self.line}"

    def adapted(self, replacements):
        """The text, with a test's own paths and addresses in place of the page's."""
        text = self.text
        for old, new in replacements.items():
            assert old in text, f"{self} no longer has {old!r}"
            text = text.replace(old, str(new))
        return text


def examples_of(page):
    text = page.read_text()
    return [Example(page.name, text.count("\n", 0, block.start()) + 1, block[3].strip(), block[4])
            for block in FENCED.finditer(text)]


EXAMPLES = [example for page in PAGES for example in examples_of(page)]


def prose_of(page):
    return FENCED.sub("", page.read_text())


def find(page, part):
    """The one example of that page that holds `part`."""
    found = [example for example in EXAMPLES if example.page == page and part in example.text]
    assert len(found) == 1, f"{len(found)} examples of {page} hold {part!r}"
    return found[0]


def covers(page, **parts):
    """Gives a test, under each name, the example of that page that holds that part."""
    return pytest.mark.parametrize(list(parts), [[find(page, part) for part in parts.values()]], ids=[page])


def covers_each(is_wanted):
    """Runs a test once for each such `example`, on whatever page."""
    return pytest.mark.parametrize(["example"], [[example] for example in EXAMPLES if is_wanted(example)], ids=str)


def covered_by(test):
    marks = [mark for mark in getattr(test, "pytestmark", []) if mark.name == "parametrize"]
    return {value for mark in marks for values in mark.args[1] if isinstance(values, list)
            for value in values if isinstance(value, Example)}
