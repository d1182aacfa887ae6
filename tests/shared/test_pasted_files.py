"""Files as users bring them. Each has a right value, or a refusal that names the cause."""
import json
import os
import re
import socket
import subprocess
from pathlib import Path

import pytest

from common import FIXTURES, assert_fits_mail, checked, holds, run, vmm, wait_for
from test_imports import ARRIVES_AS, RESULT, fio, read, runs

VMEXIT = {"cpuid": [2000], "vmcall": [1914]}
VALUES = {
    "stress/patch.txt": {**VMEXIT, "inl": [15662]}, "stress/syslog-times.txt": VMEXIT, "stress/clock-times.txt": VMEXIT,
    "stress/iso-times.txt": VMEXIT,
    "stress/numbers-after-a-blank-line.txt": {"unnamed": [1000, 1010, 1020]},
    "stress/numbers-under-a-title.txt": {"unnamed": [1000, 1010, 1020]},
    "stress/fio-stonewall.json": {"j/read": [499.5005, 500.4995]},
    "stress/fio-3-status-reports.json": {"j/read": [499.7501]},
    "stress/fio-5-status-reports.json": {"j/read": [500]},
    "reports/iperf3-udp-reverse-3.9.json": {"udp/reverse": [1e9]},
    "reports/fio-stonewall.json": {"disk/read": [40000, 41000, 42000]},
    "reports/fio-two-guests.json": {"vda/read": [50000, 80000]},
    "reports/fio-status-stonewall.json": {"rd/read": [50000], "wr/write": [30000]},
    "reports/fio-status-startdelay.json": {"late/read": [7000]},
    "reports/vmexit-uniq.txt": {"cpuid": [1200] * 2 + [1210] * 5 + [1220] * 3},
    "reports/vmexit-grep.txt": {"cpuid": [1300, 1310, 1320]}, "reports/vmexit-one-unlisted.txt": {"wbinvd": [2500]},
    "reports/fio-text.txt": {"vda/read": [187000]}, "reports/iperf3-text.txt": {"tcp": [9.22e9]},
}


@pytest.mark.slow
@pytest.mark.parametrize("form", ARRIVES_AS)
@pytest.mark.parametrize("name", VALUES)
def test_right_value_however_it_arrives(tmp_path, name, form):
    assert runs(read(tmp_path, ARRIVES_AS[form]((FIXTURES / name).read_text()))) == VALUES[name]


SIDES = ["vanilla", "upstream", "baseline", "both", "onoff", "head", "diff", "prose"]


@pytest.mark.parametrize("name, words", [
    *((f"stress/two-sides-{name}.txt", "both sides") for name in SIDES), ("reports/vmexit-headings.txt", "both sides"),
    ("stress/numbers-with-fractions.txt", "line 1"), ("stress/json-cut-among-whole.json", "cut or damaged"),
    ("reports/perf-stat.txt", "--rates"),
    ("reports/perf-kvm-ns.txt", "perf kvm stat"), ("reports/firecracker-metrics.json", "Firecracker")])
def test_refusal_names_the_cause(name, words):
    checked("report", FIXTURES / name).refused(2, name, words)


BOOT = ("qemu-system-x86_64 -smp 1 -kernel vmexit.flat # -initrd /tmp/tmp.{}\n"
        "enabling apic\ncpuid {}\nnewtest 7\nEXIT: STATUS=1\n")


@pytest.mark.parametrize("text, expected", [
    ("Linux 6.12\nrun 1\ncpuid 1000\nmake 4\n", {"cpuid": [1000]}),
    ("Based on v6.12:\nNew run on a quiet host:\ncpuid 1000\ncpuid 1010\nRegards\n2026\n", {"cpuid": [1000, 1010]}),
    (BOOT.format("a", 1000) + BOOT.format("b", 1010), {"cpuid": [1000, 1010], "newtest": [7, 7]}),
    ("     1\tcpuid 1000\n     2\tcpuid 1010\n", {"cpuid": [1000, 1010]}),
    ("a1.log:9:mmio-no-eventfd:pci-mem 5\na2.log:9:mmio-no-eventfd:pci-mem 6\n", {"mmio-no-eventfd:pci-mem": [5, 6]}),
    ("| test | cycles |\n|---|---|\n| cpuid | 1000 |\n", {"cpuid": [1000]}),
    ("test,cycles\ncpuid,1000\n", {"cpuid": [1000]}),
    ("syscall 120\nsyscall 122\n", {"syscall": [120, 122]}),
], ids=lambda value: str(value)[:20])
def test_vmexit_grammar(tmp_path, text, expected):
    assert runs(read(tmp_path, text)) == expected


