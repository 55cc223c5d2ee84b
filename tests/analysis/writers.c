// Each via_ function overflows its buffer as far as RET in its own way, and leaves by longjmp.
// Each that reads standard input takes one line of LINE bytes, the newline included.
#include <ctype.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#define LINE 160
#define KEEP __attribute__((noinline))
#define VIA(name, body) KEEP void via_##name(void) { char buf[24]; body; leave(buf); }

char *gets(char *);
static jmp_buf back;
static char global[LINE + 1], **arguments;
static volatile int most = LINE;

KEEP void leave(char *buf) { __asm__ volatile("" ::"r"(buf) : "memory"); longjmp(back, 1); }
KEEP char *line(void) { return fgets(global, sizeof global, stdin); }
KEEP void copy(volatile char *to, const char *from) { while ((*to++ = *from++)); }

VIA(read, read(0, buf, most))
VIA(bytes, static int n; for (n = 0; n < most; n++) read(0, buf + n, 1))
VIA(gets, gets(buf))
VIA(fgets, fgets(buf, most + 1, stdin))
VIA(fread, fread(buf, 1, most, stdin))
VIA(scanf, static char first[9]; scanf("%5s%s%*c", first, buf))
VIA(sscanf, sscanf(line(), "%*3c%[^\n]", buf))
VIA(strcpy, strcpy(buf, line() + 2))
VIA(strcat, strcpy(buf, "id="); strcat(buf, line()))
VIA(memcpy, memcpy(buf, line(), most))
VIA(sprintf, sprintf(buf, "%d:%.2s%5s%s", most, global, "x", line()))
VIA(heap, strcpy(buf, strdup(line())))
VIA(getline, static char *text; static size_t size; getline(&text, &size, stdin); strcpy(buf, text))
VIA(loop, copy(buf, line()))
VIA(getchar, static int c; static volatile char *p; for (p = buf; (c = getchar()) != '\n';) *p++ = tolower(c))
VIA(argument, strcpy(buf, arguments[1]))
VIA(walked, copy(buf, arguments[2]))
VIA(environment, strcpy(buf, getenv("GREETING")))

KEEP void spaced(void (*via)(void)) {
    char room[2 * LINE];
    __asm__ volatile("" ::"r"(room) : "memory");
    if (!setjmp(back)) via();
}

int main(int argc, char **argv) {
    static void (*const all[])(void) = {
        via_read, via_bytes, via_gets, via_fgets, via_fread, via_scanf, via_sscanf, via_strcpy, via_strcat,
        via_memcpy, via_sprintf, via_heap, via_getline, via_loop, via_getchar, via_argument, via_walked,
        via_environment,
    };
    arguments = argv;
    for (int n = 0; n < sizeof all / sizeof *all; n++) spaced(all[n]);
    return 0;
}
