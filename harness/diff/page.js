const list = document.getElementById("changes");
const changes = Array.from(list.children);
const [filter, order, alike, count] = ["filter", "order", "alike", "count"].map((id) => document.getElementById(id));

const ranks = {
  lines: () => 0,
  size: (change) => -Math.abs(change.dataset.growth),
  grew: (change) => -change.dataset.growth,
  shrank: (change) => +change.dataset.growth,
};

function sort() {
  const rank = ranks[order.value];
  changes.slice().sort((one, other) => rank(one) - rank(other)).forEach((change) => list.append(change));
}

function sift() {
  const words = filter.value.toLowerCase().split(/\s+/);
  for (const change of changes) {
    const title = change.firstElementChild.textContent.toLowerCase();
    change.hidden = !words.every((word) => title.includes(word)) || (!alike.checked && "alike" in change.dataset);
  }
  count.textContent = `${changes.filter((change) => !change.hidden).length} of ${changes.length}`;
}

order.addEventListener("change", sort);
filter.addEventListener("input", sift);
alike.addEventListener("change", sift);
sift();
