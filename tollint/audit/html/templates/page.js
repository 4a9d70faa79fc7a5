"use strict";
// The page is whole without this script, which only sorts, searches and follows the address.

const ARCH = /^gfx[0-9a-f]+(:\S+)?$/i;
const TEST = /^[^\d.*:][^.*:]*\.[^.*]+$/;

const textOf = (node) => node.textContent.replace(/\s+/g, " ").trim().toLowerCase();

// Each rule is a tbody, which holds its row and its panel.
function enableSorting(table, rules) {
  const headers = [...table.tHead.rows[0].cells];
  headers.forEach((header, column) => {
    const button = document.createElement("button");
    button.append(...header.childNodes);
    header.append(button);
    button.addEventListener("click", () => {
      const { sort } = header.dataset;
      const ascending = header.ariaSort ? header.ariaSort === "descending" : sort !== "down";
      for (const other of headers) other.ariaSort = null;
      header.ariaSort = ascending ? "ascending" : "descending";
      const keyed = rules.map((rule) => rule.rows[0].cells[column]).map((cell) => [cell.dataset.key ?? textOf(cell), cell]);
      const compare = sort === "text" ? new Intl.Collator("en", { numeric: true }).compare : (a, b) => a - b;
      // What is unknown goes last in both directions.
      keyed.sort(([a], [b]) => (a === "") - (b === "") || (ascending ? compare(a, b) : compare(b, a)));
      table.append(...keyed.map(([, cell]) => cell.closest("tbody")));
    });
  });
}

// Gives a function that says whether a word of the search fits the rule.
function matcher(rule) {
  const text = [...rule.querySelectorAll(".engine, .rule, .why")].map(textOf).join(" ");
  const { filters, archs } = JSON.parse(rule.dataset.reach);
  return (word) => {
    const lower = word.toLowerCase();
    if (ARCH.test(word)) return !archs.length || archs.some((arch) => lower.includes(arch) || arch.startsWith(lower));
    if (!TEST.test(word)) return text.includes(lower);
    const bytes = String.fromCharCode(...new TextEncoder().encode(word));
    return filters.some(([source, flags]) => new RegExp(source, flags).test(bytes));
  };
}

function enableSearch(controls, rules) {
  const [search, kind, tally] = controls.querySelectorAll("input, select, output");
  const matchers = rules.map(matcher);
  const apply = () => {
    const words = search.value.split(/\s+/);
    rules.forEach((rule, index) => {
      const isOfKind = !kind.value || rule.dataset.kind === kind.value;
      rule.hidden = !isOfKind || !words.every(matchers[index]);
    });
    const subjects = words.filter((word) => ARCH.test(word) || TEST.test(word)).join(" and ");
    tally.value = `${rules.filter((rule) => !rule.hidden).length} of ${rules.length} shown`;
    if (subjects) tally.value += `: the rules that apply to ${subjects}`;
  };
  controls.addEventListener("input", apply);
  controls.hidden = false;
  apply();
  return () => {
    search.value = kind.value = "";
    apply();
  };
}

function enableChoosing(rules, clearSearch) {
  const gone = document.getElementById("gone");
  const choose = (rule) => {
    if (rule.hidden) clearSearch();
    rule.querySelector("input").checked = gone.hidden = true;
    history.replaceState(null, "", `#${rule.id}`);
    rule.scrollIntoView({ block: "nearest" });
  };
  const follow = () => {
    const id = location.hash.slice(1);
    if (!id) return;
    const rule = rules.find((one) => one.id === id) ?? rules.find((one) => one.dataset.former.split(" ").includes(id));
    gone.hidden = Boolean(rule ?? document.getElementById(id));
    if (rule) choose(rule);
    else gone.scrollIntoView();
  };
  for (const rule of rules) {
    // The arrow keys click a radio button too.
    rule.rows[0].addEventListener("click", (event) => {
      const isSelectingText = getSelection().type === "Range" && !event.target.matches("input");
      if (!isSelectingText && !event.target.closest("a, summary")) choose(rule);
    });
  }
  // Following a link to the current address fires no hashchange.
  addEventListener("click", (event) => event.target.href === location.href && follow());
  addEventListener("hashchange", follow);
  follow();
}

for (const table of document.querySelectorAll(".rules table")) {
  const rules = [...table.tBodies];
  enableSorting(table, rules);
  enableChoosing(rules, enableSearch(document.querySelector(".controls"), rules));
}
