"""The soak's loads at small sizes. Each makes its own checks; `./dev soak` runs them in full."""
import pytest

from soak import endurance, scale

SIZES = {scale.restart: 20_000, scale.connections: 200, scale.queues: 200, scale.subscribers: 30, scale.libraries: 5,
         scale.groups: 5_000, scale.delayed: 5_000, scale.needle: 50_000, scale.expiry: 5_000,
         scale.large: 3 << 20}


@pytest.mark.parametrize("load", SIZES, ids=lambda load: load.__name__)
def test_a_load_works(home, load):
    load(home, SIZES[load])


def test_a_backlog_larger_than_memory_drains_in_order(home):
    home.configure('[limits]\nmemory = "8MiB"')
    scale.backlog(home, 100_000)


def test_stuck_clients_hold_nobody_up(home):
    scale.stuck_clients(home, 10)


def test_each_redeploy_runs_the_new_version(home):
    endurance.redeploys(home, 12)


def test_mixed_load_loses_and_repeats_nothing(home):
    load = endurance.MixedLoad(home, seed=1, size=100)
    for _ in range(15):
        load.play_round(with_restarts=True)
    load.check_old_messages()
