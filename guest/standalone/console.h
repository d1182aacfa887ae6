/* Output with no operating system: the serial port and the screen. */
#pragma once

#include "guest/platform/platform.h"

void console_open(const struct boot_info *boot);

/*
 * Formats know %s, %lu, %ld, %lx and a width, which '-' turns to the left and '0' pads with zeros.
 * The first goes to both outputs, the second as a checksummed record to the serial port alone.
 */
void print(const char *format, ...) PRINTF(1, 2);
void log_record(const char *format, ...) PRINTF(1, 2);
void format_into(char *buffer, size_t size, const char *format, ...) PRINTF(3, 4);

/* screen.c */
void screen_open(const struct boot_info *boot);
void screen_put(char c);
