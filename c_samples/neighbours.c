// An int and two pointers above a buffer
// Question: which bytes of the input land in check, message and action?
// Watch what each pointer points at, before and after the read.
#include <stdio.h>
#include <unistd.h>

void show(const char *message)
{
    puts(message);
}

void vuln(void)
{
    void (*action)(const char *) = show;
    const char *message = "nothing changed";
    int check = 0;
    char buf[20];

    read(0, buf, 48);
    if (check != 0)
        printf("check is %#x\n", check);
    action(message);
}

int main(void)
{
    vuln();
    return 0;
}
