"""The stock ActiveMQ client for Java, and the cases in tests/interop/java that use it."""
import re
import subprocess

from support.home import ROOT

JARS = ("activemq-client", "geronimo-jms_1.1_spec", "geronimo-j2ee-management-1.1-spec", "hawtbuf", "slf4j-api",
        "slf4j-nop")
CLASS_PATH = ":".join(f"/usr/share/java/{jar}.jar" for jar in JARS)
QUICK_START = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")
SOURCES = ROOT / "tests" / "interop" / "java"


def cases(*classes):
    """The names of the cases in these classes, as "Class.method"."""
    return [f"{name}.{method}" for name in classes
            for method in re.findall(r"public void (\w+)\(\)", (SOURCES / f"{name}.java").read_text())]


class Jvm:
    def __init__(self, folder):
        self.folder = folder
        self.process = None
        subprocess.run(["javac", *(f"-J{option}" for option in QUICK_START), "-proc:none", "-cp", CLASS_PATH, "-d",
                        folder, *SOURCES.glob("*.java")], check=True)

    def run(self, case, url, **answers):
        """When the case asks "WORD ARGUMENTS...", it is told the result of `answers[WORD](*ARGUMENTS)`."""
        self.process = self.process or subprocess.Popen(
            ["java", *QUICK_START, "-cp", f"{CLASS_PATH}:{self.folder}", "Driver"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, errors="replace")
        try:
            line = self._exchange(f"{case} {url}")
            while line.startswith("ask "):
                word, *arguments = line.split()[1:]
                line = self._exchange(answers[word](*arguments))
        except BaseException:
            self.close()  # it is still inside this case
            raise
        assert line == "passed\n", line.replace("|", "\n")

    def _exchange(self, line):
        print(line, file=self.process.stdin, flush=True)
        return self.process.stdout.readline()

    def close(self):
        if self.process:
            self.process.kill()
            self.process.communicate()
            self.process = None
