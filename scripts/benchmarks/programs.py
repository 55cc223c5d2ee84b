"""The programs that are measured. Each runs for ever, so that a step limit or an alarm decides its length."""

_MAIN = """
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
%s
int main(int count, char **words) {
    if (count > 1) alarm(atoi(words[1]));
    work();
}
"""

_FILLING = """
    int mix(int n) { return n * 31 + 7; }
    void work(void) {
        char buffer[%d];
        memset(buffer, 1, sizeof buffer);
        for (unsigned i = 0;; i++) buffer[i * 4099 %% sizeof buffer] = mix(i);
    }
"""
_DESCENDING = """
    int down(int n) { return n ? down(n - 1) + 1 : 0; }
    void work(void) { for (;;) down(%d); }
"""
_WORK = {
    "calls": """
        int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
        void work(void) { for (;;) fib(25); }
    """,
    "loops": """
        void work(void) {
            unsigned table[64] = {0};
            for (unsigned i = 0;; i++) table[i % 64] += i * i ^ table[(i + 7) % 64];
        }
    """,
    "library": """
        void work(void) {
            char text[32];
            for (int i = 0, sum = 0;; i++) {
                snprintf(text, sizeof text, "%d", i);
                sum += strlen(text) + atoi(text);
            }
        }
    """,
    "1 MB buffer": _FILLING % (1 << 20),
    "64-byte buffer": _FILLING % 64,
    "depth 10,000": _DESCENDING % 10_000,
    "depth 10": _DESCENDING % 10,
}
PROGRAMS = {name: _MAIN % work for name, work in _WORK.items()}
"""Given a number of seconds as its argument, each sets an alarm before it calls `work`."""
