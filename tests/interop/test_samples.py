"""The Java and Python samples, run as their first comments say."""
import subprocess
import sys

from support.home import PATIENCE, ROOT
from support.java import CLASS_PATH, QUICK_START


def output_of(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, timeout=PATIENCE).stdout.splitlines()


def test_java(roost):
    url = f"tcp://127.0.0.1:{roost.ports['openwire']}"
    assert output_of("java", *QUICK_START, "-cp", CLASS_PATH, ROOT / "samples/java/Orders.java", url) == [
        "sent 3 orders", "order 1: 250 cents", "order 2: 500 cents", "order 3: 750 cents"]
    assert roost.depth("samples.orders") == 0


def test_python(roost):
    assert output_of(sys.executable, ROOT / "samples/python/readings.py", f"127.0.0.1:{roost.ports['stomp']}") == [
        "sent 3 readings", "Cairo: 34 degrees", "Lima: 22 degrees"]
    assert roost.browse("samples.readings") == ['{"city": "Oslo", "degrees": 4}']
