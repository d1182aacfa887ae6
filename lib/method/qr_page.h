/*
 * A QR page is the text "EXITBENCH:FORMAT:BOOT:NUMBER:COUNT:DATA:CRC", in the characters that a QR
 * code packs best. The CRC-32 is that of all before its colon. DATA is base 32, and the pages' data
 * together are the log's records, a line each, as a row of 4-bit codes.
 */
#pragma once

#include "lib/method/log_record.h"

#define QR_MARK "EXITBENCH:"
#define QR_DIGITS "0123456789ABCDEFGHIJKLMNOPQRSTUV"

enum {
    QR_WORD = 14, /* the codes below it are words; after it, the next code is a further word */
    QR_BYTE = 15, /* the next two codes are a byte, the high half first */
    QR_WORDS = QR_WORD + 16,
    QR_MOST_PAGES = 99,
    QR_PAGE_CODES = 2240, /* a multiple of 5, so that a page is whole base 32 digits */
};

/* The longer ones first where two could match. */
static inline const char *qr_word(uint32_t index)
{
    static const char *const words[QR_WORDS] = {
        "0",          "1",       "2",      "3",         "4",        "5",
        "6",          "7",       "8",      "9",         " ",        "-",
        "\nlaunch ",  "\npart ", "\nrow ", "\ncounts ", "\nexits ", "\nunavailable the CPU has no ",
        "\ncontrol ", "\n",      "e",      "t",         "a",        "i",
        "n",          "s",       "r",      "o",         "c",        "l"};

    return words[index];
}
