"""Each concern about a host appears just where it applies."""
from hosts import MITIGATED, VULNERABILITIES
from simulated import simulated

CPU = "sys/devices/system/cpu"
CLOCK = "sys/devices/system/clocksource/clocksource0/current_clocksource"
TRACING = "sys/kernel/tracing/events/kvm/enable"
CLEARS = "Mitigation: Clear CPU buffers"
V2 = f"{VULNERABILITIES}/spectre_v2: Mitigation: Enhanced / Automatic IBRS; "


def concerns(*changes, settings=""):
    found = simulated(f"cpus=4 {settings}", "doctor", changes=changes).rows
    return [concern for concern in found if concern["check"] not in ("root", "kvm")]


def test_a_host_at_the_edge_of_every_limit_has_none():
    assert concerns("proc/loadavg: 2.00 0 0", f"{CLOCK}: tsc", f"{TRACING}: 0") == []


def test_each_source_of_noise():
    found = concerns("proc/loadavg: 2.10 0 0", f"{CLOCK}: hpet", f"{TRACING}: X", f"{CPU}/smt/control: on",
                     f"{CPU}/cpu0/cpufreq/scaling_governor: powersave", f"{CPU}/intel_pstate/no_turbo: 0")
    assert {concern["check"]: concern["serious"] for concern in found} == {
        "load": False, "clocksource": False, "tracing": True, "smt": False, "governor": False, "turbo": False}


def test_doctor_tells_what_the_kernel_runs_on_vm_exits_even_without_kvm():
    words = {"vmscape": "has a barrier of its own", "mds": "on every VM exit and system call, so that is part",
             "mmio_stale_data": "with an assigned device.", "l1tf": "on exits to userspace, so that is part",
             "bhi": "on every VM exit, so that is part"}
    found = concerns(MITIGATED, V2 + "BHI: Vulnerable, KVM: SW loop", f"{VULNERABILITIES}/mds: {CLEARS}",
                     f"{VULNERABILITIES}/mmio_stale_data: {CLEARS}",
                     f"{VULNERABILITIES}/l1tf: Mitigation: PTE Inversion; VMX: conditional cache flushes",
                     settings="kvm=0")
    assert sorted(concern["check"] for concern in found) == sorted(words)
    for concern in found:
        assert not concern["serious"] and words[concern["check"]] in concern["detail"]


def test_a_clear_on_system_calls_alone():
    (found,) = concerns(V2 + "BHI: SW loop")
    assert "runs a BHB clear (for bhi) on every system call, so" in found["detail"]
