import os

import pytest

from support.upheaval import upheave


@pytest.mark.brokers("activemq", "rabbitmq")
@pytest.mark.timeout(0)  # its waits have their own limits
def test_killing_containers_and_nodes_loses_nothing(site):
    homes = [site.home, site.container(), site.container()]
    tally = upheave(site.cluster, homes, site.source, int(os.environ.get("ROOST_CLUSTER_ROUNDS", 1)))
    assert tally.distinct_ids == tally.sent  # so a repeat has the id of the first copy
    assert tally.repeated == 0 or site.kind == "rabbitmq"
