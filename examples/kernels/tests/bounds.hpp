#pragma once

constexpr double kEpsilon = 1.25e-7;
constexpr double kSumBound = kEpsilon * 16;
