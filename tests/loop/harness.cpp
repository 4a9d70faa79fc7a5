// A stand-in for the GPU harness. It applies an engine's config to seeded tensors and logs the results.
//
//   harness --world FILE [--test-config FILE] [--test-engine NAME] [--device RAW] [--platform NAME]
//           [--seed N] [--describe] [GoogleTest's flags]
//
// The world holds [[tests]], each with:
//   name      the whole name
//   bundle    its place among the bundles; a C++ test has none, and may have a `param`
//   fate      "crash", "engine-error", "declined" or "uncompared", if it never gets to a comparison
//   outputs   tables of `tensor`, `dtype`, `default` (its tolerance), `size` and, if it is inexact,
//             `error` (the largest), `share` (of the elements that have one) and `nan`
// In place of `fate`, `error`, `share` or `nan` may stand a table of their values by arch.
//
// --describe runs nothing. It prints a line of JSON for each test, with its tolerances and true needs.
#include <fnmatch.h>
#include <gtest/gtest.h>
#include <toml++/toml.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <map>
#include <random>

using std::string;
using Node = toml::node_view<toml::node>;

std::map<string, string> flags{
    {"--world", ""},       {"--test-config", ""},   {"--test-engine", "ENGINE"},
    {"--device", "gfx942"}, {"--platform", "linux"}, {"--seed", "0"}};
toml::table config, world;
string arch;

template <class... Values>
string format(const char* layout, Values... values) {
  char buffer[1024];
  snprintf(buffer, sizeof buffer, layout, values...);
  return buffer;
}

string text(Node node) { return node.value_or(string()); }
Node here(Node node) { return node.is_table() ? node[arch] : node; }

std::vector<Node> items(Node list) {
  std::vector<Node> all;
  for (size_t i = 0; list[i]; i++) all.push_back(list[i]);
  return all;
}

// The config.

bool matches(Node globs, const string& name) {
  for (Node glob : items(globs))
    if (fnmatch(text(glob).c_str(), name.c_str(), 0) == 0) return true;
  return false;
}

Node skip_of(const string& name) {
  for (Node rule : items(config["test_skips"])) {
    bool device = !rule["archs"][0], platform = !rule["platforms"][0];
    for (Node part : items(rule["archs"])) device |= flags["--device"].find(text(part)) != string::npos;
    for (Node one : items(rule["platforms"])) platform |= text(one) == flags["--platform"];
    if (device && platform && matches(rule["filters"], name)) return rule;
  }
  return {};
}

// The tensors.

float rounded(float value, const string& dtype) {
  if (dtype == "float" || value == 0 || !std::isfinite(value)) return value;
  int step = dtype == "half" ? std::max(std::ilogb(value), -14) - 10 : std::ilogb(value) - 7;
  return std::ldexp(std::nearbyint(std::ldexp(value, -step)), step);
}

struct Element {
  int index;
  float ref, impl, diff;
};

struct Comparison {
  float atol, rtol, rms = 0;  // rms is the threshold, where that validator applies
  int size, nans = 0;
  double need = 0;                  // the least atol that passes at this rtol
  std::vector<Element> mismatches;  // the finite ones, largest first
  bool passed;
};

Comparison compare(const string& name, Node output) {
  Comparison c;
  string tensor = text(output["tensor"]), dtype = text(output["dtype"]);
  c.size = output["size"].value_or(4096);
  c.atol = c.rtol = output["default"].value_or(0.0);
  for (Node rule : items(config["tolerance_overrides"]))
    if (matches(rule["filters"], name))
      c.atol = rule["atol"].value<double>().value(), c.rtol = rule["rtol"].value<double>().value();
  for (Node rule : items(config["validator_overrides"]))
    if (matches(rule["filters"], name) && matches(rule["tensors"], tensor))
      c.rms = rule["rms_threshold"].value_or(0.0);

  string key = flags["--seed"] + arch + name + tensor;
  std::seed_seq seed(key.begin(), key.end());
  std::mt19937 random(seed);
  auto unit = [&] { return random() / 4294967296.0; };
  double error = here(output["error"]).value_or(0.0), squares = 0, ref_squares = 0;
  int inexact = std::ceil(here(output["share"]).value_or(0.001) * c.size);
  int nan_at = here(output["nan"]).value_or(false) ? random() % c.size : -1;
  for (int i = 0; i < c.size; i++) {
    float ref = rounded(2 * unit() - 1, dtype), impl = ref;
    if (unit() * (c.size - i) < inexact) {
      double part = --inexact ? 0.5 + unit() / 2 : 1;
      impl = rounded(ref + (random() % 2 ? part : -part) * error, dtype);
    }
    if (i == nan_at) {
      c.nans++;
      continue;
    }
    float diff = std::abs(impl - ref);
    squares += diff * diff, ref_squares += ref * ref;
    c.need = std::max(c.need, diff - double(c.rtol) * std::abs(ref));
    if (diff > (c.rms ? 0 : c.atol + c.rtol * std::abs(ref)))
      c.mismatches.push_back({i, ref, impl, dtype == "bfloat16" ? rounded(diff, dtype) : diff});
  }
  std::stable_sort(c.mismatches.begin(), c.mismatches.end(),
                   [](const Element& a, const Element& b) { return a.diff > b.diff; });
  c.passed = !c.nans && (c.rms ? std::sqrt(squares / ref_squares) <= c.rms : c.mismatches.empty());
  return c;
}

// The log.

