"""Warnings and counts that must reach the answer."""
import json
import socket
import threading

from common import checked, slow, vmm
from test_estimate import command, costs, watch  # noqa: F401


def test_a_wrap_that_gives_only_the_rate_keeps_its_warnings(command):  # noqa: F811
    wrapped = costs("wrap", "io", ibpb=1, more={"none": {"exits_per_second": 40000}})
    wrapped.update(warnings=["The host was busy."], functional_only=True)
    record = command("estimate", "c", "--rates=w", c=costs(ibpb=4000), w=wrapped).record
    assert "w: The host was busy." in record["warnings"] and record["functional_only"]


def test_the_hosts_that_are_left_out_and_not_named_are_counted(command):  # noqa: F811
    files = {"c": costs(ibpb=4000), "w": watch(1000), **{f"other{i}": watch(1000, model=85) for i in range(23)}}
    warnings = command("estimate", *files, **files).record["warnings"]
    assert sum(warning.startswith("Left out: ") for warning in warnings) == 20
    assert "Left out for the same reason: 3 more of the hosts." in warnings


def serve_qmp(server):
    with server.accept()[0] as connection, connection.makefile("rw") as file:
        print('{"QMP": {}}', file=file, flush=True)
        for line in file:
            vcpus = [{"stats": [{"name": "fpu_reload", "value": 1}]}]
            print(json.dumps({"return": vcpus if "stats" in line else {}}), file=file, flush=True)


@slow
def test_explain_says_that_a_socket_was_left_out(tmp_path):
    with socket.socket(socket.AF_UNIX) as first, socket.socket(socket.AF_UNIX) as second:
        for name, server in ("a", first), ("b", second):
            server.bind(str(tmp_path / name))
            server.listen()
            threading.Thread(target=serve_qmp, args=[server], daemon=True).start()
        record = checked("explain", "--qmp=a,b", "--time=0.2", "--format=json", cwd=tmp_path).record
    assert any(warning.startswith("The socket b is left out") for warning in record["warnings"])


VIRSH = """#!/bin/sh
read calls < calls
echo $((calls + 1)) > calls
printf "Domain: 'a'\\n  state.state=1\\n"
[ $calls = 1 ] || { echo "  vcpu.0.fpu_reload.sum=$((100 * calls))"; echo $((100 * calls)) > last; }
"""


def test_a_domain_that_is_busy_for_one_sample_loses_no_exits(tmp_path):
    (tmp_path / "calls").write_text("0\n")
    (tmp_path / "virsh").write_text(VIRSH)
    (tmp_path / "virsh").chmod(0o755)
    (row,) = vmm("watch", "--domain=a", "--time=1", "--format=json", cwd=tmp_path, env={"PATH": str(tmp_path)}).rows
    assert row["user_exits"] == int((tmp_path / "last").read_text()) and "note" not in row
