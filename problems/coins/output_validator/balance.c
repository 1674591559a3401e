// Called as `balance INPUT ANSWER FEEDBACK/`, and joined to the submission by its standard streams.
#include <stdio.h>

static const char *folder;

static int reject(const char *why) {
    char path[4096];
    snprintf(path, sizeof path, "%steammessage.txt", folder);
    fputs(why, fopen(path, "w"));
    return 43;
}

int main(int count, char **arguments) {
    long n, heavy, a, b, k;
    char kind;
    if (count < 4 || fscanf(fopen(arguments[1], "r"), "%ld %ld", &n, &heavy) != 2) return 1;
    folder = arguments[3];
    printf("%ld\n", n);
    for (int weighings = 0; fflush(stdout), scanf(" %c", &kind) == 1; weighings++) {
        if (kind == '!') return scanf("%9ld", &a) == 1 && a == heavy ? 42 : reject("that is not the heavy coin");
        if (weighings == 13) return reject("more than 13 weighings");
        if (kind != '?' || scanf("%9ld %9ld %9ld", &a, &b, &k) != 3) return reject("expected `? a b k` or `! c`");
        if (k < 1 || a < 1 || b < 1 || a + k - 1 > n || b + k - 1 > n || (a < b + k && b < a + k))
            return reject("the two runs of coins must exist and must not overlap");
        puts(a <= heavy && heavy < a + k ? "left" : b <= heavy && heavy < b + k ? "right" : "even");
    }
    return reject("the program ended without naming a coin");
}
