"""The sources of a watch that need no root: QMP and libvirt."""
import json
import socket
import threading

from common import checked, slow, vmm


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
