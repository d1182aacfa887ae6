/* The host's checks of the guest's data must be able to fail. */
#include "tests/unit/unit.h"

#include <arpa/inet.h>
#include <unistd.h>

#include "bench/qemu/machine/machine.h"
#include "lib/base/child.h"

TEST(a_wrong_byte_on_disk_is_found)
{
    struct io_case what = {.workload = &(struct workload){"disk-read", "", DEVICE_DISK},
                           .vcpus = 1};
    struct devices backends = {0};
    assert_int_equal(disks_open(&backends, &what), STATUS_OK);
    assert_int_equal(disks_check(&backends, &what), STATUS_OK);

    struct io_case writing = {.workload = &(struct workload){"disk-write", "", DEVICE_DISK},
                              .vcpus = 1};
    assert_int_equal(disks_check(&backends, &writing), STATUS_FAILED);
    assert_non_null(strstr(error_text(), "none of vCPU 0's writes"));

    assert_int_equal(pwrite(backends.file[0], "x", 1, 7 * IO_BLOCK_SIZE + 999), 1);
    assert_int_equal(disks_check(&backends, &what), STATUS_FAILED);
    assert_non_null(strstr(error_text(), "block 7 "));
}

TEST(a_wrong_byte_in_a_packet_is_found)
{
    uint64_t words[IO_PAYLOAD_SIZE / 8];
    struct devices backends = {0};
    int pair[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_DGRAM, 0, pair), 0);
    backends.receiver = pair[0];
    io_fill(words, COUNT(words));
    words[0] = words[COUNT(words) - 1] = io_tag(2, true);
    assert_true(write_all(pair[1], words, sizeof(words)));
    while (!backends.received)
        assert_int_equal(network_receive(&backends, seconds_now() + 0.01), STATUS_OK);
    assert_int_equal(backends.received_from[2], 1);
    words[40]++;
    assert_true(write_all(pair[1], words, sizeof(words)));
    assert_int_equal(network_receive(&backends, seconds_now() + 30), STATUS_FAILED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wrong_byte_on_disk_is_found),
        cmocka_unit_test(a_wrong_byte_in_a_packet_is_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