@pytest.mark.parametrize("text, words", [
    ("before.log:cpuid 1000\nafter.log:cpuid 3000\n", "both sides"),
    ("Old:\n" + (FIXTURES / "reports/fio-text.txt").read_text() + "New:\n"
     + (FIXTURES / "reports/fio-text.txt").read_text(), "both sides"),
    ("Old:\n[  5] 0.00-2.04 sec 2.19 GBytes 9.22 Gbits/sec receiver\n"
     "New:\n[  5] 0.00-2.04 sec 1 GBytes 4 Gbits/sec receiver\n", "both sides"),
    ((FIXTURES / "reports/fio-text.txt").read_text().split("Run status")[0], "cut short"),
    ((FIXTURES / "reports/iperf3-text.txt").read_text().split("- - -")[0], "cut short"),
    ((FIXTURES / "reports/iperf3-text.txt").read_text().replace("9.22", "9,22"), "line 9"),
    (RESULT.read_text() + "cpuid 1000\n", "both JSON and another kind"),
    ("3;fio-3.33;job;0;0;1024\n", "--output-format=json"),
    ("Client connecting to 192.0.2.1, TCP port 5001\n[ 3] 0.0-10.0 sec 1 GBytes 941 Mbits/sec\n", "iperf3 --json"),
], ids=lambda value: str(value)[:20])
def test_what_could_be_misread_is_refused(tmp_path, text, words):
    read(tmp_path, text).refused(2, words)


def test_our_own_json_is_never_decoded_as_mail(tmp_path):
    record = {**json.loads(RESULT.read_text()), "command": ["--seed=0912", "a\xa0b"], "host": {"backend": "vmx"}}
    assert holds(read(tmp_path, json.dumps(record, ensure_ascii=False)).record, record)


def test_a_boot_that_a_reset_cut_is_left_out():
    done = checked("report", FIXTURES / "stress/serial-reset-then-whole.log", "--format=json")
    assert done.record["kind"] == "standalone" and "1 of the log's boots" in done.errors


def compare(*words):
    return checked("compare", *words, "--format=json", cwd=FIXTURES)


def test_full_output_counts_each_test_once():
    done = compare("reports/iperf3-full-output-old.json", "--vs", "reports/iperf3-full-output-new.json")
    (row,) = done.rows
    assert (done.status, row["old_runs"], row["new_runs"], row["verdict"]) == (0, 3, 3, "indistinguishable")


def test_differing_job_options_are_said_and_never_pooled(tmp_path):
    (row,) = compare("stress/fio-4k.json", "--vs", "stress/fio-64k.json").rows
    assert re.search("bs=4096.*bs=65536", row["differences"][0])
    both = "".join((FIXTURES / f"stress/fio-{size}.json").read_text() for size in ("4k", "64k"))
    assert [row["results"] for row in read(tmp_path, both).rows] == [1, 1]


@pytest.mark.parametrize("name", ["fio-two-runs.json", "fio-two-runs-reversed.json"])
def test_runs_that_overlap_in_time_are_two_and_their_limits_keep_them_apart(name):
    rows = checked("report", FIXTURES / "stress" / name, "--format=json").rows
    assert {row["options"].split()[4]: row["runs"]["rate"] for row in rows} == {
        "rate_iops=500": [500], "rate_iops=700": [699.3007]}


@pytest.mark.parametrize("name, old, new, shown", [
    ("fio-read.json", '"size" : "1M"', '"size" : "1M", "hipri" : "1"', "hipri=1"),
    ("fio-read.json", '"filename" : "data"', '"filename" : "/dev/vdb"', "files=#2"),
    ("fio-read.txt", "iodepth=1", "\niodepth=8", "iodepth=8"),
    ("iperf3-tcp.json", '"tos":\t0', '"tos":\t32', "tos=32"),
    ("iperf3-tcp.json", '"host":\t"127.0.0.1"', '"host":\t"192.0.2.1"', "server=#2"),
    ("iperf3-tcp.txt", "host 127.0.0.1", "host 192.0.2.1", "server=#2")])
def test_any_printed_setting_keeps_runs_apart(tmp_path, name, old, new, shown):
    text = (FIXTURES / "recorded" / name).read_text()
    done = read(tmp_path, text + text.replace(old, new))
    assert [shown in row.get("options", "") for row in done.rows] == [False, True]
    assert "192.0" not in done.out and "vdb" not in done.out


