// A guard value between a buffer and RET
// Question: after how many bytes of input does guard change?
// Watch it beside the compiler's canary: --cflags=-fstack-protector-all.
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void vuln(void)
{
    long guard = 0x1234567;
    char buf[32];

    read(0, buf, 0x100);
    if (guard != 0x1234567) {
        puts("the guard changed");
        exit(1);
    }
    puts("the guard is intact");
}

int main(void)
{
    vuln();
    return 0;
}
