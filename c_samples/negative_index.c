// A negative index, read a byte at a time
// Question: each '<' steps back one byte; how many of them reach check?
// Watch a write go below text, since only the upper bound is tested.
#include <stdio.h>
#include <unistd.h>

void edit(void)
{
    int index = 0;
    char text[16];
    char check[4] = "old";
    char key;

    while (read(0, &key, 1) == 1 && key != '\n') {
        if (key == '<')
            index--;
        else if (index < 16)
            text[index++] = key;
    }
    printf("check is %.4s\n", check);
}

int main(void)
{
    edit();
    return 0;
}