@pytest.mark.full
@pytest.mark.parametrize("both", ["0", "1", "both"])
def test_real_fio_adds_up_however_it_groups_directions(tmp_path, both):
    text = fio(tmp_path, "--rw=randrw", "--runtime=50ms", f"--unified_rw_reporting={both}", "--output-format=normal")
    assert set(runs(read(tmp_path, text))) >= ({"job/mixed"} if both == "1" else {"job/read", "job/write"})


def test_streams_in_a_coarse_unit_need_not_add_up_exactly(tmp_path):
    lines = [f"[{name}] 0.00-1.00 sec 1 MBytes {rate} Gbits/sec receiver\n"
             for name, rate in [("  5", "0.01"), ("  7", "0.01"), ("SUM", "0.03")]]
    assert runs(read(tmp_path, "".join(lines))) == {"tcp/2-streams": [3e7]}


@pytest.mark.parametrize("name, line", [("fio-read.txt", 6), ("iperf3-tcp.txt", 4), ("perf-cpus.txt", 3)])
def test_a_strange_line_within_a_document_is_refused_by_number(tmp_path, name, line):
    lines = (FIXTURES / "recorded" / name).read_text().splitlines(True)
    (tmp_path / "in").write_text("".join([*lines[:line - 1], "And with the patch\n", *lines[line - 1:]]))
    command = ("estimate", RESULT) if "perf-" in name else ("report",)
    checked(*command, tmp_path / "in").refused(2, f"line {line}: 'And with the patch' stands within")


def test_titles_are_kept_apart_and_can_be_compared(tmp_path):
    for title in "a", "b":
        (tmp_path / title).write_text(re.sub("(?m)^", f"{title}:  ",
                                             (FIXTURES / "reports/iperf3-text.txt").read_text()))
    assert set(runs(read(tmp_path, (tmp_path / "a").read_text() + "\n" + (tmp_path / "b").read_text()))) == {"tcp [a]",
                                                                                                             "tcp [b]"}
    assert compare(tmp_path / "a", "--vs", tmp_path / "b").rows[0]["differences"] == ["title: a -> b"]


def test_the_cover_letters_table(tmp_path):
    for side, factor in ("off", 1), ("ibpb", 0.875), ("bhb", 0.962):
        (tmp_path / side).write_text("".join(
            f"[  5] 0.00-2.04 sec 2 GBytes {rate * factor:.2f} Gbits/sec receiver\n[ ID]\n"
            for rate in (20, 20.1, 19.9)))
    text = checked("compare", "off", "--vs", "ibpb", "--vs", "bhb", "--labels=off,ibpb,bhb", cwd=tmp_path).out
    assert re.search(r"off +20.0G +3\nibpb +17.5G +3 +-12.5 \+-\S+ +slower\nbhb +19.2G +3 +-3.8 \+-\S+ +slower", text)
    assert_fits_mail(text)


def rate_of(path, *options):
    done = checked("estimate", RESULT, f"--rates={path}", "--format=json", *options)
    return done.record["exit_rate"], done.record["upper_bound"]


def snapshot(time, count):
    return f"{time}\nDomain: 'web'\n" + "".join(f"  vcpu.{n}.exits.sum={9 * count}\n  vcpu.{n}.fpu_reload.sum={count}\n"
                                                for n in (0, 1))


RATES = {name: (FIXTURES / name).read_text() for name in (
    "stress/kvm_stat-two-headers.csv", "stress/kvm_stat-clock-change.csv", "stress/kvm_stat-in-journal.log",
    "reports/kvm_stat-appended.csv",
    "reports/kvm_stat-prose.txt", "reports/perf-stat.txt", "reports/firecracker-metrics.json")}
RATES.update({
    "german perf": RATES["reports/perf-stat.txt"].translate(str.maketrans(",.", ".,")),
    "french perf": RATES["reports/perf-stat.txt"].replace(",", " ").replace(".", ","),
    "perf intervals": "  1.000000000  1,000  kvm:kvm_userspace_exit\n  3.000000000  125,000  kvm:kvm_userspace_exit\n",
    "autumn": "timestamp,kvm_userspace_exit\n" + "".join(f"2026-10-25 {time},7\n"
                                                         for time in ("02:59:58", "02:59:59", "02:00:00", "02:00:01")),
    "domstats": snapshot(1766671200, 500) + snapshot(1766671210, 5500),
    "domstats by date": snapshot("Fri Dec 25 14:00:00 UTC 2026", 500) + snapshot("Fri Dec 25 14:00:10 UTC 2026", 5500),
})


