/* The 16550 serial ports: the one that the options or ACPI name, or else COM1 and COM2. */
#include "guest/standalone/console.h"

enum { DATA = 0, INTERRUPTS = 1, FIFO = 2, LINE_CONTROL = 3, MODEM_CONTROL = 4, LINE_STATUS = 5 };
enum {
    COM1 = 0x3f8,
    COM2 = 0x2f8,
    FASTEST_BAUD = 115200,
    DIVISOR_LATCH = 0x80,
    EIGHT_N_ONE = 3,
    READY = 0x20
};

static struct uart {
    uint32_t address; /* 0: none */
    uint32_t stride;  /* of its registers in memory; 0 for ports */
} uarts[2];

static uint8_t get(struct uart uart, uint32_t index)
{
    uintptr_t at = uart.address + index * uart.stride;

    if (!uart.stride)
        return in8((uint16_t)(uart.address + index));
    return uart.stride == 4 ? (uint8_t) * (volatile uint32_t *)at : *(volatile uint8_t *)at;
}

static void put(struct uart uart, uint32_t index, uint8_t value)
{
    uintptr_t at = uart.address + index * uart.stride;

    if (!uart.stride)
        out8((uint16_t)(uart.address + index), value);
    else if (uart.stride == 4)
        *(volatile uint32_t *)at = value;
    else
        *(volatile uint8_t *)at = value;
}

/* From the Serial Port Console Redirection table. A speed of 0 means that it stays as it is. */
static bool find_by_acpi(uint64_t *baud)
{
    enum {
        TYPE = 36,
        SPACE = 40,
        WIDTH = 41,
        ADDRESS = 44,
        SPEED = 58,
        IN_MEMORY = 0,
        BY_ADDRESS = 0x12
    };
    static const uint32_t speeds[] = {[3] = 9600, [4] = 19200, [6] = 57600, [7] = 115200};
    const uint8_t *table = acpi_table("SPCR", SPEED + 1);

    if (!table || (table[TYPE] > 1 && table[TYPE] != BY_ADDRESS) || !word_at(table + ADDRESS) ||
        word_at(table + ADDRESS + 4))
        return false;
    uarts[0].address = word_at(table + ADDRESS);
    if (table[SPACE] == IN_MEMORY)
        uarts[0].stride = table[WIDTH] == 32 ? 4 : 1;
    /* Only the PC's own ports are sure to have the usual clock. */
    *baud = table[SPEED] < COUNT(speeds) && !uarts[0].stride ? speeds[table[SPEED]] : 0;
    return true;
}

static void start(struct uart *uart, uint64_t baud)
{
    /* Nothing is written to a port until it has answered like a UART. */
    if (uart->address && get(*uart, LINE_STATUS) == 0xff)
        uart->address = 0;
    if (!uart->address)
        return;
    if (baud) {
        put(*uart, LINE_CONTROL, DIVISOR_LATCH);
        put(*uart, DATA, (uint8_t)(FASTEST_BAUD / baud));
        put(*uart, INTERRUPTS, (uint8_t)(FASTEST_BAUD / baud >> 8));
    }
    put(*uart, LINE_CONTROL, EIGHT_N_ONE);
    put(*uart, INTERRUPTS, 0);
    put(*uart, FIFO, 1);
    put(*uart, MODEM_CONTROL, 3);
}

bool serial_open(const char *line)
{
    uint64_t port = COM1, baud = FASTEST_BAUD;
    bool is_named = option_find(line, "serial") != NULL;

    if (!option_number(line, "serial", &port) || port > UINT16_MAX)
        return false;
    if (is_named || !find_by_acpi(&baud)) {
        uarts[0].address = (uint32_t)port;
        uarts[1].address = is_named ? 0 : COM2;
    }
    if (option_find(line, "baud") &&
        (!option_number(line, "baud", &baud) || baud < 300 || baud > FASTEST_BAUD))
        return false;
    start(&uarts[0], baud);
    start(&uarts[1], baud);
    return true;
}

static void write_byte(char c)
{
    for (struct uart *uart = uarts; uart < uarts + COUNT(uarts); uart++) {
        /* A stuck port must not cost us the screen. */
        for (uint32_t tries = 0; uart->address && !(get(*uart, LINE_STATUS) & READY); tries++)
            if (tries == 1000000)
                uart->address = 0;
        if (uart->address)
            put(*uart, DATA, (uint8_t)c);
    }
}

void serial_write(const char *text)
{
    for (; *text; text++) {
        if (*text == '\n')
            write_byte('\r');
        write_byte(*text);
    }
}

void serial_describe(char *text, size_t size)
{
    uint64_t first = uarts[0].address, second = uarts[1].address;

    if (first && second)
        format_into(text, size, "The log went to serial ports 0x%lx and 0x%lx.", first, second);
    else if (first | second)
        format_into(text, size, "The log went to serial port 0x%lx.", first | second);
    else
        format_into(text, size, "There is no serial port.");
}
