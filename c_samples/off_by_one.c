// A menu, and one byte too many
// Question: after choosing 1, how long must the note be for SFP to change?
// Watch the closing zero land on its low byte, and menu resume with a false
// frame pointer. The alarm does not end the run, however slowly you step.
#include <stdio.h>
#include <unistd.h>

int length;

// It calls nothing, so no padding lies between note and SFP.
void keep(const char *text)
{
    char note[32];

    for (length = 0; length < 32 && text[length] != '\n'; length++)
        note[length] = text[length];
    note[length] = 0;
}

void menu(void)
{
    static char line[64];

    while (puts("1) write a note  2) quit"), fgets(line, sizeof line, stdin)) {
        if (line[0] != '1' || !fgets(line, sizeof line, stdin))
            break;
        keep(line);
    }
}

int main(void)
{
    alarm(30);
    menu();
    return 0;
}
