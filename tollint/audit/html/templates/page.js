// The page is whole without its script, which only sorts, searches, hides rows and follows the address.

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

// Tells whether a text holds a word. A name that ends in 1 is no part of one that ends in 14.
function mentions(text, word) {
  const after = text.split(word.toLowerCase()).slice(1);
  return after.some((rest) => !(hasDot(word) && /\d$/.test(word) && /^\d/.test(rest)));
}

// Shows those of a config's rules that fit a query, each with whether it wins. Returns how many match a test.
function showRules(config, query, kind) {
  const targets = targetsAsked(config, query);
  const found = outcomes(config, query.tests, targets);
  const otherWords = query.words.filter((word) => !query.naming.includes(word));
  let matching = 0;
  for (const rule of config.rules) {
    const outcome = found.get(rule);
    const isThere = !query.places.length || targets.some((target) => applies(rule, target));
    const takesPart = outcome && (!query.places.length || outcome.won.size || outcome.beatenBy.size);
    const fitsTests = takesPart && otherWords.every((word) => mentions(rule.text, word));
    const fitsWords = !query.isExact && query.words.every((word) => mentions(rule.text, word));
    rule.body.hidden = !isThere || !(fitsTests || fitsWords) || Boolean(kind && rule.body.dataset.kind !== kind);
    const mark = rule.body.querySelector(".verdict");
    mark.hidden = !fitsTests;
    mark.textContent = fitsTests ? verdict(rule, outcome, query.tests, targets) : "";
    mark.classList.toggle("wins", Boolean(fitsTests && outcome.won.size));
    if (takesPart) matching += 1;
  }
  return matching;
}

// Says which tests a query was taken to mean.
function reading(query, matching) {
  const { tests, total, naming } = query;
  const there = query.places.length ? " there" : "";
  if (total > tests.length) return `${total.toLocaleString("en")} tests have that in their names. Type more to see which rules win them.`;
  if (tests.length > 1) return `${total.toLocaleString("en")} tests have that in their names${matching ? "" : `, and no rule matches them${there}`}. Choose one, or type more.`;
  if (!tests.length) return query.devices.length && !query.words.length ? "Overrides apply on every arch. Coverage, above, says which tests never run on it." : "";
  const sentences = [];
  if (!query.isKnown) sentences.push(`This page knows no test with ${naming[0]} in its name, and reads that as a whole name.`);
  else if (!query.isExact) sentences.push(`The only test with that in its name is ${tests[0]}.`);
  if (matching) sentences.push("Each engine has its own winners. Where a skip wins, the test does not run, whatever its tolerance.");
  else sentences.push(`No rule matches this test${there}.`);
  return sentences.join(" ");
}

// Offers the first few of some tests, each as a button.
function offer(list, tests, choose) {
  const shortestFirst = [...tests].sort((a, b) => a.length - b.length);
  list.replaceChildren();
  for (const test of tests.length > 1 ? shortestFirst.slice(0, 5) : []) {
    const button = list.appendChild(document.createElement("li")).appendChild(document.createElement("button"));
    button.appendChild(document.createElement("code")).textContent = test;
    button.addEventListener("click", () => choose(test));
  }
}

function enableSearch(controls, bodies) {
  const [search, kind, tally, note] = controls.querySelectorAll("input, select, output, .reading");
  for (const rule of DATA.configs.flatMap((config) => config.rules)) {
    rule.body = document.getElementById(rule.id);
    const parts = [...rule.body.querySelectorAll(".engine, td.rule, .why")].map(textOf);
    rule.text = [rule.body.dataset.engines.toLowerCase(), ...parts].join(" ");
  }
  const apply = () => {
    const query = readQuery(search.value);
    let matching = 0;
    for (const config of DATA.configs) matching += showRules(config, query, kind.value);
    tally.value = `${bodies.filter((body) => !body.hidden).length} of ${bodies.length} shown`;
    if (query.places.length) tally.value += `: the rules that apply on ${query.places.join(" ")}`;
    note.firstChild.textContent = reading(query, matching);
    note.hidden = !note.firstChild.textContent;
    offer(note.lastChild, query.tests, (test) => {
      const kept = query.words.filter((word) => !query.naming.includes(word));
      search.value = [test, ...kept, ...query.places].join(" ");
      search.focus();
      apply();
    });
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

// Narrows the coverage to one arch. A part that is about all archs together has an empty list of them.
function enableArchChoice(controls) {
  const choice = controls.querySelector("select");
  const variants = [...document.querySelectorAll("[data-for-arch]")].map((node) => [node, node.textContent]);
  choice.addEventListener("input", () => {
    const arch = choice.value;
    for (const part of document.querySelectorAll("[data-archs]")) {
      part.hidden = Boolean(arch) && !part.dataset.archs.split(" ").includes(arch);
    }
    for (const part of document.querySelectorAll(".for-one-arch")) part.hidden = !arch;
    for (const [node, forAll] of variants) node.textContent = JSON.parse(node.dataset.forArch)[arch] ?? forAll;
  });
  controls.hidden = false;
}

function openNotes(address) {
  for (const fold of document.querySelectorAll(`${address} details`)) fold.open = true;
}

for (const table of document.querySelectorAll(".rules table")) {
  const rules = [...table.tBodies];
  enableSorting(table, rules);
  enableChoosing(rules, enableSearch(document.querySelector(".rules .controls"), rules));
}
for (const controls of document.querySelectorAll("#arch-choice")) enableArchChoice(controls);
for (const link of document.querySelectorAll(".tallies a")) link.addEventListener("click", () => openNotes(link.hash));
