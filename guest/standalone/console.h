/* Output with no operating system: the serial port and the screen. */
#pragma once

#include <stdarg.h>

#include "guest/platform/platform.h"

void console_open(const struct boot_info *boot);

/*
 * Formats know %s, %lu, %ld, %lx and a width, which '-' turns to the left and '0' pads with zeros.
 * print() goes to both outputs, and log_record() as a checksummed record to the serial port alone.
 */
void print(const char *format, ...) PRINTF(1, 2);
void print_serial(const char *format, ...) PRINTF(1, 2);
void log_record(const char *format, ...) PRINTF(1, 2);

/* format.c */
void format_into(char *buffer, size_t size, const char *format, ...) PRINTF(3, 4);
void format_list(char *buffer, size_t size, const char *format, va_list arguments);
/* In a function whose last named parameter is format. */
#define FORMAT(buffer, size)                                                                       \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    format_list(buffer, size, format, arguments);                                                  \
    va_end(arguments)

/* Rises with each block and record, so that another core can tell that this one is alive. */
extern volatile uint64_t heartbeat;

/* serial.c. False if an option is bad. */
bool serial_open(const char *command_line);
void serial_write(const char *text);
/* A sentence on where the log goes. */
void serial_describe(char *text, size_t size);

/* qr.c */
void qr_add_record(const char *text);
/* 0 if there can be none, and then *why says so. */
uint32_t qr_pages(const char **why);
void qr_show(uint32_t page, uint64_t boot_id);

/* screen.c */
void screen_open(const struct boot_info *boot);
/* Returns how many lines it has. */
uint32_t screen_clear(void);
void screen_put(char c);
/* The side of the largest square below the first line of text, in pixels; 0 on a text screen. */
uint32_t screen_square(void);
/* Lights a part of that square. */
void screen_light(uint32_t x, uint32_t y, uint32_t side);
