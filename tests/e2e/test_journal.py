"""The journal on a real file system: damage, repair, backup, and a disk that is full."""
import json
import os
import random
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from soak.bare_stomp import BareStomp, frame
from support.admin_api import Api
from support.handlers import numbered
from support.home import Home, wait_for

MIB = 1 << 20


def bodies(count, size=1000, prefix="m"):
    return [f"{prefix}{number}-".ljust(size, "x") for number in range(count)]


def journal(home):
    return home.path / "data" / "journal"


def segments(home):
    return sorted(journal(home).glob("*.segment"))


def journal_bytes(home):
    total = 0
    for entry in os.scandir(journal(home)):
        try:
            total += entry.stat().st_size
        except FileNotFoundError:
            pass
    return total


def snapshot(home):
    return {path.name: path.read_bytes() for path in journal(home).iterdir()}


def flip_a_bit_of(home, text):
    segment = next(path for path in segments(home) if text.encode() in path.read_bytes())
    data = bytearray(segment.read_bytes())
    data[data.index(text.encode())] ^= 1
    segment.write_bytes(data)
    return segment


def refusal(home):
    before = snapshot(home)
    result = home.run("run", check=False, timeout=60)
    assert result.returncode > 0
    assert snapshot(home) == before
    return result.stdout + result.stderr


@pytest.fixture
def stopped(home):
    home.start().send("orders", bodies(10_000))
    assert home.stop() == 0
    return home


@pytest.fixture
def small_disk(tmp_path):
    """A home on a file system of 32 MiB."""
    mount = tmp_path / "small"
    mount.mkdir()
    result = subprocess.run(["mount", "-t", "tmpfs", "-o", "size=32m,mode=755", "tmpfs", mount], capture_output=True,
                            text=True)
    if result.returncode != 0:
        pytest.skip(f"cannot mount a small tmpfs: {result.stderr.strip()}")
    home = Home(mount / "home")
    home.log_file = tmp_path / "roost.log"
    yield home
    home.close()
    print(home.log())
    subprocess.run(["umount", "--lazy", mount], check=True)


def test_a_flipped_bit_is_refused_and_repair_loses_only_that_message(stopped, make_home, tmp_path):
    segment = flip_a_bit_of(stopped, "m5000-")
    said = refusal(stopped)
    assert f"{segment} at offset" in said and "roost repair" in said

    before = snapshot(stopped)
    report = stopped.run("repair", tmp_path / "repaired").stdout
    assert segment.name in report and "Lost: 1 message" in report and "9,999 messages" in report
    assert snapshot(stopped) == before
    assert make_home("repaired").start().browse("orders") == [body for body in bodies(10_000) if "m5000-" not in body]


def test_a_missing_segment_is_refused_and_repair_keeps_the_rest(stopped, make_home, tmp_path):
    missing = segments(stopped)[1]
    missing.unlink()
    assert f"{missing} is missing" in refusal(stopped)

    report = json.loads(stopped.run("repair", tmp_path / "repaired", "--json").stdout)
    assert report["unreadable_bytes"] >= 4 * MIB and report["findings"]
    kept = make_home("repaired").start().browse("orders")
    assert 4000 < len(kept) == report["kept_messages"] < 10_000
    assert kept == sorted(set(kept) & set(bodies(10_000)), key=lambda body: int(body[1:body.index("-")]))


def test_a_later_format_is_refused_untouched(stopped):
    with (journal(stopped) / "head").open("r+b") as head:
        head.seek(12)
        head.write(b"\2")
    assert "journal format 2" in refusal(stopped)


def test_repair_refuses_a_home_in_use_and_a_folder_that_is_not_empty(home, tmp_path):
    home.start()
    assert "in use" in home.run("repair", tmp_path / "new", check=False).stderr
    home.stop()
    assert "not empty" in home.run("repair", tmp_path, check=False).stderr


def test_a_backup_under_load_holds_no_half_transaction(home, make_home, tmp_path):
    home.configure('[limits]\ndisk = "64MiB"\n')
    home.install("relay", "[handler.relay]\npool = 1\n")
    home.start()
    sent = bodies(150_000, size=100)
    (tmp_path / "lines").write_text("\n".join(sent))
    with subprocess.Popen(home.command("send", "in", "--lines", tmp_path / "lines")):
        wait_for(lambda: home.depth("out") > 0, "the relay to start")
        home.run("backup", tmp_path / "copy")

    copy = make_home("copy").start()
    wait_for(lambda: copy.depth("in") == 0, "the copy to finish the relay")
    relayed = copy.browse("out")
    assert relayed and relayed == sent[:len(relayed)]


def fill(home, queue):
    """Sends until refused. Returns what was stored, and the reason."""
    sent = bodies(40_000)
    result = home.run("send", queue, "--lines", "-", input="\n".join(sent), check=False)
    assert result.returncode != 0
    return sent[:home.depth(queue)], result.stderr


