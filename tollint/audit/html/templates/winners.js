// Works out which rules of a config match the tests of a query, and which of them win.

const toBytes = (name) => String.fromCharCode(...new TextEncoder().encode(name));

function applies(rule, { device, platform }) {
  return platform in rule.filters && (!rule.archs.length || rule.archs.some((arch) => device.includes(arch)));
}

function matches(rule, bytes, platform) {
  rule.regexes ??= {};
  rule.regexes[platform] ??= (rule.filters[platform] ?? []).map(([source, flags]) => new RegExp(source, flags));
  return rule.regexes[platform].some((regex) => regex.test(bytes));
}

// Lists the targets that a query asks about. What it leaves open is as the config's settings have it.
function targetsAsked(config, { devices, platforms }) {
  const archs = new Set(devices.map(archOf));
  const narrowed = config.targets.filter(({ device }) => !devices.length || archs.has(archOf(device)));
  const pairs = (some, others) => some.flatMap((device) => [...new Set(others)].map((platform) => ({ device, platform })));
  const inUse = (narrowed.length ? narrowed : config.targets).map((target) => target.platform);
  if (devices.length) return pairs(devices, platforms.length ? platforms : inUse);
  if (!platforms.length) return config.targets;
  const onPlatforms = config.targets.filter((target) => platforms.includes(target.platform));
  return onPlatforms.length ? onPlatforms : pairs(config.targets.map((target) => target.device), platforms);
}

// Keeps one of each group of targets on which the same rules apply.
function distinct(config, targets) {
  const key = (target) => target.platform + config.rules.map((rule) => Number(applies(rule, target))).join("");
  return [...new Map(targets.map((target) => [key(target), target])).values()];
}

// Maps each rule that matches some of the tests to those that it wins, where it wins them, and the rules that beat it.
function outcomes(config, tests, targets) {
  const found = new Map();
  const kinds = distinct(config, targets);
  for (const test of tests) {
    const bytes = toBytes(test);
    for (const platform of PLATFORMS) {
      const matching = new Set(config.rules.filter((rule) => matches(rule, bytes, platform)));
      for (const rule of matching) {
        if (!found.has(rule)) found.set(rule, { won: new Set(), platforms: new Set(), beatenBy: new Set() });
      }
      for (const target of matching.size ? kinds.filter((kind) => kind.platform === platform) : []) {
        for (const contest of config.contests) {
          const rivals = contest.map((index) => config.rules[index]);
          const [winner, ...losers] = rivals.filter((rule) => matching.has(rule) && applies(rule, target));
          found.get(winner)?.won.add(test);
          found.get(winner)?.platforms.add(platform);
          for (const loser of losers) found.get(loser).beatenBy.add(winner);
        }
      }
    }
  }
  return found;
}

// Words a rule's outcome, such as "Wins, except where line 9 wins".
function verdict(rule, { won, platforms, beatenBy }, tests, targets) {
  const lines = [...beatenBy].map((rival) => rival.line).sort((a, b) => a - b).map(String);
  const named = lines.length > 4 ? [...lines.slice(0, 3), `${lines.length - 3} more`] : lines;
  const rivals = `${lines.length > 1 ? "lines" : "line"} ${new Intl.ListFormat("en-GB").format(named)}`;
  if (!won.size) return lines.length ? `Loses to ${rivals}` : "Matches, but on no target in use";
  let words = "Wins";
  if (tests.length > 1) words += won.size === tests.length ? " all of these tests" : ` ${won.size.toLocaleString("en")} of these tests`;
  if (rule.body.dataset.kind === "validator override") words += " for the outputs that it names";
  const applying = targets.filter((target) => applies(rule, target));
  if (lines.length) return `${words}, except where ${rivals} ${lines.length > 1 ? "win" : "wins"}`;
  if (applying.some((target) => !platforms.has(target.platform))) return `${words} on ${platforms.has("linux") ? "Linux" : "Windows"} only`;
  return applying.length < targets.length ? `${words} where it applies` : words;
}
