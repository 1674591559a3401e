#include <stdio.h>
#include <string.h>

enum { SIDE = 202, FAR = 1000000 };
static char town[SIDE * SIDE];
static int steps[2][SIDE * SIDE], todo[SIDE * SIDE];

static void search(int *to, char start) {
    const int moves[] = {1, -1, SIDE, -SIDE};
    int head = 0, tail = 0;
    for (int cell = 0; cell < SIDE * SIDE; cell++) {
        to[cell] = town[cell] == start ? 0 : FAR;
        if (town[cell] == start) todo[tail++] = cell;
    }
    while (head < tail) {
        int cell = todo[head++];
        for (int i = 0; i < 4; i++) {
            int next = cell + moves[i];
            if (town[next] && town[next] != '#' && to[next] == FAR) to[next] = to[cell] + 1, todo[tail++] = next;
        }
    }
}

int main(void) {
    for (int n, m; scanf("%d %d", &n, &m) == 2;) {
        memset(town, 0, sizeof town);
        for (int row = 1; row <= n; row++) scanf("%s", town + row * SIDE + 1);
        search(steps[0], 'Y');
        search(steps[1], 'M');
        int best = FAR;
        for (int cell = 0; cell < SIDE * SIDE; cell++)
            if (town[cell] == '@' && steps[0][cell] + steps[1][cell] < best) best = steps[0][cell] + steps[1][cell];
        printf("%d\n", best * 11);
    }
}
