// From a buffer to the return address
// Question: buf holds 256 bytes, so why is RET more than 260 bytes above it?
// Watch the padding and SFP between them, and find where argv[1] lies.
#include <stdio.h>
#include <string.h>

void vuln(const char *text)
{
    char buf[256];

    strcpy(buf, text);
    puts(buf);
}

int main(int argc, char **argv)
{
    vuln(argc > 1 ? argv[1] : "give me an argument");
    return 0;
}
