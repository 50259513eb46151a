"""What holds for every page: its examples have tests, and the pages, files and commands that it names exist."""
import functools
import importlib
import re
import subprocess
from pathlib import Path

import pytest

from docs.manual import EXAMPLES, PAGES, covered_by, covers_each, examples_of, prose_of
from support.home import ROOST, ROOT

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def is_picture(example):
    return example.language in ("", "text") and ("─" in example.text or example.text.startswith("HOME/"))


def test_every_example_has_a_test():
    modules = [importlib.import_module(f"docs.{file.stem}") for file in Path(__file__).parent.glob("test_*.py")]
    covered = {example for module in modules for name, test in vars(module).items() if name.startswith("test_")
               for example in covered_by(test)}
    missed = [str(example) for example in EXAMPLES if example not in covered and not is_picture(example)]
    assert not missed, "give each of these a test in tests/docs, marked with `covers`"


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links_and_paths_lead_somewhere(page):
    prose = prose_of(page)
    assert "```" not in prose, "a fenced block is not closed as it was opened"
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        assert target.exists(), link
        assert not anchor or anchor in anchors_of(target), link
    for path in re.findall(r"`((?:container|docs|plugins|samples|sdk|tests)/[\w./-]*)`", prose):
        assert (ROOT / path).exists(), path


def test_the_readme_lists_every_page():
    assert {page.name for page in PAGES[1:]} <= set(re.findall(r"\(docs/([\w-]+\.md)", prose_of(PAGES[0])))


@functools.cache
def help_of(*command):
    return subprocess.run([*command, "--help"], capture_output=True, text=True, check=True).stdout


@each_page
def test_the_roost_commands_and_options_that_it_names_exist(page):
    for mention in re.findall(r"`roost ([a-z][^`]*)`", prose_of(page)):
        words, command = mention.split(), [ROOST]
        if words[0] == "internal-worker":
            continue
        while words and (children := help_of(*command).partition("Commands:\n")[2]):
            assert re.search(rf"^  {re.escape(words[0])} ", children, re.M), mention
            command.append(words.pop(0))
        assert set(re.findall(r"--[\w-]+", mention)) <= set(re.findall(r"--[\w-]+", help_of(*command))), mention


def check_dev_command(line):
    command, *arguments = line.partition("./dev ")[2].partition("#")[0].split()
    usage = "".join(re.findall(rf"^  {command} .*", help_of(ROOT / "dev"), re.M))
    assert usage or command == "help", line
    if command == "bench":
        usage += help_of("/usr/bin/python3", ROOT / "tests/bench/run.py")
    if command in ("bench", "test"):
        assert {word for word in arguments if re.fullmatch(r"[a-z-]+", word)} <= set(re.findall(r"[\w-]+", usage)), line


@covers_each(lambda example: example.language == "sh" and all("./dev " in line for line in example.text.splitlines()))
def test_dev_has_the_commands_of_an_example(example):
    """They build, test or measure the whole project, so they are not run from here."""
    for line in example.text.splitlines():
        check_dev_command(line)


@each_page
def test_dev_has_the_commands_of_the_prose(page):
    for mention in re.findall(r"`(\./dev [^`]+)`", prose_of(page)):
        check_dev_command(mention)


def test_an_example_is_found_however_it_is_fenced(tmp_path):
    (tmp_path / "new.md").write_text("# New\n\n```\na\n```\n\n- item\n\n  ```c++\n  b\n  ```\n\n~~~sh\nc\n~~~\n")
    assert [(example.line, example.language) for example in examples_of(tmp_path / "new.md")] == [
        (3, ""), (9, "c++"), (13, "sh")]
