"""The plugins of tests/deployment, which send what comes to the queue `in` on to `out`, with a tag."""
import shutil

from support.home import BUILD

BUILT = BUILD / "tests" / "deployment"
TAGGING = BUILT / "tagging.so"


def descriptor(tag="", keys="", settings=""):
    return f'[handler.tagger]\n{keys}\n[handler.tagger.settings]\ntag = "{tag}"\n{settings}\n'


def install(home, text=None):
    """Copies tagging.so into deploy/, without waiting."""
    if text is not None:
        (home.deploy_folder / "tagging.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
    shutil.copyfile(TAGGING, home.deploy_folder / "tagging.so")


def deploy(home, text=None, check=True):
    """Runs `roost deploy` on a folder with tagging.so and that descriptor."""
    source = home.path / "source"
    shutil.rmtree(source, ignore_errors=True)
    source.mkdir()
    shutil.copy(TAGGING, source)
    if text is not None:
        (source / "tagging.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return home.run("deploy", source / "tagging.so", check=check)


def echo(home, body="x"):
    home.run("send", "in", body)
    return home.receive("out", 1)[0]
