// The distance between two arrays
// Question: how many bytes lie from the start of name to the start of role?
// Watch fgets, which is allowed more than name holds, write on into role.
#include <stdio.h>

void greet(void)
{
    char role[10] = "guest";
    char name[10] = "";

    fgets(name, 20, stdin);
    printf("role: %s\n", role);
}

int main(void)
{
    greet();
    return 0;
}
