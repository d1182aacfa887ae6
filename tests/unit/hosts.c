/* What is read from a host's own files, on hosts that are described in a folder. */
#include "tests/unit/unit.h"

#include <fcntl.h>
#include <ftw.h>
#include <sys/stat.h>

#include "bench/measure/exits.h"
#include "bench/measure/launches.h"
#include "bench/measure/perf.h"
#include "bench/qemu/machine/machine.h"
#include "lib/method/profile.h"

static char root[] = "/tmp/exitbench-hosts-XXXXXX";

static void describe(const char *path, const char *text)
{
    const char *whole = textf("%s%s", root, path);

    for (const char *slash = whole + strlen(root); slash; slash = strchr(slash + 1, '/'))
        mkdir(textf("%.*s", (int)(slash - whole), whole), 0700);
    FILE *file = fopen(whole, "w");
    assert_true(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

/* Eight CPUs on four cores. */
static struct host with_siblings(bool adjacent)
{
    struct host host = {.root = root};

    for (size_t cpu = 0; cpu < 8; cpu++) {
        CPU_SET(cpu, &host.allowed);
        describe(textf("/sys/devices/system/cpu/cpu%zu/topology/thread_siblings_list", cpu),
                 adjacent ? textf("%zu-%zu\n", cpu / 2 * 2, cpu | 1)
                          : textf("%zu,%zu\n", cpu % 4, cpu | 4));
    }
    host.peers = host.allowed;
    return host;
}

TEST(each_vcpu_gets_a_core_whatever_the_numbering)
{
    struct host host = with_siblings(true);
    struct pinning two = cpus_plan(&host, 2), four = cpus_plan(&host, 4);

    assert_true(two.cpus[0] == 7 && two.cpus[1] == 5 && !two.shares_cores);
    assert_int_equal(*(uint8_t *)&two.rest, 0x0f);
    assert_true(four.cpus[2] == 3 && four.cpus[3] == 1 && four.shares_cores);
    assert_int_equal(*(uint8_t *)&four.rest, 0x55);
    host = with_siblings(false);
    two = cpus_plan(&host, 2);
    assert_true(two.cpus[0] == 7 && two.cpus[1] == 6 && !two.shares_cores);
    assert_int_equal(*(uint8_t *)&two.rest, 0x33);
}

TEST(a_tracepoints_fields_move_with_the_common_ones)
{
    struct host host = {.root = root};

    assert_int_equal(perf_field_offset(&host, "kvm:kvm_userspace_exit", "reason"), 0);
    for (size_t at = 8; at <= 12; at += 4) {
        describe("/sys/kernel/tracing/events/kvm/kvm_userspace_exit/format",
                 textf("format:\n\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"
                       "\tfield:__u32 reason;\toffset:%zu;\tsize:4;\tsigned:0;\n"
                       "\tfield:int errno;\toffset:%zu;\tsize:4;\tsigned:1;\n\n"
                       "print fmt: \"reason %%s (%%d)\", REC->errno\n",
                       at, at + 4));
        assert_int_equal(perf_field_offset(&host, "kvm:kvm_userspace_exit", "reason"), at);
        assert_int_equal(perf_field_offset(&host, "kvm:kvm_userspace_exit", "errno"), at + 4);
    }
}

TEST(a_counter_that_reads_as_empty_is_left_out)
{
    assert_int_equal(counter_check(open("/dev/zero", O_RDONLY)), STATUS_OK);
    assert_int_equal(counter_check(open("/dev/null", O_RDONLY)), STATUS_UNAVAILABLE);
}

/* Whether the probe is overruled, when it finds so many of 100 blocks busy. */
static bool overrules(struct host *host, int idle_ticks, uint64_t busy_blocks)
{
    struct sibling_check check = {0};

    describe("/proc/stat", "cpu4 10 0 10 500 0 0 0 0 0 0\n");
    sibling_begin(&check, host, 0);
    describe("/proc/stat",
             textf("cpu4 %d 0 10 %d 0 0 0 0 0 0\n", 110 - idle_ticks, 500 + idle_ticks));
    sibling_end(&check, 100, busy_blocks);
    return sibling_disagrees(&check);
}

TEST(the_siblings_idle_time_checks_the_probe)
{
    struct host host = with_siblings(false);

    host.core_probe = CORE_PROBE_NEEDLESS + 1;
    assert_false(overrules(&host, 98, 5));
    assert_false(overrules(&host, 2, 95));
    assert_true(overrules(&host, 98, 95));
    assert_true(overrules(&host, 2, 5));
    /* A guest's siblings need not be the host's. */
    host.nested = true;
    assert_false(overrules(&host, 98, 95));
}

TEST(helpers_stay_on_the_measured_cpus_node)
{
    struct host host = with_siblings(true);

    for (size_t cpu = 0; cpu < 4; cpu++)
        CPU_SET(cpu, &host.nearby);
    assert_int_equal(cpu_for_peer(&host, 0), 3);
    host.nearby = (cpu_set_t){{0xf0}};
    assert_int_equal(cpu_for_peer(&host, 4), 7);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

/* The first value is that of a real Emerald Rapids. Bit 28 is RFDS_CLEAR, and bit 5 is MDS_NO. */
TEST(the_boot_image_knows_where_verw_clears_nothing)
{
    struct cpu cpu = {.features = FEATURE_INTEL | FEATURE_VERW_CLEARS, .family = 6, .model = 0xcf};
    uint64_t immune = 0x0c28fdeb;

    assert_true(profile_for(&cpu, (struct firmware_state){.capabilities = immune}).verw_is_idle);
    assert_false(
        profile_for(&cpu, (struct firmware_state){.capabilities = immune | BIT(28)}).verw_is_idle);
    assert_false(
        profile_for(&cpu, (struct firmware_state){.capabilities = immune & ~BIT(5)}).verw_is_idle);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_vcpu_gets_a_core_whatever_the_numbering),
        cmocka_unit_test(a_tracepoints_fields_move_with_the_common_ones),
        cmocka_unit_test(the_siblings_idle_time_checks_the_probe),
        cmocka_unit_test(helpers_stay_on_the_measured_cpus_node),
        cmocka_unit_test(a_counter_that_reads_as_empty_is_left_out),
        cmocka_unit_test(the_boot_image_knows_where_verw_clears_nothing),
    };
    int failed = !mkdtemp(root) || cmocka_run_group_tests(tests, NULL, NULL);
    nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    return failed;
}
