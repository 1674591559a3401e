import sys


def search(town, width, start):
    steps = {town.index(start): 0}
    todo = list(steps)
    for cell in todo:
        for near in (cell + 1, cell - 1, cell + width, cell - width):
            if town[near] != "#" and near not in steps:
                steps[near] = steps[cell] + 1
                todo.append(near)
    return steps


words = iter(sys.stdin.read().split())
for n in words:
    width = int(next(words)) + 1
    town = "#" * width + "".join(next(words) + "#" for _ in range(int(n))) + "#" * width
    y, m = search(town, width, "Y"), search(town, width, "M")
    print(11 * min(y[cell] + m[cell] for cell in y if town[cell] == "@"))
