// Which %N$ of a printf reaches the buffer
// Question: for which N does the input AAAA%N$x print 41414141?
// Watch it at both widths, then again with no symbols: --cflags=-s.
#include <stdio.h>

void echo(void)
{
    char buf[64] = "";

    fgets(buf, sizeof buf, stdin);
    printf(buf);
}

int main(void)
{
    echo();
    return 0;
}
