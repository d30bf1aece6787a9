"""What only HDFS has: name nodes, logins, and acting for a user."""

import re

import pytest

from devtools.daemon import write_site
from devtools.lake.proxy import HttpProxy, Reply
from devtools.loopback import free_ports
from tests.helpers.guarding import denial, sessions
from tests.helpers.harness import Dipper
from tests.helpers.serving import serve
from tests.helpers.stores import HdfsPlace, losing_first_answers

HASTY = {"dfs.http.client.failover.sleep.base.millis": 1}
TABLE = "CREATE TABLE u (n INT) PARTITIONED BY (k INT); INSERT INTO u VALUES (1, 1), (2, 2)"


@pytest.fixture
def place(dipper, hdfs):
    place = HdfsPlace(dipper, hdfs)
    place.dipper.answers(TABLE)
    return place


def over(location):
    return f"CREATE TEMPORARY EXTERNAL TABLE v (n INT) STORED AS PARQUET LOCATION '{location}/u/k=2'; SELECT * FROM v"


def test_each_way_to_name_the_cluster(place, dipper, hdfs, tmp_path):
    rpc, web = hdfs.ports[:2]
    bare = dipper.given(HADOOP_USER_NAME="dipper")
    for root, settings in [
        (f"webhdfs://localhost:{web}", {}),
        ("WebHDFS://lake", hdfs.settings),
        (f"hdfs://localhost:{rpc}", {"dfs.namenode.http-address": f"0.0.0.0:{web}"}),
        ("hdfs://", hdfs.settings | {"fs.defaultFS": "hdfs://lake/"}),
    ]:
        assert bare.given(settings).value(over(root + place.path)) == "2", root
    write_site(tmp_path / "hadoop/hdfs-site.xml", hdfs.settings)
    write_site(tmp_path / "hadoop/core-site.xml", {"fs.defaultFS": "hdfs://lake"})
    for configured in (
        bare.given(HADOOP_CONF_DIR=str(tmp_path / "hadoop")),
        bare.given(HIVE_CONF_DIR=str(tmp_path / "hadoop")),
    ):
        assert configured.value(over(place.path)) == "2"
    configured.answers(f"INSERT OVERWRITE LOCAL DIRECTORY '{tmp_path}/out' SELECT sum(n) FROM u")
    assert [file.read_text() for file in (tmp_path / "out").iterdir()] == ["3\n"]


def test_standby_and_dead_name_nodes_are_passed_over(place, hdfs):
    with serve(place.dipper, {"hive.server2.enable.doAs": "false"}) as server, sessions(server) as connect:
        ann = connect("ann")
        assert ann("SELECT sum(n) FROM u") == [(3,)]
        hdfs.order("activate", 1)
        try:
            assert ann("INSERT INTO u VALUES (4, 1); SELECT sum(n) FROM u") == [(7,)]
            dead = {"dfs.namenode.http-address.lake.nn0": f"localhost:{free_ports(1)[0]}"}
            assert place.dipper.given(dead).value("SELECT sum(n) FROM u") == "7"
            said = place.dipper.given(HASTY | {"dfs.ha.namenodes.lake": "nn0"}).error("SELECT * FROM u")
            assert re.search("cannot list hdfs://lake/.*the name node at http://localhost:.*StandbyException", said)
        finally:
            hdfs.order("activate", 0)
        assert ann("SELECT sum(n) FROM u") == [(7,)]


def test_lost_answers_are_asked_for_again(place):
    with HttpProxy(losing_first_answers()) as proxy:
        place.dipper.given(HASTY, **proxy.environment).answers("UPDATE u SET n = n + 10")
    assert place.rows("u") == [(11, 1), (12, 2)]


@pytest.mark.parametrize(
    "reply", [Reply(404, b"Not here"), Reply(200, b"{}"), Reply(200, b"<html/>"), Reply(503), None]
)
def test_failed_listing_is_no_empty_table(place, reply):
    with HttpProxy(lambda request: reply if "LISTSTATUS" in request.url else request.send()) as proxy:
        for statement in "SELECT count(*) FROM u", "MSCK REPAIR TABLE u SYNC PARTITIONS":
            assert "cannot list hdfs://lake/" in place.dipper.given(HASTY, **proxy.environment).error(statement)
    assert place.dipper.value("SELECT count(*) FROM u") == "2"


def test_refusals_name_their_cause(place, dipper, hdfs):
    said = place.dipper.given(HADOOP_USER_NAME="bob").error("MSCK REPAIR TABLE u SYNC PARTITIONS")
    assert re.search("cannot list hdfs://lake/.*/u: .*Permission denied: user=bob", said)
    assert "needs the setting dfs.namenode.http-address.lake" in dipper.given({"dfs.nameservices": "lake"}).error(
        "SELECT * FROM u"
    )
    assert "web port" in place.dipper.given(HASTY).error(over(f"webhdfs://localhost:{hdfs.ports[0]}"))
    assert "names no cluster" in dipper.error(over("hdfs://"))


@pytest.mark.parametrize("cluster", ["hdfs", "secured_hdfs"])
def test_server_acts_for_each_user(dipper, request, cluster):
    place = HdfsPlace(dipper, request.getfixturevalue(cluster))
    place.cluster.order("reserve", place.path, "ann")
    with serve(place.dipper) as server, sessions(server) as connect:
        assert connect("ann")(f"{TABLE}; DELETE FROM u WHERE n = 1; SELECT n FROM u") == [(2,)]
        assert "Permission denied: user=bob" in denial(connect("bob"), "SELECT * FROM u")
    assert place.rows("u") == [(2, 2)]
    with serve(place.dipper, {"hive.server2.enable.doAs": "false"}) as server, sessions(server) as connect:
        assert "Permission denied: user=dipper" in denial(connect("ann"), "SELECT * FROM u")


def test_server_that_may_not_act_for_others_says_so(place):
    with serve(place.dipper.given(HADOOP_USER_NAME="plain")) as server, sessions(server) as connect:
        assert "hive.server2.enable.doAs" in denial(connect("ann"), "SELECT * FROM u")


def test_kerberos_by_keytab_or_ticket_and_with_tls(dipper, secured_hdfs, lake_kdc, tmp_path):
    place = HdfsPlace(dipper, secured_hdfs)
    place.dipper.answers(TABLE)
    assert place.dipper.value(over(f"swebhdfs://lake{place.path}")) == "2"
    assert (
        place.dipper.given({"dfs.http.policy": "HTTPS_ONLY"}).value("INSERT INTO u VALUES (4, 1); SELECT sum(n) FROM u")
        == "7"
    )
    assert "certificate" in place.dipper.given({"dipper.hdfs.ca.location": ""}).error(
        over(f"swebhdfs://lake{place.path}")
    )

    by_ticket = Dipper(dipper.program, dipper.home, secured_hdfs.settings, place.dipper.environment)
    assert "run kinit, or give a keytab in dipper.kerberos.keytab" in by_ticket.error("SELECT * FROM u")
    said = by_ticket.given({"hadoop.security.authentication": "simple"}).error("SELECT * FROM u")
    assert "set hadoop.security.authentication to kerberos" in said
    lake_kdc.run("kinit", "-c", tmp_path / "tickets", "-kt", lake_kdc.folder / "dipper.keytab", "dipper")
    assert by_ticket.given(KRB5CCNAME=str(tmp_path / "tickets")).value("SELECT sum(n) FROM u") == "7"
