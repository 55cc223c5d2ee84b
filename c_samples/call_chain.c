// Nested calls, and what a finished frame leaves behind
// Watch each call push the next instruction's address, and each SFP point
// at the one before. A finished frame is released, not erased: until later
// sets its local, that slot still holds the 0x1111 that first put there.

int third(void)
{
    int three = 0x3333;
    return three;
}

int second(void)
{
    int two = 0x2222;
    return two + third();
}

int first(void)
{
    int one = 0x1111;
    return one + second();
}

int later(void)
{
    int four = 0x4444;
    return four;
}

int main(void)
{
    first();
    later();
    return 0;
}