def test_limits_disk_refuses_producers_until_messages_are_consumed(home):
    home.configure('[limits]\ndisk = "16MiB"\nmemory = "4MiB"\n')
    stored, reason = fill(home.start(), "orders")
    assert "limits.disk" in reason and "limits.disk" in home.log()
    assert "limits.disk" in home.status()["disk"]["reason"]
    assert len(stored) > 11_000 and journal_bytes(home) <= 16 * MIB

    assert home.receive("orders", len(stored)) == stored
    home.send("orders", bodies(10_000))
    assert not home.status()["disk"]["full"] and journal_bytes(home) <= 16 * MIB


def test_a_full_disk_holds_back_a_send_that_waits_for_no_answer_and_shows_it(home):
    home.listen("stomp", more='[limits]\ndisk = "16MiB"').start()
    stored, _ = fill(home, "orders")
    waiting = bodies(1000, prefix="held")
    client = BareStomp(home)
    client.write(frame("SEND", {"destination": "later"}, body) for body in waiting)
    [held] = wait_for(lambda: home.status()["held_back"], "the producer to be held back")
    assert "limits.disk" in held["reason"]
    assert home.receive("orders", len(stored)) == stored
    assert home.receive("later", len(waiting)) == waiting


def test_copies_that_nobody_subscribes_to_need_no_disk(home):
    home.configure('[limits]\ndisk = "32MiB"')
    members = ",".join(["q", *(f"topic://t{number}" for number in range(40))])
    home.start().send(members, bodies(1, size=MIB))
    assert home.browse("q") == bodies(1, size=MIB)


def test_one_old_message_and_an_offline_subscriber_pin_no_disk(home):
    home.start().send("old", ["still here"])
    home.run("receive", "topic://news", "--durable", "offline", "--timeout", "0")
    for item in numbered(20):
        home.send("topic://news", [item])
        home.send("busy", bodies(100, size=100_000))
        home.run("purge", "busy", "--yes")
    wait_for(lambda: journal_bytes(home) < 110 * MIB, "200 MB of consumed messages to leave the disk")
    home.kill()
    assert home.start().browse("old") == ["still here"]
    assert home.receive("topic://news", 20, "--durable", "offline") == numbered(20)


def test_the_memory_of_a_backlog_that_has_gone_is_given_back(home):
    sent = bodies(600, size=100_000)
    home.start().send("orders", sent)
    assert home.status()["memory"]["used"] > 50 * MIB
    assert home.receive("orders", len(sent)) == sent
    wait_for(lambda: home.status()["memory"]["used"] < 16 * MIB, "the spare memory to be freed")


@pytest.mark.parametrize("sizes",
                         [[1000], [64_000], [10, 300, 5000, 70_000], [1000] * 500 + [200_000, MIB, 3 * MIB]])
def test_paged_out_backlogs_arrive_whole_and_are_read_once(home, sizes):
    home.configure('[limits]\nmemory = "8MiB"\n')
    count = 20 * MIB * len(sizes) // sum(sizes)
    chosen = random.Random(1).choices(sizes, k=count)
    sent = [f"{number}-".ljust(size, "x") for number, size in enumerate(chosen)]
    home.start().send("a", sent)
    home.send("b", sent)
    home.kill()
    home.start()
    with ThreadPoolExecutor(2) as threads:
        assert all(received == sent for received in threads.map(lambda queue: home.receive(queue, count), "ab"))
    metrics = Api(home).get("/metrics").text
    read = float(re.search(r"^roost_journal_read_bytes_total (.+)", metrics, re.MULTILINE)[1])
    allowance = 2 if MIB in sizes else 1.4  # a body larger than a block wastes the block that was read ahead
    assert read < allowance * 2 * sum(map(len, sent))


def test_non_persistent_messages_spill_past_limits_memory_and_leave_nothing_behind(home):
    home.configure('[limits]\nmemory = "4MiB"\n')
    sent = bodies(1500, size=100_000)
    home.start().send("orders", sent, "--non-persistent")
    assert home.status()["memory"]["used"] < 10 * MIB and journal_bytes(home) > 140 * MIB
    assert home.receive("orders", len(sent)) == sent
    wait_for(lambda: journal_bytes(home) < 110 * MIB, "the spilled messages to leave the disk")


def test_a_full_file_system_drains_restarts_and_recovers(small_disk):
    home = small_disk.start()
    home.send("junk", bodies(5000))
    hog = home.path.parent / "hog"
    with pytest.raises(OSError, match="No space"):
        hog.write_bytes(bytes(32 * MIB))
    stored, reason = fill(home, "orders")
    assert "is full; free some of it" in reason

    home.kill()
    home.start().run("purge", "junk", "--yes")
    home.send("more", bodies(1000))
    assert home.browse("orders") == stored

    fill(home, "rest")
    hog.unlink()
    wait_for(lambda: not home.status()["disk"]["full"], "the freed space to be noticed")
    home.send("after", bodies(8000))
