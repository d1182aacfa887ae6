/* The C library functions that the compiler and the QR library expect. */
#include <stddef.h>

void *memcpy(void *to, const void *from, size_t size);
void *memset(void *to, int byte, size_t size);
void *memmove(void *to, const void *from, size_t size);
char *strchr(const char *text, int c);
int strcmp(const char *a, const char *b);
size_t strlen(const char *text);

void *memcpy(void *to, const void *from, size_t size)
{
    void *cursor = to;
    __asm__ volatile("rep movsb" : "+D"(cursor), "+S"(from), "+c"(size) : : "memory");
    return to;
}

void *memset(void *to, int byte, size_t size)
{
    void *cursor = to;
    __asm__ volatile("rep stosb" : "+D"(cursor), "+c"(size) : "a"(byte) : "memory");
    return to;
}

int strcmp(const char *a, const char *b)
{
    for (; *a && *a == *b; a++)
        b++;
    return (unsigned char)*a - (unsigned char)*b;
}

size_t strlen(const char *text)
{
    size_t length = 0;

    while (text[length])
        length++;
    return length;
}

void *memmove(void *to, const void *from, size_t size)
{
    volatile char *target = to;

    if (to <= from)
        return memcpy(to, from, size);
    while (size--)
        target[size] = ((const char *)from)[size];
    return to;
}

char *strchr(const char *text, int c)
{
    while (*text && *text != c)
        text++;
    return *text == c ? (char *)text : NULL;
}
