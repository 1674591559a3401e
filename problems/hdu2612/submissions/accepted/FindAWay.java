import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Scanner;

public class FindAWay {
    static final int FAR = 1_000_000;

    static int[] search(String town, int width, char start) {
        int[] steps = new int[town.length()];
        Arrays.fill(steps, FAR);
        ArrayDeque<Integer> todo = new ArrayDeque<>();
        todo.add(town.indexOf(start));
        steps[todo.peek()] = 0;
        while (!todo.isEmpty()) {
            int cell = todo.poll();
            for (int near : new int[] {cell + 1, cell - 1, cell + width, cell - width}) {
                if (town.charAt(near) != '#' && steps[near] == FAR) {
                    steps[near] = steps[cell] + 1;
                    todo.add(near);
                }
            }
        }
        return steps;
    }

    public static void main(String[] arguments) {
        Scanner in = new Scanner(System.in);
        while (in.hasNext()) {
            int rows = in.nextInt(), width = in.nextInt() + 1;
            StringBuilder cells = new StringBuilder("#".repeat(width));
            for (int row = 0; row < rows; row++) cells.append(in.next()).append('#');
            String town = cells + "#".repeat(width);
            int[] y = search(town, width, 'Y'), m = search(town, width, 'M');
            int best = FAR;
            for (int cell = 0; cell < y.length; cell++)
                if (town.charAt(cell) == '@') best = Math.min(best, y[cell] + m[cell]);
            System.out.println(best * 11);
        }
    }
}
