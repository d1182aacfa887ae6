/*
 * The lines that the standalone guest prints on the serial port: "@eb3 NUMBER TEXT *CRC". The
 * number shows a lost line, and the CRC-32 of everything before " *" a damaged one.
 */
#pragma once

#include "lib/method/base.h"

#define LOG_MARK "@eb"
enum { LOG_VERSION = 3 };

/* The image and the reader of its log each check the counts, and give this reason. */
#define COUNTS_OFF_PLAN "the counts of iterations and mitigation runs disagree with the plan"

static inline uint32_t log_checksum(const char *text, size_t length)
{
    uint32_t crc = UINT32_MAX;
    for (size_t i = 0; i < length; i++) {
        crc ^= (uint8_t)text[i];
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
    }
    return ~crc;
}