@pytest.mark.slow
@pytest.mark.parametrize("form", ARRIVES_AS)
@pytest.mark.parametrize("name, rate", zip(RATES, [50000, 50000, 5000, 30000, 25000, 42000, 6000, 42000, 42000, 42000,
                                                   7, 1000, 1000]))
def test_exit_rates(tmp_path, name, rate, form):
    content = ARRIVES_AS[form](RATES[name])
    (tmp_path / "in").write_bytes(content if isinstance(content, bytes) else content.encode())
    assert rate_of(tmp_path / "in") == (rate, "prose" in name)


def test_a_cut_log_and_a_gap():
    assert rate_of(FIXTURES / "stress/kvm_stat-last-line-cut.csv") == (50000, False)
    assert "gaps of 86397 s" in checked("estimate", RESULT, FIXTURES / "reports/kvm_stat-appended.csv").said


@pytest.mark.parametrize("text, words", [
    ((FIXTURES / "reports/kvm_stat-before-after.txt").read_text(), "both sides"),
    ((FIXTURES / "reports/perf-kvm-ns.txt").read_text(), "--total-rate"),
    ("420000,,kvm:kvm_userspace_exit,80000000000,100.00,,\n", "--time=SECONDS"),
    (RATES["reports/perf-stat.txt"].replace("userspace_exit", "userspace_exit:u"), "as root"),
    (snapshot("", 1) + snapshot("", 2), "date +%s"),
    (snapshot(1766671200, 500) + snapshot(1766671210, 5), "restarted"),
], ids=lambda value: str(value)[:20])
def test_rates_that_could_be_misread_are_refused(tmp_path, text, words):
    (tmp_path / "in").write_text(text)
    checked("estimate", RESULT, f"--rates={tmp_path}/in").refused(2, words)


@pytest.mark.full
def test_real_fio_reads_the_same_from_text_and_json(tmp_path):
    both = fio(tmp_path, "--rw=randrw", "--numjobs=2", "--runtime=300ms", "--output-format=normal,json")
    start, end = both.index("{\n"), both.rindex("\n}\n") + 3
    from_json = runs(read(tmp_path, both[start:end]))
    assert set(from_json) == {"job/read", "job/write"}
    assert runs(read(tmp_path, both[:start] + both[end:])) == {name: pytest.approx(value) for name,
                                                               value in from_json.items()}


@pytest.mark.full
def test_real_fio_text_with_status_reports_is_one_run(tmp_path):
    text = fio(tmp_path, "--rw=randread", "--runtime=2200ms", "--status-interval=1", "--output-format=normal")
    assert text.count("groupid") > 1 and [len(found) for found in runs(read(tmp_path, text + text)).values()] == [2]


@pytest.mark.full
@pytest.mark.parametrize("options", [[], ["-u", "-P2"], ["-fM", "-P3", "-V"], ["-R"], ["--bidir"]])
def test_real_iperf3_reads_the_same_from_text_and_json(tmp_path, options):
    """One test has two reports: the client's in text, and the server's in JSON."""
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = str(free.getsockname()[1])
    client = ["iperf3", "-c", "127.0.0.1", "-p", port, "-t", "1", "-b", "200M", *options]
    # Only a receiver knows its rate, so where the client receives, it is the one that speaks JSON.
    in_json = ["--json"] if "-R" not in options else []
    with subprocess.Popen(["iperf3", "-s", "-1", "-B", "127.0.0.1", "-p", port, *in_json], stdout=subprocess.PIPE,
                          text=True) as server:
        listening = f":{int(port):04X} 00000000:0000 0A"
        wait_for(lambda: listening in Path("/proc/net/tcp").read_text())
        done = run(*client)
        other = server.communicate(timeout=20)[0]
    from_text = runs(read(tmp_path, done.out))
    assert len(from_text) == 1 + ("--bidir" in options)
    if "-R" in options:
        assert from_text == {"tcp/reverse": [1e6 * float(re.search(r"([\d.]+) Mbits/sec +receiver", done.out)[1])]}
        return
    (name, (rate,)), *_ = from_text.items()
    assert json.loads(other)["end"]["sum_received"]["bits_per_second"] == pytest.approx(rate, rel=0.006)
    if "--bidir" not in options:
        assert runs(read(tmp_path, other)) == {name: [pytest.approx(rate, rel=0.006)]}


