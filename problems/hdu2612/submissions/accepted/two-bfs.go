package main

import (
	"bufio"
	"fmt"
	"os"
	"strings"
)

const far = 1000000

func search(town string, width int, start byte) []int {
	steps := make([]int, len(town))
	for cell := range steps {
		steps[cell] = far
	}
	todo := []int{strings.IndexByte(town, start)}
	steps[todo[0]] = 0
	for ; len(todo) > 0; todo = todo[1:] {
		cell := todo[0]
		for _, near := range [4]int{cell + 1, cell - 1, cell + width, cell - width} {
			if town[near] != '#' && steps[near] == far {
				steps[near] = steps[cell] + 1
				todo = append(todo, near)
			}
		}
	}
	return steps
}

func main() {
	in := bufio.NewReader(os.Stdin)
	for {
		var n, m int
		if _, err := fmt.Fscan(in, &n, &m); err != nil {
			return
		}
		rows := make([]string, n)
		for i := range rows {
			fmt.Fscan(in, &rows[i])
		}
		edge := strings.Repeat("#", m+2)
		town := edge + strings.Join(rows, "#") + edge
		fromY, fromM, best := search(town, m+1, 'Y'), search(town, m+1, 'M'), far
		for cell := range town {
			if town[cell] == '@' && fromY[cell]+fromM[cell] < best {
				best = fromY[cell] + fromM[cell]
			}
		}
		fmt.Println(best * 11)
	}
}
