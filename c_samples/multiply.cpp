// A C++ call: arguments pushed right to left
// Watch 5 go on the stack before 3, and c become 15.
// The 64-bit build passes both in registers instead.

int MultiplyBy(int a, int b)
{
    int c = a * b;
    return c;
}

int main()
{
    int result = MultiplyBy(3, 5);
    return 0;
}
