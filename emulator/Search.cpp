#include "Search.h"
#include "Inventor.h"
#include "Workgroup.h"
#include <algorithm>
#include <random>
#include <unordered_set>

/// Every input is run several times later.
static constexpr size_t MaxInputs = 24;
/// Setting up a run takes about as long as this many instructions.
static constexpr U64 SetupCost = 500;
/// So many products of a matrix instruction take as long as another
/// instruction.
static constexpr U64 ProductsPerInstruction = 256;

namespace {

struct Candidate {
  Recipe How;
  /// In the order in which they were first read.
  std::vector<U64> Sites;
  /// How many different instructions ran, or 0 if the run failed.
  size_t Reach = 0;
};

} // end anonymous namespace

static void mutate(Candidate &C, std::mt19937_64 &Random) {
  if (C.Sites.empty() || Random() % 16 == 0) {
    C.How.Seed = Random();
    return;
  }
  for (unsigned Changes = 1 << Random() % 4; Changes; --Changes) {
    // The last sites that were read decide why the run went no further.
    size_t Among =
        Random() % 2 ? C.Sites.size() : std::min<size_t>(C.Sites.size(), 12);
    C.How.Choices[C.Sites.rbegin()[Random() % Among]] =
        Random() % 8 ? Random() : 0;
  }
}

static Outcome runInventing(const Program &P, const Launch &L,
                            const Inventor &Values, Candidate &C,
                            Image &Input) {
  std::unordered_set<U64> Seen;
  C.Sites.clear();
  Memory Global;
  Global.Invent = [&](U64 Address, U64 Reader) {
    if (U64 Site = Values.getSite(Address, Reader); Seen.insert(Site).second)
      C.Sites.push_back(Site);
    return Input.emplace_back(Address, Values.invent(C.How, Address, Reader))
        .second;
  };
  return runWorkgroup(P, L, Global, {.Garbage = 0});
}

static bool dependsOnGarbage(const Program &P, const Launch &L,
                             const Image &Input, const Outcome &Clean) {
  Memory Global;
  Global.Invent = [](U64, U64) { return 0; };
  Global.load(Input);
  Outcome Dirty = runWorkgroup(P, L, Global, {.Garbage = 1});
  return !Dirty.Failure.empty() || Dirty.Counts != Clean.Counts;
}

Findings searchInputs(const Program &P, const Launch &L, U64 Budget) {
  Inventor Values(P, L);
  std::mt19937_64 Random;
  std::vector<bool> Covered(P.Code.size());
  std::vector<Candidate> Kept;
  Candidate Best;
  Findings Found;
  for (U64 Spent = 0; Spent < Budget && Kept.size() != MaxInputs;) {
    Candidate C = !Kept.empty() && Random() % 4 == 0
                      ? Kept[Random() % Kept.size()]
                      : Best;
    mutate(C, Random);
    Image Input;
    Outcome Out = runInventing(P, L, Values, C, Input);
    Spent += Out.Instructions + SetupCost;

    bool IsNew = false;
    C.Reach = 0;
    for (size_t I = 0; I != Covered.size(); ++I) {
      if (P.Code[I].Uses == Unit::Matrix)
        Spent += Out.Counts[I] * P.Code[I].Work / ProductsPerInstruction;
      C.Reach += Out.Counts[I] != 0;
      IsNew |= Out.Counts[I] && !Covered[I];
    }
    if (Out.Failure.empty() && IsNew && dependsOnGarbage(P, L, Input, Out))
      Out.Failure = "it branches on an undefined value";
    if (!Out.Failure.empty()) {
      ++Found.Rejections[Out.Failure];
      C.Reach = 0;
    } else if (IsNew) {
      for (size_t I = 0; I != Covered.size(); ++I)
        Covered[I] = Covered[I] || Out.Counts[I];
      Kept.push_back(C);
      Found.Inputs.push_back(std::move(Input));
    }
    if (C.Reach >= Best.Reach)
      Best = C;
  }
  return Found;
}
