"""The demo behind `./dev run`."""
import os
import signal
import subprocess

from support.home import BUILD, PATIENCE, ROOT, wait_for


def run_demo(home):
    with home.log_file.open("w") as log:
        demo = subprocess.Popen([ROOT / "samples/demo/run", BUILD, home.path], stdout=log, stderr=log,
                                start_new_session=True)
    try:
        wait_for(lambda: "Serving until" in home.log() or demo.poll() is not None, "the demo to finish its tour")
        home.send("orders", ["A-2001,lamp,35.00"])
        assert home.receive("receipts", 1) == ["A-2001 paid 35.00 USD"]
        os.killpg(demo.pid, signal.SIGINT)
        assert demo.wait(PATIENCE) == 0
    finally:
        demo.terminate()
    assert home.run("status", check=False).returncode != 0
    return home.log()


def test_the_demo_shows_each_outcome_stops_on_ctrl_c_and_runs_again(make_home):
    home = make_home("a demo")
    for _ in range(2):
        shown = run_demo(home)
        assert shown.count(" USD\n") == 5
        assert "A-1005 茶碗 shipped on attempt 1" in shown
        assert "piano shipped on attempt 2" in shown and "piano shipped on attempt 1" not in shown
        assert "http://127.0.0.1:" in shown
        assert "the price must be above zero" in shown
