/* Hands C constants to NASM: the Makefile turns these markers in an offsets.c into offsets.inc. */
#pragma once

#include <stddef.h>

#define EXPORT_AS(name, value) __asm__ volatile("\n#export " name " %P0" : : "n"((long)(value)))
#define EXPORT(constant) EXPORT_AS(#constant, constant)
#define EXPORT_FIELD(type, field) EXPORT_AS(#type "." #field, offsetof(struct type, field))
/* With the base symbol that NASM's istruc needs. */
#define EXPORT_SIZE(type)                                                                          \
    EXPORT_AS(#type, 0);                                                                           \
    EXPORT_AS(#type "_size", sizeof(struct type))

void export_constants(void);
