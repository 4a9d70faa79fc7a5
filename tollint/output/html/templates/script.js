"use strict";
// The page is whole without this script, which only sorts, filters and chooses.

const textOf = (node) => node.textContent.replace(/\s+/g, " ").trim().toLowerCase();

function enableSorting(table) {
  const body = table.tBodies[0];
  const rows = [...body.rows];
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
      const keyed = rows.map((row) => [row.cells[column].dataset.key ?? textOf(row.cells[column]), row]);
      const compare = sort === "text" ? new Intl.Collator("en", { numeric: true }).compare : (a, b) => a - b;
      // What is unknown goes last in both directions.
      keyed.sort(([a], [b]) => (a === "") - (b === "") || (ascending ? compare(a, b) : compare(b, a)));
      body.append(...keyed.map(([, row]) => row));
    });
  });
}

function enableFiltering(controls, rows) {
  const [search, kind, tally] = controls.querySelectorAll("input, select, output");
  const texts = rows.map((row) => [...row.querySelectorAll(".rule, .why")].map(textOf).join(" "));
  const apply = () => {
    const words = search.value.toLowerCase().split(/\s+/);
    rows.forEach((row, index) => {
      const isOfKind = !kind.value || row.dataset.kind === kind.value;
      row.hidden = !isOfKind || !words.every((word) => texts[index].includes(word));
    });
    tally.value = `${rows.filter((row) => !row.hidden).length} of ${rows.length} shown`;
  };
  controls.addEventListener("input", apply);
  controls.hidden = false;
  apply();
}

function enableChoosing(section, rows) {
  const choose = (row) => {
    row.querySelector("input").checked = true;
    section.querySelector(".detail.chosen").classList.remove("chosen");
    const detail = document.getElementById(`${row.id}-detail`);
    detail.classList.add("chosen");
    return detail;
  };
  for (const row of rows) {
    // The arrow keys click a radio button too, and must not scroll it out of sight.
    row.addEventListener("click", (event) => {
      const isSelectingText = getSelection().type === "Range" && !event.target.matches("input");
      if (isSelectingText || event.target.closest("a, summary")) return;
      const detail = choose(row);
      const isBeside = getComputedStyle(detail.parentElement).position === "sticky";
      if (event.detail && !isBeside) detail.scrollIntoView({ block: "nearest" });
    });
  }
  for (const link of section.closest(".config").querySelectorAll(".skips a")) {
    link.addEventListener("click", () => {
      const row = document.getElementById(link.hash.slice(1));
      row.hidden = false;
      choose(row);
    });
  }
}

for (const section of document.querySelectorAll(".rules")) {
  const table = section.querySelector("table");
  const rows = [...table.tBodies[0].rows];
  enableSorting(table);
  enableFiltering(section.querySelector(".controls"), rows);
  enableChoosing(section, rows);
}
