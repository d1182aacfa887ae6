/* The sequences that are made from a name with numbers in it. */
#pragma once

#include "lib/method/sequence.h"

enum { MAX_ADDS = 10000000, MAX_LOOP_COUNT = 255 };

/* delay:N is a chain of adds between fences, which is N longer than in its control, delay:0. */
uint32_t delay_size(uint32_t adds);
struct code delay_code(uint32_t adds, uint8_t *room);
/* bhb:OxI is bhb-long with other counts, and has its size. */
struct code bhb_code(uint32_t outer, uint32_t inner, uint8_t *room);
