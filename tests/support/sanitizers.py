"""Gathers the sanitizer reports of every process that the tests start.

An exit status is not enough: the container replaces a worker that dies, and many tests expect a failure."""
import os
from collections import Counter
from pathlib import Path

from support.home import SANITIZERS

CAN_BE_IDLE = "thread" not in SANITIZERS
NEVER_IDLE = "TSan has a thread of its own, which wakes ten times a second"

OPTIONS = {
    "ASAN_OPTIONS": "detect_leaks=1",  # in workers too
    # A worker that fails leaves without joining its threads, by design. The sleep would add a second to each command.
    "TSAN_OPTIONS": "report_thread_leaks=0:atexit_sleep_ms=0:second_deadlock_stack=1",
    # Beside ASan, g++'s UBSan writes only its summary to the file, and the rest to standard error.
    "UBSAN_OPTIONS": "print_summary=1:print_stacktrace=1",
}


class Reports:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.taken = Counter()

    def environment(self):
        """Makes a process and its children report here. It keeps any options that are already set."""
        return {name: f'{options}:{os.environ.get(name, "")}:log_path="{self.folder}/report"'
                for name, options in OPTIONS.items()}

    def take(self):
        """The text of those that have come since the last call."""
        texts = []
        for file in sorted(self.folder.iterdir()):
            text = file.read_bytes()[self.taken[file]:]  # a process that lives on may add to its file
            self.taken[file] += len(text)
            if text:
                texts.append(f"{file.name}:\n{text.decode(errors='replace')}")
        return "\n".join(texts)