string block(const string& subject, Node output, int uid, const Comparison& c) {
  string tensor = text(output["tensor"]), dtype = text(output["dtype"]);
  for (char& letter : dtype) letter = toupper(letter);
  int count = c.mismatches.size();
  double sum = 0;
  for (const Element& e : c.mismatches) sum += e.diff;

  string out = "\nComparison FAILED\n  " + subject + "\n";
  out += format("  Tensor: %s (UID %d, output)\n", tensor.c_str(), uid);
  out += format("  Shape:  [1, %d]  %s\n", c.size, dtype.c_str());
  out += c.rms ? format("  Tolerance: relative RMS <= %g  (aggregate check)\n", c.rms)
               : format("  Tolerance: atol=%g rtol=%g\n", c.atol, c.rtol);
  out += format("  Tensor diff for \"%s\":\n    Total elements: %d\n", tensor.c_str(), c.size);
  out += format("    Mismatched:     %d (%.2f%%)\n", count, 100.0 * count / c.size);
  out += format("    Max abs diff:   %e", count ? c.mismatches[0].diff : 0.0);
  if (count) out += format(" at [0, %d]", c.mismatches[0].index);
  out += format("\n    Mean abs diff:  %e\n", count ? sum / count : 0.0);
  if (count) out += "    Worst mismatches:\n";
  for (int i = 0; i < std::min(count, 5); i++) {
    const Element& e = c.mismatches[i];
    out += format("      [0, %d]: ref=%e, impl=%e, diff=%e\n", e.index, e.ref, e.impl, e.diff);
  }
  return out + "\n";
}

#line 1 "harness.cpp"  // or the log would say "<stdin>"
struct Case : testing::Test {
  Node test;
  explicit Case(Node test) : test(test) {}

  void TestBody() override {
    string name = text(test["name"]), bundle = text(test["bundle"]), fate = text(here(test["fate"]));
    string place = bundle.empty() ? name : bundle;
    auto verifier = [&](const char* which) {
      if (!bundle.empty()) printf("[ VERIFIER ] %s: %s\n", which, bundle.c_str());
    };
    if (Node rule = skip_of(name))
      GTEST_SKIP() << "[arch " << flags["--device"] << "] " << text(rule["reason"]) << "\n";
    if (fate == "crash") fflush(stdout), std::_Exit(139);
    if (!fate.empty()) verifier("none");
    if (fate == "declined")
      GTEST_SKIP() << "Engine could not execute bundle \"" << place << "\": declined\n";
    if (fate == "engine-error") FAIL() << "Engine failed on bundle \"" << place << "\": no launch\n";
    if (fate == "uncompared") return;
    int uid = 0;
    for (Node output : items(test["outputs"])) {
      Comparison c = compare(name, output);
      uid++;
      if (!c.passed) ADD_FAILURE() << block((bundle.empty() ? "Test: " : "Bundle: ") + place, output, uid, c);
    }
    verifier("cpu_ref");
  }
};

void describe(Node test) {
  string name = text(test["name"]), outputs;
  for (Node output : items(test["outputs"])) {
    Comparison c = compare(name, output);
    string rows;
    for (size_t i = 0; i < c.mismatches.size() && i < 5; i++)
      rows += format("%s[%.9g, %.9g]", i ? ", " : "", c.mismatches[i].ref, c.mismatches[i].diff);
    outputs += format(R"(%s{"atol": %.7g, "rtol": %.7g, "rms": %g, "need": %.9g, "size": %d, "nans": %d, )"
                      R"("mismatches": %zu, "rows": [%s]})",
                      outputs.empty() ? "" : ", ", c.atol, c.rtol, c.rms, c.need, c.size, c.nans,
                      c.mismatches.size(), rows.c_str());
  }
  printf(R"({"name": "%s", "fate": "%s", "outputs": [%s]})" "\n", name.c_str(),
         text(here(test["fate"])).c_str(), outputs.c_str());
}

const char* SUMMARY = R"(==== SUPPORT CLAIM SUMMARY (ENFORCING) ====
{
  "support_claim_summary": {
    "mode": "enforcing",
    "run": {
      "arch": "%s",
      "engine": "%s",
      "platform": "%s"
    },
    "schema_version": 1
  }
}
)";

int main(int argc, char** argv) try {
  testing::InitGoogleTest(&argc, argv);
  bool describing = false;
  for (int i = 1; i < argc; i++) {
    string flag = argv[i];
    if (flag == "--describe") describing = true;
    else if (flags.count(flag) && i + 1 < argc) flags[flag] = argv[++i];
    else throw std::runtime_error("cannot use the argument " + flag);
  }
  arch = flags["--device"].substr(0, flags["--device"].find(':'));
  world = toml::parse_file(flags["--world"]);
  if (!flags["--test-config"].empty()) {
    config = toml::parse_file(flags["--test-config"]);
    if (config["meta"]["version"].value_or(0) != 1) throw std::runtime_error("the version is not 1");
    for (const char* table : {"tolerance_overrides", "validator_overrides", "test_skips"})
      for (Node rule : items(config[table]))
        if (!rule["filters"][0]) throw std::runtime_error("a rule has no filters");
  }

  for (Node test : items(world["tests"])) {
    string name = text(test["name"]), param = text(test["param"]);
    size_t dot = name.find('.');
    if (describing) describe(test);
    testing::RegisterTest(name.substr(0, dot).c_str(), name.substr(dot + 1).c_str(), nullptr,
                          param.empty() ? nullptr : param.c_str(), __FILE__, __LINE__,
                          [test] { return new Case(test); });
  }
  if (describing) return 0;
  int status = RUN_ALL_TESTS();
  if (!testing::GTEST_FLAG(list_tests))
    printf(SUMMARY, arch.c_str(), flags["--test-engine"].c_str(), flags["--platform"].c_str());
  return status;
} catch (const std::exception& error) {
  fprintf(stderr, "harness: %s\n", error.what());
  return 2;
}
