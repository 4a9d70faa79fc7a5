"use strict";
// Reads what was typed in the search box: the targets, the tests and the other words that it names.

const DATA = JSON.parse(document.getElementById("search-data").content.textContent);
const PLATFORMS = ["linux", "windows"];
const ARCH = /^(gfx[0-9a-f]+)(?:(x(?:-[a-z]+)?|\*)|(:\S+))?$/;
const MOST_TESTS = 3000;

// Each name comes as the number of characters that it shares with the one before, and the rest of it.
const NAMES = [];
for (let at = 0; at < DATA.names.length; at += 2) {
  NAMES.push((NAMES.at(-1) ?? "").slice(0, DATA.names[at]) + DATA.names[at + 1]);
}

const archOf = (device) => device.split(":")[0];
const hasDot = (word) => word.includes(".") && Number.isNaN(Number(word));

// Lists the devices that a word such as gfx942, gfx120X or MI300 stands for. Other words give none.
function devicesNamed(word) {
  const nickname = Object.keys(DATA.nicknames).find((start) => word.startsWith(start) && /^[a-z]+\d+[ax]?$/.test(word));
  const [, arch, wildcard, features] = ARCH.exec(nickname ? DATA.nicknames[nickname] : word) ?? [];
  if (!arch) return [];
  const inUse = DATA.configs.flatMap((config) => config.targets.map((target) => target.device));
  const family = [...new Set([...DATA.devices, ...inUse])].filter((device) => device.startsWith(arch));
  let devices = family;
  if (features) devices = family.filter((device) => archOf(device) === arch && device.includes(features));
  else if (!wildcard && family.some((device) => archOf(device) === arch)) devices = family.filter((device) => archOf(device) === arch);
  return devices.length ? devices : [arch + (features ?? "")];
}

// Completes a word such as Conv.Run/7 by a name such as Smoke/Conv.Run/*, whose parameters only a build can tell.
function completed(name, word) {
  if (!name.endsWith("*") || !hasDot(word)) return null;
  const start = name.indexOf(".") - word.indexOf(".");
  return start >= 0 && word.startsWith(name.slice(start, -1)) ? name.slice(0, start) + word : null;
}

// Lists the known tests that have a word in their names.
function testsWith(word) {
  const lower = word.toLowerCase();
  const found = NAMES.map((name) => (name.toLowerCase().includes(lower) ? name : completed(name, word)));
  const names = [...new Set(found.filter(Boolean))];
  return names.includes(word) ? [word] : names;
}

// Returns the tests that some words name together, and those words. A word with a dot leads, even if no known test has it.
function testsNamed(words) {
  const dotted = words.filter(hasDot).slice(0, 1);
  if (dotted.length && !testsWith(dotted[0]).length) return { tests: dotted, naming: dotted, isKnown: false };
  const naming = [];
  let tests = [];
  for (const word of new Set([...dotted, ...words])) {
    const own = new Set(testsWith(word));
    const left = naming.length ? tests.filter((name) => own.has(name)) : [...own];
    if (!left.length) continue;
    naming.push(word);
    tests = left;
  }
  return { tests, naming, isKnown: true };
}

function readQuery(text) {
  const query = { devices: [], platforms: [], places: [], words: [] };
  for (const word of text.replace(/(\bgfx\S+)\/(linux|windows)\b/gi, "$1 $2").split(/\s+/).filter(Boolean)) {
    const lower = word.toLowerCase();
    const devices = devicesNamed(lower);
    query.devices.push(...devices);
    if (PLATFORMS.includes(lower)) query.platforms.push(lower);
    (devices.length || PLATFORMS.includes(lower) ? query.places : query.words).push(word);
  }
  if (query.places.length) query.words = query.words.filter((word) => word !== "on");
  const { tests, naming, isKnown } = testsNamed(query.words);
  return {
    ...query,
    tests: tests.length > MOST_TESTS ? [] : tests,
    total: tests.length,
    naming,
    isKnown,
    isExact: isKnown && naming.includes(tests[0]),
  };
}
