#include <stdio.h>

int main(void) {
    int first = 1, count;
    char reply[8];
    scanf("%d", &count);
    while (count > 1) {
        int pan = (count + 2) / 3;
        printf("? %d %d %d\n", first, first + pan, pan);
        fflush(stdout);
        scanf("%7s", reply);
        if (reply[0] == 'e') first += 2 * pan, count -= 2 * pan;
        else first += reply[0] == 'r' ? pan : 0, count = pan;
    }
    printf("! %d\n", first);
    return 0;
}
