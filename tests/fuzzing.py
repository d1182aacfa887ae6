"""Seeds and runs the fuzzers. As a program: fuzzing.py SECONDS [TARGET...]."""
import json
import re
import subprocess
import sys
from pathlib import Path

TOP = Path(__file__).resolve().parent.parent
FIXTURES = TOP / "tests/fixtures"
TARGETS = ["elf", "object", "json", "serial", "imports", "rates", "source"]


def seeds(target, scratch):
    if target == "elf":
        return [(TOP / "guest.elf").read_bytes()]
    if target == "object":
        subprocess.run(["cc", "-c", "-include", TOP / "bench/assemble/kernel_macros.inc",
                        "-x", "assembler-with-cpp", "-o", scratch / "seed.o", "-"], check=True,
                       input=re.sub(rb"(ANNOTATE|UNWIND|EXPORT|STACK|#include)[^;\n]*", b"",
                                    (FIXTURES / "sequences/kernel_style.S").read_bytes()))
        return [(scratch / "seed.o").read_bytes()]
    if target == "json":
        return [json.dumps(json.loads(path.read_text()), separators=(",", ":")).encode()
                for path in sorted(FIXTURES.glob("results/*.json"))]
    if target == "serial":
        logs = [path.read_bytes() for path in sorted(FIXTURES.glob("serial*.log"))]
        return logs + [b"\n".join(re.findall(rb"@eb\d \d+ (.*) \*", log)) for log in logs]
    patterns = {"imports": ["imports/*", "*/*.txt", "*/fio*", "*/iperf*"], "source": ["*/*.[Ss]"],
                "rates": ["*/kvm_stat*", "*/*.csv", "*/perf*", "*/firecracker*", "*/domstats*"]}
    return [path.read_bytes() for pattern in patterns[target] for path in sorted(FIXTURES.glob(pattern))]


def fuzz(target, scratch, *limits):
    corpus = scratch / "corpus"
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds(target, scratch)):
        (corpus / f"seed{number}").write_bytes(seed)
    return subprocess.run([TOP / "build/fuzzers" / target, "-timeout=20", f"-artifact_prefix={scratch}/", *limits,
                           corpus], capture_output=True, text=True, errors="replace")


if __name__ == "__main__":
    for name in sys.argv[2:] or TARGETS:
        done = fuzz(name, TOP / "build/fuzz-work" / name, f"-max_total_time={sys.argv[1]}")
        print(name, "\n".join(done.stderr.splitlines()[-40 if done.returncode else -2:]), flush=True)
        if done.returncode:
            sys.exit(1)