@pytest.mark.full
@pytest.mark.parametrize("intervals", [[], ["-I", "100"]])
def test_real_perf_reads_the_same_in_every_form(tmp_path, intervals):
    """Page faults stand in for the tracepoint. One recording is printed as text, CSV and JSON."""
    if run("perf", "stat", "-e", "page-faults:k", "true").status:
        pytest.skip("perf may not count in the kernel here")
    events = "software/config=2,name=kvm_userspace_exit/,duration_time"
    for form in [], ["-x,"], ["-x;"], ["-j"]:
        text = run("perf", "stat", "-e", events, *intervals, *form, "sh", "-c", "sleep 0.25",
                   env={"LC_ALL": "C"}).errors
        count = sum(int(found) for found in re.findall(r'(\d+)(?:\.0+"[^\n]*"|[ ,;]+)kvm_userspace_exit', text))
        nanoseconds = sum(int(found) for found in re.findall(r'(\d+)(?:\.0+", "unit" : "|[ ,;])ns', text))
        (tmp_path / "in").write_text(text)
        assert count and rate_of(tmp_path / "in")[0] == pytest.approx(count / nanoseconds * 1e9, rel=0.001)


def test_images_that_are_not_ours(tmp_path):
    os.mkfifo(tmp_path / "fifo.elf")
    vmm(tmp_path / "fifo.elf").refused(2, "FIFO")
    run("sh", "-c", f"nasm -f elf32 {FIXTURES}/reports/multiboot1.asm -o m.o && ld -m elf_i386 m.o -o m.flat",
        cwd=tmp_path)
    vmm(tmp_path / "m.flat").refused(2, "Multiboot 1", "QEMU")


def test_a_barrier_on_every_exit_is_seen_without_a_vmscape_file():
    done = vmm("doctor", "--verbose", env={"EXITBENCH_ROOT": str(FIXTURES / "reports/host-srso")})
    assert "IBPB on VMEXIT" in done.said and re.search("VMSCAPE +unknown", done.out)


def test_save_follows_a_dangling_link_and_refuses_a_dash(tmp_path):
    (tmp_path / "link").symlink_to("target")
    assert checked("report", RESULT, "--save=link", cwd=tmp_path).status == 0
    assert (tmp_path / "link").is_symlink() and json.loads((tmp_path / "target").read_text())["results"]
    checked("report", RESULT, "--save=-", cwd=tmp_path).refused(2, "--format=json")


@pytest.mark.slow
def test_a_name_that_is_not_utf8_can_be_repeated(tmp_path):
    name = os.fsdecode(b"caf\xe9.S")
    (tmp_path / name).write_text("ret\n")
    assert "caf$'\\xe9'.S" in vmm("verify", f"--mitigation={name}", "--verbose", cwd=tmp_path).out


def test_a_cpu_outside_the_affinity_is_remarked():
    first, *others = sorted(os.sched_getaffinity(0))
    if not others:
        pytest.skip("it needs two CPUs")
    assert "overrides" in vmm("doctor", f"--cpu={others[0]}",
                              preexec_fn=lambda: os.sched_setaffinity(0, {first})).said


def test_a_last_line_without_its_end_is_kept_or_said_to_be_left_out(tmp_path):
    whole = FIXTURES / "imports/kvm_stat.log"
    (tmp_path / "pasted.log").write_text(whole.read_text().rstrip())
    assert rate_of(tmp_path / "pasted.log") == (10000, False)
    assert "looks cut short" in checked("estimate", RESULT, FIXTURES / "stress/kvm_stat-last-line-cut.csv").said


@pytest.mark.parametrize("text, words", [
    ("timestamp,kvm_userspace_exit\n2026-01-05 10:00:00,7E+00\n2026-01-05 10:00:01,9E+04\n", "'7E+00' is not a count"),
    ("kvm_userspace_exit,timestamp\n5,2026-01-05 10:00:00\n9,2026-01-05 10:00:01\n", "moved columns")])
def test_a_spreadsheets_changes_are_named(tmp_path, text, words):
    (tmp_path / "log.csv").write_text(text)
    checked("estimate", RESULT, f"--rates={tmp_path}/log.csv").refused(2, words)


@pytest.mark.parametrize("word", ["VM-EXIT", "kvm_exit", "halt_exits", "exitbench: "])
def test_a_mail_may_mention_another_tool(tmp_path, word):
    assert runs(read(tmp_path, f"The {word} cost:\ncpuid 1200\n")) == {"cpuid": [1200]}
