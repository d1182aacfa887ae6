"""Other tools' runs are pooled only if their settings are alike."""
import pytest

from common import FIXTURES, checked

FOLDER = FIXTURES / "gates"


def ask(*words, form="json", **options):
    return checked(*words, f"--format={form}", cwd=FOLDER, **options)


def test_a_log_and_the_pages_of_another_boot_are_not_mixed():
    text = (FIXTURES / "serial-2.log").read_text(errors="replace") + (FIXTURES / "recorded/qr-pages.txt").read_text()
    ask("report", "-", input=text).refused(2, "QR")


@pytest.mark.parametrize("name, rates", [("iperf3-two-ports.txt", [9e9, 2e9]), ("iperf3-two-lengths.txt", [9e9, 6e9])])
def test_runs_with_different_printed_settings_are_not_pooled(tmp_path, name, rates):
    whole = FIXTURES / "reports" / name
    for number, text in enumerate(whole.read_text().split("iperf Done.\n")[:2]):
        (tmp_path / str(number)).write_text(f"{text}iperf Done.\n")
    for files in [whole], [tmp_path / "0", tmp_path / "1"]:
        assert [row["rate"]["value"] for row in ask("report", *files).rows] == rates


def test_older_perf_has_its_shares_in_brackets():
    assert ask("estimate", "cost.json", f"--rates={FIXTURES}/reports/perf-brackets.txt").record["exit_rate"] == 30000


def test_fio_runs_that_differ_only_in_the_size_of_a_trim_are_not_pooled():
    rows = ask("report", FIXTURES / "reports/fio-two-trim-sizes.txt").rows
    assert [row["rate"]["value"] for row in rows] == [9000, 700]
