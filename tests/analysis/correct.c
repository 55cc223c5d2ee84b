// Idioms that come close to the edge of an object without crossing it. Input: two lines, then 80 bytes.
#include <alloca.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#define KEEP __attribute__((noinline))

struct header { char magic[8]; int length; short kind; long sum; };
struct point { int x, y, z; };
struct node { long before; struct point at; char name[9]; };
volatile int sink, three = 3;

KEEP void use(const void *p) { sink += *(const char *)p; }
KEEP void fill(void *p, int n) { for (char *q = p; n--;) *q++ = 'x'; }
KEEP char *digits(char *end, unsigned n) { *--end = 0; do *--end = '0' + n % 10; while (n /= 10); return end; }
KEEP void outer(struct point *p) { ((struct node *)((char *)p - offsetof(struct node, at)))->before = 1; }
KEEP struct node make(int n) { struct node made = {n, {n, n, n}, "name"}; return made; }
KEEP int by_value(struct node n) { n.name[three] = 0; fill(&n, sizeof n); return n.at.y; }

KEEP void ends(void) {
    char a[16], b[16], c[16], *end = b + sizeof b;
    use(digits(a + sizeof a, 12)), use(digits(&c[16], 345));
    for (char *p = b; p != end; p++) *p = 1;
    while (end > b) *--end = 2;
    for (int i = 1; i <= three; i++) (b + 16)[-i] = 3, a[i - 1] = 4, *(c + i - 1) = 5;
    use(b), fill(a, 16), fill(b, 16), fill(c, 16);
}
KEEP void one_end(void) { char a[16], b[16]; fill(a, 1), fill(b, 1); use(digits(a + 16, 7)), use(digits(b + 16, 7)); }
KEEP void tables(void) {
    int a[4], b[4], *both[] = {a, b}, grid[3][3], counts[3] = {0};
    struct point points[3];
    struct node nodes[3];
    for (int n = 0; n < 2; n++) for (int i = 0; i <= three; i++) both[n][i] = i;
    for (int i = 0; i < three; i++) {
        grid[i][2 - i] = points[i].x = points[i].z = nodes[i].at.y = nodes[i].name[i] = i;
        points[2 - i].y = counts['a' + i - 97]++;
        nodes[i] = make(i), outer(&nodes[i].at);
    }
    for (int *p = a, *q = b; p < a + 4; p++) q[p - a] = *p;
    sink = a[3] + b[1] + grid[1][1] + points[2].z + by_value(nodes[1]);
    use(grid), use(points), use(counts);
}
KEEP void sized(int n) {
    char fixed[8], first[n], second[n + 20], *third = alloca(n);
    fill(first, n), memset(second, 0, n + 20), fill(third, n), fill(fixed, 8);
    for (int i = 0; i < n; i++) first[i] = third[i] = 0;
    use(first), use(second);
}
KEEP void scopes(int n) {
    { char small[40]; fill(small, 40); }
    { char large[90]; fill(large, 90); snprintf(large, sizeof large, "%089d", n); }
    use(&(struct node){1}), fill((char[50]){0}, 50);
}
KEEP void prints(const char *format, ...) {
    char text[32];
    va_list rest;
    va_start(rest, format), vsnprintf(text, sizeof text, format, rest), va_end(rest);
    use(text);
}
KEEP void line(void) { char text[64]; fgets(text, sizeof text, stdin); sink = atoi(text + 5); }
KEEP void cleared(void) {
    char text[300] = "", small[44] = "hello";
    fgets(text, sizeof text, stdin);
    strncpy(small, text, 43);
    if (text[0] == 'a' && text[7] && !strncmp(text + 4, "abcd", 4)) sink++;
    text[strlen(text) - 1] = 0;
    prints("%s %s", text + 2, small);
}
KEEP void records(void) {
    struct header h = {0}, g, k;
    struct stat status;
    fread(&h, sizeof h, 1, stdin);
    for (int i = 0; i < 2; i++) fread(&g, sizeof g, 1, stdin), sink = g.length++ + g.kind;
    memset(&k, 0, sizeof k), k.length = 1, use(&k), memcpy(&k, &h, 8 + 4 * !!three), fill(&k, sizeof k);
    stat("/", &status);
    sink = h.length + h.kind + k.length + status.st_size;
}
KEEP int order(const void *a, const void *b) { return *(int *)a - *(int *)b; }

int main(int argc, char **argv) {
    int numbers[3] = {3, 1, 2};
    ends(), one_end(), tables(), sized(three), sized(16), scopes(argc), line(), cleared(), records();
    qsort(numbers, 3, sizeof *numbers, order);
    for (char ***p = &argv; argc--;) ++*p;
    return 0;
}
