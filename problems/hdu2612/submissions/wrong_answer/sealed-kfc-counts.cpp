// Wrong: a KFC that nobody reaches keeps the distance 0.
#include <bits/stdc++.h>
using namespace std;

const int FAR = 1e8;
int n, m;
string town[200];
int steps[2][200][200];

void search(int who, char start) {
    queue<pair<int, int>> todo;
    vector seen(n, vector<bool>(m));
    for (int r = 0; r < n; r++)
        for (int c = 0; c < m; c++) {
            steps[who][r][c] = 0;
            if (town[r][c] == start) todo.emplace(r, c), seen[r][c] = true, steps[who][r][c] = 0;
        }
    for (; !todo.empty(); todo.pop()) {
        auto [r, c] = todo.front();
        for (auto [y, x] : {pair{r + 1, c}, {r - 1, c}, {r, c + 1}, {r, c - 1}}) {
            if (y < 0 || y >= n || x < 0 || x >= m || seen[y][x] || town[y][x] == '#') continue;
            seen[y][x] = true;
            steps[who][y][x] = steps[who][r][c] + 1;
            todo.emplace(y, x);
        }
    }
}

int main() {
    while (cin >> n >> m) {
        for (int r = 0; r < n; r++) cin >> town[r];
        search(0, 'Y');
        search(1, 'M');
        int best = FAR;
        for (int r = 0; r < n; r++)
            for (int c = 0; c < m; c++)
                if (town[r][c] == '@') best = min(best, steps[0][r][c] + steps[1][r][c]);
        cout << best * 11 << '\n';
    }
}
