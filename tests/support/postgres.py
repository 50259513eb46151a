"""A PostgreSQL server of a test's own, on loopback."""
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

from .home import PATIENCE, free_port, wait_for

PASSWORD = "s3cret w@rd"


class Postgres:
    def __init__(self):
        self.programs = max(Path("/usr/lib/postgresql").glob("*/bin"), key=lambda path: int(path.parent.name))
        self.folder = Path(tempfile.mkdtemp(prefix="roost-postgres-"))
        self.port = free_port()
        self.process = None
        self.url = f"postgresql://roost:s3cret%20w%40rd@127.0.0.1:{self.port}/postgres"
        self.keywords = f"postgresql://host={self.folder} port={self.port} user=roost dbname=postgres"
        # The server refuses to run as root.
        self.owner = {"user": "postgres", "group": "postgres", "cwd": "/"} if os.getuid() == 0 else {}
        if self.owner:
            shutil.chown(self.folder, "postgres", "postgres")
        (self.folder / "password").write_text(PASSWORD)
        subprocess.run([self.programs / "initdb", "--no-sync", "--no-locale", "-E", "UTF8", "-U", "roost",
                        "--auth-local=trust", "--auth-host=scram-sha-256", f"--pwfile={self.folder}/password",
                        self.folder / "data"], check=True, capture_output=True, **self.owner)

    def start(self):
        def answers():
            if self.process is None or self.process.poll() is not None:  # a killed one's children may hold its memory
                with (self.folder / "log").open("ab") as log:
                    self.process = subprocess.Popen(
                        [self.programs / "postgres", "-D", self.folder / "data", "-k", self.folder, "-h", "127.0.0.1",
                         "-p", str(self.port)], stdout=log, stderr=log, **self.owner)
            return self._psql("select 1").returncode == 0

        wait_for(answers, "PostgreSQL to answer")
        return self

    def crash(self):
        """Ends every server process at once, with no checkpoint, so that the next start is a crash recovery."""
        process, self.process = self.process, None
        process.send_signal(signal.SIGQUIT)
        process.wait(PATIENCE)

    def close(self):
        if self.process:
            self.crash()
        shutil.rmtree(self.folder)

    def query(self, text):
        """Returns rows of strings."""
        result = self._psql(text)
        assert result.returncode == 0, result.stderr
        return [tuple(line.split("|")) for line in result.stdout.splitlines()]

    def _psql(self, text):
        return subprocess.run([self.programs / "psql", "-XAt", "-h", self.folder, "-p", str(self.port), "-U", "roost",
                               "-c", text, "postgres"], capture_output=True, text=True)
