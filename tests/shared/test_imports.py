"""Other tools' output, as they write it and as it arrives."""
import json
import quopri
import socket
import subprocess

import pytest

from common import FIXTURES, checked, holds, run

VMEXIT = (FIXTURES / "imports/vmexit.txt").read_text()
RESULT = FIXTURES / "results/v1-measure.json"


def read(folder, content):
    (folder / "in").write_bytes(content if isinstance(content, bytes) else content.encode())
    return checked("report", folder / "in", "--format=json")


def runs(done):
    return {row.get("workload", row["exit"]): next(iter(row["runs"].values())) if "runs" in row else row["status"]
            for row in done.rows}


ARRIVES_AS = {
    "written": lambda text: text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "quoted": lambda text: "On Monday, someone wrote:\n" + "".join(f"> > {line}\n" for line in text.splitlines()),
    "quoted-printable": lambda text: quopri.encodestring(text.replace("\n", " \n").encode()),
    "fenced": lambda text: f"Results:\n```\n{text}```\n",
    "no final newline": lambda text: text.rstrip(),
}


@pytest.mark.parametrize("form", ARRIVES_AS)
def test_vmexit(tmp_path, form):
    assert runs(read(tmp_path, ARRIVES_AS[form](VMEXIT))) == {
        "cpuid": [2000, 2010], "vmcall": [1914, 1920], "inl": [15662, 15700], "outl-to-kernel": [2230, 2240],
        "ipi": "unavailable", "ipi-halt": [9120, 9140], "ple-round-robin": [14, 16],
        "mmio-no-eventfd:pci-mem": [26835, 26845]}


@pytest.mark.parametrize("form", ARRIVES_AS)
def test_saved_result(tmp_path, form):
    assert holds(read(tmp_path, ARRIVES_AS[form](RESULT.read_text())).record, json.loads(RESULT.read_text()))


@pytest.mark.parametrize("text, expected", [
    ("BEFORE: vmcall 1539\nBEFORE: vmcall 1559\n", {"vmcall": [1539, 1559]}),
    ("[ 3.21] cpuid: 2000 cycles\nAverage: 7 cycles\n", {"cpuid": [2000]}),
    ("2026\n2030\n", {"unnamed": [2026, 2030]}),
])
def test_vmexit_in_prose(tmp_path, text, expected):
    assert runs(read(tmp_path, text)) == expected


@pytest.mark.parametrize("text, words", [
    ("BEFORE: vmcall 1539\nAFTER: vmcall 1400\n", "both sides"),
    ("Without the patch:\ncpuid 2000\nWith the patch:\ncpuid 1932\n", "both sides"),
    ("> cpuid 2000\nI get:\ncpuid 1932\n", "line 3: figures stand at two levels"),
    ("cpuid 2000 1932 +3.4%\n", "line 1"),
    ("vmcall 1914\ncpuid 2,000\n", "line 2"),
    ("cpuid 2.000\n", "line 1"),
    ("cpuid 2000\ncpuid 20", "cut short"),
    ("Dear list,\nversion 2\nthanks\n", "no line of it is a result"),
    (b"\x1f\x8b\x08\x00 anything", "compressed"),
    ((FIXTURES / "imports/kvm_stat.csv").read_text(), "--rates"),
    (RESULT.read_text().replace('"version": 1', '"version": 2'), 'field "version": it has result format 2'),
    (RESULT.read_text()[:3000], "cut short"),
    (RESULT.read_text()[3000:], "check that it is the right file"),
    (RESULT.read_text().replace('"status": "ok"', '"status": "fine"', 1), "results[0].status"),
    (RESULT.read_text().replace('"value": ', '"value": "x", "was": ', 1), "results[0].cycles"),
    ('{"a":\n' + "[" * 100000, "line 2: the JSON nests deeper than the limit of 64"),
    (b" " * (33 << 20), "limit of 32 MiB"),
    ('{"event":"start","data":{}}\n', "cut short"),
    ((FIXTURES / "imports/iperf3-old-udp.json").read_text().replace("UDP", "UPD"), "test_start.protocol"),
], ids=lambda value: str(value)[:24])
def test_refused_with_file_and_place(tmp_path, text, words):
    read(tmp_path, text).refused(2, f"{tmp_path}/in", words)


@pytest.mark.parametrize("name, expected", [
    ("fio-short.json", {"full": "failed", "rand/read": [2001]}),
    ("iperf3-old-udp.json", {"udp": [pytest.approx(952e6)]}),
    ("iperf3-stream.json", {"tcp/2-streams/reverse": [940e6]}),
    ("iperf3-repeated-keys.json", {"tcp/bidir-forward": [900], "tcp/bidir-reverse": [400]}),
])
def test_forms_of_other_versions(name, expected):
    assert runs(checked("report", FIXTURES / "imports" / name, "--format=json")) == expected


def fio(folder, *options):
    done = run("fio", "--name=job", f"--filename={folder}/data", "--size=1M", "--time_based", "--output-format=json",
               *options)
    assert done.status == 0, done.errors
    return done.out


@pytest.mark.full
def test_real_fio(tmp_path):
    first, second = (fio(tmp_path, "--rw=randrw", "--numjobs=2", "--iodepth=4", "--runtime=200ms") for _ in range(2))
    jobs = [json.loads(text[text.index("{"):])["jobs"] for text in (first, second)]
    assert runs(read(tmp_path, first + second)) == {
        f"job/{way}": [pytest.approx(sum(job[way]["iops"] for job in run)) for run in jobs] for way in ("read",
                                                                                                        "write")}


@pytest.mark.full
def test_real_fio_status_reports_are_one_run(tmp_path):
    text = fio(tmp_path, "--rw=randread", "--runtime=2500ms", "--status-interval=1")
    assert text.count('"fio version"') > 1
    last = json.loads(text[text.rindex('{\n  "fio version"'):])
    assert runs(read(tmp_path, text)) == {"job/read": [pytest.approx(last["jobs"][0]["read"]["iops"])]}


@pytest.mark.full
@pytest.mark.parametrize("options, keys", [
    ([], {"tcp": "sum_received"}), (["-u"], {"udp": "sum_received"}), (["-R"], {"tcp/reverse": "sum_received"}),
    (["--bidir"], {"tcp/bidir-forward": "sum_received", "tcp/bidir-reverse": "sum_received_bidir_reverse"})])
def test_real_iperf3(tmp_path, options, keys):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = str(free.getsockname()[1])
    server = subprocess.Popen(["iperf3", "-s", "-1", "-B", "127.0.0.1", "-p", port, "--forceflush"],
                              stdout=subprocess.PIPE, text=True)
    try:
        assert any("listening" in line for line in server.stdout)
        text = run("iperf3", "-c", "127.0.0.1", "-p", port, "-t", "1", "-b", "20M", "--json", *options).out
    finally:
        server.kill()
        server.wait()
    end = json.loads(text)["end"]
    assert runs(read(tmp_path, text)) == {name: [pytest.approx(end[key]["bits_per_second"])] for name,
                                          key in keys.items()}
