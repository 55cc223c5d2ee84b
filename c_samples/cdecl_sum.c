// One cdecl call, from its arguments to its clean-up
// Watch at 32 bits: b at ebp+12, a at ebp+8, RET, SFP, and c at ebp-4.
// SUM leaves its arguments on the stack, and main removes them.

int SUM(int a, int b)
{
    int c = a + b;
    return c;
}

int main(void)
{
    int test = SUM(1, 2);
    return 0;
}
