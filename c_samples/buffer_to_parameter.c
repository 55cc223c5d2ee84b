// From a buffer to a parameter
// Question: how far is key from buf, and what lies between them?
// Watch key sit above RET at 32 bits, and below buf, out of reach, at 64.
#include <stdio.h>
#include <unistd.h>

void vuln(int key)
{
    char buf[32];

    read(0, buf, 0x100);
    printf("key is %#x\n", key);
}

int main(void)
{
    vuln(0x11223344);
    return 0;
}
