// An unset local inherits an earlier call's bytes
// Question: login never sets code, so which bytes of the input does it hold?
// Watch welcome's frame be released, and login's be built in the same place.
#include <stdio.h>
#include <unistd.h>

void welcome(void)
{
    char name[32] = "";

    read(0, name, sizeof name - 1);
    printf("welcome, %s\n", name);
}

void login(void)
{
    int code;

    printf("code is %#x\n", code);
}

int main(void)
{
    welcome();
    login();
    return 0;
}
