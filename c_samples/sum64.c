// Arguments in registers, and the red zone
// Watch at 64 bits, with --syntax att: 1 and 2 travel in edi and esi, and
// land at -4(%rbp) and -8(%rbp), below rsp. 3 comes back in eax.

int sum(int a, int b)
{
    return a + b;
}

int main(void)
{
    int c = sum(1, 2);
    return c;
}
