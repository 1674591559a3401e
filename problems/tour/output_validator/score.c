// Called as `score INPUT ANSWER FEEDBACK/ < OUTPUT`. Exits with 42 to accept and 43 to reject.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST = 1000 };
static int n;
static double x[MOST + 1], y[MOST + 1];

// The length of the route in a file, or -1 if it is not a round trip.
static double length(FILE *file) {
    int order[MOST], seen[MOST + 1] = {0};
    char word[16], *end;
    for (int i = 0; i < n; i++) {
        if (fscanf(file, "%15s", word) != 1) return -1;
        long town = strtol(word, &end, 10);
        if (*end || town < 1 || town > n || seen[town]++) return -1;
        order[i] = (int)town;
    }
    if (fscanf(file, "%15s", word) == 1) return -1;
    double total = 0;
    for (int i = 0; i < n; i++) total += hypot(x[order[i]] - x[order[(i + 1) % n]], y[order[i]] - y[order[(i + 1) % n]]);
    return total;
}

static FILE *feedback(const char *folder, const char *name) {
    char path[4096];
    snprintf(path, sizeof path, "%s%s", folder, name);
    return fopen(path, "w");
}

int main(int count, char **arguments) {
    FILE *input = count > 3 ? fopen(arguments[1], "r") : NULL;
    if (!input || fscanf(input, "%d", &n) != 1 || n < 3 || n > MOST) return 1;
    for (int town = 1; town <= n; town++)
        if (fscanf(input, "%lf %lf", &x[town], &y[town]) != 2) return 1;
    double best = length(fopen(arguments[2], "r")), found = length(stdin);
    if (best < 0) return 1;
    FILE *message = feedback(arguments[3], "teammessage.txt");
    if (found < 0) {
        fprintf(message, "the route must hold each of 1 to %d once\n", n);
        return 43;
    }
    fprintf(message, "the route's length is %.1f\n", found);
    fprintf(feedback(arguments[3], "score_multiplier.txt"), "%.4f\n", found <= best ? 1 : pow(best / found, 2));
    return 42;
}
