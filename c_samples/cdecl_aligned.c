// Two arguments are 8 bytes, so why add esp, 0x10?
// Watch at 32 bits: SUM calls printf, so main pads its call to 16 bytes
// with sub esp, 8. main also realigns its own frame, through ecx.
#include <stdio.h>

int SUM(int a, int b)
{
    int c = a + b;
    printf("%d\n", c);
    return c;
}

int main(void)
{
    int test = SUM(1, 2);
    return 0;
}
