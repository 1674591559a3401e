const FAR = 1e6;

function search(town, width, start) {
  const steps = new Int32Array(town.length).fill(FAR);
  const todo = [town.indexOf(start)];
  steps[todo[0]] = 0;
  for (const cell of todo) {
    for (const near of [cell + 1, cell - 1, cell + width, cell - width]) {
      if (town[near] !== "#" && steps[near] === FAR) {
        steps[near] = steps[cell] + 1;
        todo.push(near);
      }
    }
  }
  return steps;
}

const words = require("fs").readFileSync("/dev/stdin", "utf8").trim().split(/\s+/);
while (words.length > 0) {
  const [n, m] = words.splice(0, 2).map(Number);
  const edge = "#".repeat(m + 2);
  const town = edge + words.splice(0, n).join("#") + edge;
  const [fromY, fromM] = [search(town, m + 1, "Y"), search(town, m + 1, "M")];
  console.log(11 * fromY.reduce((best, y, cell) => (town[cell] === "@" ? Math.min(best, y + fromM[cell]) : best), FAR));
}
