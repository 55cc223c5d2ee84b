// A buffer in main, which has two RETs at 32 bits
// Question: which slot above buf does a long input damage first, and which
// one does main's ret really use? Watch the saved ecx, at 32 bits.
#include <stdio.h>
#include <unistd.h>

int main(void)
{
    char buf[32];

    printf("read %d bytes\n", (int)read(0, buf, 0x100));
    return 0;
}
