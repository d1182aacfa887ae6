/* The few helpers that every layer uses, with or without a C library. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define BIT(n) (1ULL << (n))
#define LEAST(a, b) ((a) < (b) ? (a) : (b))
#define MOST(a, b) ((a) > (b) ? (a) : (b))
#define UNUSED __attribute__((unused))
#define PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

/*
 * Files register what they define in a linker section, so that adding one touches no other file.
 * The section holds pointers, because a sanitiser pads structures and would break its stride.
 */
#define REGISTER(type, section_name, object)                                                       \
    static const type *const object##_registered __attribute__((used, section(#section_name))) =   \
        &object
#define REGISTRY(type, section_name, start, end)                                                   \
    extern const type *const start[] __asm__("__start_" #section_name);                            \
    extern const type *const end[] __asm__("__stop_" #section_name)

/* alignment is a power of two. */
static inline uint64_t align_up(uint64_t value, uint64_t alignment)
{
    return (value + alignment - 1) & ~(alignment - 1);
}
