/* Output with no operating system: the serial port and the screen. */
#pragma once

#include "guest/platform/platform.h"

void console_open(const struct boot_info *boot);

/*
 * Formats know %s, %lu, %ld, %lx and a width, which '-' turns to the left and '0' pads with zeros.
 * print() goes to both outputs, and log_record() as a checksummed record to the serial port alone.
 */
void print(const char *format, ...) PRINTF(1, 2);
void print_serial(const char *format, ...) PRINTF(1, 2);
void log_record(const char *format, ...) PRINTF(1, 2);
void format_into(char *buffer, size_t size, const char *format, ...) PRINTF(3, 4);

/* screen.c */
void screen_open(const struct boot_info *boot);
/* Returns how many lines it has. */
uint32_t screen_clear(void);
void screen_put(char c);
